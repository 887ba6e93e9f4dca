"""The runs of a seeded sampling and their features, thinned as they accumulate."""

import itertools
from collections.abc import Callable, Iterable
from functools import partial
from typing import TypeAlias

import numpy as np

from foldhop import parallel
from foldhop.arrays import Floats, Singles
from foldhop.dynamics.allocation import draw
from foldhop.dynamics.engine import Engine, Run, Start
from foldhop.frames import locate

Featuriser: TypeAlias = Callable[[Singles], Floats]
"""From (F, N, 3) Cα positions to (F, K) values."""
Origin: TypeAlias = tuple[Singles, bytes | None]
"""The positions and the checkpoint of a `Start`."""


class Pool:
    """Runs of which every `stride`-th frame is kept. Lengths are in the engine's own frames."""

    def __init__(self, engine: Engine, featurise: Featuriser, seed: int) -> None:
        self._engine, self._featurise, self._seed = engine, featurise, seed
        self._numbers = itertools.count()
        self.runs: list[Run] = []
        self.features: list[Floats] = []
        self.stride = 1
        self.spent = 0
        """The frames of all runs ever made."""

    def held(self, shortest: float = 0) -> int:
        """The frames that the runs in the pool span, but for runs below ``shortest``."""
        lengths = self.stride * np.array([len(run) for run in self.features])
        return int(lengths[lengths >= shortest].sum())

    def choose(self, merits: Floats, count: int, random: np.random.Generator) -> list[Origin]:
        """Draw among the frames that have a checkpoint, by the ``merits`` of all kept frames."""
        has_checkpoint = [
            np.isin(np.arange(len(run.ca_nm)), list(run.checkpoints)) for run in self.runs
        ]
        chosen = draw(merits * np.concatenate(has_checkpoint), count, random)
        return [
            (self.runs[owner].ca_nm[frame], self.runs[owner].checkpoints[frame])
            for owner, frame in np.transpose(locate(self.features, chosen)).tolist()
        ]

    def extend(self, origins: Iterable[Origin], n_frames: int) -> None:
        """Make a run from each of ``origins``."""
        engine = self._engine
        starts = [
            Start(number=next(self._numbers), ca_nm=ca_nm, checkpoint=checkpoint)
            for ca_nm, checkpoint in origins
        ]
        threads = 1 if engine.single_threaded else parallel.thread_count()
        size = engine.runs_per_thread * threads
        batches = [starts[first : first + size] for first in range(0, len(starts), size)]
        work = partial(_simulate, engine, n_frames, self.stride, self._seed)
        for runs in parallel.map_tasks(
            work, batches, "Short runs", processes=engine.single_threaded
        ):
            features = self._featurise(np.concatenate([run.ca_nm for run in runs]))
            self.runs += runs
            self.features += np.split(features, len(runs))
        self.spent += len(starts) * n_frames

    def halve(self) -> None:
        """Keep every other frame, from now on too."""
        self.stride *= 2
        self.runs = [_thinned(run, 2) for run in self.runs]
        self.features = [run[1::2].copy() for run in self.features]

    def drop_shorter(self, n_frames: float) -> None:
        """Forget the runs that span fewer than ``n_frames``."""
        is_kept = [self.stride * len(run) >= n_frames for run in self.features]
        self.runs = list(itertools.compress(self.runs, is_kept))
        self.features = list(itertools.compress(self.features, is_kept))


def _simulate(
    engine: Engine, n_frames: int, stride: int, seed: int, starts: list[Start]
) -> list[Run]:
    return [_thinned(run, stride) for run in engine.run(starts, n_frames, seed)]


def _thinned(run: Run, stride: int) -> Run:
    """Every ``stride``-th frame, counted from the start, which is itself no frame."""
    kept = range(stride - 1, len(run.ca_nm), stride)
    checkpoints = {i: run.checkpoints[at] for i, at in enumerate(kept) if at in run.checkpoints}
    return Run(ca_nm=run.ca_nm[stride - 1 :: stride].copy(), checkpoints=checkpoints)
