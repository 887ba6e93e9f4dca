"""Trajectories that need not fit in memory."""

from collections.abc import Callable, Iterator, Sequence, Sized
from dataclasses import dataclass, replace
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from foldhop._base.arrays import Integers

BATCH_BYTES = 2**23
"""What one step of a pass over many rows works on: small beside the memory, large beside a call."""
BATCH_FRAMES = 4096
"""The same, where it is not known how much a row takes."""
SAMPLE_FRAMES = 30_000
"""A sample of this many stands for all frames, where a few hundred numbers are fitted to it."""
_LONGEST_READ = 1024


class Frames(Protocol):
    """One trajectory, with time along the first axis. A NumPy array is one.

    Slicing is cheap and its result pickles small; ``np.asarray`` does the reading or computing.
    One thread does that, unless an attribute ``is_thread_safe`` is true.
    """

    def __len__(self) -> int: ...

    def __getitem__(self, frames: slice, /) -> "Frames": ...

    def __array__(self) -> NDArray[Any]: ...


@dataclass(frozen=True, eq=False)
class Transformed:
    """The `Frames` that ``function`` makes of ``source``, row for row, whenever they are read."""

    source: Frames
    function: Callable[[NDArray[Any]], NDArray[Any]]

    @property
    def is_thread_safe(self) -> bool:
        return is_thread_safe(self.source)

    def __len__(self) -> int:
        return len(self.source)

    def __getitem__(self, frames: slice, /) -> Self:
        return replace(self, source=self.source[frames])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        return np.asarray(self.function(np.asarray(self.source)), dtype=dtype)


def is_thread_safe(frames: Frames) -> bool:
    """Whether several threads may read slices of ``frames`` at once. An open file may not."""
    return isinstance(frames, np.ndarray) or getattr(frames, "is_thread_safe", False)


def frames_left(lengths: NDArray[Any]) -> NDArray[np.int32]:
    """(T,) how many frames follow each in its segment."""
    lasts = np.repeat((np.cumsum(lengths) - 1).astype(np.int32), lengths)
    return np.subtract(lasts, np.arange(len(lasts), dtype=np.int32))


def effective_size(weights: NDArray[Any]) -> float:
    """How many items of equal weight would give as precise a mean (Kish)."""
    return float(weights.sum() ** 2 / (weights @ weights or 1))


def batch_length(row_bytes: int) -> int:
    """How many rows of this size make a batch."""
    return max(1, BATCH_BYTES // max(1, row_bytes))


def slices(count: int, length: int) -> Iterator[slice]:
    """Consecutive ones of at most ``length``, over ``count`` frames."""
    return (slice(start, start + length) for start in range(0, count, length))


def chunks(frames: Frames, length: int) -> Iterator[Frames]:
    """Consecutive slices of at most ``length`` frames, not yet read."""
    return (frames[part] for part in slices(len(frames), length))


def spread_pieces(runs: Sequence[Frames], n_frames: int, length: int) -> Sequence[Frames]:
    """Everything, or from more than twice ``n_frames`` evenly spread pieces of up to ``length``."""
    step = sum(map(len, runs)) // n_frames
    if step < 2:
        return runs
    return [piece for frames in runs for piece in chunks(frames, length)][::step]


def groups(runs: Sequence[Frames], length: int) -> Iterator[list[Frames]]:
    """All frames in order, up to ``length`` at a time and not yet read, whatever their runs."""
    pieces: list[Frames] = []
    count = 0
    for piece in (piece for run in runs for piece in chunks(run, length)):
        if count + len(piece) > length:
            yield pieces
            pieces, count = [], 0
        pieces.append(piece)
        count += len(piece)
    if pieces:
        yield pieces


def joined(pieces: Sequence[Frames]) -> NDArray[Any]:
    """Some frames, read into one array."""
    return np.asarray(pieces[0]) if len(pieces) == 1 else np.concatenate(pieces)


def batches(runs: Sequence[Frames], length: int) -> Iterator[NDArray[Any]]:
    """`groups`, read one after another."""
    return map(joined, groups(runs, length))


def locate(runs: Sequence[Sized], frames: Integers) -> tuple[Integers, Integers]:
    """The trajectory of each of ``frames``, numbered through all ``runs``, and its place there."""
    starts = np.cumsum([0, *map(len, runs)])
    owners = starts.searchsorted(frames, side="right") - 1
    return owners, frames - starts[owners]


def take(runs: Sequence[Frames], frames: Integers) -> NDArray[Any]:
    """The sorted ``frames``, numbered through all ``runs``."""
    owners, places = locate(runs, frames)
    breaks = np.flatnonzero(np.diff(owners)) + 1
    owned = zip(owners[np.r_[0, breaks]], np.split(places, breaks), strict=True)
    return np.concatenate([part for owner, rows in owned for part in _rows(runs[owner], rows)])


def _rows(run: Frames, rows: Integers) -> list[NDArray[Any]]:
    """Frames that cannot ``pick`` their own rows are read a short stretch at a time."""
    if hasattr(run, "pick"):
        return [run.pick(rows)]
    stretches = np.split(rows, np.flatnonzero(np.diff(rows // _LONGEST_READ)) + 1)
    return [np.asarray(run[near[0] : near[-1] + 1])[near - near[0]] for near in stretches]
