"""A native structure: one protein chain or several, and the bonds between residues."""

from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import NDArray

from foldhop.arrays import Integers


@dataclass(frozen=True, kw_only=True, eq=False)
class Atoms:
    """The heavy atoms of a chain, residue by residue."""

    names: tuple[str, ...]
    elements: tuple[str, ...]
    residue_indices: Integers
    """(A,) position of each atom's residue in the chain, from 0."""
    xyz_nm: NDArray[np.float32]
    """(A, 3)"""

    def stretch(self, start: int, stop: int) -> Self:
        """The atoms of the residues ``start`` to ``stop - 1``."""
        kept = slice(*np.searchsorted(self.residue_indices, (start, stop)))
        return replace(
            self,
            names=self.names[kept],
            elements=self.elements[kept],
            residue_indices=self.residue_indices[kept] - start,
            xyz_nm=self.xyz_nm[kept],
        )


@dataclass(frozen=True, kw_only=True, eq=False)
class Structure:
    """N residues, chain after chain. Each is bonded to the next, but for `breaks`."""

    name: str
    chain: str
    labels: tuple[str, ...]
    """The file's own residue numbers, with any insertion code: ``"42"``, ``"-3"``, ``"184A"``."""
    residue_names: tuple[str, ...]
    ca_nm: NDArray[np.float32]
    """(N, 3) positions of the Cα atoms."""
    atoms: Atoms | None = None
    """The heavy atoms, or ``None`` where the file has Cα atoms alone."""
    caps: tuple[str | None, str | None] = (None, None)
    """The groups that cap the two ends in the file: ``"ACE"``, and ``"NME"`` or ``"NH2"``."""
    ligands: tuple[str, ...] = ()
    """The names of the file's other groups, but for water, which were left out."""
    breaks: tuple[int, ...] = ()
    """The position of the first residue of each chain after the first."""
    links: tuple[tuple[int, int], ...] = ()
    """Residues ``i < j`` that a disulfide or the closing bond of a ring joins."""
    disordered: tuple[int, ...] = ()
    """Residues that make no native contact: missing from the file, or predicted with low pLDDT."""
    d_residues: tuple[int, ...] = ()
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ca_nm)

    @property
    def chain_of(self) -> Integers:
        """(N,) the number, from 0, of each residue's chain."""
        return np.searchsorted(np.array(self.breaks, int), np.arange(len(self)), side="right")

    def stretch(self, start: int, stop: int) -> Self:
        """The residues at positions ``start`` to ``stop - 1``, counted from 0."""
        return replace(
            self,
            labels=self.labels[start:stop],
            residue_names=self.residue_names[start:stop],
            ca_nm=self.ca_nm[start:stop],
            atoms=self.atoms and self.atoms.stretch(start, stop),
            breaks=tuple(i - start for i in self.breaks if start < i < stop),
            links=tuple((i - start, j - start) for i, j in self.links if start <= i and j < stop),
            disordered=tuple(i - start for i in self.disordered if start <= i < stop),
            d_residues=tuple(i - start for i in self.d_residues if start <= i < stop),
            caps=(
                self.caps[0] if start == 0 else None,
                self.caps[1] if stop == len(self) else None,
            ),
        )
