"""Histograms and a sample of frames: all that the pictures of the landscape need."""

from dataclasses import dataclass

import numpy as np

from foldhop._base.arrays import Floats, Integers
from foldhop._base.display import Shown
from foldhop._base.frames import slices

N_MODES = 3
SAMPLE_SIZE = 3000
_BINNED_AT_ONCE = 2**20


@dataclass(frozen=True, kw_only=True, eq=False)
class ModeLandscape(Shown):
    """The distribution of the frames over the m ≤ 3 slowest modes."""

    reweighted: bool
    """Whether the histograms are at equilibrium, or count frames as they are."""
    edges: Floats
    """(m, B + 1)"""
    histogram: Floats
    """(B,) × m probabilities."""
    q_correlations: Floats
    """(m,) Pearson's r of each mode with Q; NaN if Q never changes."""
    sample_modes: Floats
    """(n, m) of frames drawn evenly, without weights."""
    sample_q: Floats
    sample_microstates: Integers
    """(n,) −1 for a frame outside the Markov model."""
    sample_states: Integers
    """(n,) −1 for a frame in no state."""

    def marginal(self, *modes: int) -> Floats:
        """The histogram over ``modes`` alone, in that order."""
        wanted = "".join("xyz"[mode] for mode in modes)
        return np.einsum(f"{'xyz'[: self.histogram.ndim]}->{wanted}", self.histogram)

    def __repr__(self) -> str:
        return f"<ModeLandscape over {len(self.edges)} modes>"


def survey_landscape(
    modes: Floats,
    q: Floats,
    microstates: Integers,
    states: Integers,
    weights: Floats | None,
    seed: int,
) -> ModeLandscape:
    """Summarise all frames, which each array has end to end."""
    modes = modes[:, :N_MODES]
    n_bins = int(np.clip(2 * len(modes) ** (1 / 3), 10, 56))
    edges = np.histogramdd(np.array([modes.min(axis=0), modes.max(axis=0)]), n_bins)[1]
    histogram = np.zeros([n_bins] * len(edges))
    for part in slices(len(modes), _BINNED_AT_ONCE):
        amounts = None if weights is None else weights[part]
        histogram += np.histogramdd(modes[part], edges, weights=amounts)[0]
    sample = np.random.default_rng(seed).choice(len(q), min(len(q), SAMPLE_SIZE), replace=False)
    return ModeLandscape(
        reweighted=weights is not None,
        edges=np.array(edges),
        histogram=(histogram / histogram.sum()).astype(np.float32),
        q_correlations=np.array([_correlation(mode, q, weights) for mode in modes.T]),
        sample_modes=modes[sample],
        sample_q=q[sample],
        sample_microstates=microstates[sample],
        sample_states=states[sample],
    )


def _correlation(mode: Floats, q: Floats, weights: Floats | None) -> float:
    """Without the copies of ``np.cov``, which would be the peak of a long run."""
    shares = np.broadcast_to(1.0, len(q)) if weights is None else weights
    total = shares.sum(dtype=float)
    x, y = (one - one.dtype.type(np.einsum("t,t", shares, one) / total) for one in (mode, q))
    xx, yy, xy = (np.einsum("t,t,t", shares, *pair) / total for pair in ((x, x), (y, y), (x, y)))
    return float(xy / np.sqrt(xx * yy)) if xx * yy > 1e-18 else np.nan
