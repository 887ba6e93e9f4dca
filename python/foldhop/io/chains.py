"""Finding the protein chains of a system, choosing one, and cutting a stretch from it."""

import re
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from itertools import compress, count, pairwise
from pathlib import Path
from typing import Self

import numpy as np

from foldhop.arrays import Booleans, Floats, Integers
from foldhop.errors import InputError
from foldhop.findings import Finding, Wording
from foldhop.io.geometry import MAX_BOND_NM, MIN_BOND_NM, check_scale, distances
from foldhop.io.residues import Residue, letter
from foldhop.io.systems import System

_MAX_PEPTIDE_BOND_NM = 0.25
_BACKBONE_BOND_NM = 0.15
_RANGE = re.compile(r"\s*(-?\d+[A-Za-z]?)\s*(?:-|–|:|\.\.)\s*(-?\d+[A-Za-z]?)\s*")

_FIRST_COPY = Wording(
    "first-chain",
    "{file} has {count} identical chains; using the first, {chain} (--chain takes another)",
)


@dataclass(frozen=True, eq=False)
class Chain:
    """The amino acids of one chain, which may have breaks, with the system's first frame."""

    system: System
    name: str
    residues: list[Residue]
    xyz_nm: Floats

    def __len__(self) -> int:
        return len(self.residues)

    def __getitem__(self, stretch: slice) -> Self:
        return replace(self, residues=self.residues[stretch])

    @property
    def source(self) -> str:
        return self.system.name

    @property
    def ca_indices(self) -> Integers:
        return np.array([residue.atoms["CA"] for residue in self.residues])

    @property
    def sequence(self) -> str:
        return "".join(letter(residue.name) for residue in self.residues)

    @property
    def span(self) -> str:
        return f"{self.residues[0].label}-{self.residues[-1].label}"

    def lengths(self, start: str, end: str, offset: int) -> Floats:
        """From one atom of each residue to another ``offset`` residues on; NaN if one is absent."""
        pairs = zip(self.residues, self.residues[offset:], strict=False)
        indices = [(a.atoms.get(start, -1), b.atoms.get(end, -1)) for a, b in pairs]
        starts, ends = np.array(indices, int).reshape(-1, 2).T
        lengths = distances(self.xyz_nm[starts], self.xyz_nm[ends], self.system.box_nm)
        return np.where(np.minimum(starts, ends) < 0, np.nan, lengths)

    def breaks(self) -> Booleans:
        """(N − 1,) whether a residue is apart from the next. Numbering proves nothing."""
        steps, peptide_bonds = self.lengths("CA", "CA", 1), self.lengths("C", "N", 1)
        return (
            (steps < MIN_BOND_NM) | (steps > MAX_BOND_NM) | (peptide_bonds > _MAX_PEPTIDE_BOND_NM)
        )

    def split(self, is_cut: Iterable[bool]) -> list[Self]:
        """The stretches between the cuts, given for each pair of neighbours."""
        cuts = compress(count(1), is_cut)
        return [self[start:stop] for start, stop in pairwise([0, *cuts, len(self)])]

    def pieces(self) -> list[Self]:
        """The unbroken stretches."""
        return self.split(self.breaks())


def protein_residues(system: System) -> list[Residue]:
    """The amino acids, or the beads of a coarse-grained model that names them in its own way."""
    residues = [residue for residue in system.residues if residue.is_amino_acid]
    if not residues and system.n_atoms == len(system.residues):
        residues = [replace(bead, atoms={"CA": i}) for i, bead in enumerate(system.residues)]
    if len(residues) < 2:
        raise InputError(f"{system.name} holds no protein: it needs residues with an atom named CA")
    return residues


def find_chains(system: System) -> list[Chain]:
    """The protein chains, without caps and ligands. Those that lack a name of their own get one."""
    if system.xyz_nm is None:
        raise InputError(
            f"{system.name} has no coordinates; give it as --top, beside a PDB, mmCIF or GRO file"
        )
    protein = Chain(system, "", protein_residues(system), system.xyz_nm)
    check_scale(protein.xyz_nm[protein.ca_indices], system.box_nm, system.name)
    starts = map(_starts_chain, protein.residues, protein.residues[1:], protein.breaks())
    found = map(_without_ligands, protein.split(starts))
    return _named([chain for chain in found if not chain.breaks().all()] or [protein])


def _starts_chain(before: Residue, residue: Residue, is_break: bool) -> bool:
    if before.chain != residue.chain:
        return True
    if not is_break:
        return False
    restarts = residue.number <= before.number
    set_apart = before.part != residue.part or "OXT" in before.heavy_atoms
    # Some programs end each piece of a broken chain as they end a chain, but they keep its name.
    return restarts or (set_apart and not residue.chain)


