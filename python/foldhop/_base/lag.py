"""Implied timescales, and the one test of a lag: whether the slowest stays level at longer ones."""

from dataclasses import dataclass

import numpy as np

from foldhop._base.arrays import Booleans, Floats, Integers
from foldhop.estimates import SIGMAS, Estimate
from foldhop.findings import Finding, Wording, outcomes_of

_NEAR = 4
"""A level timescale is level up to this multiple of the lag, whatever its errors."""
_LEVEL = 1.05
TOLERATED = 1.2
"""Two timescales agree if they are within this factor."""
_UNTESTED = 15

_CHANGE = "{subject} goes from {here:time} at a lag of {lag:time} to {there:time} at {later:time}"
_lag = outcomes_of("implied timescales", "lag")
_PASSED = _lag(f"{_CHANGE}, so it has levelled off", "passed")
_UNSURE = _lag(
    f"{_CHANGE}, with an error too large to say whether it has levelled off", "inconclusive"
)
_NO_LATER = _lag("{subject} cannot be tested at a lag past {lag:time}", "inconclusive")
_TOO_SHORT = _lag(
    "the runs are too short to try a lag past {later:time}, so {subject}, {here:time}, may not "
    "have levelled off; use longer runs"
)
_TREND = "with the lag, from {here:time} at {lag:time} to {there:time} at {later:time}, so it is"
_RISES = _lag(f"{{subject}} still rises {_TREND} a lower bound; use a longer lag or a better basis")
_FALLS = _lag(
    f"{{subject}} still falls {_TREND} too long: over so short a time the motion is inertial or "
    "smoothed; use a longer lag"
)


def timescales(eigenvalues: Floats, lagtime: int | Integers) -> Floats:
    """t = −τ / ln λ, which is 0 where λ ≤ 0 and infinite where λ ≥ 1."""
    with np.errstate(divide="ignore"):
        return lagtime / np.abs(np.log(np.clip(eigenvalues, 0, 1)))


@dataclass(frozen=True, eq=False)
class LagScan:
    """A model's slowest timescale, in frames, at rising lags.

    It rises with the lag where the model misses part of the mode, and falls where inertia keeps the
    motion smooth. Errors at different lags are correlated, so changes are taken within replicates.
    """

    lagtimes: Integers
    timescales: Estimate
    """(lags,) NaN where it is lost in the noise."""

    @property
    def _usable(self) -> Booleans:
        """The lags before the mode has died. Past those, noise can look like a long timescale."""
        alive = self.timescales.value >= self.lagtimes / 2
        return alive & ~np.logical_or.accumulate(~alive & np.logical_or.accumulate(alive))

    def judge(self, lag: int, subject: str = "the slowest timescale") -> Finding:
        """Whether it holds to 20% past ``lag``, does not, or cannot be shown to."""
        lags, slowest = self.lagtimes, self.timescales.value
        row = int(lags.searchsorted(lag))
        off, sure, change = self._departures(row, TOLERATED)

        def saying(wording: Wording, other: int | np.intp) -> Finding:
            times = {"here": slowest[row], "there": slowest[other], "later": lags[other]}
            return wording(subject=subject, lag=lags[row], **times)

        if sure.any():
            falls = (change.value[sure] < 0).any()
            furthest = np.where(sure, change.value * (-1 if falls else 1), -np.inf).argmax()
            return saying(_FALLS if falls else _RISES, furthest)
        if len(lags) > 1 and _UNTESTED * lags[-1] < slowest[row]:
            return saying(_TOO_SHORT, -1)
        near = np.flatnonzero((lags > lags[row]) & self._usable)
        if not len(near) or np.isnan(slowest[row]):
            return saying(_NO_LATER, row)
        # Errors grow quickly with the lag, so the test is at twice the lag unless another is off.
        doubled = near[min(lags[near].searchsorted(2 * lags[row]), len(near) - 1)]
        off &= lags <= slowest[row]
        worst = np.where(off, np.abs(change.value), 0).argmax() if off.any() else doubled
        holds = abs(change.value[worst]) + change.error[worst] <= np.log(TOLERATED)
        return saying(_PASSED if holds else _UNSURE, worst)

    def allowed(self) -> Integers:
        """The lags that leave a longer one to test them, and are at most a third of the timescale.

        Past that, the errors grow quickly.
        """
        lags, slowest, usable = self.lagtimes, self.timescales.value, self._usable
        longest_ahead = np.maximum.accumulate(np.where(usable, slowest, 0)[::-1])[::-1]
        return lags[usable & (lags <= longest_ahead / 3) & (lags < lags[-1])]

    def level(self) -> int | None:
        """The shortest `allowed` lag past which it holds to 5%, if there is one."""
        rows = self.lagtimes.searchsorted(self.allowed())
        level = (row for row in rows if not self._departures(row, _LEVEL)[0].any())
        return next((int(self.lagtimes[row]) for row in level), None)

    def _departures(self, row: int, factor: float) -> tuple[Booleans, Booleans, Estimate]:
        """The later lags that are off by ``factor``, those that surely are, and the log changes."""
        lags, slowest = self.lagtimes, self.timescales.value
        logs = self.timescales.map(lambda times: np.log(times.clip(1e-9, 1e18)))
        change = logs.map(lambda each: each - each[:, [row]])
        later = (lags > lags[row]) & self._usable
        size, limit = np.abs(change.value), np.log(factor)
        sure = later & (slowest > lags) & (size > np.fmax(limit, limit / 2 + SIGMAS * change.error))
        return sure | (later & (lags <= _NEAR * lags[row]) & (size > limit)), sure, change
