"""The forms in which features arrive, and their division into blocks of time and tasks."""

from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, Self, TypeAlias, cast

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldhop._base import parallel
from foldhop._base.arrays import Floats, Integers
from foldhop._base.checks import real_array
from foldhop._base.frames import BATCH_FRAMES, Frames, Transformed
from foldhop.dataset import Dataset
from foldhop.errors import DataError, InputError, LimitError

Features: TypeAlias = ArrayLike | Iterable[Frames]

MAX_FUNCTIONS = 5000
MIN_PAIRS = 20
TASK_FRAMES = 1 << 17
_LAGS_PER_TASK = 8
_AMPLE_PAIRS, _PAIRS_PER_FUNCTION = 250_000, 400
_STEPS_PER_RUN = 100
_LARGEST = 1e100
"""Sums of squares must not overflow."""


@dataclass(frozen=True)
class Task:
    """Spans from one block of time. ``first_pair`` counts the pairs of all earlier tasks."""

    block: int
    first_pair: int
    spans: list[Frames]
    n_starts: list[int]
    """So many frames of each span begin a pair. The rest only end one."""


@dataclass(frozen=True)
class Rows:
    """Checked features. Sums are taken about ``origin``, so that an offset costs no precision."""

    items: Dataset
    origin: Floats
    step: int = 1
    """The covariances take a pair of frames at every so many."""

    def thinned(self, lagtime: int) -> Self:
        """With as long a ``step`` as leaves ample pairs, and many in a typical run.

        It divides the lag, so every transition stays in equally many pairs.
        """
        n_pairs, n_runs = self.n_pairs(lagtime), len(self.lengths(lagtime))
        ample = max(_AMPLE_PAIRS, _PAIRS_PER_FUNCTION * len(self.origin))
        most = min(n_pairs // ample, n_pairs // (_STEPS_PER_RUN * n_runs))
        step = longest_step(lagtime, most)
        # A user's own frames may take no notice of the step of a slice.
        obeys = step > 1 and all(len(run[::step]) == -(-len(run) // step) for run in self.items)
        return replace(self, step=step) if obeys else self

    def stepped(self) -> "Rows":
        """The frames that ``step`` keeps."""
        kept = tuple(frames[:: self.step] for frames in self.items)
        return Rows(Dataset(segments=kept), self.origin) if self.step > 1 else self

    def map_tasks(self, work: Callable[[Any], Any], tasks: list[Any], name: str) -> Iterator[Any]:
        return parallel.map_tasks(work, tasks, name, threads=self.items.is_thread_safe)

    def lengths(self, lagtime: int = 0) -> list[int]:
        """The lengths of the trajectories that hold a pair at ``lagtime``."""
        return [len(frames) for frames in self.items if len(frames) > lagtime]

    def n_pairs(self, lagtime: int) -> int:
        return sum(length - lagtime for length in self.lengths(lagtime))

    def require_pairs(self, lagtime: int) -> None:
        if self.n_pairs(lagtime) < MIN_PAIRS:
            raise DataError(
                f"a lag of {lagtime} frames leaves {self.n_pairs(lagtime)} pairs of frames where "
                f"{MIN_PAIRS} are needed (the longest trajectory has {max(self.lengths())} "
                "frames); use a shorter lag or longer trajectories"
            )

    def tasks(self, lags: Sequence[int], n_blocks: int = 1) -> list[Task]:
        """Share the pairs at increasing ``lags`` among equal blocks of time, in order."""
        n_pairs = self.n_pairs(lags[0])
        # Equal ones, two for each of many threads, unless the frames that they share would count.
        n_tasks = n_blocks * max(2 * parallel.MOST_THREADED_TASKS // n_blocks, 1)
        share = -(-n_pairs // n_tasks) + 1
        size = max(share, BATCH_FRAMES, _LAGS_PER_TASK * lags[-1])
        tasks: list[Task] = []
        done = room = 0
        for frames in self.items:
            start, stop = 0, len(frames) - lags[0]
            while start < stop:
                block = done * n_blocks // n_pairs
                if room == 0:
                    block_end = -(-(block + 1) * n_pairs // n_blocks)
                    room = min(size, TASK_FRAMES, block_end - done)
                    tasks.append(Task(block, done, [], []))
                count = min(room, stop - start)
                tasks[-1].spans.append(frames[start : start + count + lags[-1]])
                tasks[-1].n_starts.append(count)
                start, done, room = start + count, done + count, room - count
        return tasks


def longest_step(lagtime: int, most: int) -> int:
    """The greatest divisor of ``lagtime`` up to ``most``, or 1."""
    return max((step for step in range(2, min(most, lagtime) + 1) if not lagtime % step), default=1)


def as_rows(features: Any) -> Rows:
    """Accept what `Dataset.of` does, or anything that yields arrays again and again."""
    if isinstance(features, Iterator):
        raise InputError(
            "the features are read several times, but a generator can be read only once; "
            "pass a list, or an object whose __iter__ starts afresh"
        )
    if isinstance(features, Iterable) and not (
        isinstance(features, Collection) and hasattr(features, "__getitem__")
    ):
        features = list(_Stream(features).segments())
    items = Dataset.of(features, row_ndim=1)
    if not items.n_frames:
        raise InputError("the features hold no frames; pass at least one trajectory")
    first = next(item for item in items if len(item))
    probes = [read(first[at : at + 1]) for at in range(0, len(first), -(-len(first) // 5))]
    origin = np.median(np.concatenate(probes).astype(np.float64), axis=0)
    if len(origin) > MAX_FUNCTIONS:
        raise LimitError(
            f"{len(origin):,} basis functions are more than the limit of {MAX_FUNCTIONS:,}; "
            "use a smaller basis"
        )
    return Rows(items, origin)


def read(frames: Frames, n_functions: int | None = None) -> Floats:
    """The frames as a checked (T, K) array. A flat array is one column."""
    parallel.stop_if_abandoned()
    values = real_array(frames, "features")
    if values.ndim == 1:
        values = values[:, None]
    if values.ndim != 2 or values.shape[1] == 0:
        raise InputError(f"features need the shape (frames, functions), not {values.shape}")
    if n_functions not in (None, values.shape[1]):
        raise InputError(
            f"found {values.shape[1]} functions to a frame where {n_functions} were expected; "
            "use one basis throughout"
        )
    if not -_LARGEST < float(values.min(initial=0)) <= float(values.max(initial=0)) < _LARGEST:
        raise InputError(
            f"the features hold NaN or infinity, or values past {_LARGEST:g}; remove or repair "
            "those frames"
        )
    return values


class _Stream:
    """Indexed access to a re-iterable, holding one item. Access in order reads each item once."""

    def __init__(self, source: Iterable[Frames]) -> None:
        self._source = source
        self._cursor: Iterator[Frames] = iter(())
        self._index = -1
        self._item: Frames | None = None

    def __reduce__(self) -> tuple[Any, ...]:
        return _Stream, (self._source,)

    def segments(self) -> Iterator[Frames]:
        """Each array as frames that are fetched when read. A range of rows keeps threads off it."""
        for index, item in enumerate(self._source):
            if isinstance(item, np.ndarray):
                item = Transformed(cast(Frames, range(len(item))), partial(self._fetch, index))
            yield item

    def _fetch(self, index: int, rows: Integers) -> NDArray[Any]:
        if self._item is None or index < self._index:
            self._cursor, self._index = iter(self._source), -1
        while self._index < index:
            self._item, self._index = next(self._cursor, None), self._index + 1
        if self._item is None or (rows >= len(self._item)).any():
            raise InputError(
                f"trajectory {index} of the stream was shorter or missing when read again; "
                "a stream must yield the same arrays every time"
            )
        return np.asarray(self._item)[rows.astype(int)]
