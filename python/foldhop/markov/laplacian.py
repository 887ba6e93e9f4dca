"""Linear systems in a graph's Laplacian, from a few states to millions."""

import numpy as np
from scipy.sparse import csr_array, diags_array
from scipy.sparse.csgraph import minimum_spanning_tree, reverse_cuthill_mckee
from scipy.sparse.linalg import LinearOperator, lgmres, splu

from foldhop.arrays import Booleans, Floats
from foldhop.errors import DataError

DENSE_LIMIT = 1000
"""The most unknowns that are solved for directly."""
_BACKWARD_ERROR = 1e-13
_MAX_RESTARTS = 300


def laplacian(weights: csr_array) -> csr_array:
    """L = D − W. Loops are dropped before the degrees are summed, so 1 − P_ii loses no digits."""
    between = weights - diags_array(weights.diagonal())
    return csr_array(diags_array(between.sum(axis=1)) - between)


def solve_on(matrix: csr_array, free: Booleans, right: Floats) -> Floats:
    """The x that is 0 outside ``free`` and has (matrix x)_i = right_i inside.

    ``matrix`` is a Laplacian or its transpose, and every free state leads to one that is not.
    """
    solution = np.zeros(len(free))
    if len(free) <= DENSE_LIMIT:
        solution[free] = np.linalg.solve(matrix.toarray()[np.ix_(free, free)], right[free])
    elif free.any():
        solution[free] = _iterate(matrix[free][:, free], right[free])
    return solution


def _iterate(matrix: csr_array, right: Floats) -> Floats:
    """A Krylov solve: a direct one fills in on the dense cores of folding networks."""
    scale = 1 / matrix.diagonal()
    preconditioner = _tree_preconditioner(matrix)
    magnitudes = abs(matrix)
    solution = np.zeros(len(right))
    directions: list[tuple[Floats, Floats]] = []
    for _ in range(_MAX_RESTARTS):
        residual = np.abs(scale * (right - matrix @ solution)).max()
        if residual <= _BACKWARD_ERROR * (scale * (magnitudes @ np.abs(solution))).max():
            return solution
        solution, _ = lgmres(
            matrix, right, solution, rtol=1e-16, maxiter=1, M=preconditioner, outer_v=directions
        )
    raise DataError(
        f"the equations of a chain of {len(right)} states did not converge; cluster the states"
    )


def _tree_preconditioner(matrix: csr_array) -> LinearOperator:
    """The inverse of the diagonal plus the heaviest spanning forest.

    It solves exactly along the long unbranched runs of states that were seen once, on which
    plain iteration needs one step for each state.
    """
    diagonal = diags_array(matrix.diagonal())
    between = matrix - diagonal
    forest = minimum_spanning_tree(between + between.T)
    forest = csr_array(forest + forest.T) != 0
    # Children come before their parents in this order, so the factors do not fill in.
    order = reverse_cuthill_mckee(forest, symmetric_mode=True)
    kept = csr_array(diagonal + between * forest)[order][:, order]
    factors = splu(kept.tocsc(), permc_spec="NATURAL", diag_pivot_thresh=0, relax=1, panel_size=1)
    position = np.argsort(order)
    return LinearOperator(
        matrix.shape, lambda vector: factors.solve(vector[order])[position], dtype=np.float64
    )
