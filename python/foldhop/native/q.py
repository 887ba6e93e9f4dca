"""Q, the one measure of how folded a conformation is."""

from dataclasses import dataclass
from typing import Self

import numpy as np
from numpy.typing import ArrayLike

from foldhop.arrays import Floats, Integers, Singles
from foldhop.errors import InputError
from foldhop.maps import as_frames
from foldhop.native.contacts import native_contacts, tertiary_contacts
from foldhop.structure import Structure

REACH = 1.3
"""A contact is half formed at this multiple of its native length."""


@dataclass(frozen=True, kw_only=True, eq=False)
class NativeFraction:
    """Q: the mean of 1 / (1 + (r / 1.3 r₀)¹²) over ``pairs``, scaled to 1 at ``native_nm``."""

    native_nm: Singles
    """(N, 3)"""
    pairs: Integers
    """(C, 2)"""

    @classmethod
    def of(cls, structure: Structure) -> Self:
        """The Q of ``structure``, over its tertiary contacts."""
        pairs = tertiary_contacts(native_contacts(structure), structure.breaks)
        if not len(pairs):
            raise InputError(
                f"{structure.name} has no contact between residues 4 or more apart, so nothing "
                "folds; give a folded structure"
            )
        return cls(native_nm=structure.ca_nm, pairs=pairs)

    def __call__(self, ca_nm: ArrayLike) -> Floats:
        """(F,) Q of (F, N, 3) positions."""
        return self.formed(ca_nm).mean(axis=1)

    def formed(self, ca_nm: ArrayLike) -> Floats:
        """(F, C) how far each contact is formed."""
        ratios = self._squares(as_frames(ca_nm)) / (REACH**2 * self._squares(self.native_nm))
        return (1 + REACH**-12) / (1 + ratios.clip(max=1e4) ** 6)

    def _squares(self, ca_nm: Floats) -> Floats:
        gaps = ca_nm[..., self.pairs[:, 0], :] - ca_nm[..., self.pairs[:, 1], :]
        return np.einsum("...i,...i->...", gaps, gaps)
