"""Committors that come true, and the transition states that they define."""

from foldhop.transition.committor import WINDOW, Calibration, Committor, estimate_committor
from foldhop.transition.descriptors import NativeDescriptors
from foldhop.transition.ensemble import Transition, TransitionEnsemble, find_transition_states

__all__ = [
    "WINDOW",
    "Calibration",
    "Committor",
    "NativeDescriptors",
    "Transition",
    "TransitionEnsemble",
    "estimate_committor",
    "find_transition_states",
]
