"""Equilibrium from several ensembles, such as umbrellas or temperatures, by MBAR."""

from foldhop.thermodynamics.melting import Melting, melt
from foldhop.thermodynamics.mixture import Mixture, combine
from foldhop.thermodynamics.reweighted import Reweighted

__all__ = ["Melting", "Mixture", "Reweighted", "combine", "melt"]
