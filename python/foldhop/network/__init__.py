"""Folding networks: contact maps as nodes, with energies, paths and committors."""

from foldhop.network.analysis import analyse_network
from foldhop.network.build import build_graph, build_network, merge_nodes
from foldhop.network.clustering import cluster_by_density, cluster_by_sch
from foldhop.network.ends import cores, native_fractions
from foldhop.network.energies import EnergyScale, free_energies, populations
from foldhop.network.export import to_networkx
from foldhop.network.flips import Flips, count_flips
from foldhop.network.graph import Graph, Network
from foldhop.network.layouts import edge_lengths, layout
from foldhop.network.paths import NetworkPath, edge_costs, shortest_path
from foldhop.network.results import NetworkAnalysis, NetworkSettings
from foldhop.network.transition import Committors, TransitionStates, committors, transition_states

__all__ = [
    "Committors",
    "EnergyScale",
    "Flips",
    "Graph",
    "Network",
    "NetworkAnalysis",
    "NetworkPath",
    "NetworkSettings",
    "TransitionStates",
    "analyse_network",
    "build_graph",
    "build_network",
    "cluster_by_density",
    "cluster_by_sch",
    "committors",
    "cores",
    "count_flips",
    "edge_costs",
    "edge_lengths",
    "free_energies",
    "layout",
    "merge_nodes",
    "native_fractions",
    "populations",
    "shortest_path",
    "to_networkx",
    "transition_states",
]
