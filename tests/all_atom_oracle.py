"""What is chemically wrong with a PDB file, judged by gemmi alone."""

from itertools import pairwise

import gemmi
import numpy as np

_CENTRES = [("CA", "N", "C", "CB"), ("CB", "CA", "CG1", "CG2"), ("CB", "CA", "OG1", "CG2")]


def residues_of(pdb):
    """The first chain's residues, caps included."""
    structure = gemmi.read_pdb_string(pdb)
    structure.remove_waters()
    return [residue.clone() for residue in structure[0][0] if residue.find_atom("N", "*")]


def inverted_centres(pdb):
    """Residues whose Cα, or the Cβ of Ile or Thr, has the wrong hand."""
    found = []
    for residue in residues_of(pdb):
        for names in _CENTRES[: 1 if residue.name == "VAL" else None]:
            atoms = [residue.find_atom(name, "*") for name in names]
            if all(atoms):
                centre, *others = np.array([atom.pos.tolist() for atom in atoms])
                if np.linalg.det(others - centre) <= 0:
                    found.append(f"{residue.seqid} {names[0]}")
    return found


def cis_bonds(pdb):
    """The numbers of the residues that follow a cis bond."""
    omegas = {b.seqid.num: gemmi.calculate_omega(a, b) for a, b in pairwise(residues_of(pdb))}
    return [number for number, omega in omegas.items() if abs(omega) < np.pi / 2]


def closest_contact_angstrom(pdb):
    """The shortest distance between residues of heavy atoms that are over two bonds apart."""
    atoms = [
        (index, atom.name, atom.pos.tolist())
        for index, residue in enumerate(residues_of(pdb))
        for atom in residue
        if not atom.is_hydrogen()
    ]
    owners, names, xyz = map(np.array, zip(*atoms, strict=True))
    gap = owners - owners[:, None]
    to_n = np.isin(names, ["CA", "C", "O"])[:, None] & (names == "N")
    from_c = (names == "C")[:, None] & np.isin(names, ["CA", "CD"])
    bonded = (gap == 1) & (to_n | from_c)
    return np.linalg.norm(xyz - xyz[:, None], axis=-1)[(gap > 0) & ~bonded].min()


def assert_sound(pdb, cis=()):
    assert inverted_centres(pdb) == []
    assert cis_bonds(pdb) == list(cis)
    assert closest_contact_angstrom(pdb) > 2.2
