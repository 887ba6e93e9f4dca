"""Chains in periodic boxes, and the bond lengths that tell a chain from nonsense."""

import numpy as np

from foldhop.arrays import Floats
from foldhop.errors import InputError

MAX_BOND_NM = 0.48
"""Bonded Cα atoms are 0.38 nm apart, and 0.5 nm or more with a residue missing between them."""
_MIN_BOND_NM = 0.25
_MIN_BOX_NM3 = 0.5
"""Files without a box hold zeros or a cube of 1 Å."""


def image_shifts(vectors_nm: Floats, box_nm: Floats | None) -> Floats:
    """The lattice translations that, subtracted, make (..., V, 3) short vectors shortest.

    ``box_nm`` is (..., 3, 3), with one vector a row. The answer is exact in a box of any shape for
    vectors whose shortest image is under half the least height of the box, as bonds are.
    """
    if box_nm is None:
        return np.zeros_like(vectors_nm)
    periodic = (np.abs(np.linalg.det(np.nan_to_num(box_nm))) > _MIN_BOX_NM3)[..., None, None]
    box = np.where(periodic, box_nm, np.eye(3, dtype=box_nm.dtype))
    return (np.rint(vectors_nm @ np.linalg.inv(box)) * periodic) @ box


def make_whole(ca_nm: Floats, box_nm: Floats | None) -> Floats:
    """(..., N, 3) positions with each Cα atom at the image nearest to the one before it.

    Only bonds are shortened, so an extended chain stays extended however small the box is.
    """
    whole = ca_nm.copy()
    whole[..., 1:, :] -= np.cumsum(image_shifts(np.diff(ca_nm, axis=-2), box_nm), axis=-2)
    return whole


def bond_lengths(ca_nm: Floats) -> Floats:
    """(..., N − 1) distances between neighbours along the chain."""
    bonds = np.diff(ca_nm, axis=-2)
    return np.sqrt(np.einsum("...k,...k->...", bonds, bonds))


def check_scale(ca_nm: Floats, box_nm: Floats | None, name: str) -> None:
    """Refuse (N, 3) positions that are not finite, or whose typical bond is not that of a chain."""
    if not np.isfinite(ca_nm).all():
        raise InputError(f"{name} has NaN or infinite coordinates; repair or replace it")
    if _MIN_BOND_NM < np.median(bond_lengths(make_whole(ca_nm, box_nm))) < MAX_BOND_NM:
        return
    typical = np.median(bond_lengths(ca_nm))
    if _MIN_BOND_NM < typical / 10 < MAX_BOND_NM:
        remedy = "the coordinates look like Å passed as nm, so divide them by 10"
    elif _MIN_BOND_NM < typical * 10 < MAX_BOND_NM:
        remedy = "the coordinates look like nm passed as Å, so multiply them by 10"
    else:
        remedy = "check the unit of length, and that the topology lists these atoms in this order"
    raise InputError(
        f"neighbouring Cα atoms of {name} are {typical:.2g} nm apart, not 0.38; {remedy}"
    )
