"""Seeded adaptive sampling: rounds of short runs, each placed by a fit to those before it."""

import itertools
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldhop import parallel
from foldhop.arrays import Floats
from foldhop.dynamics.allocation import draw, start_probabilities
from foldhop.dynamics.engine import Engine, Run, Start
from foldhop.errors import FoldhopWarning, InputError, warn_all
from foldhop.koopman import KoopmanModel, fit_koopman
from foldhop.maps import as_frames

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True, kw_only=True)
class Plan:
    """The size of the first rounds. Later ones grow as the error and the lag demand."""

    n_runs: int = 256
    run_frames: int = 60


@dataclass(frozen=True, kw_only=True)
class Round:
    """New runs, and the slowest timescale, in frames, of all runs so far."""

    n_runs: int
    n_frames: int
    lagtime: int
    timescale: float
    error: float


@dataclass(frozen=True, kw_only=True, eq=False)
class Sampling:
    """Short runs, and the model fitted to them. Times are in frames."""

    ca_nm: tuple[NDArray[np.float32], ...]
    """(F, N, 3) for each run. They are not in equilibrium until `koopman` reweights them."""
    koopman: KoopmanModel
    rounds: tuple[Round, ...]
    n_frames_simulated: int
    """All that the budget paid for, with the scouting runs that `ca_nm` leaves out."""
    converged: bool
    outcome: str
    """A sentence that says whether the wanted error was reached or the budget ended."""
    warnings: tuple[str, ...]

    @property
    def relative_error(self) -> float:
        """The standard error of the slowest timescale, over that timescale."""
        return self.rounds[-1].error / self.rounds[-1].timescale


def sample_adaptively(
    engine: Engine,
    seeds_nm: ArrayLike,
    featurise: Callable[[NDArray[np.float32]], Floats],
    *,
    target_error: float = 0.15,
    max_frames: int | None = None,
    lagtime: int | None = None,
    plan: Plan = Plan(),
    seed: int = 0,
    threads: int | None = None,
    client: "Client | None" = None,
) -> Sampling:
    """Sample until the slowest timescale has the relative error ``target_error``."""
    budget = engine.max_frames if max_frames is None else max_frames
    if not 0 < target_error < 1:
        raise InputError(f"the wanted error must be between 0 and 1, not {target_error}")
    with parallel.using(threads, client):
        campaign = _Campaign(engine, featurise, seed)
        n_runs, run_frames = plan.n_runs, plan.run_frames
        lag = lagtime or run_frames // 5
        campaign.scout(as_frames(seeds_nm), n_runs // 2, run_frames, lag)
        rounds = []
        while True:
            model = campaign.extend(n_runs, run_frames, lag)
            timescale, error = float(model.timescales[0]), float(model.timescale_errors[0])
            rounds.append(
                Round(
                    n_runs=n_runs,
                    n_frames=n_runs * run_frames,
                    lagtime=lag,
                    timescale=timescale,
                    error=error,
                )
            )
            converged = error <= target_error * timescale
            n_runs = min(len(campaign.runs), (budget - campaign.n_frames) // run_frames)
            if converged or n_runs < 1:
                break
    outcome = f"The slowest timescale has an error of {error / timescale:.0%}"
    sampling = Sampling(
        ca_nm=tuple(run.ca_nm for run in campaign.runs),
        koopman=model,
        rounds=tuple(rounds),
        n_frames_simulated=campaign.n_frames,
        converged=converged,
        outcome=outcome,
        warnings=model.warnings,
    )
    warn_all(sampling.warnings)
    return sampling


class _Campaign:
    """The runs so far, their features and the latest fit."""

    model: KoopmanModel

    def __init__(
        self, engine: Engine, featurise: Callable[[NDArray[np.float32]], Floats], seed: int
    ) -> None:
        self.engine, self.featurise, self.seed = engine, featurise, seed
        self.random = np.random.default_rng(seed)
        self.numbers = itertools.count()
        self.runs: list[Run] = []
        self.features: list[Floats] = []
        self.n_frames = 0
        self.is_scouting = True

    def scout(self, seeds_nm: NDArray[np.float32], n_runs: int, run_frames: int, lag: int) -> None:
        chosen = draw(np.ones(len(seeds_nm)), n_runs, self.random)
        self._run([Start(number=next(self.numbers), ca_nm=seeds_nm[i]) for i in chosen], run_frames)
        self._fit(lag)

    def extend(self, n_runs: int, run_frames: int, lag: int) -> KoopmanModel:
        starts = self._choose_starts(n_runs)
        if self.is_scouting:
            self.runs, self.features, self.is_scouting = [], [], False
        self._run(starts, run_frames)
        return self._fit(lag)

    def _choose_starts(self, count: int) -> list[Start]:
        probabilities = start_probabilities(self.model, self.features)
        offsets = np.cumsum([0, *map(len, self.features)])
        places = [(i, frame) for i, run in enumerate(self.runs) for frame in run.checkpoints]
        runs, frames = np.transpose(places)
        chosen = draw(probabilities[offsets[runs] + frames], count, self.random)
        return [
            Start(
                number=next(self.numbers), ca_nm=run.ca_nm[frame], checkpoint=run.checkpoints[frame]
            )
            for run, frame in ((self.runs[runs[i]], int(frames[i])) for i in chosen)
        ]

    def _run(self, starts: Sequence[Start], run_frames: int) -> None:
        engine = self.engine
        size = engine.runs_per_thread * (1 if engine.single_threaded else parallel.thread_count())
        batches = [starts[first : first + size] for first in range(0, len(starts), size)]
        work = partial(engine.run, n_frames=run_frames, seed=self.seed)
        for runs in parallel.map_tasks(
            work, batches, "Short runs", processes=engine.single_threaded
        ):
            features = self.featurise(np.concatenate([run.ca_nm for run in runs]))
            self.runs += runs
            self.features += np.split(
                features, np.cumsum([len(run.ca_nm) for run in runs[:-1]], dtype=int)
            )
        self.n_frames += len(starts) * run_frames

    def _fit(self, lag: int) -> KoopmanModel:
        with warnings.catch_warnings(action="ignore", category=FoldhopWarning):
            self.model = fit_koopman(self.features, lag, reweight=True)
        return self.model
