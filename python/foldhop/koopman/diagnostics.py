"""The ways in which a timescale can be wrong, each found and put into words."""

from collections.abc import Iterator

import numpy as np

from foldhop.koopman import spectrum
from foldhop.koopman.model import KoopmanModel
from foldhop.koopman.scan import Scan

_FEW_RELAXATIONS = 30
_LARGE_ERROR = 0.3
_STILL_RISING = 1.25
_OVERFITTED = 1.5
_STEPS_PER_AXIS = 10
_NEGATIVE_WEIGHT = 0.05
_FEW_EFFECTIVE = 0.1


def caveats(model: KoopmanModel, scan: Scan, n_frames: int) -> tuple[str, ...]:
    """The warnings that belong beside the timescales of a model of ``n_frames`` frames."""
    return (*_sampling(model, n_frames), *_lag(model), *_fit(model), *_weights(model, scan))


def _sampling(model: KoopmanModel, n_frames: int) -> Iterator[str]:
    slowest, error = model.timescales[0], model.timescale_errors[0]
    if max(slowest, _decay_time(model)) > n_frames / 2:
        yield (
            f"the slowest process does not relax within the {n_frames:,} frames, so its timescale "
            f"({slowest:.3g} frames) is not a measurement: the trajectories may be disconnected; "
            "add data that crosses between the states in both directions"
        )
    elif slowest >= model.lagtime and (
        n_frames < _FEW_RELAXATIONS * slowest or error > _LARGE_ERROR * slowest
    ):
        yield (
            f"the slowest timescale, {slowest:.3g} ± {error:.2g} frames, rests on few transitions "
            f"(the data is {n_frames / slowest:.0f} times as long); add data before relying on it"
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


def _lag(model: KoopmanModel) -> Iterator[str]:
    slowest, implied = model.timescales[0], model.implied_timescales
    if slowest < model.lagtime:
        yield (
            f"the slowest timescale, {slowest:.3g} frames, is below the lag of {model.lagtime} and "
            "is not resolved; use a shorter lag or frames saved more often"
        )
    timescales = implied.timescales[:, 0]
    later = (implied.lagtimes > model.lagtime) & (timescales > implied.lagtimes)
    at_least = np.where(later, timescales - 2 * implied.errors[:, 0], 0)
    row = np.argmax(at_least)
    if at_least[row] > _STILL_RISING * slowest:
        yield (
            f"the slowest timescale still rises with the lag, from {slowest:.3g} frames at "
            f"{model.lagtime} to {timescales[row]:.3g} at {implied.lagtimes[row]}, so it is a "
            "lower bound; use a longer lag or a better basis"
        )


def _fit(model: KoopmanModel) -> Iterator[str]:
    slowest, heldout = model.timescales[0], model.cross_validation
    if heldout is None:
        n_steps = model.n_pairs / max(slowest, model.lagtime)
        if model.n_pairs < _STEPS_PER_AXIS * model.rank or n_steps < model.rank / _STEPS_PER_AXIS:
            yield (
                f"a rank of {model.rank} is large for {model.n_pairs:,} pairs of frames, which "
                "makes timescales too long; let cross-validation choose the rank"
            )
    elif slowest > max(_OVERFITTED * heldout.timescale, model.lagtime):
        yield (
            f"the slowest timescale is {slowest:.3g} frames on the fitted data but "
            f"{heldout.timescale:.3g} on held-out data, so it may be too long; add data"
        )


def _weights(model: KoopmanModel, scan: Scan) -> Iterator[str]:
    if model.reweighting is None:
        return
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
    row = np.searchsorted(model.implied_timescales.lagtimes, model.lagtime)
    forward = spectrum.timescales(model.implied_timescales.eigenvalues[row, 0], model.lagtime)
    slowest = model.timescales[0]
    if abs(forward - slowest) > max(0.2 * slowest, 2 * model.timescale_errors[0]):
        yield (
            f"reweighting did not reach equilibrium: the slowest timescale is {slowest:.3g} frames "
            f"with detailed balance and {forward:.3g} without; add longer runs"
        )
