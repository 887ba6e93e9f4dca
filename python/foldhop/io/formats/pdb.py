"""PDB and mmCIF files through gemmi, one model at a time, with atoms in the file's order."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import gemmi
import numpy as np

from foldhop.arrays import Floats
from foldhop.errors import InputError
from foldhop.io.files import extension, read_text
from foldhop.io.residues import Atom, standard_name

_MMCIF = (".cif", ".mmcif", ".pdbx")
EXTENSIONS = (".pdb", ".ent", ".pdb1", *_MMCIF)
_TITLE_TIME = re.compile(r"\bt= *(-?\d+\.?\d*)")
"""GROMACS writes the time of a frame, in ps, into its title."""

_Site = tuple[int, gemmi.Chain, gemmi.Residue, gemmi.Atom]


@dataclass(frozen=True, kw_only=True, eq=False)
class Model:
    """One model, with every alternate location."""

    sites: list[_Site]
    box_nm: Floats
    """(3, 3), one vector a row."""
    time_ps: float = np.nan
    is_cut_off: bool = False
    """Whether the file has an archive's header, and stops among the atoms of this model."""

    def atoms(self) -> list[Atom]:
        return [
            Atom(
                atom.name,
                residue.name,
                f"{residue.seqid.num or 0}{residue.seqid.icode}".strip(),
                chain.name or residue.segment,
                part,
                atom.occ if atom.has_altloc() else None,
            )
            for part, chain, residue, atom in self.sites
        ]

    def xyz_nm(self) -> Floats:
        return np.array([atom.pos.tolist() for *_, atom in self.sites]) / 10


def read_models(path: Path) -> Iterator[Model]:
    """The models of a file, of which there is at least one."""
    is_empty = True
    for model in _mmcif_models(path) if extension(path) in _MMCIF else _pdb_models(path):
        if model.sites:
            is_empty = False
            yield model
    if is_empty:
        raise InputError(f"{path} holds no atoms; check that its extension names its format")


def _mmcif_models(path: Path) -> Iterator[Model]:
    models = gemmi.read_structure_string(read_text(path), False, gemmi.CoorFormat.Mmcif)
    return (Model(sites=_sites(model), box_nm=_box_nm(models)) for model in models)


def _pdb_models(path: Path) -> Iterator[Model]:
    """gemmi alone stops at the END that VMD puts after each frame, and keeps only the last box."""
    records: list[str] = []
    cell, time_ps, has_header = "", np.nan, False

    def model(is_cut_off: bool = False) -> Model:
        text = "\n".join([cell, *records])
        models = gemmi.read_pdb_string(text, max_line_length=76, split_chain_on_ter=True)
        sites = _sites(models[0]) if len(models) else []
        return Model(sites=sites, box_nm=_box_nm(models), time_ps=time_ps, is_cut_off=is_cut_off)

    lines = map(str.lstrip, read_text(path).expandtabs().split("\n"))
    for number, line in enumerate(lines, start=1):
        if line.startswith(("ATOM", "HETATM")):
            if not _has_coordinates(line):
                raise InputError(
                    f"line {number} of {path} has no coordinates in columns 31 to 54 "
                    f"({line[:60]!r}); copy a truncated file again, and keep PDB's fixed columns"
                )
            records.append(_tidy(line, len(records)))
        elif line.startswith("TER"):
            records.append("TER")
        elif line.startswith(("END", "MODEL")) and records:
            yield model()
            records, time_ps = [], np.nan
        elif line.startswith("CRYST1"):
            cell = line
        elif line.startswith("TITLE") and (stamp := _TITLE_TIME.search(line)):
            time_ps = float(stamp[1])
        elif line.startswith("SEQRES"):
            has_header = True
    if records:
        yield model(is_cut_off=has_header and records[-1] != "TER")


def _has_coordinates(line: str) -> bool:
    """gemmi would read whatever is not a number as 0."""
    try:
        float(line[30:38]), float(line[38:46]), float(line[46:54])
    except ValueError:
        return False
    return len(line) >= 54


def _tidy(line: str, place: int) -> str:
    """Make a line as MD programs write it mean the same to gemmi.

    gemmi takes the fourth letter of a residue's name for a chain. It also gathers residues with
    equal numbers, so the atom's place becomes its serial, in hybrid-36, to restore the order.
    """
    serial = f"{place:5}" if place < 10**5 else np.base_repr(place - 10**5 + 10 * 36**4, 36)
    return f"ATOM  {serial}{line[11:17]}{standard_name(line[17:21].strip()):>3.3} {line[21:]:59}"


def _sites(model: gemmi.Model) -> list[_Site]:
    sites = (
        (part, chain, residue, atom)
        for part, chain in enumerate(model)
        for residue in chain
        for atom in residue
    )
    return sorted(sites, key=lambda site: site[3].serial)


def _box_nm(models: gemmi.Structure) -> Floats:
    """A cell with symmetry is a crystal's, and no simulation's box."""
    is_box = models.spacegroup_hm.replace(" ", "") in ("", "P1")
    return np.array(models.cell.orth.mat.tolist()).T / 10 * is_box
