"""Loading a native structure."""

import re
from itertools import pairwise
from pathlib import Path

import numpy as np

from foldhop.arrays import Floats
from foldhop.errors import InputError, warn_all
from foldhop.findings import Finding, Wording
from foldhop.io.chains import Chain, choose_chain, find_chains, protein_residues, select_residues
from foldhop.io.geometry import image_shifts, make_whole
from foldhop.io.residues import CAPS, element
from foldhop.io.systems import Source, System, read_system
from foldhop.maps import check_length
from foldhop.structure import Atoms, Structure

_CUT_OFF = Wording(
    "cut-off",
    "{file} stops at residue {residue} with no TER or END record; "
    "if it is truncated, copy it again",
)


def load_structure(
    path: Source, chain: str | None = None, residues: str | tuple[int, int] | None = None
) -> Structure:
    """Load one unbroken protein chain, whole across any periodic box.

    The first model is taken, with the most occupied of alternate locations. Caps, ligands,
    nucleic acids, ions and water are left out.

    Parameters
    ----------
    path
        A PDB, mmCIF or GRO file, plain or gzipped; a code such as ``"pdb:2HBA"``; (N, 3) Cα
        positions in nm; an mdtraj trajectory; or an MDAnalysis universe or atom group.
    chain
        Needed where the file has different chains. Of identical ones the first is the default.
    residues
        The first and last residue by the file's own numbering: ``"1-39"`` or ``(1, 39)``.
    """
    structure = structure_of(read_system(path), chain, residues)
    warn_all(structure.warnings)
    return structure


def structure_of(
    system: System, chain: str | None, residues: str | tuple[int, int] | None
) -> Structure:
    """The chosen stretch of a system."""
    chosen, findings = choose_chain(find_chains(system), chain)
    stretch = select_residues(chosen, residues)
    last = stretch.residues[-1]
    if system.is_cut_off and last is system.residues[-1] and "OXT" not in last.atoms:
        findings += (_CUT_OFF(file=system.name, residue=last.label),)
    return _to_structure(stretch, findings)


def _to_structure(chain: Chain, findings: tuple[Finding, ...]) -> Structure:
    """The chain made whole across the periodic box. A real break is refused."""
    check_length(len(chain))
    _check_unbroken(chain)
    ca_nm = make_whole(chain.xyz_nm[chain.ca_indices], chain.system.box_nm)
    return Structure(
        name=Path(re.sub(r"(?i)\.gz$", "", chain.source)).stem,
        chain=chain.name,
        labels=tuple(residue.label for residue in chain.residues),
        residue_names=tuple(residue.name for residue in chain.residues),
        ca_nm=ca_nm.astype(np.float32),
        atoms=_heavy_atoms(chain, ca_nm),
        caps=_caps(chain),
        ligands=_ligands(chain.system),
        findings=findings,
    )


def _check_unbroken(chain: Chain) -> None:
    pieces = chain.pieces()
    if len(pieces) > 1:
        gaps = [f"{a.residues[-1].label} and {b.residues[0].label}" for a, b in pairwise(pieces)]
        longest = sorted(pieces, key=len, reverse=True)[:3]
        choices = " or ".join(f"--residues {piece.span}" for piece in longest if len(piece) > 1)
        raise InputError(
            f"the chain of {chain.source} is broken between residues {', '.join(gaps[:5])}; "
            f"model what is missing, or take an unbroken stretch: {choices}"
        )


def _heavy_atoms(chain: Chain, ca_nm: Floats) -> Atoms | None:
    rows = [
        (name, owner, index)
        for owner, residue in enumerate(chain.residues)
        for name, index in residue.heavy_atoms.items()
    ]
    if len(rows) == len(chain):
        return None
    names, owners, indices = zip(*rows, strict=True)
    xyz_nm = chain.xyz_nm[list(indices)]
    if not np.isfinite(xyz_nm).all():
        raise InputError(f"{chain.source} has NaN or infinite coordinates; repair or replace it")
    xyz_nm = xyz_nm - image_shifts(xyz_nm - ca_nm[list(owners)], chain.system.box_nm)
    return Atoms(
        names=names,
        elements=tuple(map(element, names)),
        residue_indices=np.array(owners),
        xyz_nm=xyz_nm.astype(np.float32),
    )


def _caps(chain: Chain) -> tuple[str | None, str | None]:
    """The caps at both ends: residues of their own, or in CHARMM's files atoms of the end ones."""
    names = [residue.name for residue in chain.system.residues]
    first, last = chain.residues[0], chain.residues[-1]
    places = {residue: place for place, residue in enumerate(chain.system.residues)}
    if first not in places:
        return None, None
    before = names[: places[first]][-1:]
    after = [CAPS.get(name) for name in names[places[last] + 1 :][:1]]
    start = "ACE" if before == ["ACE"] or "CAY" in first.atoms else None
    if after == ["NME"] or "CAT" in last.atoms:
        return start, "NME"
    return start, "NH2" if after == ["NH2"] or "NT" in last.atoms else None


def _ligands(system: System) -> tuple[str, ...]:
    protein = {residue.name for residue in protein_residues(system)}
    others = {residue.name for residue in system.residues if not residue.is_water}
    return tuple(sorted(others - protein - CAPS.keys()))
