"""Weighted sets of conformations, and φ values from three of them."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldhop._base.arrays import Booleans, Floats, Integers, Singles
from foldhop._base.display import Shown
from foldhop.estimates import Estimate, Resampling
from foldhop.mechanism.ensembles import SAMPLE_SIZE
from foldhop.native import NativeFraction

LEAST_GAIN = 1.0
"""A residue that gains fewer contacts on folding has no φ: that would be a ratio of noise."""


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Conformations(Shown):
    """F frames that stand for an ensemble."""

    ca_nm: Singles
    """(F, N, 3)"""
    weights: Singles
    """(1 + R, F) up to a factor. The replicates go with those of the rest of their sampling."""

    @classmethod
    def drawn(
        cls, ca_nm: Singles, frames: Resampling, among: Booleans, rng: np.random.Generator
    ) -> Self | None:
        """A sample from ``among`` the ``frames``; ``None`` if none of those has any weight.

        ``ca_nm`` is (..., N, 3), with the frames in order.
        """
        if (found := frames.draw(among, SAMPLE_SIZE, rng)) is None:
            return None
        chosen, sample = found
        return cls(
            ca_nm=ca_nm[np.unravel_index(chosen, ca_nm.shape[:-2])],
            weights=sample.replicate_weights.astype(np.float32),
        )

    @property
    def resampling(self) -> Resampling:
        """For sums and means over the frames."""
        return Resampling.of_groups(self.weights)

    def mean(self, values: Floats) -> Estimate:
        """The average of (F,) or (F, M) values."""
        return self.resampling.mean(values)

    def __repr__(self) -> str:
        return f"<Conformations: {len(self.ca_nm):,} weighted frames>"


@dataclass(frozen=True, kw_only=True, eq=False)
class PhiValues(Shown):
    """A transition state and its φ, or ``None`` where the frames hold none."""

    transition: Conformations | None = None
    phi: Estimate | None = None


def phi_values(
    q: NativeFraction,
    contacts: Integers,
    unfolded: Conformations,
    transition: Conformations,
    folded: Conformations,
) -> Estimate:
    """(N,) the share of the contacts that a residue gains on folding that the transition state has.

    It is NaN for a residue that gains less than one of the (C, 2) ``contacts``.
    """
    touches = (contacts[:, :, None] == np.arange(len(q.native_nm))).sum(axis=1, dtype=np.float32)
    before, between, after = (
        one.mean(q.by_group(one.ca_nm, list(contacts[:, None]))).replicates @ touches
        for one in (unfolded, transition, folded)
    )
    gains = np.where(after[0] - before[0] >= LEAST_GAIN, after - before, np.nan)
    return Estimate(((between - before) / gains).astype(float))
