"""Folding dynamics from a structure alone: a Gō model, and sampling seeded from intermediates."""

from foldhop.dynamics.adaptive import Round, Sampling, sample_adaptively
from foldhop.dynamics.engine import Engine, GoEngine, Run, Start
from foldhop.dynamics.langevin import Runs, relax, simulate
from foldhop.dynamics.model import GoModel
from foldhop.dynamics.plain import PlainRuns
from foldhop.dynamics.temperature import folding_temperature, rough_folding_temperature

__all__ = [
    "Engine",
    "GoEngine",
    "GoModel",
    "PlainRuns",
    "Round",
    "Run",
    "Runs",
    "Sampling",
    "Start",
    "folding_temperature",
    "relax",
    "rough_folding_temperature",
    "sample_adaptively",
    "simulate",
]
