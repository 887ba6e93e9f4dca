"""The native contacts of every frame, as a whole and by structural element."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fclusterdata

from foldhop import progress
from foldhop.arrays import Floats, Integers
from foldhop.frames import Frames, chunks
from foldhop.maps import ContactMaps, contact_maps
from foldhop.structure import Structure

MAX_ELEMENTS = 4
MIN_ELEMENT_CONTACTS = 4
MIN_ELEMENT_SHARE = 0.05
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
    elements: tuple[Element, ...]
    element_q: Floats
    """(E, T) Q of each element."""


def measure_contacts(ca_nm: Sequence[Frames], structure: Structure) -> NativeContacts:
    """Read the (T, N, 3) positions of each trajectory once, in chunks."""
    native, elements = contact_maps(structure.ca_nm), find_elements(structure)
    patches = [native, *(_as_map(element.pairs, len(structure)) for element in elements)]
    fractions = np.empty((len(patches), sum(map(len, ca_nm))), np.float32)
    done = 0
    with progress.task("native contacts", fractions.shape[1]) as advance:
        for chunk in (part for run in ca_nm for part in chunks(run, chunk_length(structure))):
            maps = contact_maps(np.asarray(chunk))
            fractions[:, done : done + len(maps)] = [maps.native_fraction(to) for to in patches]
            done += len(maps)
            advance(len(maps))
    return NativeContacts(
        structure=structure, q=fractions[0], elements=elements, element_q=fractions[1:]
    )


def chunk_length(structure: Structure) -> int:
    """How many frames to read at once."""
    return _RESIDUES_PER_CHUNK // len(structure)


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
