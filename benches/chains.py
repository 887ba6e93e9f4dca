"""Proteins of the sizes that benchmarks use, and frames of them from folded to unfolded."""

import functools

import numpy as np
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import foldhop
from foldhop.dynamics import GoModel, rough_folding_temperature, simulate
from timing import DATA

_FILES = {10: "5AWL.pdb", 35: "2F4K.pdb", 76: "1UBQ.pdb", 226: "1O1Z.pdb"}
SIZES = (*_FILES, 500)


@functools.cache
def protein(n_residues):
    """A native structure. The longest is real domains joined end to end."""
    if n_residues in _FILES:
        return foldhop.load_structure(DATA / "structures" / _FILES[n_residues])
    ca_nm, rng = protein(226).ca_nm, np.random.default_rng(0)
    domain = protein(76).ca_nm - protein(76).ca_nm[0]
    # A linker, leading away from the domain, gives it room beside the one before.
    linker = np.outer(np.arange(6, 0, -1), -0.38 * domain.mean(0) / np.linalg.norm(domain.mean(0)))
    domain = np.concatenate([linker, domain]) - linker[0]
    while len(ca_nm) < n_residues:
        placed = ca_nm[-1] + Rotation.random(rng=rng).apply(domain + np.array([0.38, 0, 0]))
        if cdist(placed[1:], ca_nm).min() > 0.45 and cdist(placed[:1], ca_nm[:-1]).min() > 0.5:
            ca_nm = np.concatenate([ca_nm, placed])
    return foldhop.load_structure(ca_nm[:n_residues])


def thermal_runs(n_residues, n_frames):
    """16 runs of (F, N, 3) frames, on a ladder of temperatures at whose top the structure melts."""
    native, length = protein(n_residues), -(-n_frames // 16)
    model = GoModel.from_structure(native)
    temperatures = rough_folding_temperature(model) * np.linspace(0.95, 1.15, 16)
    steps = max(50, 20_000 // length)
    return simulate(model, [native.ca_nm] * 16, temperatures, length, steps).ca_nm


def thermal_frames(n_residues, n_frames):
    """(F, N, 3) frames of `thermal_runs`, in random order."""
    frames = np.concatenate(thermal_runs(n_residues, n_frames))
    return np.random.default_rng(0).permutation(frames)[:n_frames]
