"""What the all-atom chain takes from a native structure, and what it cannot take."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import combinations

import gemmi
import numpy as np

from foldhop.allatom.amino_acids import SIDE_CHAINS
from foldhop.allatom.geometry import dihedral
from foldhop.arrays import Booleans, Floats
from foldhop.errors import InputError
from foldhop.structure import Structure

_SAME_SHAPE = {"NLE": "MET"}
"""Norleucine is unbranched, which makes methionine a closer stand-in than its parent, leucine."""
_CIS_CA_NM = 0.33
"""Between the Cα distances across a cis bond, 0.29 nm, and across a trans bond, 0.38 nm."""
_DISULFIDE_NM = 0.25


@dataclass(frozen=True, kw_only=True, eq=False)
class Chemistry:
    """A chain of N standard L residues, with the torsions that it has when folded."""

    native: Structure
    sequence: tuple[str, ...]
    cis: Booleans
    """(N − 1,) which peptide bonds are cis."""
    phi_psi: Floats
    """(N, 2) native backbone torsions, NaN where the file lacks an atom."""
    chi: tuple[Floats, ...]
    """Each residue's native χ angles, or a common rotamer's where the file lacks an atom."""
    warnings: tuple[str, ...]


def describe(native: Structure) -> Chemistry:
    """Read the chemistry of ``native``, of which only the sequence and the Cα atoms are needed."""
    if len(native) < 3:
        raise InputError(f"an all-atom chain needs at least 3 residues, not {len(native)}")
    if set(native.residue_names) == {"UNK"}:
        raise InputError(
            f"{native.name} has no sequence, which an all-atom chain needs; "
            "load it from a file that names its residues"
        )
    sequence = tuple(map(_standard_residue, native.residue_names, native.labels))
    atoms = _AtomLookup(native)
    phi_psi = [
        (
            dihedral(atoms[i - 1, "C"], atoms[i, "N"], atoms[i, "CA"], atoms[i, "C"]),
            dihedral(atoms[i, "N"], atoms[i, "CA"], atoms[i, "C"], atoms[i + 1, "N"]),
        )
        for i in range(len(native))
    ]
    return Chemistry(
        native=native,
        sequence=sequence,
        cis=_cis_bonds(native, atoms),
        phi_psi=np.array(phi_psi),
        chi=tuple(_chi(atoms, i, name) for i, name in enumerate(sequence)),
        warnings=tuple(_departures(native, sequence, atoms)),
    )


class _AtomLookup(dict[tuple[int, str], Floats]):
    """Positions by residue index and atom name. A missing atom lies at NaN."""

    def __init__(self, native: Structure) -> None:
        if atoms := native.atoms:
            keys = zip(atoms.residue_indices.tolist(), atoms.names, strict=True)
            super().__init__(zip(keys, atoms.xyz_nm, strict=True))

    def __missing__(self, key: tuple[int, str]) -> Floats:
        return np.full(3, np.nan)


def _standard_residue(name: str, label: str) -> str:
    known = gemmi.find_tabulated_residue(name)
    if known.kind == gemmi.ResidueKind.AAD:
        raise InputError(
            f"{name} {label} is a D amino acid, and all-atom chains are built of L ones; "
            "select residues without it"
        )
    letter = known.one_letter_code.upper()
    parent = known.is_amino_acid() and gemmi.expand_one_letter(letter, gemmi.ResidueKind.AA)
    if (standard := _SAME_SHAPE.get(name, parent)) not in SIDE_CHAINS:
        raise InputError(
            f"{name} {label} has no standard amino acid to stand for it in a force field; "
            "give it the name of one in the structure file"
        )
    return str(standard)


def _cis_bonds(native: Structure, atoms: _AtomLookup) -> Booleans:
    omega = np.array(
        [
            dihedral(atoms[i, "CA"], atoms[i, "C"], atoms[i + 1, "N"], atoms[i + 1, "CA"])
            for i in range(len(native) - 1)
        ]
    )
    short = np.linalg.norm(np.diff(native.ca_nm, axis=0), axis=1) < _CIS_CA_NM
    return np.where(np.isnan(omega), short, np.abs(omega) < 90)


def _chi(atoms: _AtomLookup, index: int, name: str) -> Floats:
    side_chain = SIDE_CHAINS[name]
    chi = [dihedral(*(atoms[index, atom] for atom in four)) for four in side_chain.chi_atoms()]
    return np.where(np.isnan(chi), side_chain.chi, chi)


def _departures(native: Structure, sequence: tuple[str, ...], atoms: _AtomLookup) -> Iterator[str]:
    """Warnings about each way in which the chain differs from the molecule in the file."""
    residues = zip(native.residue_names, native.labels, sequence, strict=True)
    if changed := [f"{old} {label} as {new}" for old, label, new in residues if old != new]:
        yield f"the force fields have only standard residues, so the chain has {', '.join(changed)}"
    if native.ligands:
        yield f"the all-atom chain is simulated without the file's {', '.join(native.ligands)}"
    cysteines = [i for i, name in enumerate(sequence) if name == "CYS"]
    if disulfides := [
        f"{native.labels[i]}–{native.labels[j]}"
        for i, j in combinations(cysteines, 2)
        if np.linalg.norm(atoms[i, "SG"] - atoms[j, "SG"]) < _DISULFIDE_NM
    ]:
        yield (
            f"the disulfides {', '.join(disulfides)} are reduced in the all-atom chain, "
            "because the paths unfold it fully; the native state may be less stable for it"
        )
