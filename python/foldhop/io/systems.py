"""One description of a molecular system, whichever file or library it came from."""

import os
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import groupby
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeAlias

import gemmi
import numpy as np

from foldhop.arrays import Floats
from foldhop.errors import InputError
from foldhop.io import pdb
from foldhop.io.files import plain_copy, reader_for, reading
from foldhop.io.locations import structure_path
from foldhop.io.residues import Residue, standard_name
from foldhop.maps import check_length
from foldhop.structure import Structure

if TYPE_CHECKING:
    import MDAnalysis
    import mdtraj

Source: TypeAlias = "str | os.PathLike[str] | Floats | mdtraj.Trajectory | MDAnalysis.Universe"
"""A path, Cα positions in nm, or an object of mdtraj or MDAnalysis."""


@dataclass(frozen=True, kw_only=True, eq=False)
class System:
    """Every residue of a file, with the first frame where it has one."""

    name: str
    residues: list[Residue]
    n_atoms: int
    xyz_nm: Floats | None = None
    box_nm: Floats | None = None
    """(3, 3), one vector a row."""

    def subset(self, atoms: Iterable[int]) -> "System":
        """The topology of a file that holds only these atoms, in the same order."""
        places = {atom: place for place, atom in enumerate(sorted(atoms))}
        residues = [
            replace(residue, atoms=kept)
            for residue in self.residues
            if (kept := {name: places[i] for name, i in residue.atoms.items() if i in places})
        ]
        return System(name=self.name, residues=residues, n_atoms=len(places))


class _Atom(NamedTuple):
    name: str
    residue: str
    label: str
    chain: str
    part: int


def read_system(source: Source) -> System:
    """The system in a structure or topology file, an array, or another library's object."""
    if isinstance(source, str | os.PathLike):
        path = structure_path(source)
        reader = reader_for(path, _READERS, "structure")
        with reading(path):
            return reader(path)
    if is_from(source, "mdtraj"):
        return _from_mdtraj("the mdtraj object", source)
    if is_from(source, "MDAnalysis"):
        with reading("the MDAnalysis object"):
            return _from_mdanalysis(source)
    return _from_array(source)


def is_from(source: object, package: str) -> bool:
    """Whether an object's class belongs to ``package``, told without importing that."""
    return any(base.__module__.split(".")[0] == package for base in type(source).__mro__)


def bead_chain(name: str, n_residues: int, xyz_nm: Floats | None = None) -> System:
    """A chain of Cα atoms of which nothing else is known, numbered from 1."""
    check_length(n_residues)
    atoms = (_Atom("CA", "UNK", str(number + 1), "", 0) for number in range(n_residues))
    return _assemble(name, atoms, xyz_nm)


def beads_of(structure: Structure) -> System:
    """The topology of a file that holds the Cα atoms of ``structure`` and nothing else."""
    residues = zip(structure.residue_names, structure.labels, strict=True)
    atoms = (_Atom("CA", name, label, structure.chain, 0) for name, label in residues)
    return _assemble(structure.name, atoms, None)


def _assemble(
    name: str, atoms: Iterable[_Atom], xyz_nm: Floats | None, box_nm: Floats | None = None
) -> System:
    residues, n_atoms = [], 0
    for (residue, label, chain, part), members in groupby(atoms, key=lambda atom: atom[1:]):
        names = [atom.name.upper() or "?" for atom in members]
        indices = dict(zip(names, range(n_atoms, n_atoms + len(names)), strict=True))
        residues.append(
            Residue(name=standard_name(residue), label=label, chain=chain, part=part, atoms=indices)
        )
        n_atoms += len(names)
    return System(name=name, residues=residues, n_atoms=n_atoms, xyz_nm=xyz_nm, box_nm=box_nm)


def _from_array(ca_nm: Any) -> System:
    positions = np.asarray(ca_nm)
    if positions.dtype.kind not in "fiu" or positions.ndim != 2 or positions.shape[1] != 3:
        raise InputError(
            f"a structure is a path, (N, 3) Cα positions in nm, or an mdtraj or MDAnalysis object, "
            f"not a {type(ca_nm).__name__} of shape {positions.shape}"
        )
    return bead_chain("the array", len(positions), positions.astype(float))


def _from_mdtraj(name: str, source: Any) -> System:
    topology = getattr(source, "topology", source)
    if topology is None:
        raise InputError(f"{name} has no topology; give it one")

    def describe(atom: Any) -> _Atom:
        residue = atom.residue
        chain = (residue.chain.chain_id or "").strip() or residue.segment_id
        return _Atom(atom.name, residue.name, str(residue.resSeq), chain, residue.chain.index)

    atoms = map(describe, sorted(topology.atoms, key=lambda atom: atom.index))
    if topology is source:
        return _assemble(name, atoms, None)
    first = source.slice(0, copy=False)
    boxes = first.unitcell_vectors
    return _assemble(name, atoms, first.xyz[0], None if boxes is None else boxes[0])


def _from_mdanalysis(source: Any) -> System:
    group = source.atoms
    blank = [""] * len(group)
    codes, chains = (getattr(group, field, blank) for field in ("icodes", "chainIDs"))
    labels = [f"{number}{code}" for number, code in zip(group.resids, codes, strict=True)]
    atoms = map(_Atom, group.names, group.resnames, labels, chains, group.segindices)
    box = group.ts.triclinic_dimensions
    return _assemble(
        "the MDAnalysis object", atoms, group.positions / 10, None if box is None else box / 10
    )


def _read_pdb(path: Path) -> System:
    models = pdb.read_models(path)
    sites = pdb.sites(models[0])

    def describe(part: int, chain: gemmi.Chain, residue: gemmi.Residue, atom: gemmi.Atom) -> _Atom:
        return _Atom(
            atom.name, residue.name, str(residue.seqid), chain.name or residue.segment, part
        )

    atoms = (describe(*site) for site in sites)
    return _assemble(str(path), atoms, pdb.positions_nm(sites), pdb.box_nm(models))


def _read_gro(path: Path) -> System:
    import mdtraj

    with plain_copy(path) as copy, mdtraj.formats.GroTrajectoryFile(copy) as file:
        return _from_mdtraj(str(path), file.read_as_traj(n_frames=1))


def _read_hdf5(path: Path) -> System:
    import mdtraj

    with mdtraj.formats.HDF5TrajectoryFile(str(path)) as file:
        return _from_mdtraj(str(path), file.read_as_traj(n_frames=1))


def _read_psf(path: Path) -> System:
    import mdtraj

    with plain_copy(path) as copy:
        return _from_mdtraj(str(path), mdtraj.load_psf(copy))


def _read_prmtop(path: Path) -> System:
    import mdtraj

    with plain_copy(path) as copy:
        topology = mdtraj.load_prmtop(copy)
    # The format has no residue numbers. Amber counts from 1, and mdtraj from 0.
    for residue in topology.residues:
        residue.resSeq = residue.index + 1
    return _from_mdtraj(str(path), topology)


_READERS = {
    **dict.fromkeys(pdb.EXTENSIONS, _read_pdb),
    ".gro": _read_gro,
    ".psf": _read_psf,
    **dict.fromkeys((".prmtop", ".parm7", ".prm7"), _read_prmtop),
    **dict.fromkeys((".h5", ".hdf5"), _read_hdf5),
}
