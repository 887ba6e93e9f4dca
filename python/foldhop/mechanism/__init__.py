"""From frames to a mechanism: the states, the kinetic model between them, and the routes."""

from foldhop.mechanism.analysis import analyse_mechanism, find_states
from foldhop.mechanism.contacts import measure_contacts
from foldhop.mechanism.folding import Folding
from foldhop.mechanism.kinetics import time_folding
from foldhop.mechanism.markov.clustering import Clustering, cluster, commute_map
from foldhop.mechanism.markov.model import MarkovStateModel, estimate_msm
from foldhop.mechanism.markov.validation import chapman_kolmogorov, implied_timescales
from foldhop.mechanism.order import ContactOrder, order_of_events
from foldhop.mechanism.profile import Profile
from foldhop.mechanism.rates.ranges import PassageTimes, passage_times
from foldhop.mechanism.results import FrameTable, Mechanism
from foldhop.mechanism.states.decomposition import Decomposition, State
from foldhop.native import find_elements

__all__ = [
    "Clustering",
    "ContactOrder",
    "Decomposition",
    "Folding",
    "FrameTable",
    "MarkovStateModel",
    "Mechanism",
    "PassageTimes",
    "Profile",
    "State",
    "analyse_mechanism",
    "chapman_kolmogorov",
    "cluster",
    "commute_map",
    "estimate_msm",
    "find_elements",
    "find_states",
    "implied_timescales",
    "measure_contacts",
    "order_of_events",
    "passage_times",
    "time_folding",
]
