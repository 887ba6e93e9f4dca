"""One way to read frames, whether they lie in a file, an array or another library's object."""

import os
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Self, TypeAlias

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.errors import InputError
from foldhop.io import binary, pdb
from foldhop.io.binary import BinaryFile, Block
from foldhop.io.files import extension, plain_copy, reader_for, reading
from foldhop.io.systems import Source, is_from

_WITH_TOPOLOGY = (*pdb.EXTENSIONS, ".gro", ".h5", ".hdf5")


@dataclass(frozen=True)
class _InMemory:
    block: Block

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
        files = getattr(trajectory, "readers", [trajectory])
        has_stamps = all(file.format != "DCD" for file in files)
        return Block(xyz / 10, boxes / 10, time_ps if has_stamps else None)


Reader: TypeAlias = BinaryFile | _InMemory | _AtomGroup
"""Frames that are counted by ``len``, sliced without reading, and read as a `Block`."""


def open_reader(source: Source) -> Reader:
    """All frames of a trajectory."""
    if isinstance(source, str | os.PathLike):
        path = Path(source)
        return reader_for(path, _OPENERS, "trajectory")(path)
    if is_from(source, "mdtraj"):
        return _from_mdtraj(source)
    if is_from(source, "MDAnalysis"):
        return _from_mdanalysis(source)
    ca_nm = np.asarray(source)
    if ca_nm.dtype.kind not in "fiu" or ca_nm.ndim != 3 or ca_nm.shape[2] != 3 or not ca_nm.size:
        raise InputError(
            "a trajectory is a path, (F, N, 3) positions in nm, or an mdtraj or MDAnalysis object, "
            f"not a {type(source).__name__} of shape {ca_nm.shape}"
        )
    return _InMemory(Block(ca_nm))


def has_topology(source: Source) -> bool:
    """Whether a trajectory names its own atoms."""
    if isinstance(source, str | os.PathLike):
        return extension(Path(source)) in _WITH_TOPOLOGY
    return getattr(source, "topology", None) is not None or is_from(source, "MDAnalysis")


def _from_mdtraj(trajectory: Any) -> _InMemory:
    return _InMemory(Block(trajectory.xyz, trajectory.unitcell_vectors, trajectory.time))


def _from_mdanalysis(source: Any) -> _AtomGroup:
    with reading("the MDAnalysis object"):
        return _AtomGroup(source.atoms, range(len(source.universe.trajectory)))


def _open_pdb(path: Path) -> _InMemory:
    with reading(path):
        models = pdb.read_models(path)
    frames: list[Floats] = [pdb.positions_nm(pdb.sites(model)) for model in models]
    for number, frame in enumerate(frames, start=1):
        if len(frame) != len(frames[0]):
            raise InputError(
                f"model {number} of {path} has {len(frame)} atoms and the first has "
                f"{len(frames[0])}; if the file is truncated, copy it again or remove that model"
            )
    boxes = np.broadcast_to(pdb.box_nm(models), (len(frames), 3, 3))
    return _InMemory(Block(np.array(frames, np.float32), boxes))


def _open_gro(path: Path) -> _InMemory:
    from mdtraj.formats import GroTrajectoryFile

    with reading(path), plain_copy(path) as copy, GroTrajectoryFile(copy) as file:
        xyz_nm, time_ps, box_nm = file.read()
    return _InMemory(Block(xyz_nm, box_nm, time_ps))


_OPENERS = {
    **dict.fromkeys(binary.FORMATS, binary.open_binary),
    **dict.fromkeys(pdb.EXTENSIONS, _open_pdb),
    ".gro": _open_gro,
}
