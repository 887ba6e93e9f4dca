"""Seeded adaptive sampling: rounds of short runs, each placed by a fit to those before it."""

import warnings
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from foldhop import parallel, progress
from foldhop.arrays import Floats, Singles
from foldhop.dynamics.allocation import draw, survey
from foldhop.dynamics.engine import Engine
from foldhop.dynamics.pool import Featuriser, Pool
from foldhop.dynamics.schedule import Schedule, is_short
from foldhop.errors import DataError, FoldhopWarning, InputError, check_seed, warn_all
from foldhop.koopman import KoopmanModel, fit_koopman
from foldhop.maps import as_frames

if TYPE_CHECKING:
    from distributed import Client

_KEPT_FRAMES = 60_000
"""Past this many, frames are thinned: they would cost more to fit than to simulate."""
_LAG_TOLERANCE = 1.4
_DISAGREEMENT = 1.5


@dataclass(frozen=True, kw_only=True)
class Round:
    """New runs, and the slowest timescale of all runs so far. Times are in the engine's unit."""

    n_runs: int
    run_time: float
    lag: float
    timescale: float
    error: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Sampling:
    """Short runs, and the model fitted to them."""

    ca_nm: tuple[Singles, ...]
    """(F, N, 3) for each run. They are not in equilibrium until `koopman` reweights them."""
    koopman: KoopmanModel
    stride: int
    """A frame of `ca_nm` and `koopman` is this many of the engine's."""
    frame_time: float
    """The time between two frames of `ca_nm`, in the engine's unit."""
    rounds: tuple[Round, ...]
    n_frames_simulated: int
    """The engine's frames that the budget paid for, with the runs that `ca_nm` leaves out."""
    converged: bool
    outcome: str
    """A sentence that says whether the wanted error was reached or the budget ended."""
    warnings: tuple[str, ...]

    @property
    def simulated_time(self) -> float:
        """`n_frames_simulated` in the engine's unit."""
        return self.n_frames_simulated * self.frame_time / self.stride

    @property
    def relative_error(self) -> float:
        """The standard error of the slowest timescale, over that timescale."""
        return _relative_error(self.koopman)


def sample_adaptively(
    engine: Engine,
    seeds_nm: ArrayLike,
    featurise: Featuriser,
    *,
    target_error: float = 0.15,
    max_frames: int | None = None,
    seed: int = 0,
    threads: int | None = None,
    client: "Client | None" = None,
) -> Sampling:
    """Sample until the slowest timescale has the relative error ``target_error``.

    The same arguments ask ``engine`` for the same runs. So an engine that keeps its runs resumes
    an interrupted sampling.

    Parameters
    ----------
    seeds_nm
        (S, N, 3) intermediates from which the first runs start, such as `Basis.intermediates_nm`.
    featurise
        From (F, N, 3) positions to (F, K) values, such as `Basis.transform`.
    max_frames
        The budget, in the engine's frames of all runs together. By default the engine's own.
    """
    check_seed(seed)
    if not len(seeds := as_frames(seeds_nm)):
        raise InputError("seeded sampling needs at least one intermediate to start from")
    schedule = Schedule(
        target_error=target_error,
        budget=engine.max_frames if max_frames is None else max_frames,
        default_budget=engine.max_frames,
        runs_per_thread=engine.runs_per_thread,
    )
    with parallel.using(threads, client), progress.task("Rounds of sampling", None) as advance:
        campaign = _Campaign(engine, featurise, schedule, seeds, seed)
        while campaign.extend():
            advance(1)
            if campaign.is_finished():
                break
        sampling = campaign.result()
    warn_all(sampling.warnings)
    return sampling


