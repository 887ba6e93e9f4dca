"""Whether a Markov state model holds at lags other than its own."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop import markov
from foldhop.arrays import Floats, Integers
from foldhop.mechanism.msm import MarkovStateModel, fit, relaxation_times
from foldhop.mechanism.runs import Blocks, Runs, block_weights, value_and_error

N_REPLICATES = 30


@dataclass(frozen=True, kw_only=True, eq=False)
class ImpliedTimescales:
    """The timescales of models fitted at L lags, all in frames."""

    lagtimes: Integers
    timescales: Floats
    """(L, m) slowest first; 0 where a model has no such process."""
    errors: Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class ChapmanKolmogorov:
    """The probability of being in each of S sets, L multiples of the lag after starting in it."""

    lagtimes: Integers
    predicted: Floats
    """(L, S) by powers of the model's transition matrix."""
    observed: Floats
    """(L, S) in the trajectories."""
    errors: Floats
    """(L, S) of ``observed``."""


def implied_timescales(
    msm: MarkovStateModel, dtrajs: Sequence[Integers], *, seed: int = 0
) -> ImpliedTimescales:
    """Refit the model at shorter lags, and at longer ones up to its slowest timescale."""
    runs = Runs.join(dtrajs, msm.clusters)
    shorter = [lag for lag in (msm.lagtime // 4, msm.lagtime // 2) if lag]
    lagtimes = np.union1d(shorter, _longer_lags(msm, runs)).astype(int)
    fits = [_timescales_at(runs, int(lagtime), seed) for lagtime in lagtimes]
    timescales, errors = np.stack(fits, axis=1)[..., : len(msm.timescales)]
    return ImpliedTimescales(lagtimes=lagtimes, timescales=timescales, errors=errors)


def chapman_kolmogorov(
    msm: MarkovStateModel, dtrajs: Sequence[Integers], sets: Sequence[Integers], *, seed: int = 0
) -> ChapmanKolmogorov:
    """Compare the model's prediction with the data, for each of the ``sets`` of microstates."""
    runs = Runs.join(dtrajs, msm.clusters)
    members = np.array([np.isin(np.arange(runs.n_states), states) for states in sets])

    def staying(counts: Floats) -> Floats:
        totals = counts.sum(axis=1)
        start = members * msm.stationary_distribution * (totals > 0)
        rows = counts / np.where(totals > 0, totals, 1)[:, None]
        with np.errstate(invalid="ignore"):
            return (start @ rows * members).sum(axis=1) / start.sum(axis=1)

    lagtimes = _longer_lags(msm, runs)
    powers = (np.linalg.matrix_power(msm.transition_matrix, k) for k in lagtimes // msm.lagtime)
    tallies = (Blocks(runs, lagtime).transitions(lagtime) for lagtime in lagtimes)
    seen = [value_and_error([staying(at(row)) for row in block_weights(seed)]) for at in tallies]
    observed, errors = np.stack(seen, axis=1)
    return ChapmanKolmogorov(
        lagtimes=lagtimes,
        predicted=np.array([staying(power) for power in powers]),
        observed=observed,
        errors=errors,
    )


def _longer_lags(msm: MarkovStateModel, runs: Runs) -> Integers:
    """The model's lag, and the multiples of it that the runs are long enough for."""
    wanted = max(5 * msm.lagtime, msm.timescales.max(initial=0))
    longest = min(wanted, 0.75 * runs.typical_length, len(runs.labels) / 20)
    multiples = np.geomspace(1, max(longest // msm.lagtime, 1), 5).round().astype(int)
    return np.unique(multiples) * msm.lagtime


def _timescales_at(runs: Runs, lagtime: int, seed: int) -> tuple[Floats, Floats]:
    counts = Blocks(runs, lagtime).transitions(lagtime)
    weights = block_weights(seed, N_REPLICATES)
    connected = markov.largest_connected_set(counts(weights[0]))
    kept = np.ix_(connected, connected)
    return value_and_error([relaxation_times(*fit(counts(row)[kept]), lagtime) for row in weights])
