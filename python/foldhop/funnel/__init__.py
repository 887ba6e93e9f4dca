"""The method in two dimensions: paths on a grid give a basis, which a full grid can check."""

from foldhop.funnel.landscape import Landscape, simulate
from foldhop.funnel.paths import GridPaths, Potential, sample_grid_paths
from foldhop.funnel.study import BasisFit, FunnelStudy, study_funnel

__all__ = [
    "BasisFit",
    "FunnelStudy",
    "GridPaths",
    "Landscape",
    "Potential",
    "sample_grid_paths",
    "simulate",
    "study_funnel",
]