def _without_ligands(chain: Chain) -> Chain:
    """Drop the lone amino acids, and their like such as SAM, that are listed after a chain."""
    pieces = chain.pieces()
    while len(pieces) > 1 and len(pieces[-1]) == 1 and _is_free(pieces[-1].residues[0], chain):
        pieces.pop()
    return chain[: sum(map(len, pieces))]


def _is_free(residue: Residue, chain: Chain) -> bool:
    return (
        residue.part != chain.residues[0].part
        or letter(residue.name) == "X"
        or "OXT" in residue.heavy_atoms
    )


def _named(chains: list[Chain]) -> list[Chain]:
    seen: Counter[str] = Counter()
    named = []
    for chain in chains:
        name = chain.residues[0].chain
        seen[name] += 1
        needs_number = seen[name] > 1 or (not name and len(chains) > 1)
        named.append(replace(chain, name=f"{name}{seen[name]}" if needs_number else name))
    return named


def check_atom_order(chain: Chain) -> None:
    """Refuse positions that are listed in another order than the names that were given to them.

    The neighbours of Cα atoms trace much the same chain, but lie wrongly among the backbone atoms.
    """
    is_odd_step = np.pad(abs(chain.lengths("CA", "CA", 1) - 0.38) > 0.03, 1)
    is_unbonded = _is_no_bond(chain.lengths("N", "CA", 0)) | _is_no_bond(
        chain.lengths("CA", "C", 0)
    )
    is_misplaced = is_unbonded & (is_odd_step[:-1] | is_odd_step[1:])
    if is_misplaced.any():
        raise InputError(
            f"the atoms of {chain.source} are not in the order of its topology: N, CA and C of "
            f"residue {chain.residues[is_misplaced.argmax()].label} are not bonded; "
            "give the topology that the trajectory was written from with --top"
        )


def _is_no_bond(lengths_nm: Floats) -> Booleans:
    """Which lengths are not that of a backbone bond, by more than their noise explains."""
    known = lengths_nm[np.isfinite(lengths_nm)]
    noise = np.median(abs(known - np.median(known))) if len(known) else 0
    return abs(lengths_nm - _BACKBONE_BOND_NM) > max(0.04, 8 * noise)


def choose_chain(chains: list[Chain], name: str | None) -> tuple[Chain, tuple[Finding, ...]]:
    """The chain called ``name``, or the first of identical ones, and a warning in that case."""
    first = chains[0]
    listing = ", ".join(
        f"{chain.name or 'unnamed'} ({len(chain)} residues)" for chain in chains[:30]
    )
    if name is not None:
        for chain in chains:
            if chain.name == str(name):
                return chain, ()
        raise InputError(f"{first.source} has no protein chain {name!r}; it has {listing}")
    if len(chains) == 1:
        return first, ()
    if not all(_are_copies(first.sequence, chain.sequence) for chain in chains[1:]):
        raise InputError(f"{first.source} has different chains: {listing}; choose one with --chain")
    return first, (_FIRST_COPY(file=Path(first.source).name, count=len(chains), chain=first.name),)


def _are_copies(a: str, b: str) -> bool:
    """Whether two sequences differ only by a few missing residues, as copies in a crystal do."""
    if a == b:
        return True
    matcher = SequenceMatcher(None, a, b, autojunk=False)
    return matcher.ratio() >= 0.8 and all(edit[0] != "replace" for edit in matcher.get_opcodes())


def select_residues(chain: Chain, residues: str | tuple[int, int] | None) -> Chain:
    """The stretch between two of the file's own residue numbers, both included."""
    if residues is None:
        return chain
    is_pair = np.shape(residues) == (2,)
    text = "-".join(map(str, residues)) if is_pair else str(residues)
    ends = _RANGE.fullmatch(text.upper())
    if ends is None:
        raise InputError(
            f"cannot read the residues {text!r}; give the first and the last, "
            f"as in --residues {chain.span}"
        )
    labels = [residue.label.upper() for residue in chain.residues]
    for end in ends.groups():
        if end not in labels:
            spans = " and ".join(piece.span for piece in chain.pieces())
            raise InputError(
                f"{chain.source} has no residue {end}; choose --residues within {spans}"
            )
    first, last = map(labels.index, ends.groups())
    if first >= last:
        raise InputError(f"the residues {text} do not run forwards; the chain runs {chain.span}")
    return chain[first : last + 1]
