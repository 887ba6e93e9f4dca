"""Extracted frames on disk: one entry of a `Cache` for each trajectory."""

import hashlib
import math
from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from io import BufferedReader
from itertools import pairwise
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import DTypeLike, NDArray

from foldhop._base.arrays import Floats, Integers
from foldhop._base.frames import Frames, batch_length
from foldhop.errors import StoreError
from foldhop.io.trajectories.extraction import Extract
from foldhop.store import Cache

_SEEK_BYTES = 2**14


@dataclass(frozen=True, kw_only=True)
class StoredFrames:
    """`Frames` in a file of bare rows. Unlike a memory map, a read leaves no resident pages."""

    path: Path = field(compare=False)
    digest: str
    """Of all the file's rows."""
    dtype: str
    row_shape: tuple[int, ...]
    rows: range
    is_thread_safe: ClassVar[bool] = True

    @property
    def row_bytes(self) -> int:
        return math.prod(self.row_shape) * np.dtype(self.dtype).itemsize

    @property
    def shape(self) -> tuple[int, ...]:
        return (len(self), *self.row_shape)

    def __len__(self) -> int:
        return len(self.rows)

    def __getitem__(self, frames: slice, /) -> Self:
        if not isinstance(frames, slice):
            raise TypeError("stored frames take slices; np.asarray reads them into an array")
        return replace(self, rows=self.rows[frames])

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> NDArray[Any]:
        if self.rows.step != 1 and self.rows:
            return np.asarray(self.pick(np.arange(len(self))), dtype=dtype)
        with self.path.open("rb") as file:
            return np.asarray(self._read(file, self.rows.start, len(self)), dtype=dtype)

    def pick(self, frames: Integers) -> NDArray[Any]:
        """One or more of the frames, by their sorted numbers."""
        rows = self.rows.start + self.rows.step * frames.astype(np.int64)
        # To read the rows between is quicker than to seek past them, unless they are many.
        is_far = np.abs(np.diff(rows)) * self.row_bytes > _SEEK_BYTES
        starts = np.flatnonzero(is_far | np.diff(rows // batch_length(self.row_bytes))) + 1
        array = np.empty((len(rows), *self.row_shape), self.dtype)
        with self.path.open("rb") as file:
            for start, stop in pairwise([0, *starts.tolist(), len(rows)]):
                first, last = sorted((rows[start], rows[stop - 1]))
                array[start:stop] = self._read(file, first, last - first + 1)[
                    rows[start:stop] - first
                ]
        return array

    def _read(self, file: BufferedReader, first_row: int, count: int) -> NDArray[Any]:
        array = np.empty((count, *self.row_shape), self.dtype)
        file.seek(first_row * self.row_bytes)
        if file.readinto(array.data) != array.nbytes:
            raise StoreError(f"{self.path} was cut short; run again to rebuild it")
        return array


@dataclass(frozen=True, kw_only=True, eq=False)
class Entry:
    """What is kept of one trajectory."""

    ca_nm: Frames
    dssp: Frames
    times: Floats
    digest: str
    """Of the Cα positions."""


def keep_in_memory(parts: Iterable[Extract]) -> Entry:
    ca_nm, times, dssp = map(np.concatenate, zip(*parts, strict=True))
    return Entry(ca_nm=ca_nm, dssp=dssp, times=times, digest=hashlib.sha256(ca_nm.data).hexdigest())


def save_entry(folder: Path, key: str, parts: Iterable[Extract]) -> Entry:
    cache, times = Cache(folder.resolve()), []
    with cache.writing(key) as draft:
        with (draft / "ca").open("wb") as ca, (draft / "dssp").open("wb") as dssp:
            for part in parts:
                ca.write(part.ca_nm.astype("<f4", copy=False).data)
                dssp.write(part.dssp.tobytes())
                times.append(part.times)
        widths = part.ca_nm.shape[1], part.dssp.shape[1]
        np.savez(draft / "index.npz", times=np.concatenate(times), widths=widths)
    return _open_entry(cache, key)


def find_entry(folder: Path, key: str) -> Entry | None:
    """The entry under ``key``, if it is there and undamaged."""
    cache = Cache(folder.resolve())
    return _open_entry(cache, key) if cache.find(key) else None


def _open_entry(cache: Cache, key: str) -> Entry:
    entry, digests = cache.folder / key, cache.digests(key)
    with np.load(entry / "index.npz") as index:
        times, (n_residues, n_codes) = index["times"], index["widths"].tolist()

    def stored(file: str, dtype: str, *shape: int) -> StoredFrames:
        return StoredFrames(
            path=entry / file,
            digest=digests[file],
            dtype=dtype,
            row_shape=shape,
            rows=range(len(times)),
        )

    ca_nm, dssp = stored("ca", "<f4", n_residues, 3), stored("dssp", "S1", n_codes)
    return Entry(ca_nm=ca_nm, dssp=dssp, times=times, digest=ca_nm.digest)
