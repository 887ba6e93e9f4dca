"""Linear systems in a graph's Laplacian, from a few states to millions.

A folding network is long runs of states that were seen once, on which iteration crawls, around a
dense core, on which a factorisation fills in. So the runs are eliminated and the core is iterated.

The diagonal of a Laplacian is a sum, in which a weak link is lost to rounding. Every free state
surely leaves, so each solver is first asked for that probability, and trusted only if it finds 1.
"""

from warnings import catch_warnings

import numpy as np
from scipy.linalg.lapack import dgetrf, dgetrs
from scipy.sparse import coo_array, csr_array, diags_array
from scipy.sparse.linalg import MatrixRankWarning, lgmres, spsolve

from foldhop._base.arrays import Booleans, Floats
from foldhop.errors import DataError

DENSE_LIMIT = 1000
"""The most unknowns that are solved for directly."""
_MOST_NEIGHBOURS = 6
_LEAST_ELIMINATED = 0.03
_BACKWARD_ERROR = 1e-13
_MAX_RESTARTS = 30
_MOST_FACTORISED = 10_000
_MOST_LEAKED = 1e-7


def solve_laplacian(
    weights: csr_array | coo_array, free: Booleans, right: Floats, *, transposed: bool = False
) -> Floats:
    """The x that is 0 outside ``free`` and has (L x)_i = right_i inside, or else (Lᵀ x)_i.

    L = D − W, where D holds the row sums of the ``weights`` W. Every free state must lead to one
    that is not.
    """
    n_free, solution = int(free.sum()), np.zeros(len(free))
    if n_free <= DENSE_LIMIT:
        if n_free:
            solution[free] = _solve_dense(weights.tocoo(), free, right[free], transposed)
        return solution
    # Loops are dropped before the rows are summed, so that 1 − P_ii loses no digits.
    between = csr_array(weights - diags_array(weights.diagonal()))
    degrees = between.sum(axis=1)
    if (gone := _thin_states(between, free)).sum() > _LEAST_ELIMINATED * n_free:
        # Each gone state is the mean of its neighbours, and so becomes direct links between them.
        links = csr_array(between.T) if transposed else between
        kept, inverse = ~gone, 1 / degrees[gone]
        rows = links[kept]
        into, onward = rows[:, gone], diags_array(inverse) @ links[gone][:, kept]
        shortened, own = rows[:, kept] + into @ onward, inverse * right[gone]
        solution[kept] = solve_laplacian(
            shortened.T if transposed else shortened,
            free[kept],
            right[kept] + into @ own,
            transposed=transposed,
        )
        solution[gone] = own + onward @ solution[kept]
        return solution
    matrix = diags_array(degrees[free]) - between[free][:, free]
    if _is_certain(_iterate(matrix, (between @ ~free)[free])):
        solution[free] = _iterate(csr_array(matrix.T) if transposed else matrix, right[free])
    else:
        _check_size(n_free)
        solution[free] = _solve_dense(between.tocoo(), free, right[free], transposed)
    return solution


def _is_certain(probabilities: Floats) -> bool:
    return bool(np.abs(probabilities - 1).max() <= _MOST_LEAKED)


def _solve_dense(weights: coo_array, free: Booleans, right: Floats, transposed: bool) -> Floats:
    # A bootstrap needs hundreds of solutions, and sparse slicing would be its cost.
    (i, j), places = weights.coords, np.cumsum(free) - 1
    n, inside = len(right), free[i] & free[j] & (i != j)
    cells = (places[i] * n + places[j])[inside]
    links = np.bincount(cells, weights.data[inside], n * n).reshape(n, n).astype(float, copy=False)
    exits = np.bincount(i, weights.data * ~free[j], len(free))[free].astype(float)
    # The diagonal dominates the columns of Lᵀ, so no rows are swapped and small values keep digits.
    factors, pivots, _ = dgetrf(np.diag(links.sum(axis=1) + exits) - links.T)
    if _is_certain(dgetrs(factors, pivots, exits, trans=1)[0]):
        return dgetrs(factors, pivots, right, trans=not transposed)[0]
    inverse = _invert(links, exits)
    return right @ inverse if transposed else inverse @ right


def _invert(links: Floats, exits: Floats) -> Floats:
    """L⁻¹ with no subtraction (the elimination of Grassmann, Taksar and Heyman, in blocks)."""
    if len(exits) == 1:
        return 1 / exits[None]
    a, b = np.s_[: len(exits) // 2], np.s_[len(exits) // 2 :]
    first = _invert(links[a, a], exits[a] + links[a, b].sum(axis=1))
    into, onward = links[b, a] @ first, first @ links[a, b]
    second = _invert(links[b, b] + into @ links[a, b], exits[b] + into @ exits[a])
    back = second @ into
    return np.block([[first + onward @ back, onward @ second], [back, second]])


def _thin_states(between: csr_array, free: Booleans) -> Booleans:
    """Free states with few neighbours, no two of which are neighbours themselves."""
    neighbours = csr_array(between + between.T)
    thin = free & (np.diff(neighbours.indptr) <= _MOST_NEIGHBOURS)
    ranks = np.where(thin, np.random.default_rng(0).permutation(len(free)), -1)
    i, j = neighbours.nonzero()
    thin[i[ranks[i] < ranks[j]]] = False
    return thin


def _iterate(matrix: csr_array, right: Floats) -> Floats:
    scale = diags_array(1 / matrix.diagonal())
    magnitudes = abs(matrix)
    solution = np.zeros(len(right))
    directions: list[tuple[Floats, Floats]] = []
    for _ in range(_MAX_RESTARTS):
        residual = np.abs(scale @ (right - matrix @ solution)).max()
        if residual <= _BACKWARD_ERROR * (scale @ (magnitudes @ np.abs(solution))).max():
            return solution
        solution, _ = lgmres(
            matrix, right, solution, rtol=1e-16, maxiter=1, M=scale, outer_v=directions
        )
    # Iteration is slow only on a long and narrow graph, whose factors stay sparse.
    _check_size(len(right))
    with catch_warnings(action="ignore", category=MatrixRankWarning):
        return spsolve(matrix.tocsc(), right, permc_spec="MMD_AT_PLUS_A")


def _check_size(n_states: int) -> None:
    if n_states > _MOST_FACTORISED:
        raise DataError(
            f"the equations of a chain of {n_states} states did not converge; cluster the states"
        )
