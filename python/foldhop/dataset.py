"""The frames that readers and samplers give, and that every analysis takes."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from itertools import pairwise
from typing import Any, Self, overload

import numpy as np
from numpy.typing import NDArray
from scipy.special import softmax

from foldhop import parallel
from foldhop.arrays import Floats, Integers
from foldhop.errors import InputError
from foldhop.findings import Finding, Reported
from foldhop.frames import Frames, Transformed, chunks, locate, take
from foldhop.times import FRAMES, Clock

_BATCH_FRAMES = 4096


@dataclass(frozen=True)
class Origin:
    """Where a segment came from: its frame k is frame ``first_frame + k * stride`` there."""

    name: str
    first_frame: int


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Dataset(Reported, Sequence[Frames]):
    """A sequence of segments, in each of which one frame follows from the last.

    A frame is a row of anything: Cα positions, features, or a cluster's number. Frames are numbered
    through all segments, from 0, and an array with one value a frame has them end to end.
    """

    segments: tuple[Frames, ...]
    log_weights: Floats | None = None
    """(T,) that bring biased frames to equilibrium, up to a constant."""
    clock: Clock = FRAMES
    origins: tuple[Origin, ...] = ()
    """One for each segment that was read from somewhere."""
    untimed: Finding | None = None
    """Why these frames give no times, if they give none: they are biased, or in no order."""

    def __post_init__(self) -> None:
        if self.log_weights is not None and np.shape(self.log_weights) != (self.n_frames,):
            raise InputError(
                f"{self.n_frames:,} frames need as many weights, not {np.size(self.log_weights):,}"
            )

    @classmethod
    def of(cls, data: Sequence[Frames]) -> "Dataset":
        """``data`` itself, or the dataset of a plain list of trajectories."""
        return data if isinstance(data, Dataset) else Dataset(segments=tuple(data))

    def __len__(self) -> int:
        return len(self.segments)

    def __iter__(self) -> Iterator[Frames]:
        return iter(self.segments)

    @overload
    def __getitem__(self, index: int) -> Frames: ...
    @overload
    def __getitem__(self, index: slice) -> Sequence[Frames]: ...
    def __getitem__(self, index: int | slice) -> Frames | Sequence[Frames]:
        return self.segments[index]

    def __repr__(self) -> str:
        return f"<Dataset: {self.n_frames:,} frames in {len(self):,} segments>"

    @property
    def lengths(self) -> Integers:
        """(S,) the frames of each segment."""
        return np.array([len(segment) for segment in self.segments], np.int64)

    @property
    def n_frames(self) -> int:
        return int(self.lengths.sum())

    @property
    def weights(self) -> Floats | None:
        """(T,) of sum 1, or ``None`` for frames that count alike."""
        return None if self.log_weights is None else softmax(self.log_weights)

    @property
    def effective_frames(self) -> float:
        """How many frames of equal weight would give as precise a mean (Kish)."""
        weights = self.weights
        return float(self.n_frames if weights is None else 1 / (weights @ weights))

    def take(self, frames: Integers) -> NDArray[Any]:
        """The rows of the sorted ``frames``."""
        return take(self.segments, frames)

    def split(self, values: NDArray[Any]) -> list[NDArray[Any]]:
        """One value for each frame, as one array for each segment."""
        return np.split(values, np.cumsum(self.lengths)[:-1])

    def with_rows(self, segments: Sequence[Frames]) -> "Dataset":
        """Other rows for the same frames, such as their features."""
        if [len(segment) for segment in segments] != self.lengths.tolist():
            raise InputError("the new rows must be divided into the same segments as the frames")
        return Dataset(
            segments=tuple(segments),
            log_weights=self.log_weights,
            clock=self.clock,
            origins=self.origins,
            untimed=self.untimed,
        )

    def map(self, function: Callable[[NDArray[Any]], NDArray[Any]]) -> "Dataset":
        """What ``function`` makes of the frames, row for row, whenever they are read."""
        return self.with_rows([Transformed(segment, function) for segment in self.segments])

    def evaluate(
        self, function: Callable[[NDArray[Any]], NDArray[Any]], description: str
    ) -> NDArray[Any]:
        """What ``function`` makes of every frame, end to end, in one pass with a progress bar."""
        batches = list(self._batches())
        values, done = np.empty(0), 0
        for part in parallel.map_tasks(partial(_on_batch, function), batches, description):
            if not done:
                values = np.empty((self.n_frames, *part.shape[1:]), part.dtype)
            values[done : done + len(part)] = part
            done += len(part)
        return values

    def _batches(self) -> Iterator[list[Frames]]:
        """Long segments in pieces, and short ones together."""
        batch: list[Frames] = []
        size = 0
        for piece in (piece for frames in self for piece in chunks(frames, _BATCH_FRAMES)):
            if size + len(piece) > _BATCH_FRAMES:
                yield batch
                batch, size = [], 0
            batch.append(piece)
            size += len(piece)
        yield batch

    def select(self, kept: Sequence[int]) -> Self:
        """The segments of these numbers."""
        weights = None if self.log_weights is None else self.split(self.log_weights)
        return replace(
            self,
            segments=tuple(self.segments[index] for index in kept),
            origins=tuple(origin for index in kept for origin in self.origins[index : index + 1]),
            log_weights=weights and np.concatenate([weights[index] for index in kept]),
        )

    def cut(self, before: Integers) -> Self:
        """The same frames, with a new segment from each of the sorted frames ``before``."""
        owners, places = locate(self.segments, before)
        bounds = np.searchsorted(owners, np.arange(len(self) + 1))
        pieces = [
            (index, start, stop)
            for index, segment in enumerate(self.segments)
            for start, stop in pairwise(
                sorted({0, *places[bounds[index] : bounds[index + 1]].tolist(), len(segment)})
            )
        ]
        origins = (
            replace(origin, first_frame=origin.first_frame + start * self.clock.stride)
            for index, start, _ in pieces
            for origin in self.origins[index : index + 1]
        )
        segments = (self.segments[index][start:stop] for index, start, stop in pieces)
        return replace(self, segments=tuple(segments), origins=tuple(origins))


def _on_batch(
    function: Callable[[NDArray[Any]], NDArray[Any]], pieces: list[Frames]
) -> NDArray[Any]:
    arrays = [np.asarray(piece) for piece in pieces]
    return function(arrays[0] if len(arrays) == 1 else np.concatenate(arrays))
