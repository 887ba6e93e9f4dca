"""Rates between cores, from trajectories that may be short and far from equilibrium.

A trajectory belongs to the core that it last touched, so that recrossings of a barrier do not
count. Every frame starts a window, with its equilibrium weight from the Markov model. Inside the
window the trajectory is followed frame by frame; only for what lies outside does the committor of
a microstate stand in. Long runs thus give what counting gives, and short ones are pieced together
(a Galerkin approximation with stopped trajectories; see Thiede et al., doi 10.1063/1.5063730).
"""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Self

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.mechanism.bootstrap import Blocks
from foldhop.mechanism.msm import MarkovStateModel
from foldhop.mechanism.runs import Runs

TIMESCALES_PER_WINDOW = 5
_CHUNK = 100_000
_TRACE = 1e-9  # A count too small to matter, which leads every microstate to some core.


@dataclass(frozen=True, eq=False)
class Visits:
    """When trajectories touch K cores."""

    runs: Runs
    core: Integers
    """The core of each frame, or −1."""
    n_cores: int

    @classmethod
    def of_microstates(cls, runs: Runs, cores: Sequence[Integers]) -> Self:
        """The visits to cores that are sets of microstates."""
        core_of = np.full(runs.n_states + 1, -1, np.int8)
        for index, microstates in enumerate(cores):
            core_of[microstates] = index
        return cls(runs, core_of[runs.labels], len(cores))

    def lasting(self, n_frames: int) -> Self:
        """Without the visits that hold fewer than ``n_frames``, a power of 2, in their core.

        The briefest go first, so that a visit which they interrupt counts as one. A visit that a
        trajectory begins or ends with may have been longer, and stays.
        """
        core = self.core.copy()
        for least in 2 ** np.arange(1, n_frames.bit_length()):
            inside = np.flatnonzero(core >= 0)
            new_run = np.diff(self.runs.last_frames[inside], prepend=-1) != 0
            begins = np.flatnonzero(new_run | (np.diff(core[inside], prepend=-1) != 0))
            sizes = np.diff(begins, append=len(inside))
            is_cut = new_run[begins] | np.roll(new_run[begins], -1)
            core[inside[np.repeat((sizes < least) & ~is_cut, sizes)]] = -1
        return replace(self, core=core)

    def previous(self) -> Integers:
        """For each frame the latest one in a core, itself included and in any run, or −1."""
        frames = np.arange(len(self.core), dtype=np.int32)
        return np.maximum.accumulate(np.where(self.core >= 0, frames, -1))

    def following(self) -> Integers:
        """For each frame the next one in a core, itself included; past the end if there is none."""
        frames = np.arange(len(self.core), dtype=np.int32)
        return np.minimum.accumulate(np.where(self.core >= 0, frames, len(frames))[::-1])[::-1]

    def crossings(self) -> tuple[Integers, Integers]:
        """The first and last frames of each path from one core to another within a trajectory."""
        inside = np.flatnonzero(self.core >= 0)
        left, reached = inside[:-1], inside[1:]
        crossed = (self.core[left] != self.core[reached]) & (reached <= self.runs.last_frames[left])
        return left[crossed], reached[crossed]

    def counts(self, sides: Integers) -> Integers:
        """(K, K) how many times a trajectory goes from one core to another.

        One that starts outside the cores comes from the core that ``sides`` gives its microstate.
        """
        core, first = self.core.copy(), self.runs.first_frames
        first = first[(core[first] < 0) & (self.runs.labels[first] >= 0)]
        core[first] = sides[self.runs.labels[first]]
        left, reached = replace(self, core=core).crossings()
        counts = np.zeros((self.n_cores, self.n_cores), int)
        np.add.at(counts, (core[left], core[reached]), 1)
        return counts


@dataclass(frozen=True, kw_only=True, eq=False)
class Exchange:
    """Equilibrium traffic between K cores. Axis 0 holds the estimate, then R replicates."""

    window: int
    shares: Floats
    """(1 + R, K) of the time for which each core is the last one touched."""
    fluxes: Floats
    """(1 + R, K, K) crossings from one core to another in a frame; symmetric."""
    committors: Floats
    """(n, K) which core a microstate's frames outside the cores reach first."""

    @property
    def lifetimes(self) -> Floats:
        """(1 + R, K) mean frames from reaching a core until reaching another."""
        return self.shares / self.fluxes.sum(axis=2)


