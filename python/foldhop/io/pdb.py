"""PDB and mmCIF files through gemmi: atoms in the file's order, with one conformer of each."""

from collections import defaultdict
from pathlib import Path
from typing import NamedTuple

import gemmi
import numpy as np

from foldhop.arrays import Floats
from foldhop.errors import InputError
from foldhop.io.files import extension, read_text
from foldhop.io.residues import standard_name

_MMCIF = (".cif", ".mmcif")
EXTENSIONS = (".pdb", ".ent", ".pdb1", *_MMCIF)


class Site(NamedTuple):
    part: int
    chain: gemmi.Chain
    residue: gemmi.Residue
    atom: gemmi.Atom


def read_models(path: Path) -> gemmi.Structure:
    """All models of a file, of which there is at least one."""
    text = read_text(path)
    if extension(path) in _MMCIF:
        models = gemmi.read_structure_string(text, False, gemmi.CoorFormat.Mmcif)
    else:
        lines = (_tidy(line, number) for number, line in enumerate(text.split("\n")))
        models = gemmi.read_pdb_string(
            "\n".join(lines), max_line_length=76, split_chain_on_ter=True
        )
    if not len(models) or not models[0].count_atom_sites():
        raise InputError(f"{path} holds no atoms; check that its extension names its format")
    return models


def _tidy(line: str, number: int) -> str:
    """Make a line as MD programs write it mean the same to gemmi.

    gemmi takes the fourth letter of a residue's name for a chain. It also gathers residues with
    equal numbers, so the line number goes in place of the serial, to restore the order later.
    """
    if not line.startswith(("ATOM", "HETATM")) or len(line) < 54:
        return line
    serial = f"{number:5}" if number < 10**5 else np.base_repr(number - 10**5 + 10 * 36**4, 36)
    return f"ATOM  {serial}{line[11:17]}{standard_name(line[17:21].strip()):>3.3} {line[21:]}"


def sites(model: gemmi.Model) -> list[Site]:
    """The atoms of a model. Of alternate locations, the most occupied or else the first is kept."""
    kept = []
    alternates = defaultdict(list)
    for part, chain in enumerate(model):
        for residue in chain:
            for atom in residue:
                site = Site(part, chain, residue, atom)
                if atom.has_altloc():
                    alternates[part, residue.segment, str(residue.seqid)].append(site)
                else:
                    kept.append(site)
    for choices in alternates.values():
        kept += _most_occupied(choices)
    return sorted(kept, key=lambda site: site.atom.serial)


def _most_occupied(choices: list[Site]) -> list[Site]:
    """One location of each atom at a position, which residues of different types may share."""
    choices = sorted(choices, key=lambda site: (site.atom.name != "CA", -site.atom.occ))
    best: dict[str, Site] = {}
    for site in choices:
        if site.residue.name == choices[0].residue.name:
            best.setdefault(site.atom.name, site)
    return list(best.values())


def positions_nm(atoms: list[Site]) -> Floats:
    """(A, 3)"""
    return np.array([site.atom.pos.tolist() for site in atoms]).reshape(-1, 3) / 10


def box_nm(models: gemmi.Structure) -> Floats:
    """(3, 3) cell vectors, one a row."""
    return np.array(models.cell.orth.mat.tolist()).T / 10
