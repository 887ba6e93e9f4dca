"""The native contacts of every frame, as a whole and by structural element."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fclusterdata

from foldhop import progress
from foldhop.arrays import Floats, Integers
from foldhop.frames import Frames, take
from foldhop.maps import ContactMaps, contact_maps
from foldhop.structure import Structure

MAX_ELEMENTS = 4
MIN_ELEMENT_CONTACTS = 4
MIN_ELEMENT_SHARE = 0.05
TERTIARY_SEPARATION = 7
"""No helix joins residues this far apart."""
_RESIDUES_PER_CHUNK = 1_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Element:
    """A patch of the native contact map: a hairpin, a helix, or a docking of two segments."""

    name: str
    """The residues that it joins, in the file's own numbers."""
    pairs: Integers
    """(C, 2) residue indices of its contacts."""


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
    pairs, elements = native_pairs(structure), find_elements(structure)
    tertiary = pairs[pairs[:, 1] - pairs[:, 0] >= TERTIARY_SEPARATION]
    sets = [pairs, tertiary if len(tertiary) >= MIN_ELEMENT_CONTACTS else pairs]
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


def native_pairs(structure: Structure) -> Integers:
    """(C, 2) residue indices ``i < j`` of the native contacts."""
    return np.argwhere(np.triu(contact_maps(structure.ca_nm).nonlocal_only().to_dense()[0], 1))


def find_elements(structure: Structure) -> tuple[Element, ...]:
    """The four largest patches of native contacts that touch in the map, in chain order."""
    pairs = native_pairs(structure)
    smallest = max(MIN_ELEMENT_CONTACTS, MIN_ELEMENT_SHARE * len(pairs))
    if len(pairs) < smallest:
        return ()
    patch_of = fclusterdata(pairs, 1, criterion="distance", metric="chebyshev")
    sizes = np.bincount(patch_of)
    largest = np.argsort(-sizes, kind="stable")[:MAX_ELEMENTS]
    patches = [pairs[patch_of == patch] for patch in largest if sizes[patch] >= smallest]
    patches.sort(key=np.mean)
    return tuple(Element(name=_name(patch, structure.labels), pairs=patch) for patch in patches)


def _name(pairs: Integers, labels: Sequence[str]) -> str:
    (first, second), (first_end, second_end) = pairs.min(axis=0), pairs.max(axis=0)
    if second - first_end <= 3:
        return f"{labels[first]}–{labels[second_end]}"
    return f"{labels[first]}–{labels[first_end]} with {labels[second]}–{labels[second_end]}"


def _as_map(pairs: Integers, n_residues: int) -> ContactMaps:
    dense = np.zeros((n_residues, n_residues), bool)
    dense[*pairs.T] = True
    return ContactMaps.from_dense(dense | dense.T)
