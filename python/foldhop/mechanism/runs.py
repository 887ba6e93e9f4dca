"""Discrete trajectories laid end to end."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from foldhop.arrays import Floats, Integers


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
    def first_frames(self) -> Integers:
        """Where each trajectory that has frames begins."""
        return (np.cumsum(self.lengths) - self.lengths)[self.lengths > 0]

    def common_length(self, lagtime: int) -> float:
        """The length that three in four of the trajectories longer than ``lagtime`` reach."""
        return float(np.quantile(self.lengths[self.lengths > lagtime], 0.25))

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
