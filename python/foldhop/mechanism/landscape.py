"""Histograms and a sample of frames: all that the pictures of the landscape need."""

from dataclasses import dataclass

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.mechanism.contacts import NativeContacts
from foldhop.native.elements import native_pairs

N_MODES = 3
SAMPLE_SIZE = 6000


@dataclass(frozen=True, kw_only=True, eq=False)
class Landscape:
    """The distribution of the frames over the m ≤ 3 slowest modes, and over Q."""

    n_frames: int
    n_trajectories: int
    reweighted: bool
    """Whether the histograms are at equilibrium by a Markov model, or count frames as they are."""
    edges: Floats
    """(m, B + 1)"""
    histogram: Floats
    """(B,) × m probabilities."""
    q_histogram: Floats
    """(C + 1,) the probability of each number of native contacts."""
    q_correlations: Floats
    """(m,) Pearson's r of each mode with Q; NaN if Q never changes."""
    sample_modes: Floats
    """(n, m) of frames drawn evenly, without weights."""
    sample_q: Floats
    sample_microstates: Integers
    """(n,) −1 for a frame outside the Markov model."""

    def marginal(self, *modes: int) -> Floats:
        """The histogram over ``modes`` alone, in that order."""
        wanted = "".join("xyz"[mode] for mode in modes)
        return np.einsum(f"{'xyz'[: self.histogram.ndim]}->{wanted}", self.histogram)


def survey_landscape(
    coordinates: list[Floats],
    contacts: NativeContacts,
    microstates: Integers,
    weights: Floats | None,
    seed: int,
) -> Landscape:
    """Summarise all frames. ``microstates`` and ``weights`` have the trajectories end to end."""
    modes, q = np.concatenate([run[:, :N_MODES] for run in coordinates]), contacts.q
    n_bins = int(np.clip(2 * len(modes) ** (1 / 3), 10, 56))
    histogram, edges = np.histogramdd(modes, n_bins, weights=weights)
    n_contacts = len(native_pairs(contacts.structure))
    by_contacts = np.bincount(np.rint(q * n_contacts).astype(int), weights, n_contacts + 1)
    covariances = np.array([np.cov(mode, q, aweights=weights, ddof=0) for mode in modes.T])
    spreads = np.sqrt(covariances[:, 0, 0] * covariances[:, 1, 1])
    sample = np.random.default_rng(seed).choice(len(q), min(len(q), SAMPLE_SIZE), replace=False)
    return Landscape(
        n_frames=len(modes),
        n_trajectories=len(coordinates),
        reweighted=weights is not None,
        edges=np.array(edges),
        histogram=(histogram / histogram.sum()).astype(np.float32),
        q_histogram=by_contacts / by_contacts.sum(),
        q_correlations=covariances[:, 0, 1] / np.where(spreads > 1e-9, spreads, np.nan),
        sample_modes=modes[sample],
        sample_q=q[sample],
        sample_microstates=microstates[sample],
    )
