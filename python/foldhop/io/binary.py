"""XTC, TRR, DCD, NetCDF and HDF5 trajectories through mdtraj's file objects."""

import struct
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.errors import InputError
from foldhop.io.files import ascii_path, extension, muted, reading


class Block(NamedTuple):
    """F frames of A atoms."""

    xyz_nm: Floats
    """(F, A, 3)"""
    box_nm: Floats | None = None
    """(F, 3, 3), one vector a row."""
    time_ps: Floats | None = None
    """(F,)"""


@dataclass(frozen=True, kw_only=True, eq=False)
class BinaryFile:
    """Some frames of a file. It is open only while it is read, so a slice can go to a worker."""

    path: Path
    n_atoms: int
    frames: range
    offsets: Integers | None = None
    """Where each frame of an XTC or TRR file starts, which takes a pass over the file to find."""
    counts_md_steps: bool = False
    """Whether the frames carry an integrator's step numbers, which vouch for their times."""

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, frames: slice) -> Self:
        kept = self.frames[frames]
        if self.offsets is None:
            return replace(self, frames=kept)
        rebased = range(0, kept.stop - kept.start, kept.step)
        return replace(self, frames=rebased, offsets=self.offsets[kept.start : kept.stop])

    def read(self, atoms: Integers) -> Block:
        with _opened(self.path) as file:
            if self.offsets is not None:
                file.offsets = np.array(self.offsets)
            file.seek(self.frames.start)
            block = FORMATS[extension(self.path)].read(file, self.frames, atoms)
        if len(block.xyz_nm) != len(self):
            raise _truncated(self.path)
        return block


def open_binary(path: Path) -> BinaryFile:
    """All frames of a file, once it is known to be complete."""
    if path.suffix.lower() == ".gz":
        raise InputError(f"{path} is a gzipped binary trajectory; unpack it with gunzip")
    with _opened(path) as file:
        if len(file) == 0:
            raise InputError(f"{path} holds no complete frame; copy or write it again")
        first = file.read(n_frames=2)
        n_atoms = first[0].shape[1]
        whole = BinaryFile(path=path.absolute(), n_atoms=n_atoms, frames=range(len(file)))
        if not FORMATS[extension(path)].is_complete(file, whole):
            raise _truncated(path)
        if not hasattr(file, "offsets"):
            return whole
        return replace(whole, offsets=file.offsets, counts_md_steps=bool(np.ptp(first[2]) > 1))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    from mdtraj import formats

    file_class = getattr(formats, FORMATS[extension(path)].file_class)
    with reading(path), muted(), ascii_path(path) as name, file_class(name) as file:
        yield file


def _truncated(path: Path) -> InputError:
    return InputError(
        f"{path} is truncated; copy it again, or write its complete frames to a new file"
    )


def _read_xdr(file: Any, frames: range, atoms: Integers) -> Block:
    """mdtraj's own stride fails after a seek, and its atom_indices is slower than picking here."""
    if frames.step == 1:
        xyz_nm, time_ps, _, box_nm, *_ = file.read(n_frames=len(frames))
        boxes = np.zeros((len(xyz_nm), 3, 3), np.float32) if box_nm is None else box_nm
        return Block(xyz_nm.take(atoms, axis=1), boxes, time_ps)
    singles = []
    for frame in frames:
        file.seek(frame)
        singles.append(_read_xdr(file, range(frame, frame + 1), atoms))
    return Block(*map(np.concatenate, zip(*singles, strict=True)))


def _read_dcd(file: Any, frames: range, atoms: Integers) -> Block:
    """Programs disagree on the time step in the header, and many leave a placeholder there."""
    xyz, lengths, angles = file.read(n_frames=len(frames), stride=frames.step)
    return Block(xyz.take(atoms, axis=1) / 10, _box_nm(lengths, angles, 0.1))


def _read_netcdf(file: Any, frames: range, atoms: Integers) -> Block:
    fields = file.read(n_frames=len(frames), stride=frames.step)
    xyz, time_ps, lengths, angles = (
        None if field is None else np.ma.filled(field, np.nan) for field in fields
    )
    return Block(np.take(xyz, atoms, axis=1) / 10, _box_nm(lengths, angles, 0.1), time_ps)


def _read_hdf5(file: Any, frames: range, atoms: Integers) -> Block:
    data = file.read(n_frames=frames[-1] + 1 - frames.start, stride=frames.step)
    box_nm = _box_nm(data.cell_lengths, data.cell_angles, 1)
    return Block(data.coordinates.take(atoms, axis=1), box_nm, data.time)


def _box_nm(lengths: Floats | None, angles: Floats | None, nm_per_unit: float) -> Floats | None:
    from mdtraj.utils import lengths_and_angles_to_box_vectors

    if lengths is None or angles is None:
        return None
    return np.stack(lengths_and_angles_to_box_vectors(*lengths.T, *angles.T), axis=1) * nm_per_unit


def _xdr_is_complete(file: Any, whole: BinaryFile) -> bool:
    """The last frame must decode, and nothing may follow it, not even part of a 4-byte word."""
    file.seek(len(whole) - 1)
    try:
        return len(file.read(n_frames=2)[0]) == 1 and whole.path.stat().st_size % 4 == 0
    except RuntimeError:
        return False


def _dcd_is_complete(_: Any, whole: BinaryFile) -> bool:
    """mdtraj reads what is there. The header's count must be met, and the last record closed."""
    with whole.path.open("rb") as file:
        head = file.read(12)
        if head[4:8] != b"CORD":  # The rare variant with 64-bit record lengths.
            return True
        integer = "<i" if head[0] else ">i"
        size = file.seek(-4, 2)
        closing = file.read(4)
        file.seek(np.clip(size - struct.unpack(integer, closing)[0] - 4, 0, size - 4))
        is_closed = file.read(4) == closing != bytes(4)
    return is_closed and struct.unpack(integer, head[8:])[0] <= len(whole)


def _netcdf_is_complete(_: Any, whole: BinaryFile) -> bool:
    """netCDF4 fills the missing end of a classic file with zeros. SciPy's reader refuses it."""
    from scipy.io import netcdf_file

    with whole.path.open("rb") as file:
        if file.read(4) not in (b"CDF\x01", b"CDF\x02"):
            return True
    try:
        netcdf_file(whole.path, mmap=True).close()
    except ValueError:
        return False
    return True


class _Format(NamedTuple):
    file_class: str
    read: Callable[[Any, range, Integers], Block]
    is_complete: Callable[[Any, BinaryFile], bool] = lambda *_: True


FORMATS = {
    ".xtc": _Format("XTCTrajectoryFile", _read_xdr, _xdr_is_complete),
    ".trr": _Format("TRRTrajectoryFile", _read_xdr, _xdr_is_complete),
    ".dcd": _Format("DCDTrajectoryFile", _read_dcd, _dcd_is_complete),
    **dict.fromkeys(
        (".nc", ".ncdf", ".netcdf"),
        _Format("NetCDFTrajectoryFile", _read_netcdf, _netcdf_is_complete),
    ),
    **dict.fromkeys((".h5", ".hdf5"), _Format("HDF5TrajectoryFile", _read_hdf5)),
}
