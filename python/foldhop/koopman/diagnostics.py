"""The ways in which a timescale can be wrong, each found and put into words."""

from collections.abc import Iterator

import numpy as np

from foldhop.koopman import spectrum
from foldhop.koopman.estimate import Estimate
from foldhop.koopman.model import KoopmanModel
from foldhop.koopman.scan import Scan
from foldhop.koopman.validation import CrossValidation
from foldhop.numbers import rounded, with_error

_FEW_RELAXATIONS = 30
_LARGE_ERROR = 0.3
_UNSETTLED = 1.2
_UNTESTED = 15
_IMBALANCE = 0.2
_HIDDEN = 3
_OVERFITTED = 1.5
_STEPS_PER_AXIS = 10
_NEGATIVE_WEIGHT = 0.05
_FEW_EFFECTIVE = 0.1


def caveats(model: KoopmanModel, estimate: Estimate, scan: Scan, n_frames: int) -> tuple[str, ...]:
    """The warnings that belong beside the timescales of a model of ``n_frames`` frames."""
    return (
        *_sampling(model, n_frames),
        *_balance(model, estimate, scan),
        *_lag(model, scan),
        *_fit(model),
        *_weights(scan),
    )


def _sampling(model: KoopmanModel, n_frames: int) -> Iterator[str]:
    slowest, error = model.timescales[0], model.timescale_errors[0]
    if max(slowest, _decay_time(model)) > n_frames / 2:
        yield (
            f"the slowest process does not relax within the {n_frames:,} frames, so its timescale "
            f"({rounded(slowest)} frames) is not a measurement: the trajectories may be "
            "disconnected; add data that crosses between the states in both directions"
        )
    elif slowest >= model.lagtime and (
        n_frames < _FEW_RELAXATIONS * slowest or error > _LARGE_ERROR * slowest
    ):
        yield (
            f"the slowest timescale, {with_error(slowest, error)} frames, rests on few "
            f"transitions (the data is {n_frames / slowest:.0f} times as long); add data before "
            "relying on it"
        )


def _decay_time(model: KoopmanModel) -> float:
    """How slowly the slowest mode decays from this lag to the longest scanned.

    Noise in the features lowers the eigenvalue alike at every lag, and so gives a finite timescale
    even to states that never interconvert. It cancels in this ratio.
    """
    implied = model.implied_timescales
    extra = implied.lagtimes[-1] - model.lagtime
    here, last = implied.eigenvalues[implied.lagtimes >= model.lagtime, 0][[0, -1]]
    if extra < model.lagtime or not implied.resolved[-1, 0] or last < 0.5:
        return 0.0
    return float(spectrum.timescales(last / here, extra))


def _balance(model: KoopmanModel, estimate: Estimate, scan: Scan) -> Iterator[str]:
    if estimate.stationary:
        return
    slowest = model.timescales[0]
    scanned = spectrum.timescales(scan.implied.eigenvalues[_row(model), 0], model.lagtime)
    forward = max(float(scanned), estimate.observed_timescale)
    both = f"{rounded(slowest)} frames with detailed balance and {rounded(forward)} without"
    if estimate.one_way:
        yield (
            "the data runs one way: a state is left and hardly entered again, so the timescales "
            "are those of that decay and populations are not those of equilibrium; add runs that "
            "cross back"
        )
    elif model.reweighting is None:
        yield (
            "the data drifts and was not reweighted, so populations are not those of equilibrium, "
            f"and the slowest timescale is {both}; leave reweighting on"
        )
    elif abs(forward - slowest) > max(_IMBALANCE * slowest, 2 * model.timescale_errors[0]):
        yield f"even after reweighting the slowest timescale is {both}; use a longer lag or runs"


def _row(model: KoopmanModel) -> int:
    return int(np.searchsorted(model.implied_timescales.lagtimes, model.lagtime))


def _lag(model: KoopmanModel, scan: Scan) -> Iterator[str]:
    slowest, lags, row = model.timescales[0], scan.implied.lagtimes, _row(model)
    if slowest < model.lagtime:
        yield (
            f"the slowest timescale, {rounded(slowest)} frames, is below the lag of "
            f"{model.lagtime} and is not resolved; use a shorter lag or frames saved more often"
        )
    if len(lags) > 1 and _UNTESTED * lags[-1] < slowest:
        yield (
            f"the runs are too short to try a lag past {lags[-1]} frames, so the slowest "
            f"timescale, {rounded(slowest)} frames, may not have levelled off; use longer runs"
        )
    timescales = scan.implied.timescales[:, 0]
    # Errors at different lags are correlated, so the change in the rate is tested block by block.
    rates = 1 / spectrum.timescales(np.clip(scan.replicates, 1e-9, None), lags.astype(float))
    change = rates - rates[:, [row]]
    differs = np.abs(change.mean(axis=0)) > 2 * spectrum.jackknife_error(change)
    differs &= (lags > model.lagtime) & (timescales > lags)

    def trend(verb: str, other: np.intp) -> str:
        return (
            f"the slowest timescale still {verb} with the lag, from {rounded(timescales[row])} "
            f"frames at {model.lagtime} to {rounded(timescales[other])} at {lags[other]}"
        )

    if (falling := differs & (_UNSETTLED * timescales < timescales[row])).any():
        lowest = np.argmin(np.where(falling, timescales, np.inf))
        yield (
            f"{trend('falls', lowest)}, so it is too long: over so short a time the motion is "
            "inertial or smoothed; use a longer lag"
        )
    elif (rising := differs & (timescales > _UNSETTLED * timescales[row])).any():
        last = np.flatnonzero(rising)[-1]
        yield f"{trend('rises', last)}, so it is a lower bound; use a longer lag or a better basis"


def _fit(model: KoopmanModel) -> Iterator[str]:
    if model.cross_validation is not None:
        yield from _validation(model, model.cross_validation)
        return
    n_relaxations = model.n_pairs / max(model.timescales[0], model.lagtime)
    if model.n_pairs < _STEPS_PER_AXIS * model.rank or n_relaxations * _STEPS_PER_AXIS < model.rank:
        yield (
            f"a rank of {model.rank} is large for {model.n_pairs:,} pairs of frames, which makes "
            "timescales too long; let cross-validation choose the rank"
        )


def _validation(model: KoopmanModel, validation: CrossValidation) -> Iterator[str]:
    pairs = zip(model.timescales, validation.timescales, strict=False)
    for mode, (fitted, heldout) in enumerate(pairs, start=1):
        if fitted > max(_OVERFITTED * heldout, model.lagtime):
            yield (
                f"timescale {mode} is {rounded(fitted)} frames on the fitted data but "
                f"{rounded(heldout)} on held-out data, so it and the faster ones may be too long; "
                "add data"
            )
            break
    affordable = validation.ranks * _STEPS_PER_AXIS * model.lagtime <= model.n_pairs
    hidden = validation.training_by_rank[affordable].max(initial=0)
    if hidden > _HIDDEN * max(model.timescales[0], model.lagtime):
        yield (
            f"a slower process, of about {rounded(hidden)} frames, was left out because it does "
            "not recur in held-out data; add data, or set a higher rank to look at it"
        )


def _weights(scan: Scan) -> Iterator[str]:
    if scan.negative_weight > _NEGATIVE_WEIGHT:
        yield (
            f"negative equilibrium weights come to {scan.negative_weight:.0%} of the positive "
            "ones, which biases populations and timescales; add longer runs"
        )
    if scan.effective_share < _FEW_EFFECTIVE:
        yield (
            f"the equilibrium weights rest on {scan.effective_share:.1%} of the frames; "
            "add runs in the most populated states"
        )
