"""What follows from a distribution over Q, if the chain diffuses along Q at an even pace.

It steers the sampling, divides the populations, and carries a measured rate to other temperatures.
No rate at the sampled temperature rests on it. Shares are (..., B), of the bins of `Q_EDGES`.
"""

import numpy as np

from foldhop.arrays import Floats
from foldhop.native.basins import Q_EDGES, smoothed
from foldhop.native.ends import Ends

_EMPTY = 1e-200


def resistances(shares: Floats, ends: Ends) -> Floats:
    """(..., B) dQ / p(Q) between the ends. The time between transitions goes as their sum."""
    return np.diff(Q_EDGES.clip(ends.unfolded, ends.folded)) / (smoothed(shares, Q_EDGES) + _EMPTY)


def committors(shares: Floats, ends: Ends) -> Floats:
    """(..., B) the probability of folding before unfolding, from the middle of each bin."""
    each = resistances(shares, ends)
    return ((each.cumsum(axis=-1) - each / 2) / each.sum(axis=-1, keepdims=True)).clip(0, 1)


def sides(shares: Floats, ends: Ends, mirrored: Floats | float = 0) -> tuple[Floats, Floats]:
    """(...) the unfolded and the folded population. The ``mirrored`` shares have to unfold."""
    folds = committors(shares, ends)
    folded = ((shares - mirrored) * folds).sum(axis=-1)
    return (shares * (1 - folds) + mirrored * folds).sum(axis=-1) + 1e-300, folded + 1e-300


def bottleneck(shares: Floats, ends: Ends) -> Floats:
    """(B,) a weight of at most 1 that picks out the transition state, and is 0 beyond the ends."""
    folds = committors(shares, ends)
    weights = (folds * (1 - folds)) ** 2 * resistances(shares, ends)
    return weights / weights.max()
