"""The contact maps of many trajectories, made a chunk at a time."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import TypeAlias

import numpy as np

from foldhop import _core, progress
from foldhop.arrays import Floats, Integers
from foldhop.errors import InputError, LimitError
from foldhop.frames import Frames
from foldhop.maps import ContactMaps, contact_maps, square

Run: TypeAlias = Frames | ContactMaps
"""One trajectory: (F, N, 3) Cα positions in nm, or its maps."""

MAX_MAP_BYTES = 2**30
_MOST_KEPT_BYTES = 2**27
_CHUNK_BYTES = 2**23


def maps_of(run: Run) -> ContactMaps:
    """The maps of a trajectory that fits in memory."""
    return run if isinstance(run, ContactMaps) else contact_maps(np.asarray(run))


class MapStream:
    """Trajectories of one chain. Frames are numbered through all of them, from 0."""

    def __init__(self, trajectories: Sequence[Run] | Run) -> None:
        given = trajectories if isinstance(trajectories, Sequence) else [trajectories]
        self.runs: list[Run] = list(given)
        self.starts = np.cumsum([0, *map(len, self.runs)])
        if not len(self):
            raise InputError("a network needs at least one frame; give a trajectory")
        if any(isinstance(run, np.ndarray) and run.ndim != 3 for run in self.runs):
            raise InputError("each trajectory needs the shape (F, N, 3); pass a list of them")
        firsts = ContactMaps.concatenate([maps_of(run[:1]) for run in self.runs if len(run)])
        self.n_residues = firsts.n_residues
        self._n_words = firsts.words.shape[1]
        self.chunk_length = max(1, _CHUNK_BYTES // (12 * self.n_residues + 8 * self._n_words))

    def __len__(self) -> int:
        return int(self.starts[-1])

    def kept_if_small(self) -> "MapStream":
        """The same frames for several passes: as maps in memory, where those take little room."""
        is_small = 8 * self._n_words * len(self) <= _MOST_KEPT_BYTES
        if not is_small or all(isinstance(run, ContactMaps) for run in self.runs):
            return self
        maps = self.gather(np.arange(len(self)))
        return MapStream([maps[start:stop] for start, stop in pairwise(self.starts)])

    def check_lag(self, lagtime: int) -> None:
        """Refuse a lag, in frames, that no trajectory spans."""
        longest = max(map(len, self.runs))
        if not 1 <= lagtime < longest:
            raise InputError(
                f"the lag must be at least 1 frame and shorter than the longest trajectory, "
                f"which has {longest}, not {lagtime}"
            )

    def chunks(self, skip_first: int = 0, skip_last: int = 0) -> list[Run]:
        """Consecutive unread slices of every trajectory, without its first or last frames."""
        return [
            run[start : min(start + self.chunk_length, len(run) - skip_last)]
            for run in self.runs
            for start in range(skip_first, len(run) - skip_last, self.chunk_length)
        ]

    def read(self, description: str, frames: Integers | None = None) -> Iterator[ContactMaps]:
        """The maps of the sorted ``frames``, by default of all, in batches."""
        start = 0
        with progress.task(description, len(self)) as advance:
            for chunk in self.chunks():
                if frames is None:
                    yield maps_of(chunk)
                elif len(rows := frames[slice(*frames.searchsorted([start, start + len(chunk)]))]):
                    whole = chunk if isinstance(chunk, ContactMaps) else np.asarray(chunk)
                    yield maps_of(whole if len(rows) == len(chunk) else whole[rows - start])
                start += len(chunk)
                advance(len(chunk))

    def gather(self, frames: Integers) -> ContactMaps:
        """The maps of the sorted ``frames``, in memory."""
        if (size := 8 * self._n_words * len(frames)) > MAX_MAP_BYTES:
            raise LimitError(
                f"{len(frames):,} maps take {size / 2**30:.1f} GiB, past the limit of "
                f"{MAX_MAP_BYTES / 2**30:g} GiB; cluster the frames, or use a stride"
            )
        words, filled = np.empty((len(frames), self._n_words), np.uint64), 0
        for batch in self.read("Collecting maps", frames):
            words[filled : filled + len(batch)] = batch.words
            filled += len(batch)
        return ContactMaps(words, self.n_residues)

    def mean_map(self, frames: Integers) -> Floats:
        """(N, N) share of the sorted ``frames`` in which each pair is in contact."""
        counts = sum(map(contact_counts, self.read("Averaging maps", frames)))
        return square(np.divide(counts, len(frames)), self.n_residues, diagonal=1)

    def split(self, values: Integers) -> tuple[Integers, ...]:
        """One value for each frame, as one array for each trajectory."""
        return tuple(np.split(values, self.starts[1:-1]))


def contact_counts(maps: ContactMaps) -> Integers:
    """(P,) the number of ``maps`` in which each pair is in contact."""
    return _core.network.contact_counts(maps.words, maps.n_residues)
