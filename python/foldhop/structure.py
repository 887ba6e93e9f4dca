"""A native structure: one unbroken protein chain."""

from dataclasses import dataclass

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


@dataclass(frozen=True, kw_only=True, eq=False)
class Structure:
    """One unbroken protein chain of N residues."""

    name: str
    chain: str
    labels: tuple[str, ...]
    """The file's own residue numbers, with any insertion code: ``"42"``, ``"-3"``, ``"184A"``."""
    residue_names: tuple[str, ...]
    ca_nm: NDArray[np.float32]
    """(N, 3) positions of the Cα atoms."""
    atoms: Atoms | None = None
    """The heavy atoms, or ``None`` where the file has Cα atoms alone."""
    warnings: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.ca_nm)
