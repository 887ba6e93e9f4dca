"""Mean contact maps and typical structures of weighted sets of frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from foldhop.arrays import Booleans, Floats, Integers
from foldhop.estimates import draw_frames
from foldhop.frames import Frames, locate, take
from foldhop.maps import contact_maps, square
from foldhop.structure import Structure

SAMPLE_SIZE = 4000
N_REPRESENTATIVES = 10
_BATCH = 16  # maps unpacked at once


@dataclass(frozen=True, kw_only=True, eq=False)
class Ensemble:
    """What a set of conformations looks like at equilibrium."""

    contact_map: Floats
    """(N, N) probability of each contact."""
    ca_nm: Floats
    """(M, N, 3) real frames, laid on the native structure: the most typical, then random ones."""
    frames: Integers
    """(M, 2) the trajectory and the frame of each."""
    mirrored: float
    """The share that is much nearer to the native structure's mirror image than to it."""


def describe_ensemble(
    weights: Floats, ca_nm: Sequence[Frames], structure: Structure, seed: int
) -> Ensemble:
    """Average over a sample of 4,000 draws from the ``weights`` of all frames, end to end."""
    rng = np.random.default_rng(seed)
    frames, shares = draw_frames(weights, SAMPLE_SIZE, rng)
    positions = take(ca_nm, frames)
    maps = contact_maps(positions)
    batches = [np.s_[start : start + _BATCH] for start in range(0, len(maps), _BATCH)]
    mean = np.asarray(sum(shares[batch] @ maps[batch].to_pairs() for batch in batches))
    # The map nearest to the mean, in squared distance, has the greatest sum of 2p − 1.
    typical = np.concatenate(
        [maps[batch].to_pairs() @ (2 * mean - 1) for batch in batches]
    ).argmax()
    others = rng.choice(len(frames), min(len(frames), N_REPRESENTATIVES), False, shares)
    shown = [typical, *others[others != typical]][:N_REPRESENTATIVES]
    return Ensemble(
        contact_map=square(mean.astype(np.float32), len(structure), diagonal=1),
        ca_nm=superpose(positions[shown], structure.ca_nm),
        frames=np.column_stack(locate(ca_nm, frames[shown])),
        mirrored=float(shares @ _is_mirrored(positions, structure.ca_nm)),
    )


def _is_mirrored(ca_nm: Floats, reference_nm: Floats) -> Booleans:
    """Whether a reflection at least halves the squared distance from the reference."""
    centred, reference = (x - x.mean(axis=-2, keepdims=True) for x in (ca_nm, reference_nm))
    overlaps = reference.T @ centred
    singular = np.linalg.svd(overlaps, compute_uv=False)
    least = np.square(centred).sum(axis=(1, 2)) + np.square(reference).sum() - 2 * singular.sum(1)
    # Where the best fit is a reflection, the best rotation adds 4 σ₃ to the sum of squares.
    return (np.linalg.det(overlaps) < 0) & (4 * singular[:, 2] > least)


def superpose(ca_nm: Floats, reference_nm: Floats) -> Floats:
    """(M, N, 3) structures, each turned and moved onto the (N, 3) reference."""
    centre = reference_nm.mean(axis=0)
    centred = ca_nm - ca_nm.mean(axis=1, keepdims=True)
    turned = [Rotation.align_vectors(reference_nm - centre, one)[0].apply(one) for one in centred]
    return np.asarray(turned, np.float32) + centre
