"""Whether a Markov state model holds at lags other than its own."""

from collections.abc import Collection, Sequence
from dataclasses import dataclass

import numpy as np

from foldhop import markov
from foldhop._base import parallel
from foldhop._base.arrays import Floats, Integers
from foldhop._base.display import Shown
from foldhop._base.frames import Frames
from foldhop.errors import DataError, InputError
from foldhop.estimates import Estimate
from foldhop.mechanism.markov.microstates import Microstates, common_length
from foldhop.mechanism.markov.model import MarkovStateModel, fit, relaxation_times, slow_modes


@dataclass(frozen=True, kw_only=True, eq=False)
class MarkovTimescales(Shown):
    """The timescales of models fitted at L lags, all in frames."""

    lagtimes: Integers
    timescales: Floats
    """(L, m) slowest first; 0 where a model has no such process."""
    errors: Floats
    slowest: Estimate | None = None
    """(L,) with its replicates, for the test of the lag."""


@dataclass(frozen=True, kw_only=True, eq=False)
class ChapmanKolmogorov(Shown):
    """The probability of being in each of S sets, L multiples of the lag after starting in it."""

    lagtimes: Integers
    predicted: Floats
    """(L, S) by powers of the model's transition matrix."""
    observed: Floats
    """(L, S) in the trajectories."""
    errors: Floats
    """(L, S) of ``observed``."""


def implied_timescales(msm: MarkovStateModel, dtrajs: Sequence[Frames]) -> MarkovTimescales:
    """Refit the model at shorter lags, and at longer ones up to its slowest timescale."""
    runs = _timed(msm, dtrajs)
    shorter = [lag for lag in (msm.lagtime // 4, msm.lagtime // 2) if lag]
    lagtimes = np.union1d(shorter, _longer_lags(msm, runs)).astype(int)
    blocks = msm.resampling(runs.lengths)
    times = np.zeros((len(blocks.block_weights), len(lagtimes), max(len(msm.timescales), 1)))
    spectra = parallel.map_in_threads(
        lambda lag: _eigenvalues(runs.transitions(blocks, lag))[:, : times.shape[2]], [*lagtimes]
    )
    for row, values in enumerate(spectra):
        times[:, row, : values.shape[1]] = relaxation_times(values, lagtimes[row])
    scan = Estimate(times)
    return MarkovTimescales(
        lagtimes=lagtimes, timescales=scan.value, errors=scan.error, slowest=scan[:, 0]
    )


def chapman_kolmogorov(
    msm: MarkovStateModel, dtrajs: Sequence[Frames], sets: Sequence[Integers]
) -> ChapmanKolmogorov:
    """Compare the model's prediction with the data, for each of the ``sets`` of microstates."""
    runs = _timed(msm, dtrajs)
    if not (isinstance(sets, Collection) and np.iterable(sets) and len(sets)):
        raise InputError("the test needs a list of one or more sets of microstates")
    members = np.array([markov.as_mask(states, runs.n_states) for states in sets])

    def staying(counts: Floats) -> Floats:
        totals = counts.sum(axis=-1, keepdims=True)
        start = members.T * msm.stationary_distribution[:, None] * (totals > 0)
        stays = counts @ members.T / np.where(totals > 0, totals, 1)
        with np.errstate(invalid="ignore"):
            return (start * stays).sum(axis=-2) / start.sum(axis=-2)

    lagtimes, blocks = _longer_lags(msm, runs), msm.resampling(runs.lengths)
    powers = (np.linalg.matrix_power(msm.transition_matrix, k) for k in lagtimes // msm.lagtime)
    stays = parallel.map_in_threads(lambda lag: staying(runs.transitions(blocks, lag)), [*lagtimes])
    seen = Estimate(np.stack([*stays], axis=1))
    return ChapmanKolmogorov(
        lagtimes=lagtimes,
        predicted=np.array([staying(power) for power in powers]),
        observed=seen.value,
        errors=seen.error,
    )


def _timed(msm: MarkovStateModel, dtrajs: Sequence[Frames]) -> Microstates:
    if msm.untimed:
        raise DataError(str(msm.untimed))
    return msm.recall(dtrajs)


def _longer_lags(msm: MarkovStateModel, runs: Microstates) -> Integers:
    """The model's lag, and the multiples of it that the runs are long enough for."""
    wanted = max(5 * msm.lagtime, msm.timescales.max(initial=0))
    longest = min(wanted, 0.75 * common_length(runs.lengths), len(runs.labels) / 20)
    multiples = np.geomspace(1, max(longest // msm.lagtime, 1), 5).round().astype(int)
    return np.unique(multiples) * msm.lagtime


def _eigenvalues(counts: Floats) -> Floats:
    """(1 + R, m) from (1 + R, n, n) counts. The replicates are to first order: δλ = ⟨ψ, δP ψ⟩."""
    try:
        connected = markov.largest_connected_set(counts[0])
        counts = counts[:, connected[:, None], connected]
        transitions, stationary = fit(counts[0])
    except DataError:
        return np.empty((len(counts), 0))
    values, vectors = slow_modes(transitions, stationary)
    ahead = counts @ vectors / counts.sum(axis=2, keepdims=True)
    return values + stationary @ (vectors * (ahead - ahead[0]))
