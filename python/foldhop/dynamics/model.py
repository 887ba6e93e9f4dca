"""The structure-based (Gō) model of a Cα trace."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Self

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldhop import _core
from foldhop.arrays import Floats, Integers, Singles
from foldhop.errors import InputError
from foldhop.native import native_contacts
from foldhop.parallel import thread_count
from foldhop.structure import Structure


@dataclass(frozen=True, kw_only=True, eq=False)
class GoModel:
    """The model of Clementi, Nymeyer and Onuchic (J. Mol. Biol. 298, 937, 2000).

    With Δ for a departure from the native value, and lengths in Å::

        E/ε = Σ 100 Δr² + Σ 20 Δθ² + Σ (1 − cos Δφ) + ½ (1 − cos 3Δφ)
            + Σ_contacts strength (5 (r₀/r)¹² − 6 (r₀/r)¹⁰) + Σ_other pairs (4/r)¹²

    Units are reduced: energies and temperatures in ε, masses of 1, times in nm √(m/ε).
    """

    native_nm: Singles
    """(N, 3)"""
    contacts: Integers
    """(C, 2) positions in the chain, from 0, of the residues of each native contact."""
    strengths: Floats
    """(C,) depth of each contact's well in ε."""
    friction: float = 1.0
    time_step: float = 0.005

    def __post_init__(self) -> None:
        if np.shape(self.contacts) != (len(self.strengths), 2) or np.any(self.contacts < 0):
            raise InputError(
                f"{len(self.strengths)} strengths need as many pairs of residue positions from 0, "
                f"not contacts of shape {np.shape(self.contacts)}"
            )
        self.compile()

    @classmethod
    def from_structure(cls, structure: Structure) -> Self:
        """The model of ``structure``, with every contact at strength 1."""
        contacts = native_contacts(structure)
        return cls(native_nm=structure.ca_nm, contacts=contacts, strengths=np.ones(len(contacts)))

    def with_strengths(self, strengths: Mapping[tuple[int, int], float]) -> Self:
        """A model with the given pairs, counted from 0, at new strengths.

        A pair that was no contact becomes one, and a strength of 0 makes a pair repulsive.
        """
        table = dict(zip(map(tuple, np.sort(self.contacts).tolist()), self.strengths, strict=True))
        table |= {(min(pair), max(pair)): strength for pair, strength in strengths.items()}
        kept = sorted(pair for pair, strength in table.items() if strength != 0)
        contacts = np.array(kept, np.intp).reshape(-1, 2)
        return replace(self, contacts=contacts, strengths=np.array([table[pair] for pair in kept]))

    def energy(self, ca_nm: ArrayLike) -> Floats:
        """(...) energies in ε of (..., N, 3) positions."""
        return self.energy_and_forces(ca_nm)[0]

    def forces(self, ca_nm: ArrayLike) -> Floats:
        """(..., N, 3) forces in ε/nm at (..., N, 3) positions."""
        return self.energy_and_forces(ca_nm)[1]

    def energy_and_forces(self, ca_nm: ArrayLike) -> tuple[Floats, Floats]:
        """`energy` and `forces` in one pass, in double precision."""
        frames, shape = self._flatten(ca_nm)
        energies, forces = self.compile().evaluate(frames, thread_count())
        return energies.reshape(shape)[()], forces.reshape(*shape, *frames.shape[1:])

    def native_fraction(self, ca_nm: ArrayLike) -> Floats:
        """(...) Q of (..., N, 3) positions: the mean of 1 / (1 + (r / 1.3 r₀)¹²) over contacts."""
        frames, shape = self._flatten(ca_nm)
        return self.compile().native_fraction(frames, thread_count()).reshape(shape)[()]

    def compile(self) -> _core.dynamics.Model:
        """The model as the core holds it, which does not pickle."""
        native_nm = np.ascontiguousarray(self.native_nm, np.float32)
        return _core.dynamics.Model(native_nm, self.contacts.tolist(), self.strengths.tolist())

    def _flatten(self, ca_nm: ArrayLike) -> tuple[NDArray[np.float64], tuple[int, ...]]:
        positions = np.ascontiguousarray(ca_nm, np.float64)
        if positions.shape[-2:] != self.native_nm.shape:
            raise InputError(
                f"positions need the shape (..., {len(self.native_nm)}, 3), not {positions.shape}"
            )
        return positions.reshape(-1, *self.native_nm.shape), positions.shape[:-2]
