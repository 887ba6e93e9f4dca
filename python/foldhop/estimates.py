"""Numbers that keep their replicates, so that whatever is made of them has an error too."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from foldhop.arrays import Floats

N_REPLICATES = 100
_ONE_SIGMA_PERCENTILES = 15.87, 84.13


def block_weights(n_blocks: int, seed: int) -> Floats:
    """(1 + R, B) weights of independent blocks: ones, then those of a Bayesian bootstrap.

    No block gets the weight 0, so what the data connects stays connected in every replicate.
    """
    # With this shape, the variance of a weighted mean is the unbiased s² / B.
    shape = max(1 - 2 / n_blocks, 0.8)
    random = np.random.default_rng(seed).gamma(shape, 1 / shape, (N_REPLICATES, n_blocks))
    return np.vstack([np.ones(n_blocks), random])


@dataclass(frozen=True, eq=False)
class Estimate:
    """A number or an array, with what R resamplings of the data give in its place."""

    replicates: Floats
    """(1 + R, ...) the value, then the replicates."""

    @property
    def value(self) -> Any:
        """From the data as it is."""
        return self.replicates[0]

    @property
    def error(self) -> Any:
        """One standard error: half the width of the central 68% of the replicates."""
        with np.errstate(invalid="ignore"):
            low, high = np.percentile(self.replicates[1:], _ONE_SIGMA_PERCENTILES, axis=0)
            return (high - low) / 2

    def map(self, function: Callable[..., Floats], *others: "Estimate") -> Self:
        """``function`` of this and ``others``, replicate for replicate."""
        return type(self)(function(self.replicates, *(other.replicates for other in others)))

    def shuffled(self, seed: int) -> Self:
        """The replicates in another order, to set against those of independent data."""
        order = np.random.default_rng(seed).permutation(len(self.replicates) - 1) + 1
        return type(self)(self.replicates[np.r_[0, order]])

    def __repr__(self) -> str:
        if self.replicates.ndim > 1:
            return f"<Estimate of shape {self.replicates.shape[1:]}>"
        return f"<Estimate {self.value:.4g} ± {self.error:.2g}>"
