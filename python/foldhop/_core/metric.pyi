from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

__all__ = [
    "distances",
    "euclidean",
    "gaussians",
    "hamming",
    "log_projections",
    "pair_distances",
    "sch",
    "soft_hops",
]

def sch(
    a: NDArray[np.uint64],
    b: NDArray[np.uint64],
    n_residues: int,
    breaks: Sequence[int],
    threads: int,
) -> NDArray[np.float32]: ...
def hamming(
    a: NDArray[np.uint64], b: NDArray[np.uint64], n_residues: int, threads: int
) -> NDArray[np.int32]: ...
def soft_hops(
    a: NDArray[np.float32], b: NDArray[np.float32], cutoff_nm: float, threads: int
) -> NDArray[np.float32]: ...
def distances(
    a: NDArray[np.float32], b: NDArray[np.float32], threads: int
) -> NDArray[np.float32]: ...
def pair_distances(
    frames: NDArray[np.float32], pairs: NDArray[np.uint32], threads: int
) -> NDArray[np.float32]: ...
def log_projections(
    frames: NDArray[np.float32],
    pairs: NDArray[np.uint32],
    shortest_nm: float,
    longest_nm: NDArray[np.float32],
    axes: NDArray[np.float32],
    threads: int,
) -> NDArray[np.float32]: ...
def euclidean(
    a: NDArray[np.float32], b: NDArray[np.float32], threads: int
) -> NDArray[np.float32]: ...
def gaussians(
    distances: NDArray[np.float32], widths: Sequence[float], threads: int
) -> NDArray[np.float32]: ...
