"""Extracted frames on disk: three files a trajectory, named by a key of what made them."""

import hashlib
import math
import re
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Self
from zipfile import BadZipFile

import numpy as np
from numpy.typing import DTypeLike, NDArray

from foldhop.arrays import Floats
from foldhop.errors import StoreError
from foldhop.frames import Frames
from foldhop.io.extraction import Extract
from foldhop.store.manifest import flush

_ENTRY_FILE = re.compile(r"([0-9a-f]{64})\.(ca|dssp|npz|draft)")


@dataclass(frozen=True, kw_only=True)
class StoredFrames:
    """`Frames` in a file of bare rows. Unlike a memory map, a read leaves no resident pages."""

    path: Path = field(compare=False)
    digest: str
    """Of all the file's rows."""
    dtype: str
    row_shape: tuple[int, ...]
    rows: range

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
        array = np.empty(self.shape, self.dtype)
        runs = (
            [(self.rows.start, array)]
            if self.rows.step == 1
            else zip(self.rows, array, strict=True)
        )
        with self.path.open("rb") as file:
            for row, target in runs:
                file.seek(row * self.row_bytes)
                if file.readinto(target.data) != target.nbytes:
                    raise StoreError(f"{self.path} was cut short; run again to rebuild it")
        return np.asarray(array, dtype=dtype)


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
    """Write an entry. Its index comes last and by a rename, so that a kill leaves no half entry."""
    stem = folder.resolve() / key
    stem.with_suffix(".npz").unlink(missing_ok=True)
    digest, times = hashlib.sha256(), []
    with stem.with_suffix(".ca").open("wb") as ca, stem.with_suffix(".dssp").open("wb") as dssp:
        for part in parts:
            ca.write(part.ca_nm.astype("<f4", copy=False).data)
            dssp.write(part.dssp.tobytes())
            digest.update(part.ca_nm.data)
            times.append(part.times)
    with stem.with_suffix(".draft").open("wb") as index:
        widths = part.ca_nm.shape[1], part.dssp.shape[1]
        np.savez(index, times=np.concatenate(times), widths=widths, digest=digest.hexdigest())
    for suffix in (".ca", ".dssp", ".draft"):
        flush(stem.with_suffix(suffix))
    stem.with_suffix(".draft").replace(stem.with_suffix(".npz"))
    return _open_entry(stem)


def find_entry(folder: Path, key: str) -> Entry | None:
    """The entry under ``key``, if it is there and whole."""
    try:
        return _open_entry(folder.resolve() / key)
    except (OSError, EOFError, ValueError, BadZipFile):
        return None


def _open_entry(stem: Path) -> Entry:
    with stem.with_suffix(".npz").open("rb") as file, np.load(file) as index:
        times, digest = index["times"], str(index["digest"])
        n_residues, n_codes = index["widths"].tolist()
    rows = range(len(times))
    ca_nm = StoredFrames(
        path=stem.with_suffix(".ca"),
        digest=digest,
        dtype="<f4",
        row_shape=(n_residues, 3),
        rows=rows,
    )
    dssp = StoredFrames(
        path=stem.with_suffix(".dssp"), digest=digest, dtype="S1", row_shape=(n_codes,), rows=rows
    )
    for frames in (ca_nm, dssp):
        if frames.path.stat().st_size != len(frames) * frames.row_bytes:
            raise OSError(f"{frames.path} is incomplete")
    return Entry(ca_nm=ca_nm, dssp=dssp, times=times, digest=digest)


def remove_other_entries(folder: Path, keys: Collection[str]) -> None:
    for path in folder.iterdir():
        if (name := _ENTRY_FILE.fullmatch(path.name)) and name[1] not in keys:
            path.unlink()
