"""Discrete trajectories laid end to end, and a bootstrap over stretches of them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self, TypeAlias

import numpy as np

from foldhop.arrays import Floats, Integers

N_BLOCKS = 64
N_REPLICATES = 100
LAGS_PER_STRETCH = 8
MIN_STRETCHES = 12

Tally: TypeAlias = Callable[[Floats], Floats]
"""From the weight of each block to weighted counts."""


@dataclass(frozen=True, eq=False)
class Runs:
    """The state of every frame of several trajectories. A frame with no state has −1."""

    labels: Integers
    lengths: Integers
    n_states: int

    @classmethod
    def join(cls, dtrajs: Sequence[Integers], kept: Integers) -> Self:
        """Lay ``dtrajs`` end to end, with the sorted clusters ``kept`` numbered from 0."""
        clusters = np.concatenate(dtrajs)
        index = np.full(max(clusters.max(), kept.max()) + 2, -1, np.int32)
        index[kept] = np.arange(len(kept))
        return cls(index[clusters], np.array([len(run) for run in dtrajs]), len(kept))

    @cached_property
    def last_frames(self) -> Integers:
        """For each frame, the last frame of its trajectory."""
        return np.repeat((np.cumsum(self.lengths) - 1).astype(np.int32), self.lengths)

    @property
    def typical_length(self) -> float:
        """The length of the trajectory that the average frame is in."""
        return np.average(self.lengths, weights=self.lengths)

    def starts(self, lagtime: int) -> Integers:
        """The frames with a state that ``lagtime`` more frames follow in their trajectory."""
        frames = np.arange(len(self.labels), dtype=np.int32)
        return frames[(frames + lagtime <= self.last_frames) & (self.labels >= 0)]

    def weights(self, stationary: Floats, frames: Integers | slice = slice(None)) -> Floats:
        """Weights, of sum 1, that bring ``frames`` to equilibrium: π over the frames of a state."""
        bins = self.labels[frames] + 1
        sizes = np.bincount(bins, minlength=self.n_states + 1)
        weights = (np.append(0, stationary) / sizes.clip(1))[bins]
        return weights / weights.sum()


class Blocks:
    """Short runs, and stretches of long ones, dealt out in turn to `N_BLOCKS` blocks."""

    def __init__(self, runs: Runs, lagtime: int) -> None:
        self._runs = runs
        stretch = max(min(LAGS_PER_STRETCH * lagtime, len(runs.labels) // MIN_STRETCHES), 1)
        n_stretches = (runs.lengths // stretch).clip(1)
        first = np.cumsum(n_stretches) - n_stretches
        self._of_frame = np.concatenate(
            [
                ((offset + np.arange(length) * n // max(length, 1)) % N_BLOCKS).astype(np.uint8)
                for offset, n, length in zip(first, n_stretches, runs.lengths, strict=True)
            ]
        )

    def tally(
        self,
        frames: Integers,
        cells: tuple[Integers, ...],
        shape: tuple[int, ...],
        amounts: Floats | Integers | None = None,
    ) -> Tally:
        """Count each of ``frames`` in its cell of an array of ``shape``."""
        codes = np.ravel_multi_index((self._of_frame[frames], *cells), (N_BLOCKS, *shape))
        counts = np.bincount(codes, amounts, N_BLOCKS * math.prod(shape)).astype(np.float64)
        return lambda weights: np.tensordot(weights, counts.reshape(N_BLOCKS, *shape), axes=1)

    def transitions(self, lagtime: int) -> Tally:
        """The sliding count matrix."""
        labels, n_states = self._runs.labels, self._runs.n_states
        starts = self._runs.starts(lagtime)
        starts = starts[labels[starts + lagtime] >= 0]
        return self.tally(starts, (labels[starts], labels[starts + lagtime]), (n_states, n_states))


def block_weights(seed: int, n_replicates: int = N_REPLICATES) -> Floats:
    """(1 + n_replicates, N_BLOCKS): ones for the estimate itself, then the Bayesian bootstrap.

    No block ever gets the weight 0, so states that the data connects stay connected.
    """
    random = np.random.default_rng(seed).exponential(size=(n_replicates, N_BLOCKS))
    return np.vstack([np.ones(N_BLOCKS), random])


def value_and_error(replicates: Floats | Sequence[Floats]) -> tuple[Floats, Floats]:
    """The first row, and half the width of the central 68% of the others."""
    low, high = np.percentile(replicates[1:], [15.87, 84.13], axis=0)
    return replicates[0], (high - low) / 2
