"""Folding paths from a native structure alone, by graph-driven sampling."""

from foldhop.paths.ensemble import FoldingPath, PathEnsemble
from foldhop.paths.restraint import PAPER_RESTRAINT, Restraint, restraint_energy
from foldhop.paths.sampling import sample_paths

__all__ = [
    "PAPER_RESTRAINT",
    "FoldingPath",
    "PathEnsemble",
    "Restraint",
    "restraint_energy",
    "sample_paths",
]
