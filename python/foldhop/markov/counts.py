"""Transition counts, and the states that they connect."""

from collections.abc import Sequence
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from foldhop import _core
from foldhop.arrays import Floats, Integers
from foldhop.errors import DataError, InputError

Matrix: TypeAlias = csr_array | Floats | Integers


def count_matrix(
    labels: Sequence[Integers],
    n_states: int,
    lagtime: int = 1,
    weights: Sequence[Floats] | None = None,
) -> csr_array:
    """C[i, j]: how often state j follows state i after ``lagtime`` frames, i = j included.

    ``labels`` holds the state of each frame, one array for each trajectory, and no pair of frames
    spans two of them. A pair with a negative label is left out. A pair counts 1, or else what
    ``weights``, shaped like ``labels``, gives its first frame.
    """
    if lagtime < 1:
        raise InputError(f"the lag must be at least 1 frame, not {lagtime}")
    if (highest := max((np.max(run, initial=-1) for run in labels), default=-1)) >= n_states:
        raise InputError(f"the states must be below {n_states}, but one is {highest}")
    states = [np.ascontiguousarray(run, np.int32) for run in labels]
    amounts: Sequence[NDArray[np.float64] | None] = [None] * len(states)
    if weights is not None:
        amounts = [np.ascontiguousarray(run, np.float64) for run in weights]
    runs = list(zip(states, amounts, strict=True))
    pairs, counts = _core.network.transition_counts(runs, lagtime)
    return csr_array((counts, pairs.T), shape=(n_states, n_states))


def largest_connected_set(counts: Matrix) -> Integers:
    """The sorted states of the strongly connected set that holds the most counts."""
    edges = as_graph(counts).tocoo()
    n_sets, set_of = connected_components(edges, connection="strong")
    inside = set_of[edges.row] == set_of[edges.col]
    if not inside.any():
        raise DataError(
            "no state is ever returned to, so nothing can be estimated; "
            "use fewer states, a shorter lag or more data"
        )
    held = np.bincount(set_of[edges.row[inside]], edges.data[inside], n_sets)
    return np.flatnonzero(set_of == held.argmax())


def restrict(matrix: Matrix, states: Integers) -> csr_array:
    """The rows and columns of ``states``, in that order."""
    return csr_array(matrix)[states][:, states]


def as_graph(matrix: Matrix) -> csr_array:
    """A checked double-precision copy whose stored entries are exactly the positive ones."""
    graph = csr_array(matrix, dtype=np.float64, copy=True)
    if graph.ndim != 2 or graph.shape[0] != graph.shape[1]:
        raise InputError(f"a Markov chain needs a square matrix, not the shape {graph.shape}")
    graph.sum_duplicates()
    if not (np.isfinite(graph.data) & (graph.data >= 0)).all():
        raise InputError("counts and probabilities must be finite and not negative")
    graph.eliminate_zeros()
    return graph


def as_connected_graph(matrix: Matrix) -> csr_array:
    """`as_graph` for a matrix in which every state must lead to every other."""
    graph = as_graph(matrix)
    n_sets, _ = connected_components(graph, connection="strong")
    if n_sets > 1 or not graph.nnz:
        raise DataError(
            f"the {graph.shape[0]} states form {n_sets} sets that no counts join both ways; "
            "restrict the matrix to its largest connected set"
        )
    return graph
