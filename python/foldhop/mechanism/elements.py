"""The helices, hairpins and other patches of a native contact map."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.cluster.hierarchy import fclusterdata
from scipy.ndimage import find_objects, label

from foldhop.arrays import Floats, Integers
from foldhop.maps import MIN_SEPARATION, contact_maps
from foldhop.structure import Structure

MAX_ELEMENTS = 4
MIN_ELEMENT_CONTACTS = 4
MIN_ELEMENT_SHARE = 0.03
TERTIARY_SEPARATION = 7
"""No helix joins residues this far apart."""
HELIX_NM = {3: 0.62, 4: 0.7}
"""In an α helix, Cα atoms this many residues apart are closer than this."""
MIN_HELIX_RESIDUES = 7
MIN_HAIRPIN_RESIDUES = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class Element:
    """A patch of the native contact map: a helix, a hairpin, or a docking of two segments."""

    name: str
    """Its kind, if it has one, and its residues in the file's own numbers."""
    pairs: Integers
    """(C, 2) residue indices of its contacts."""


def native_pairs(structure: Structure) -> Integers:
    """(C, 2) residue indices ``i < j`` of the native contacts."""
    return np.argwhere(np.triu(contact_maps(structure.ca_nm).to_dense()[0], MIN_SEPARATION))


def find_elements(structure: Structure, limit: int = MAX_ELEMENTS) -> tuple[Element, ...]:
    """The largest helices and patches of other contacts that touch in the map, in chain order."""
    pairs, labels = native_pairs(structure), structure.labels
    smallest = max(MIN_ELEMENT_CONTACTS, MIN_ELEMENT_SHARE * len(pairs))
    found = []
    for first, last in _helices(structure.ca_nm):
        inside = (pairs[:, 0] >= first) & (pairs[:, 1] <= last)
        found.append(Element(name=f"helix {labels[first]}–{labels[last]}", pairs=pairs[inside]))
        pairs = pairs[~inside]
    if len(pairs) >= smallest:
        patch_of = fclusterdata(pairs, 1, criterion="distance", metric="chebyshev")
        patches = (pairs[patch_of == patch] for patch in np.unique(patch_of))
        found += [Element(name=_name(patch, labels), pairs=patch) for patch in patches]
    sizeable = [element for element in found if len(element.pairs) >= smallest]
    kept = sorted(sizeable, key=lambda element: -len(element.pairs))[:limit]
    kept.sort(key=lambda element: element.pairs.mean())
    # Helices pack by a few scattered contacts, which form no patch.
    scattered = tertiary(np.vstack([pairs[:0], *(e.pairs for e in found if e not in sizeable)]))
    if len(scattered) >= smallest:
        kept.append(Element(name="scattered tertiary contacts", pairs=scattered))
    return tuple(kept[:limit])


def tertiary(pairs: Integers) -> Integers:
    """Those of (C, 2) ``pairs`` that lie outside helices and turns."""
    return pairs[pairs[:, 1] - pairs[:, 0] >= TERTIARY_SEPARATION]


def _helices(ca_nm: Floats) -> list[tuple[int, int]]:
    """The first and last residue of each."""
    starts = np.arange(len(ca_nm) - 4)
    turns = [
        np.linalg.norm(ca_nm[starts + step] - ca_nm[starts], axis=1) < limit_nm
        for step, limit_nm in HELIX_NM.items()
    ]
    runs = find_objects(label(np.append(np.all(turns, axis=0), False))[0])
    spans = [(run.start, run.stop + 3) for (run,) in runs]
    return [(first, last) for first, last in spans if last - first + 1 >= MIN_HELIX_RESIDUES]


def _name(pairs: Integers, labels: Sequence[str]) -> str:
    (first, second), (first_end, second_end) = pairs.min(axis=0), pairs.max(axis=0)
    if second - first_end > 3:
        return f"{labels[first]}–{labels[first_end]} with {labels[second]}–{labels[second_end]}"
    # The contacts of a hairpin run across the diagonal of the map, not along it.
    across = np.std(pairs[:, 1] - pairs[:, 0]) > 1.25 * np.std(pairs.sum(axis=1))
    is_hairpin = across and second_end - first + 1 >= MIN_HAIRPIN_RESIDUES
    return f"{'hairpin' if is_hairpin else 'residues'} {labels[first]}–{labels[second_end]}"
