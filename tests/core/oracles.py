"""Slow, obvious twins of the core's kernels, and random chains to try them on."""

import numpy as np
from hypothesis import strategies as st
from scipy.sparse.csgraph import shortest_path

# Rows and maps that end on, just before and just after a word or a vector.
LENGTHS = st.sampled_from([2, 3, 10, 11, 12, 16, 17, 31, 32, 33, 34, 63, 64, 65, 127, 128, 129])
SEEDS = st.integers(0, 2**32 - 1)


def chains(seed, n_frames, n_residues):
    """Random walks with steps of 0.38 nm."""
    steps = np.random.default_rng(seed).normal(size=(n_frames, n_residues, 3))
    return np.cumsum(0.38 * steps / np.linalg.norm(steps, axis=-1, keepdims=True), axis=1).astype(
        "f4"
    )


def random_maps(seed, n_maps, n_residues):
    """Maps that need be of no real chain, from almost empty to almost full."""
    rng = np.random.default_rng(seed)
    density = rng.uniform(size=(n_maps, 1, 1)) ** 6
    upper = np.triu(rng.uniform(size=(n_maps, n_residues, n_residues)) < density, 1)
    return upper | upper.swapaxes(1, 2) | np.eye(n_residues, dtype=bool)


def distance_matrices(ca_nm):
    ca_nm = np.asarray(ca_nm, float)
    return np.linalg.norm(ca_nm[:, :, None] - ca_nm[:, None], axis=-1)


def scipy_hops(dense):
    links = np.eye(dense.shape[1], k=1, dtype=bool)
    return np.array([shortest_path(m | links, directed=False, unweighted=True) for m in dense])


def sch_formula(a, b):
    """Equation 4 between two stacks of matrices with zero diagonals."""
    eye = np.eye(a.shape[1])
    return np.array([(abs(x - b) / np.maximum(x + eye, b)).mean(axis=(1, 2)) for x in a])
