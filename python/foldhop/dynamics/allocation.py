"""Where the next runs should start."""

from collections.abc import Sequence

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.koopman import KoopmanModel

_N_CELLS = 16
_EXPLORING = 0.25
"""The share of starts that is spread evenly over the cells, in case the model is wrong."""


def start_probabilities(model: KoopmanModel, features: Sequence[Floats]) -> Floats:
    """How much each frame, runs end to end, deserves a new run.

    The error of the slowest eigenvalue is a weighted sum of the surprises ψ(y) − λ ψ(x) of its
    mode. A sum over cells of ψ has the least variance when a cell's share of the runs is its
    equilibrium population times the spread of its surprises (Neyman's allocation). Within a cell,
    frames go by their equilibrium weights, so that the new runs start in local equilibrium.
    """
    modes = [model.transform(run)[:, 0] for run in features]
    # The floor keeps a cell in play when a poor fit gives all its frames the weight 0.
    weights = np.concatenate([model.weights(run) for run in features]) + 0.01
    edges = np.linspace(*np.quantile(np.concatenate(modes), [0.01, 0.99]), _N_CELLS + 1)[1:-1]
    cells = np.digitize(np.concatenate(modes), edges)
    needed = weights * _spread_of_surprises(model, modes, edges)[cells]
    even = weights / np.bincount(cells, weights)[cells]
    return (1 - _EXPLORING) * needed / needed.sum() + _EXPLORING * even / even.sum()


def _spread_of_surprises(model: KoopmanModel, modes: Sequence[Floats], edges: Floats) -> Floats:
    before = np.concatenate([run[: -model.lagtime] for run in modes])
    after = np.concatenate([run[model.lagtime :] for run in modes])
    cells = np.digitize(before, edges)
    squares = np.bincount(cells, (after - model.eigenvalues[0] * before) ** 2, _N_CELLS)
    return np.sqrt(squares / np.bincount(cells, minlength=_N_CELLS).clip(1))


def draw(probabilities: Floats, count: int, random: np.random.Generator) -> Integers:
    """``count`` indices by systematic resampling, which repeats none without need, shuffled."""
    totals = np.cumsum(probabilities)
    marks = (np.arange(count) + random.random()) / count * totals[-1]
    return random.permutation(np.searchsorted(totals, marks))
