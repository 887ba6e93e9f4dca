"""From covariances to slow modes and timescales."""

from dataclasses import dataclass

import numpy as np
from scipy import linalg

from foldhop.arrays import Floats
from foldhop.errors import DataError
from foldhop.koopman.moments import Covariances

# Below this share of the largest variance, a direction is lost in the rounding of the sums.
RELATIVE_CUTOFF = 1e-11
# An eigenvalue this near 1 belongs to a quantity that never changes.
CONSERVED = 1e-9


@dataclass(frozen=True, eq=False)
class Modes:
    """Eigenvalues from the largest down, and the (K, n) coefficients of unit-variance modes."""

    eigenvalues: Floats
    vectors: Floats


def principal_axes(covariance: Floats, epsilon: float | None = None) -> Floats:
    """The (K, rank) matrix that whitens the features, largest variance first.

    With ``epsilon`` the axes are those of the covariance with at least that variance. Without, they
    are those of the correlation matrix, and so do not depend on the features' scales.
    """
    scale = np.ones(len(covariance))
    if epsilon is None:
        deviation = np.sqrt(np.maximum(np.diag(covariance), 0))
        scale = np.divide(1, deviation, out=np.zeros_like(deviation), where=deviation > 0)
    variances, axes = np.linalg.eigh(covariance * scale * scale[:, None])
    keep = np.flatnonzero(variances > (epsilon or RELATIVE_CUTOFF * variances[-1]))[::-1]
    if len(keep) == 0:
        raise DataError(
            f"no feature varies by more than {epsilon or 0:g} (the largest variance is "
            f"{np.diag(covariance).max():.3g}); check that the basis covers the trajectories"
        )
    return axes[:, keep] * scale[:, None] / np.sqrt(variances[keep])


def slow_modes(covariances: Covariances, axes: Floats, n_modes: int) -> Modes:
    """Solve C(τ) v = λ C(0) v within the span of whitening ``axes``."""
    count = min(n_modes, axes.shape[1])
    rates, rotation = linalg.eigh(axes.T @ covariances.decay @ axes, subset_by_index=(0, count - 1))
    vectors = axes @ rotation
    # Each mode rises with the sum of the standardised features, which fixes its sign.
    deviation = np.sqrt(np.maximum(np.diag(covariances.covariance), np.finfo(float).tiny))
    direction = (1 / deviation) @ covariances.covariance @ vectors
    return Modes(1 - rates, vectors * np.where(direction < 0, -1, 1))


def timescales(eigenvalues: Floats, lagtime: int | Floats) -> Floats:
    """t = −τ / ln λ, which is 0 where λ ≤ 0 and infinite where λ ≥ 1."""
    with np.errstate(divide="ignore"):
        return lagtime / np.abs(np.log(np.clip(eigenvalues, 0, 1)))


def timescale_errors(eigenvalues: Floats, errors: Floats, lagtime: int | Floats) -> Floats:
    """The errors of eigenvalues carried to their timescales, to first order."""
    with np.errstate(divide="ignore", invalid="ignore"):
        return timescales(eigenvalues, lagtime) ** 2 * errors / (lagtime * np.abs(eigenvalues))


def jackknife_error(estimates: Floats) -> Floats:
    """The standard error, from estimates along axis 0 that each leave out one block."""
    return np.sqrt(len(estimates) - 1) * estimates.std(axis=0)
