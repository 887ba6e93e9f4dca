"""The lag, the length of the runs and the size of each round. All are in an engine's frames."""

from dataclasses import dataclass

import numpy as np

from foldhop.errors import InputError

MIN_BUDGET = 100
LAGS_PER_TIMESCALE = 3
"""At a third of a timescale, the basis shortens it by less than a tenth."""

_SCOUTS, _SCOUT_LAG, _SCOUT_LAGS = 128, 8, 5
_SHORT_LAG = 16
"""About one passage over the barrier. At longer lags, starts on the barrier no longer help."""
_LONG_LAG = 128
"""A passage is so small a part of this lag that it hardly biases the timescale."""
_TRUSTED_RELAXATIONS = 40
_CHEAP_SHARE = 1 / 4
_GROWTH = 3


@dataclass(frozen=True, kw_only=True)
class Schedule:
    """The rules of one sampling."""

    target_error: float
    budget: int
    default_budget: int
    runs_per_thread: int

    def __post_init__(self) -> None:
        if not 0 < self.target_error < 1:
            raise InputError(
                f"the wanted error must be between 0 and 1, such as 0.15, not {self.target_error}"
            )
        if self.budget < MIN_BUDGET:
            raise InputError(
                f"a budget of {self.budget:,} frames is too small to fit a model to; "
                f"give at least {MIN_BUDGET} frames"
            )

    def scouting(self) -> tuple[int, int, int]:
        """The number of runs from the intermediates, their length, and the lag to look at them."""
        lag = min(_SCOUT_LAG, max(self.budget // 1000, 1))
        length = _SCOUT_LAGS * lag
        return int(np.clip(self.budget // 8 // length, 6, _SCOUTS)), length, lag

    def lag(self, timescale: float) -> int:
        """A third of ``timescale``, or less if the budget holds too few relaxations for that."""
        affordable = _SHORT_LAG * max(2 * self.budget / (_TRUSTED_RELAXATIONS * timescale), 1) ** 2
        wanted = max(min(timescale / LAGS_PER_TIMESCALE, affordable), 2)
        return min(round(wanted), self.budget // MIN_BUDGET)

    def run_length(self, lag: int, timescale: float) -> int:
        """Long runs waste few frames, and short ones stay where they were placed."""
        return lag * (4 if is_short(lag, timescale) or self.budget < 1000 * lag else 8)

    def frames_wanted(self, error: float, timescale: float, held: int) -> float:
        """How many frames to hold in the end, if ``held`` of them give the relative ``error``.

        An error from few transitions is itself unsure, so there is a least number of relaxations.
        And where it costs only a share of the budget, the error is brought lower than
        wanted, for the sake of the populations and routes that rest on the same runs.
        """
        needed = held * (error / self.target_error) ** 2
        cheap = min(_CHEAP_SHARE * min(self.budget, self.default_budget), 16 * needed)
        return max(needed, _TRUSTED_RELAXATIONS * timescale, cheap)

    def n_runs(self, wanted: float, held: int, spent: int, length: int) -> int:
        """How many runs of ``length`` the next round has; 0 when the budget has ended."""
        frames = np.clip(1.15 * wanted - held, spent / 4, _GROWTH * spent)
        left = self.budget - spent
        together = 2 * self.runs_per_thread
        count = together * int(np.ceil(frames / length / together))
        # The last round takes what would be too little for another.
        if left - count * length < (spent + count * length) / 4:
            return left // length if left > spent / 10 else 0
        return count


def is_short(lag: int, timescale: float) -> bool:
    """Whether ``lag`` is so far below the wanted one that the timescale comes out too short."""
    return lag < min(timescale / (2 * LAGS_PER_TIMESCALE), _LONG_LAG)
