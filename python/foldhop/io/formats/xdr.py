"""GROMACS's XTC and TRR trajectories, through mdtraj's file objects."""

import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, Self

import numpy as np

from foldhop.arrays import Integers
from foldhop.errors import InputError
from foldhop.io.files import extension, reading
from foldhop.io.formats.binary import BinaryFile, Block, truncated
from foldhop.io.stamps import Timing

REDUCED_MARK = int.from_bytes(b"REDU")
"""The step number of every frame of a file whose times are in reduced units and not in ps."""
_TRR_POSITIONS_SIZE = 52
"""Where the header of a frame gives the number of bytes of its positions."""


@dataclass(frozen=True, kw_only=True, eq=False)
class XdrFile(BinaryFile):
    offsets: Integers
    """Where each of these frames starts, which takes a pass over the headers to find."""
    skips_frames: bool
    """Whether frames without positions lie between them."""

    def __getitem__(self, frames: slice) -> Self:
        return replace(self, frames=self.frames[frames], offsets=self.offsets[frames])

    def read(self, atoms: Integers) -> Block:
        with _opened(self.path) as file:
            file.offsets = np.array(self.offsets)
            if self.frames.step == 1 and not self.skips_frames:
                return _read_run(file, 0, len(self), atoms)
            # mdtraj's own stride fails after a seek, and counts TRR frames without positions.
            singles = [_read_run(file, row, 1, atoms) for row in range(len(self))]
        return Block(*map(np.concatenate, zip(*singles, strict=True)))


def open_xdr(path: Path) -> XdrFile:
    """The frames that have positions, once the file is known to be complete."""
    with _opened(path) as file:
        offsets = every_offset = file.offsets
        _check_complete(path, file)
        if extension(path) == ".trr":
            offsets = file.offsets = _with_positions(path, offsets)
        file.seek(0)
        xyz_nm, _, steps, *_ = file.read(n_frames=2)
    return XdrFile(
        path=path.absolute(),
        n_atoms=xyz_nm.shape[1],
        frames=range(len(offsets)),
        offsets=offsets,
        skips_frames=len(offsets) < len(every_offset),
        timing=Timing(unit="reduced", placeholder=None)
        if (steps == REDUCED_MARK).all()
        else Timing(placeholder=max(1, int(steps[-1]) - int(steps[0]))),
    )


def _read_run(file: Any, first: int, count: int, atoms: Integers) -> Block:
    file.seek(first)
    # mdtraj's atom_indices is slower than picking here.
    xyz_nm, times, _, box_nm, *_ = file.read(n_frames=count)
    if len(xyz_nm) != count:
        raise EOFError("it has lost frames since it was opened")
    boxes = np.zeros((count, 3, 3), np.float32) if box_nm is None else box_nm
    return Block(xyz_nm.take(atoms, axis=1), boxes, times)


def _check_complete(path: Path, file: Any) -> None:
    """The last frame must decode, and nothing may follow it, not even part of a 4-byte word."""
    last = len(file.offsets) - 1
    if last < 0:
        raise truncated(path)
    file.seek(last)
    with suppress(RuntimeError):
        if len(file.read(n_frames=2)[0]) == 1 and path.stat().st_size % 4 == 0:
            return
    raise truncated(path, last, file.offsets[last])


def _with_positions(path: Path, offsets: Integers) -> Integers:
    """For a frame of velocities or forces alone, mdtraj returns whatever its buffer held."""
    with path.open("rb") as file:

        def has_positions(offset: int) -> bool:
            file.seek(offset + _TRR_POSITIONS_SIZE)
            return any(file.read(4))

        kept = offsets[[has_positions(offset) for offset in offsets.tolist()]]
    if not len(kept):
        raise InputError(f"{path} holds velocities or forces but no positions; give the run's XTC")
    return kept


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from mdtraj.formats import TRRTrajectoryFile, XTCTrajectoryFile

    file_class = XTCTrajectoryFile if extension(path) == ".xtc" else TRRTrajectoryFile
    with reading(path), _muted(), _ascii_path(path) as name, file_class(name) as file:
        yield file


@contextmanager
def _muted() -> Iterator[None]:
    """Discard what the C library prints about damage, beside the error that it raises."""
    original = os.dup(2)
    try:
        with Path(os.devnull).open("w") as nowhere:
            os.dup2(nowhere.fileno(), 2)
        yield
    finally:
        os.dup2(original, 2)
        os.close(original)


@contextmanager
def _ascii_path(path: Path) -> Iterator[str]:
    """A name for ``path`` that mdtraj can open: its C readers take no accents."""
    if str(path).isascii():
        yield str(path)
        return
    with TemporaryDirectory(prefix="foldhop-") as folder:
        link = Path(folder) / "link"
        link.symlink_to(path.resolve())
        yield str(link)
