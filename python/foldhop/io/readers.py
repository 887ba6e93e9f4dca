"""One way to read frames, whether they lie in a file, an array or another library's object."""

import os
from collections.abc import Callable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.errors import InputError
from foldhop.io.files import extension, reader_for, reading
from foldhop.io.formats import dcd, gro, pdb, variables, xdr
from foldhop.io.formats.binary import BinaryFile, Block
from foldhop.io.geometry import box_vectors
from foldhop.io.residues import one_conformer
from foldhop.io.stamps import Timing
from foldhop.io.systems import Source, as_positions, conformer_of, is_from

_TEXT = (*pdb.EXTENSIONS, ".gro")


@dataclass(frozen=True)
class _InMemory:
    block: Block
    timing: Timing

    @property
    def n_atoms(self) -> int:
        return self.block.xyz_nm.shape[1]

    def __len__(self) -> int:
        return len(self.block.xyz_nm)

    def __getitem__(self, frames: slice) -> Self:
        xyz_nm, *optional = self.block
        sliced = (None if field is None else field[frames] for field in optional)
        return replace(self, block=Block(xyz_nm[frames], *sliced))

    def read(self, atoms: Integers) -> Block:
        return self.block._replace(xyz_nm=self.block.xyz_nm[:, atoms].astype(np.float32))


@dataclass(frozen=True)
class _AtomGroup:
    group: Any
    frames: range
    timing: Timing
    has_stamps: bool

    @property
    def n_atoms(self) -> int:
        return len(self.group)

    def __len__(self) -> int:
        return len(self.frames)

    def __getitem__(self, frames: slice) -> Self:
        return replace(self, frames=self.frames[frames])

    def read(self, atoms: Integers) -> Block:
        group, trajectory = self.group[atoms], self.group.universe.trajectory
        xyz = np.empty((len(self), len(atoms), 3), np.float32)
        boxes, time_ps = np.zeros((len(self), 3, 3), np.float32), np.empty(len(self))
        current = trajectory.frame
        with reading("the MDAnalysis object"):
            for row, frame in enumerate(self.frames):
                step = trajectory[frame]
                xyz[row], time_ps[row] = group.positions, step.time
                if step.dimensions is not None:
                    boxes[row] = step.triclinic_dimensions
            trajectory[current]
        return Block(xyz / 10, boxes / 10, time_ps if self.has_stamps else None)


Reader: TypeAlias = BinaryFile | _InMemory | _AtomGroup
"""Frames that are counted by ``len``, sliced without reading, and read as a `Block`."""


def open_reader(source: Source) -> Reader:
    """All frames of a trajectory."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        opener = reader_for(path, _OPENERS, "trajectory")
        if path.suffix.lower() == ".gz" and extension(path) not in _TEXT:
            raise InputError(f"{path} is a gzipped binary trajectory; unpack it with gunzip")
        return opener(path)
    if is_from(source, "mdtraj"):
        return _from_mdtraj(source)
    if is_from(source, "MDAnalysis"):
        return _from_mdanalysis(source)
    return _InMemory(Block(as_positions(source, "trajectory", ("F", "N"))), Timing())


def has_topology(source: Source) -> bool:
    """Whether a trajectory names its own atoms."""
    if isinstance(source, str | os.PathLike):
        return extension(Path(source)) in (*_TEXT, *variables.HDF5)
    return getattr(source, "topology", None) is not None or is_from(source, "MDAnalysis")


def _from_mdtraj(trajectory: Any) -> _InMemory:
    """Where a file has no times mdtraj counts its frames, in integers and with any stride."""
    xyz_nm, times = as_positions(trajectory.xyz, "trajectory", ("F", "N")), trajectory.time
    lengths, angles = trajectory.unitcell_lengths, trajectory.unitcell_angles
    boxes = None if lengths is None or angles is None else box_vectors(lengths, angles)
    is_count = times.dtype.kind in "iu" and len(times) > 1
    return _InMemory(
        Block(xyz_nm, boxes, times),
        Timing(placeholder=int(times[1] - times[0])) if is_count else Timing(),
    )


def _from_mdanalysis(source: Any) -> _AtomGroup:
    with reading("the MDAnalysis object"):
        trajectory = source.universe.trajectory
        files = getattr(trajectory, "readers", [trajectory])
        *joins, total = np.cumsum([len(file) for file in files]).tolist()
        return _AtomGroup(
            conformer_of(source)[0],
            range(len(trajectory)),
            # With continuous=True, MDAnalysis has made one run of files that overlap.
            Timing(joins=tuple(joins) if total == len(trajectory) else ()),
            has_stamps=all(extension(Path(str(file.filename))) != ".dcd" for file in files),
        )


def _open_pdb(path: Path) -> _InMemory:
    frames: list[Floats] = []
    boxes, times = [], []
    with reading(path):
        for model in pdb.read_models(path):
            if not frames:
                n_sites, kept = len(model.sites), one_conformer(model.atoms())
            if len(model.sites) != n_sites:
                raise InputError(
                    f"model {len(frames) + 1} of {path} has {len(model.sites)} atoms and the first "
                    f"has {n_sites}; if the file is truncated, copy it again or remove that model"
                )
            frames.append(model.xyz_nm()[kept].astype(np.float32))
            boxes.append(model.box_nm)
            times.append(model.time_ps)
    return _InMemory(Block(np.array(frames), np.array(boxes), np.array(times)), Timing())


def _open_gro(path: Path) -> _InMemory:
    with reading(path), gro.open_gro(path) as file:
        xyz_nm, time_ps, box_nm = file.read()
    return _InMemory(Block(xyz_nm, box_nm, time_ps), Timing())


_OPENERS: dict[str, Callable[[Path], Reader]] = {
    **dict.fromkeys((".xtc", ".trr"), xdr.open_xdr),
    ".dcd": dcd.open_dcd,
    **dict.fromkeys((*variables.NETCDF, *variables.HDF5), variables.open_variables),
    **dict.fromkeys(pdb.EXTENSIONS, _open_pdb),
    ".gro": _open_gro,
}
