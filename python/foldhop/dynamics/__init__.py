"""Folding dynamics from a structure alone: a Gō model, and sampling seeded from intermediates."""

from foldhop.dynamics.langevin import Runs, relax, simulate
from foldhop.dynamics.model import GoModel
from foldhop.dynamics.temperature import folding_temperature, rough_folding_temperature

__all__ = [
    "GoModel",
    "Runs",
    "folding_temperature",
    "relax",
    "rough_folding_temperature",
    "simulate",
]
