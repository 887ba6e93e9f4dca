"""Reversible Koopman models: the slow timescales and coordinates of trajectories in a basis."""

from foldhop.koopman.features import MAX_FUNCTIONS, Features
from foldhop.koopman.fit import cross_validate, fit_koopman
from foldhop.koopman.model import KoopmanModel
from foldhop.koopman.scan import KoopmanScan
from foldhop.koopman.validation import CrossValidation

__all__ = [
    "MAX_FUNCTIONS",
    "CrossValidation",
    "Features",
    "KoopmanModel",
    "KoopmanScan",
    "cross_validate",
    "fit_koopman",
]
