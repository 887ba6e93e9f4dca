"""Conformations from which centres are chosen, made without the user's trajectories."""

import numpy as np

from foldhop import progress
from foldhop._base.arrays import Integers, Singles
from foldhop._base.geometry import BOND_NM
from foldhop._base.structure import Structure
from foldhop.dynamics.langevin import simulate
from foldhop.dynamics.model import GoModel, rough_folding_temperature

_STEPS_PER_FRAME = 150
_TEMPERATURES = 0.9, 1.2
"""As multiples of the folding temperature, which is known here only roughly."""
_SHIFTS = np.array([1, -1, 2, -2])


def short_runs(
    model: GoModel, intermediates_nm: Singles, n_runs: int, n_frames: int, rng: np.random.Generator
) -> Singles:
    """(R, F, N, 3) runs from the intermediates, in random order, too short to fold or unfold."""
    starts = intermediates_nm[np.resize(rng.permutation(len(intermediates_nm)), n_runs)]
    temperatures = rough_folding_temperature(model) * rng.uniform(*_TEMPERATURES, n_runs)
    seed = int(rng.integers(2**63))
    with progress.task("Relaxing the intermediates", None):
        return simulate(model, starts, temperatures, n_frames, _STEPS_PER_FRAME, seed).ca_nm


def trade_twins(runs: Singles, structure: Structure, rng: np.random.Generator) -> None:
    """Let the chains of one sequence trade places at random, anew in each run."""
    joined = [ends for link in structure.links if len(ends := set(structure.chain_of[[*link]])) > 1]
    for group in structure.twins:
        if any(ends.intersection(group) for ends in joined):
            continue  # Trading would break a disulfide.
        places = np.array([structure.chains[number] for number in group])
        for run in runs:
            run[:, places] = run[:, rng.permutation(places)]


def decoys(frames: Singles, structure: Structure, rng: np.random.Generator) -> Singles:
    """As many conformations that a Gō model never visits: in turn a coil and a slipped frame."""
    mixed, shifts = np.empty_like(frames), np.resize(_SHIFTS.repeat(2), len(frames))
    for number, chain in enumerate(structure.chains):
        own = frames[:, chain]
        # Alternate signs put neighbouring chains out of register with each other too.
        mixed[:, chain] = slipped(own, shifts * (-1) ** number)
        coiled = coils(len(own[::2]), len(chain), rng)
        mixed[::2, chain] = coiled + (own[::2] - coiled).mean(axis=1, keepdims=True)
    return mixed


def coils(n_chains: int, n_residues: int, rng: np.random.Generator) -> Singles:
    """Random chains of helical and extended residues, with no regard to the native structure."""
    from scipy.spatial.transform import Rotation

    shape = n_residues, n_chains, 1
    is_helical = rng.random(shape) < rng.random((n_chains, 1))
    angles = np.where(is_helical, rng.normal(93, 6, shape), rng.normal(122, 12, shape))
    regular = np.where(is_helical, rng.normal(50, 20, shape), rng.normal(220, 35, shape))
    is_free = (is_helical != np.roll(is_helical, 1, axis=0)) | (rng.random(shape) < 0.2)
    dihedrals = np.where(is_free, rng.uniform(0, 360, shape), regular)
    heading, bonds = Rotation.identity(n_chains), []
    for turns in np.concatenate([dihedrals, 180 - angles], axis=-1):
        heading = heading * Rotation.from_euler("XZ", turns, degrees=True)
        bonds.append(heading.apply([BOND_NM, 0, 0]))
    return np.cumsum(np.stack(bonds, axis=1), axis=1).astype(np.float32)


def slipped(frames: Singles, shifts: Integers) -> Singles:
    """Each frame with residue i in the place of residue i + shift: the fold out of register.

    Residues that slip past an end point straight away from the middle of the chain.
    """
    wanted = np.arange(frames.shape[1]) + shifts[:, None]
    places = np.clip(wanted, 0, frames.shape[1] - 1)
    moved = np.take_along_axis(frames, places[..., None], axis=1)
    outwards = moved - frames.mean(axis=1, keepdims=True)
    outwards /= np.linalg.norm(outwards, axis=-1, keepdims=True)
    return moved + (BOND_NM * np.abs(wanted - places)[..., None] * outwards).astype(np.float32)
