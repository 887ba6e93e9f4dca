"""Mean contact maps and typical structures of weighted sets of frames."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.spatial.transform import Rotation

from foldhop.arrays import Floats, Integers
from foldhop.frames import Frames, chunks
from foldhop.maps import contact_maps, square
from foldhop.mechanism.contacts import chunk_length
from foldhop.structure import Structure

SAMPLE_SIZE = 4000
N_REPRESENTATIVES = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Ensemble:
    """What a set of conformations looks like at equilibrium."""

    contact_map: Floats
    """(N, N) probability of each contact."""
    ca_nm: Floats
    """(M, N, 3) real frames, laid on the native structure: the most typical, then random ones."""
    frames: Integers
    """(M, 2) the trajectory and the frame of each."""


def describe_ensemble(
    weights: Floats, ca_nm: Sequence[Frames], structure: Structure, seed: int
) -> Ensemble:
    """Average over a sample of 4,000 draws from the ``weights`` of all frames, end to end."""
    rng = np.random.default_rng(seed)
    frames, shares = draw_frames(weights, SAMPLE_SIZE, rng)
    offsets = np.cumsum([0, *map(len, ca_nm)])
    runs = np.searchsorted(offsets, frames, side="right") - 1
    places = np.column_stack([runs, frames - offsets[runs]])
    positions = _read(ca_nm, places, chunk_length(structure))

    maps = contact_maps(positions)
    mean = sum(share * one.to_pairs()[0] for share, one in zip(shares, maps, strict=True))
    # The map nearest to the mean, in squared distance, has the greatest sum of 2p − 1.
    gains = 2 * np.asarray(mean) - 1
    typical = np.argmax([one.to_pairs()[0] @ gains for one in maps])
    others = rng.choice(len(frames), min(len(frames), N_REPRESENTATIVES), False, shares)
    shown = [typical, *others[others != typical]][:N_REPRESENTATIVES]
    return Ensemble(
        contact_map=square(np.float32(mean), len(structure), diagonal=1),
        ca_nm=superpose(positions[shown], structure.ca_nm),
        frames=places[shown],
    )


def draw_frames(weights: Floats, size: int, rng: np.random.Generator) -> tuple[Integers, Floats]:
    """The sorted, distinct frames of a systematic sample, and the share of the draws of each."""
    cumulative = np.cumsum(weights)
    draws = np.searchsorted(cumulative, (np.arange(size) + rng.random()) / size * cumulative[-1])
    frames, counts = np.unique(draws, return_counts=True)
    return frames, counts / size


def superpose(ca_nm: Floats, reference_nm: Floats) -> Floats:
    """(M, N, 3) structures, each turned and moved onto the (N, 3) reference."""
    centre = reference_nm.mean(axis=0)
    centred = ca_nm - ca_nm.mean(axis=1, keepdims=True)
    turned = [Rotation.align_vectors(reference_nm - centre, one)[0].apply(one) for one in centred]
    return np.asarray(turned, np.float32) + centre


def _read(ca_nm: Sequence[Frames], places: Integers, length: int) -> Floats:
    """The positions at sorted (trajectory, frame) places, reading no more than lies between."""
    parts = []
    for run in np.unique(places[:, 0]):
        wanted = places[places[:, 0] == run, 1]
        for index, chunk in enumerate(chunks(ca_nm[run], length)):
            here = wanted[wanted // length == index] % length
            if here.size:
                parts.append(np.asarray(chunk[here[0] : here[-1] + 1])[here - here[0]])
    return np.concatenate(parts)
