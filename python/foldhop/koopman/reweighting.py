"""Koopman reweighting: weights under which trajectories started anywhere look stationary.

Wu, Nüske, Paul, Klus, Koltai and Noé, J. Chem. Phys. 146, 154104 (2017).
"""

import numpy as np
from scipy import linalg

from foldhop.arrays import Floats
from foldhop.koopman import spectrum
from foldhop.koopman.moments import Affine, Covariances, project


def is_drifting(covariances: Covariances, modes: spectrum.Modes, n_steps: float) -> bool:
    """Whether weights would move the mean of a slow mode by more than its statistical error.

    They move it by drift / (1 − λ), and its variance over n steps of one lag is
    (1 + λ) / (1 − λ) n. A smaller correction would only add noise.
    """
    drift = covariances.drift @ modes.vectors
    return bool(np.any(drift**2 * n_steps > 1 - modes.eigenvalues**2))


def start_covariance(forward: Floats) -> Floats:
    """The covariance of the pairs' first frames."""
    second = forward[0] / forward[0, -1, -1]
    return second[:-1, :-1] - np.outer(second[-1, :-1], second[-1, :-1])


def stationary_weights(forward: Floats, axes: Floats, origin: Floats) -> Affine:
    """The w, linear in ``axes`` and of mean 1, with Σ w(x) (f(y) − f(x)) = 0 for each axis f.

    This is the Koopman matrix's left eigenvector of eigenvalue 1 exactly, whatever the others are.
    """
    second, flux = project(forward, axes) / forward[0, -1, -1]
    mean, drift = second[-1, :-1], flux[-1, :-1]
    generator = flux[:-1, :-1] - np.outer(mean, drift)
    # Least squares leaves the weights alone along a quantity that never changes.
    slope = linalg.lstsq(generator.T, -drift, cond=spectrum.CONSERVED, lapack_driver="gelsy")[0]
    return Affine(origin=origin, matrix=axes @ slope[:, None], offset=np.array([1 - mean @ slope]))
