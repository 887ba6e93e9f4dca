"""Errors, by a Bayesian bootstrap over stretches of time."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.mechanism.runs import Runs

MAX_BLOCKS = 64
MIN_STRETCHES = 16
MEMORIES_PER_STRETCH = 4
N_REPLICATES = 100


@dataclass(frozen=True, kw_only=True, eq=False)
class Bootstrap:
    """R reweightings of B blocks, to which short runs and stretches of long ones are dealt in turn.

    No block gets the weight 0, so states that the data connects stay connected.
    """

    stretch: int
    """In frames."""
    weights: Floats
    """(1 + R, B): ones for the estimate itself, then the replicates."""

    @classmethod
    def draw(cls, runs: Runs, memory: float, seed: int) -> Self:
        """Stretches that outlast the ``memory`` of the dynamics, in frames, if the data allows."""
        n_frames = len(runs.labels)
        wanted = min(MEMORIES_PER_STRETCH * memory, n_frames / MIN_STRETCHES)
        stretch = int(max(wanted, n_frames / MAX_BLOCKS, 1))
        n_blocks = min(_n_stretches(runs, stretch).sum(), MAX_BLOCKS)
        # With this shape, the variance of a weighted mean is the unbiased s² / B.
        shape = max(1 - 2 / n_blocks, 0.8)
        random = np.random.default_rng(seed).gamma(shape, 1 / shape, (N_REPLICATES, n_blocks))
        return cls(stretch=stretch, weights=np.vstack([np.ones(n_blocks), random]))


class Blocks:
    """Counts of frames in every replicate of a bootstrap."""

    def __init__(self, runs: Runs, bootstrap: Bootstrap) -> None:
        self._runs, self._weights = runs, bootstrap.weights
        counts = _n_stretches(runs, bootstrap.stretch)
        sizes = np.repeat(runs.lengths // counts, counts)
        sizes[np.cumsum(counts) - 1] += runs.lengths % counts
        blocks = np.arange(len(sizes)) % self._weights.shape[1]
        self._of_frame = np.repeat(blocks.astype(np.uint8), sizes)

    def tally(
        self,
        frames: Integers,
        cells: tuple[Integers, ...],
        shape: tuple[int, ...],
        amounts: Floats | Integers | None = None,
    ) -> Floats:
        """(1 + R, *shape) sums, with each of ``frames`` counted in its cell."""
        by_block = (self._weights.shape[1], *shape)
        codes = np.ravel_multi_index((self._of_frame[frames], *cells), by_block)
        counts = np.bincount(codes, amounts, math.prod(by_block)).reshape(by_block)
        return np.tensordot(self._weights, counts, axes=1)

    def transitions(self, lagtime: int) -> Floats:
        """(1 + R, n, n) sliding count matrices."""
        labels, n_states = self._runs.labels, self._runs.n_states
        starts = self._runs.starts(lagtime)
        starts = starts[labels[starts + lagtime] >= 0]
        return self.tally(starts, (labels[starts], labels[starts + lagtime]), (n_states, n_states))


def value_and_error(replicates: Floats | Sequence[Floats]) -> tuple[Floats, Floats]:
    """The first row, and half the width of the central 68% of the others."""
    low, high = np.percentile(replicates[1:], [15.87, 84.13], axis=0)
    return replicates[0], (high - low) / 2


def waiting_time(replicates: Floats, n_events: int) -> tuple[float, float]:
    """A mean waiting time, with no less than the error of ``n_events`` exponential waits.

    The bootstrap cannot see the scatter of a few waits, each of which fills many blocks.
    """
    value, error = value_and_error(replicates)
    return float(value), float(max(error, value / math.sqrt(max(n_events, 1))))


def _n_stretches(runs: Runs, stretch: int) -> Integers:
    return (runs.lengths // stretch).clip(1)
