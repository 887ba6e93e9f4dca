"""From slow modes to a mechanism: a Markov model, its states, passage times and routes."""

from foldhop.mechanism.analysis import Mechanism, analyse_mechanism
from foldhop.mechanism.clustering import Clustering, cluster, commute_map
from foldhop.mechanism.contacts import measure_contacts
from foldhop.mechanism.folding import Folding, Passage, analyse_folding, passage_times
from foldhop.mechanism.msm import MarkovStateModel, estimate_msm
from foldhop.mechanism.states import Decomposition, State, find_states
from foldhop.mechanism.validation import chapman_kolmogorov, implied_timescales
from foldhop.native.elements import find_elements

__all__ = [
    "Clustering",
    "Decomposition",
    "Folding",
    "MarkovStateModel",
    "Mechanism",
    "Passage",
    "State",
    "analyse_folding",
    "analyse_mechanism",
    "chapman_kolmogorov",
    "cluster",
    "commute_map",
    "estimate_msm",
    "find_elements",
    "find_states",
    "implied_timescales",
    "measure_contacts",
    "passage_times",
]
