"""Without a barrier, chance must not move the border between states by more than is stated."""

import numpy as np
import pytest
from scipy.signal import lfilter

from foldhop.mechanism import cluster, estimate_msm
from foldhop.mechanism.metastable import pcca, redrawn_populations

EDGES = np.linspace(-2, 2, 31)


def diffusion(n_frames, seed):
    """In one harmonic well, with unit variance and a timescale of 20 frames."""
    decay = np.exp(-1 / 20)
    noise = np.random.default_rng(seed).normal(size=n_frames)
    return lfilter([np.sqrt(1 - decay**2)], [1, -decay], noise)


def test_no_default_cluster_holds_much_of_the_data():
    modes = np.random.default_rng(0).standard_t(4, size=(30_000, 4))
    timescales = [40, 20, 15, 10]
    default = cluster([modes], timescales)
    regular = cluster([modes], timescales, default.threshold)
    largest = [np.bincount(one.assign([modes])[0]).max() / len(modes) for one in (default, regular)]
    assert largest[0] < 0.04
    assert largest[1] > 0.1


def test_equal_frames_are_not_split():
    modes = np.repeat([[-1.0], [1.0]], 2000, axis=0)
    assert len(cluster([modes], [50]).centres) == 2


def test_population_errors_match_their_spread():
    """Most of the spread is that of the border, which a fixed one would leave out."""
    found, stated, with_fixed_border = [], [], []
    for seed in range(30):
        msm = estimate_msm([np.digitize(diffusion(8000, seed), EDGES)], 5)
        partition = pcca(msm, 2)
        upper = partition.sides[-1]
        populations = redrawn_populations(partition, msm)[:, upper]
        found.append(populations[0])
        stated.append(populations.std())
        with_fixed_border.append((msm.stationary_replicates @ partition.members)[:, upper].std())
    assert np.mean(found) == pytest.approx(0.5, abs=0.02)
    assert np.mean(stated) == pytest.approx(np.std(found, ddof=1), rel=0.3)
    assert np.mean(with_fixed_border) < np.std(found, ddof=1) / 2
