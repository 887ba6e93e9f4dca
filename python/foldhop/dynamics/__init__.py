"""Folding dynamics from a structure alone: a Gō model, and sampling seeded from intermediates."""

from foldhop.dynamics.langevin import Runs, relax, simulate
from foldhop.dynamics.model import GoModel

__all__ = ["GoModel", "Runs", "relax", "simulate"]
