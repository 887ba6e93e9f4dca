"""Evaluating a basis on frames."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike, NDArray

from foldhop import _core
from foldhop.basis.metrics import Singles, metric_named
from foldhop.maps import as_frames
from foldhop.parallel import thread_count


def inverse_distances(ca_nm: ArrayLike) -> Singles:
    """(F, P) values of 1/r in nm⁻¹ for the Cα pairs with ``|i − j| ≥ 2``: the usual features."""
    frames = as_frames(ca_nm)
    i, j = np.tril_indices(frames.shape[1], -2)
    return 1 / np.linalg.norm(frames[:, i] - frames[:, j], axis=-1)


@dataclass(frozen=True, kw_only=True, eq=False)
class Basis:
    """Gaussians ``exp(−d² / 2γ²)`` of the distance ``d`` from a frame to each centre.

    It serves as a deeptime transformer and as a step of a scikit-learn pipeline.
    """

    metric: str
    centres_nm: NDArray[np.float32]
    """(C, N, 3)"""
    widths: tuple[float, ...]
    with_distances: bool = False
    """Whether `inverse_distances` follow the Gaussians."""
    warnings: tuple[str, ...] = ()

    @property
    def n_centres(self) -> int:
        return len(self.centres_nm)

    @property
    def n_functions(self) -> int:
        return self.transform(self.centres_nm[:1]).shape[1]

    def distances(self, ca_nm: ArrayLike) -> Singles:
        """(F, C) distances from (F, N, 3) Cα positions to the centres."""
        return metric_named(self.metric)(as_frames(ca_nm), self.centres_nm)

    def transform(self, ca_nm: ArrayLike) -> Singles:
        """(F, K) values of the functions on (F, N, 3) Cα positions."""
        values = _core.metric.gaussians(self.distances(ca_nm), self.widths, thread_count())
        return np.hstack([values, inverse_distances(ca_nm)]) if self.with_distances else values

    __call__ = transform
