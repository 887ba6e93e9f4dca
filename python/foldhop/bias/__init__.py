"""Biased trajectories: metadynamics, OPES, umbrella windows and replica exchange."""

from foldhop.bias.ensembles import Ensembles
from foldhop.bias.reweighting import Weighted, reweight
from foldhop.bias.study import EnsembleStudy, study_ensembles

__all__ = ["EnsembleStudy", "Ensembles", "Weighted", "reweight", "study_ensembles"]
