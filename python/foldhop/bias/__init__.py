"""Biased trajectories: metadynamics, OPES, umbrella windows and replica exchange."""

from foldhop.bias.ensembles import Ensembles
from foldhop.bias.reweighting import Weighted, reweight

__all__ = ["Ensembles", "Weighted", "reweight"]
