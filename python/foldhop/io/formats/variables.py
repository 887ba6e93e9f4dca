"""Amber's NetCDF and mdtraj's HDF5 trajectories, which name their variables alike."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from foldhop.arrays import Integers
from foldhop.errors import InputError
from foldhop.io.files import extension, reading
from foldhop.io.formats.binary import BinaryFile, Block, truncated
from foldhop.io.geometry import box_vectors
from foldhop.io.stamps import Timing

HDF5 = (".h5", ".hdf5")
NETCDF = (".nc", ".ncdf", ".netcdf")
_CLASSIC_NETCDF = (b"CDF\x01", b"CDF\x02")


@dataclass(frozen=True, kw_only=True, eq=False)
class VariablesFile(BinaryFile):
    def read(self, atoms: Integers) -> Block:
        rows = slice(self.frames.start, self.frames[-1] + 1, self.frames.step)
        per_nm = 1 if extension(self.path) in HDF5 else 10
        with _opened(self.path) as (variables, _):
            # Solvent lies outside this span of atoms, and is never read.
            span = variables["coordinates"][rows, atoms.min() : atoms.max() + 1]
            xyz = np.asarray(span)[:, atoms - atoms.min()]
            times, lengths, angles = (
                np.array(variables[name][rows], float) if name in variables else None
                for name in ("time", "cell_lengths", "cell_angles")
            )
            box = None if lengths is None or angles is None else box_vectors(lengths, angles)
        if len(xyz) != len(self):
            raise truncated(self.path)
        return Block(xyz / per_nm, None if box is None else box / per_nm, times)


def open_variables(path: Path) -> VariablesFile:
    """All frames of a file."""
    with _opened(path) as (variables, program):
        shape = variables["coordinates"].shape if "coordinates" in variables else [0]
    if len(shape) != 3 or not shape[0]:
        raise InputError(
            f"{path} holds no frames of coordinates in Amber's or mdtraj's layout; "
            "give the trajectory and not a restart file, or convert it to XTC"
        )
    is_from_engine = "sander" in program or "pmemd" in program
    return VariablesFile(
        path=path.absolute(),
        n_atoms=int(shape[1]),
        frames=range(shape[0]),
        timing=Timing(placeholder=None) if is_from_engine else Timing(),
    )


@contextmanager
def _opened(path: Path) -> Iterator[tuple[Mapping[str, Any], str]]:
    """The variables by name, and the program that wrote them."""
    with reading(path):
        if extension(path) in HDF5:
            import tables

            with tables.open_file(str(path)) as file:
                yield {node.name: node for node in file.iter_nodes("/", "Leaf")}, ""
        else:
            with _netcdf(path) as file:
                yield file.variables, str(getattr(file, "program", ""))


def _netcdf(path: Path) -> Any:
    """SciPy maps a classic file and refuses a truncated one, whose end netCDF4 fills with zeros."""
    with path.open("rb") as file:
        is_classic = file.read(4) in _CLASSIC_NETCDF
    if not is_classic:
        import netCDF4

        return netCDF4.Dataset(path)
    from scipy.io import netcdf_file

    try:
        return netcdf_file(path, mmap=True)
    except (ValueError, IndexError) as error:
        raise truncated(path) from error
