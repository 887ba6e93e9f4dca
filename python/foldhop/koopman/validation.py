"""Cross-validation on blocks of time: the choice of rank, and scores that cannot be overfitted."""

from dataclasses import dataclass
from functools import partial, reduce

import numpy as np
from scipy import linalg

from foldhop._base import parallel
from foldhop._base.arrays import Floats, Integers
from foldhop._base.display import Shown
from foldhop._base.lag import timescales
from foldhop.koopman.moments import ROUNDING, Covariances, project

N_FOLDS = 5
N_SCORED = 3
STEPS_PER_AXIS = 10
"""With fewer, a rank is too high for the data."""


@dataclass(frozen=True, kw_only=True, eq=False)
class CrossValidation(Shown):
    """How slow the modes of a basis are on frames that they were not fitted to.

    Times are in frames and errors are one standard error. Folds depend only on the trajectories'
    lengths and the lag, so two bases can be compared in pairs: with ``d`` the difference of their
    ``fold_scores`` or ``fold_timescales``, the error of their difference is ``scipy.stats.sem(d)``.
    """

    lagtime: int
    rank: int
    score: float
    """VAMP-2 of the three slowest modes, 1 + Σ λ²."""
    score_error: float
    timescales: Floats
    """Of the three slowest modes; 0 for one that held-out frames do not show."""
    timescale_error: float
    fold_scores: Floats
    """Jackknife pseudo-values, one to a fold."""
    fold_timescales: Floats
    ranks: Integers
    """The ranks tried, with the slowest timescale on training and on held-out frames at each."""
    training_by_rank: Floats
    heldout_by_rank: Floats

    @property
    def timescale(self) -> float:
        """The slowest mode's, to which ``timescale_error`` and ``fold_timescales`` belong."""
        return float(self.timescales[0])


def choose_rank(folds: Floats, axes: Floats, lagtime: int, n_pairs: int) -> CrossValidation:
    """Find how many of the leading ``axes`` predict held-out frames best."""
    ranks = _rank_ladder(max(1, min(axes.shape[1], n_pairs // STEPS_PER_AXIS)))
    whiten = partial(project, matrix=axes[:, : ranks[-1]])
    whitened = list(parallel.map_in_threads(whiten, [*folds]))
    total = reduce(np.add, whitened)
    # SciPy's factorisations hold the GIL.
    scored = parallel.map_forked(partial(_hold_out, total=total, ranks=ranks), whitened)
    # Each is indexed by fold, rank and mode.
    trained, variance, decay = np.stack(list(scored), axis=1)
    training = trained.mean(axis=0)
    heldout = _pooled(variance.sum(axis=0), decay.sum(axis=0))
    # Each mode counts by its timescale, so that noise in fast modes cannot starve the slowest.
    importance = timescales(heldout.max(axis=0), lagtime)
    best = int(np.argmax(_predictive_information(training, heldout) @ importance))

    variance, decay = variance[:, best], decay[:, best]
    without = _pooled(variance.sum(axis=0) - variance, decay.sum(axis=0) - decay)
    score, timescale = _vamp2(heldout[best]), timescales(heldout[best, 0], lagtime)
    scores, times = _vamp2(without), timescales(without[:, 0], lagtime)
    fold_scores = score + (len(folds) - 1) * (scores.mean() - scores)
    fold_timescales = timescale + (len(folds) - 1) * (times.mean() - times)
    return CrossValidation(
        lagtime=lagtime,
        rank=int(ranks[best]),
        score=float(score),
        score_error=float(fold_scores.std() / np.sqrt(len(folds) - 1)),
        timescales=timescales(heldout[best], lagtime),
        timescale_error=float(fold_timescales.std() / np.sqrt(len(folds) - 1)),
        fold_scores=fold_scores,
        fold_timescales=fold_timescales,
        ranks=ranks,
        training_by_rank=timescales(training[:, 0], lagtime),
        heldout_by_rank=timescales(heldout[:, 0], lagtime),
    )


def _rank_ladder(largest: int) -> Integers:
    """1, 2, 3, 4, 6, 8, 11, 16, … and ``largest``."""
    steps = np.round(2 ** np.arange(0, np.log2(largest) - 0.2, 0.5)).astype(int)
    return np.unique(np.append(steps, largest))


def _hold_out(fold: Floats, total: Floats, ranks: Integers) -> Floats:
    """Fit without ``fold``: the eigenvalues, and the modes' variance and decay summed over it.

    Variance is about the mean of all the data, as a fold without a transition has none of its own.
    """
    train, test = Covariances.of(total - fold), Covariances.of(fold)
    shift = test.mean - total[0, -1, :-1] / total[0, -1, -1]
    jitter = _jitter(train.covariance)
    # A triangular factor whitens every leading block at once.
    factor = linalg.cholesky(train.covariance + jitter, lower=True)
    decay, _ = linalg.lapack.dsygst(train.decay + jitter, factor, lower=True)
    rotations = np.zeros((len(shift), len(ranks), N_SCORED))
    eigenvalues = np.zeros((len(ranks), N_SCORED))
    for row, rank in enumerate(ranks):
        count = min(rank, N_SCORED)
        rates, rotation = linalg.eigh(decay[:rank, :rank], subset_by_index=(0, count - 1))
        eigenvalues[row, :count], rotations[:rank, row, :count] = 1 - rates, rotation
    vectors = linalg.solve_triangular(factor, rotations.reshape(len(shift), -1), "T", lower=True)
    variances = np.sum(vectors * (test.covariance @ vectors), axis=0) + (shift @ vectors) ** 2
    decays = np.sum(vectors * (test.decay @ vectors), axis=0)
    sums = fold[0, -1, -1] * np.reshape([variances, decays], (2, *eigenvalues.shape))
    return np.stack([eigenvalues, *sums])


def _jitter(covariance: Floats) -> Floats:
    """What to add to the variance and the decay, so that an axis absent from them looks fast.

    Rounding can leave the variance of such an axis below 0, and this is ten times as large.
    """
    identity, size = np.eye(len(covariance)), ROUNDING
    while size < 1 and linalg.lapack.dpotrf(covariance + size * identity)[1]:
        size *= 10
    return 10 * size * identity


def _pooled(variance: Floats, decay: Floats) -> Floats:
    """Autocorrelations from sums over folds; 0 for a mode that does not vary in them."""
    ratio = np.divide(decay, variance, out=np.ones_like(decay), where=variance > 0)
    return np.clip(1 - ratio, 0, 1 - ROUNDING)


def _vamp2(eigenvalues: Floats) -> Floats:
    return 1 + np.sum(eigenvalues**2, axis=-1)


def _predictive_information(training: Floats, heldout: Floats) -> Floats:
    """The held-out log-likelihood of ψ(y) ~ N(λ ψ(x), 1 − λ²), over that of no memory.

    VAMP-2 hardly changes when λ = 0.99 is claimed and 0.98 is true. This score, which is largest
    when the two agree, loses as much for that as for any other timescale claimed twice too long.
    """
    claimed = np.clip(training, 0, 1 - ROUNDING)
    noise = 1 - claimed**2
    return -0.5 * np.log(noise) - claimed * (claimed - heldout) / noise
