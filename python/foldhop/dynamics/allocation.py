"""A rough model of the runs so far, which says where the next ones should start."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop import markov, parallel
from foldhop.arrays import Floats, Integers
from foldhop.errors import DataError, FoldhopWarning
from foldhop.koopman import fit_koopman, spectrum

_N_FUNCTIONS = 200
_N_CELLS = 16
_LINK = 0.01
"""A count between neighbouring cells, so that those which no run has joined still connect."""
_DECAYED = 0.01
"""The least eigenvalue: such a process is over well within one lag."""
_EXPLORING = 0.25
"""The share of starts that is spread evenly over the cells, in case the model is wrong."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Survey:
    """A Markov chain on slices of the slowest mode. Times are in frames."""

    timescale: float
    relative_error: float
    merits: Floats
    """How much each frame, runs end to end, deserves a new run."""


def survey(features: Sequence[Floats], lagtime: int) -> Survey:
    """Find the slowest process of (F, K) runs, and where its error comes from.

    The error of its eigenvalue is a weighted sum of the surprises ψ(y) − λ ψ(x). That sum varies
    least when a cell's share of the runs is its equilibrium population times the spread of its
    surprises (Neyman's allocation).
    """
    try:
        cells = _slice_slowest_mode(features, lagtime)
    except DataError:
        merits = np.ones(sum(map(len, features)))
        return Survey(timescale=len(merits), relative_error=np.inf, merits=merits)
    sizes = np.bincount(np.concatenate(cells))
    n_cells = len(sizes)
    counts = markov.count_matrix(cells, n_cells, lagtime).toarray()
    links = _LINK * (np.eye(n_cells, k=1) + np.eye(n_cells, k=-1) + np.eye(n_cells))
    transitions, populations = markov.reversible_estimate(counts + links)
    root = np.sqrt(populations)
    eigenvalues, vectors = np.linalg.eigh(root[:, None] * transitions.toarray() / root)
    eigenvalue, mode = eigenvalues.clip(_DECAYED)[-2], vectors[:, -2] / root

    surprises = mode - eigenvalue * mode[:, None]
    needed = populations * np.sqrt((transitions * surprises**2).sum(axis=1))
    shares = (1 - _EXPLORING) * needed / needed.sum() + _EXPLORING / n_cells
    effects = (populations * mode / (counts + links).sum(axis=1))[:, None] * surprises
    error = np.linalg.norm([effects[run[:-lagtime], run[lagtime:]].sum() for run in cells])
    timescale = float(spectrum.timescales(eigenvalue, lagtime))
    return Survey(
        timescale=timescale,
        relative_error=float(error * timescale / (lagtime * eigenvalue)),
        merits=(shares / sizes)[np.concatenate(cells)],
    )


def _slice_slowest_mode(features: Sequence[Floats], lagtime: int) -> list[Integers]:
    """The cell of each frame, numbered along the slowest mode of a quick fit."""
    width = features[0].shape[1]
    columns = np.sort(np.random.default_rng(0).permutation(width)[:_N_FUNCTIONS])
    runs = [run[:, columns] for run in features]
    # One thread rounds alike everywhere, and the least difference would move later runs. Without
    # weights the mode is sharpest on the barrier, where they are small.
    with parallel.using(1), warnings.catch_warnings(action="ignore", category=FoldhopWarning):
        model = fit_koopman(runs, lagtime, n_modes=1, reweight=False, scan=False)
        mode = model.transform(np.concatenate(runs))[:, 0]
    low, high = np.quantile(mode, [0.01, 0.99])
    edges = np.linspace(low, high, _N_CELLS + 1)[1:-1]
    cells = np.unique(np.digitize(mode, edges), return_inverse=True)[1]
    return np.split(cells, np.cumsum([len(run) for run in runs[:-1]]))


def draw(merits: Floats, count: int, random: np.random.Generator) -> Integers:
    """``count`` indices by systematic resampling, which repeats none without need, shuffled."""
    totals = np.cumsum(merits)
    marks = (np.arange(count) + random.random()) / count * totals[-1]
    return random.permutation(np.searchsorted(totals, marks))