def exchange(msm: MarkovStateModel, visits: Visits) -> Exchange:
    """The fluxes between two or more cores, and the time spent with each."""
    runs, core = visits.runs, visits.core
    labels, n, k = runs.labels, runs.n_states, visits.n_cores
    blocks, window = Blocks(runs, msm.bootstrap), _window(msm, runs)
    starts = runs.starts(window)
    committors, arrived = _committors(msm, visits, blocks, starts, window)

    # Column 0 is for the frames outside every core.
    begun = blocks.tally(starts, (labels[starts], core[starts] + 1), (n, k + 1))
    weights = msm.stationary_replicates / np.where(begun.any(axis=2), begun.sum(axis=2), np.inf)
    shares = np.einsum("rn,rnk->rk", weights, begun[..., 1:] + begun[..., :1] * committors)

    frames, origins, targets, amounts = _whole_crossings(visits, starts, window)
    crossed = blocks.tally(frames, (labels[frames], origins, targets), (n, k, k), amounts)
    # By reversibility, a frame came from a core as often as it goes to it.
    crossed += committors[..., None] * arrived[..., None, :]
    fluxes = np.einsum("rn,rnab->rab", weights, crossed) * (1 - np.eye(k))
    total = shares.sum(axis=1, keepdims=True)
    return Exchange(
        window=window,
        shares=shares / total,
        fluxes=(fluxes + fluxes.mT) / (2 * window * total[..., None]),
        committors=committors[0],
    )


def _window(msm: MarkovStateModel, runs: Runs) -> int:
    """A long window leans less on the model, but must fit well inside a run and a block."""
    room = min(runs.common_length(msm.lagtime), msm.bootstrap.stretch) / 4
    return max(msm.lagtime, int(min(TIMESCALES_PER_WINDOW * msm.timescales.max(initial=0), room)))


def _committors(
    msm: MarkovStateModel, visits: Visits, blocks: Blocks, starts: Integers, window: int
) -> tuple[Floats, Floats]:
    """For the windows that start outside the cores: (1 + R, n, K) committors, and arrivals."""
    labels, core, n, k = visits.runs.labels, visits.core, visits.runs.n_states, visits.n_cores
    outside = starts[core[starts] < 0]
    hit = visits.following()[outside]
    arrives = hit <= outside + window
    early = outside[arrives]
    arrived = blocks.tally(early, (labels[early], core[hit[arrives]]), (n, k))
    late = outside[~arrives & (labels[outside + window] >= 0)]
    drifted = blocks.tally(late, (labels[late], labels[late + window]), (n, n))

    known = (core >= 0) & (labels >= 0)
    touches = np.zeros((n, k))
    touches[labels[known], core[known]] = 1
    arrived += _TRACE * touches
    drifted += _TRACE * msm.transition_matrix
    diagonal = np.s_[:, np.arange(n), np.arange(n)]
    drifted[diagonal] = 0
    drifted[diagonal] = -arrived.sum(axis=2) - drifted.sum(axis=2)
    return np.linalg.solve(drifted, -arrived).clip(0, 1), arrived


def _whole_crossings(visits: Visits, starts: Integers, window: int) -> Integers:
    """Rows of start, lower core, higher core, and the crossings between the two in the window."""
    left, reached = visits.crossings()
    brief = reached - left <= window
    left, reached = left[brief], reached[brief]
    ends = np.sort([visits.core[left], visits.core[reached]], axis=0)
    columns = [np.empty((4, 0), np.int32)]
    for pair in np.unique(ends, axis=1).T:
        between = (pair == ends.T).all(axis=1)
        amounts = np.searchsorted(reached[between], starts + window, side="right")
        amounts -= np.searchsorted(left[between], starts)
        some = amounts > 0
        rows = np.broadcast_arrays(starts[some], *pair, amounts[some])
        columns.append(np.array(rows, np.int32))
    return np.hstack(columns)


def reactive_weights(
    msm: MarkovStateModel, visits: Visits, traffic: Exchange
) -> tuple[Floats, Floats]:
    """The equilibrium weight with which each frame steps along a path between two cores.

    The first array is for paths from core 0 to core 1, and the second for those back.
    """
    runs, window = visits.runs, traffic.window
    committor = np.append(traffic.committors[:, 1], 0.5)  # A dropped frame may go either way.
    to_second = np.where(visits.core >= 0, visits.core, committor.astype(np.float32)[runs.labels])
    starts = runs.starts(window)
    total, guessed = np.zeros((2, len(to_second) + 1))
    total[starts + 1] = runs.weights(msm.stationary_distribution, starts) / window
    np.cumsum(total[1:] * to_second, out=guessed[1:])
    np.cumsum(total, out=total)
    ahead = np.roll(to_second[np.minimum(visits.following(), runs.last_frames)], -1)
    previous = visits.previous()

    forward, backward = np.empty((2, len(to_second)), np.float32)
    for first in range(0, len(to_second), _CHUNK):
        # The step after a frame lies in the windows that start from `oldest` up to it. Those that
        # start after the last visit to a core take their origin from the committor.
        frames = np.arange(first, min(first + _CHUNK, len(to_second)))
        oldest = (frames - window + 1).clip(0)
        unknown = np.maximum(previous[frames] + 1, oldest)
        from_second = (total[unknown] - total[oldest]) * to_second[previous[frames]]
        from_second += guessed[frames + 1] - guessed[unknown]
        from_first = (total[frames + 1] - total[oldest] - from_second).clip(0)
        forward[frames] = from_first * ahead[frames]
        backward[frames] = from_second * (1 - ahead[frames])
    return forward, backward
