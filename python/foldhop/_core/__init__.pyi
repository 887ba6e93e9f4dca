from . import dynamics, funnel, maps, metric, native, network, paths

__all__ = [
    "MAX_RESIDUES",
    "SIMD",
    "VERSION",
    "cores",
    "dynamics",
    "funnel",
    "maps",
    "metric",
    "native",
    "network",
    "paths",
]

VERSION: str
MAX_RESIDUES: int
SIMD: str

def cores() -> int: ...
