"""Which residues are amino acids, and what force fields call them and their atoms."""

from dataclasses import dataclass
from functools import cache
from string import ascii_letters

import gemmi

_VARIANTS = {
    "ARG": "ARN",
    "ASP": "ASH AS4",
    "CYS": "CYX CYM CYN",
    "GLU": "GLH GL4",
    "HIS": "HID HIE HIP HSD HSE HSP HSH",
    "LYS": "LYN LSN LYP",
}
_PARENTS = {variant: name for name, variants in _VARIANTS.items() for variant in variants.split()}
_TERMINAL_OXYGENS = {"OT1": "O", "OC1": "O", "O1": "O", "OT2": "OXT", "OC2": "OXT", "O2": "OXT"}
_CALCIUM = {"CA", "CAL", "CA2", "CA2+", "CA+"}
_WATER = {"HOH", "DOD", "H2O", "WAT", "SOL", "SPC", "OPC", "T3P", "T4P", "TIP", "TIP3", "TIP4"}
CAPS = {"ACE": "ACE", "NME": "NME", "NMA": "NME", "NAC": "NME", "NH2": "NH2", "NHE": "NH2"}


@dataclass(frozen=True, kw_only=True, eq=False)
class Residue:
    """A residue of any kind, as a file lists it."""

    name: str
    label: str
    chain: str
    part: int
    """Counts the runs of residues that the file sets apart, as by TER records."""
    atoms: dict[str, int]
    """The position in the file of each atom, by name."""

    @property
    def is_amino_acid(self) -> bool:
        if "CA" not in self.atoms or self.name in _CALCIUM or self.name in CAPS:
            return False
        has_backbone = self.atoms.keys() >= {"N", "C"}
        return has_backbone or self.atoms.keys() <= {"CA", "CB"} or letter(self.name) != "X"

    @property
    def is_water(self) -> bool:
        return self.name in _WATER

    @property
    def number(self) -> int:
        return int(self.label.rstrip(ascii_letters))

    @property
    def heavy_atoms(self) -> dict[str, int]:
        """`atoms` without hydrogens and virtual sites, under the Protein Data Bank's names."""
        names = {"CD": "CD1"} if self.name == "ILE" else {}
        if "O" not in self.atoms:
            names |= _TERMINAL_OXYGENS
        return {names.get(name, name): i for name, i in self.atoms.items() if name[0] in "CNOSPF"}


def element(atom_name: str) -> str:
    """The element of a heavy atom of an amino acid. MD programs leave that column out."""
    return "Se" if atom_name == "SE" else atom_name[0]


@cache
def standard_name(name: str) -> str:
    """A residue's name without its protonation state or place: HIE, HISE and NHIE are HIS."""
    name = name.upper()
    if len(name) == 4:
        for short in (_PARENTS.get(part, part) for part in (name[:3], name[1:])):
            if gemmi.find_tabulated_residue(short).is_standard():
                return short
    return _PARENTS.get(name, name)


def letter(name: str) -> str:
    """The one-letter code of an amino acid or of its parent (M for MSE), or X if it is unknown."""
    entry = gemmi.find_tabulated_residue(name)
    return entry.one_letter_code.upper().replace(" ", "X") if entry.is_amino_acid() else "X"