class _Campaign:
    """A sampling under way. Lags, lengths and timescales are in the engine's frames."""

    timescale: float
    error: float
    merits: Floats
    model: KoopmanModel | None
    """The full fit to the present runs, once it has been needed."""

    def __init__(
        self,
        engine: Engine,
        featurise: Featuriser,
        schedule: Schedule,
        seeds_nm: Singles,
        seed: int,
    ) -> None:
        self.schedule, self.frame_time = schedule, engine.frame_time
        self.pool = Pool(engine, featurise, seed)
        self.random = np.random.default_rng(seed)
        self.rounds: list[Round] = []
        n_runs, length, self.lag = schedule.scouting()
        chosen = draw(np.ones(len(seeds_nm)), n_runs, self.random)
        self.pool.extend([(seeds_nm[index], None) for index in chosen], length)
        self._review(n_runs, length)

    def extend(self) -> bool:
        """Run one more round, unless the budget has ended."""
        pool, lag = self.pool, self._next_lag()
        # The intermediates are guesses, so the runs from them only supply starts.
        shortest = np.inf if len(self.rounds) == 1 else 2 * lag
        held = pool.held(shortest)
        length = self.schedule.run_length(lag, self.timescale)
        wanted = self.schedule.frames_wanted(self.error, self.timescale, pool.held())
        n_runs = self.schedule.n_runs(wanted, held, pool.spent, length)
        if n_runs == 0:
            return False
        origins = pool.choose(self.merits, n_runs, self.random)
        pool.drop_shorter(shortest)
        while held + n_runs * length > _KEPT_FRAMES * pool.stride and lag >= 8 * pool.stride:
            pool.halve()
        self.lag = lag - lag % pool.stride
        length -= length % pool.stride
        pool.extend(origins, length)
        self._review(n_runs, length)
        return True

    def is_finished(self) -> bool:
        """Whether the rough model is content, and then the full one too."""
        held = self.pool.held()
        wanted = self.schedule.frames_wanted(self.error, self.timescale, held)
        if wanted > held or self._next_lag() != self.lag:
            return False
        if not self._shortfall():
            return True
        # Full fits are dear, so the next one waits for about twice the frames.
        self.error = max(self.error, _relative_error(self._fit()), 1.3 * self.schedule.target_error)
        return False

    def result(self) -> Sampling:
        model, pool, shortfall = self._fit(), self.pool, self._shortfall()
        outcome = (
            f"The slowest timescale reached an error of {_relative_error(model):.1%}, "
            f"within the wanted {100 * self.schedule.target_error:g}%."
        )
        notes = model.warnings
        if shortfall:
            outcome = f"The budget ended {shortfall}."
            notes = (f"the sampling's budget ended {shortfall}; give a larger budget", *notes)
        return Sampling(
            ca_nm=tuple(run.ca_nm for run in pool.runs),
            koopman=model,
            stride=pool.stride,
            frame_time=pool.stride * self.frame_time,
            rounds=tuple(self.rounds),
            n_frames_simulated=pool.spent,
            converged=not shortfall,
            outcome=outcome,
            warnings=notes,
        )

    def _shortfall(self) -> str | None:
        """What keeps the full model from having the wanted error. Its bias counts too."""
        model, target = self._fit(), self.schedule.target_error
        timescale, error = model.timescales[0] * self.pool.stride, _relative_error(model)
        longest = max(timescale, self.timescale)
        if longest > _DISAGREEMENT * (1 + error) * timescale:
            return (
                f"with a Koopman timescale that is {longest / timescale:.3g} times shorter than "
                "a Markov model's, and is only a lower bound"
            )
        if is_short(self.lag, longest):
            return (
                f"at a lag of only 1/{longest / self.lag:,.0f} of the slowest timescale, which may "
                f"then be too short by more than its statistical error of {error:.0%}"
            )
        if not error <= target:
            return (
                f"with an error of {error:.1%} in the slowest timescale, "
                f"above the wanted {100 * target:g}%"
            )
        return None

    def _review(self, n_runs: int, length: int) -> None:
        rough = survey(self.pool.features, self.lag // self.pool.stride)
        self.timescale = rough.timescale * self.pool.stride
        self.error, self.merits = rough.relative_error, rough.merits
        self.model = None
        self.rounds.append(
            Round(
                n_runs=n_runs,
                run_time=length * self.frame_time,
                lag=self.lag * self.frame_time,
                timescale=self.timescale * self.frame_time,
                error=self.error * self.timescale * self.frame_time,
            )
        )

    def _fit(self) -> KoopmanModel:
        if self.model is None:
            self.model = _fit_quietly(self.pool.features, self.lag // self.pool.stride)
        return self.model

    def _next_lag(self) -> int:
        """The wanted lag, unless it is near the present one or would strand too many runs."""
        pool = self.pool
        wanted = max(self.schedule.lag(self.timescale), pool.stride)
        if len(self.rounds) == 1:
            return wanted
        is_near = max(wanted, self.lag) <= max(_LAG_TOLERANCE * min(wanted, self.lag), 3)
        stranded = pool.held() - pool.held(2 * wanted)
        return self.lag if is_near or stranded > self.schedule.budget - pool.spent else wanted


def _fit_quietly(features: Sequence[Floats], lagtime: int) -> KoopmanModel:
    """Runs that are too few for weights still give a model, which then says that it has none."""
    with warnings.catch_warnings(action="ignore", category=FoldhopWarning):
        with suppress(DataError):
            return fit_koopman(features, lagtime, reweight=True)
        try:
            return fit_koopman(features, lagtime, reweight=False)
        except DataError as error:
            raise DataError(
                f"the short runs gave no model ({error}); give a larger budget, or a temperature "
                "nearer to the folding temperature"
            ) from error


def _relative_error(model: KoopmanModel) -> float:
    return float(model.timescale_errors[0] / model.timescales[0])
