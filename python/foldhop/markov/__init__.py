"""Sparse Markov chains, for Markov state models and folding networks alike.

Each function takes a dense or a sparse square matrix, and returns SciPy CSR arrays.
"""

from foldhop.markov.counts import (
    as_labels,
    as_states,
    count_matrix,
    largest_connected_set,
    restrict,
)
from foldhop.markov.estimates import plain_estimate, reversible_estimate, stationary_distribution
from foldhop.markov.passage import as_mask, committor
from foldhop.markov.visits import Visits

__all__ = [
    "Visits",
    "as_labels",
    "as_mask",
    "as_states",
    "committor",
    "count_matrix",
    "largest_connected_set",
    "plain_estimate",
    "restrict",
    "reversible_estimate",
    "stationary_distribution",
]
