"""The native contacts of every frame, as a whole and by structural element."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop import progress
from foldhop.arrays import Floats, Integers
from foldhop.frames import Frames, take
from foldhop.maps import ContactMaps, contact_maps
from foldhop.native import tertiary_contacts
from foldhop.native.elements import (
    Element,
    find_elements,
    native_pairs,
)
from foldhop.structure import Structure

MAX_MEASURED_ELEMENTS = 8
_RESIDUES_PER_CHUNK = 1_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class NativeContacts:
    """How much of the native structure each of T frames has, trajectories end to end."""

    structure: Structure
    q: Floats
    """(T,)"""
    tertiary_q: Floats
    """(T,) of the contacts with ``|i − j| ≥ 7``, or of all where there are hardly any such."""
    elements: tuple[Element, ...]
    element_q: Floats
    """(E, T) Q of each element."""


def measure_contacts(ca_nm: Sequence[Frames], structure: Structure) -> NativeContacts:
    """Read the (T, N, 3) positions of each trajectory once, in chunks."""
    pairs, elements = native_pairs(structure), find_elements(structure, MAX_MEASURED_ELEMENTS)
    sets = [pairs, tertiary_contacts(pairs)]
    patches = [_as_map(one, len(structure)) for one in (*sets, *(one.pairs for one in elements))]
    n_frames, step = sum(map(len, ca_nm)), _RESIDUES_PER_CHUNK // len(structure)
    fractions = np.empty((len(patches), n_frames), np.float32)
    with progress.task("Native contacts", n_frames) as advance:
        for start in range(0, n_frames, step):
            maps = contact_maps(take(ca_nm, np.arange(start, min(start + step, n_frames))))
            fractions[:, start : start + step] = [maps.native_fraction(to) for to in patches]
            advance(len(maps))
    return NativeContacts(
        structure=structure,
        q=fractions[0],
        tertiary_q=fractions[1],
        elements=elements,
        element_q=fractions[2:],
    )


def _as_map(pairs: Integers, n_residues: int) -> ContactMaps:
    dense = np.zeros((n_residues, n_residues), bool)
    dense[*pairs.T] = True
    return ContactMaps.from_dense(dense | dense.T)
