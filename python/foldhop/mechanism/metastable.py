"""PCCA+ sets, and how many of them the data holds."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.errors import InputError
from foldhop.mechanism.cores import Visits
from foldhop.mechanism.labels import spans_folding
from foldhop.mechanism.msm import N_MODES, MarkovStateModel
from foldhop.mechanism.runs import Runs

MAX_STATES = N_MODES
MAX_AUTOMATIC_STATES = 6
MIN_GAP = 2.0
MIN_VISITS = 3
CORE_MARGIN = 0.02
EXPLAINED_Q = 0.75


@dataclass(frozen=True, eq=False)
class Partition:
    """S metastable sets of n microstates."""

    memberships: Floats
    """(n, S)"""
    stationary: Floats

    def __len__(self) -> int:
        return self.memberships.shape[1]

    @property
    def members(self) -> Floats:
        """(n, S): 1 for the set in which a microstate has its largest membership."""
        return np.eye(len(self))[self.memberships.argmax(axis=1)]

    @property
    def populations(self) -> Floats:
        return self.stationary @ self.members

    def means(self, values: Floats) -> Floats:
        """(S,) equilibrium averages of a value for each microstate."""
        return (self.stationary * values) @ self.members / self.populations

    def cores(self) -> list[Integers]:
        """The deeper half of each set, by population.

        A fixed membership would not do: between 0.2 and 0.8, two crossings in five turn back.
        """
        cores = []
        for depth, inside in zip(self.memberships.T, self.members.T, strict=True):
            weights = self.stationary * inside
            median = np.quantile(depth, 0.5, weights=weights, method="inverted_cdf")
            cores.append(np.flatnonzero(inside * (depth >= median - CORE_MARGIN)))
        return cores


def pcca(msm: MarkovStateModel, n_states: int) -> Partition | None:
    """PCCA+ into ``n_states`` sets, or ``None`` if one of them would be empty."""
    from deeptime.markov.tools.analysis import pcca_memberships

    stationary = msm.stationary_distribution
    if n_states == 1:
        return Partition(np.ones((len(stationary), 1)), stationary)
    if n_states > len(msm.timescales) + 1:
        return None
    # PCCA+ ranks modes by |λ|. Waiting half the time keeps the modes and makes every λ positive.
    lazy = (msm.transition_matrix + np.eye(len(stationary))) / 2
    partition = Partition(pcca_memberships(lazy, n_states), stationary)
    return partition if partition.populations.all() else None


def spectral_gap(msm: MarkovStateModel, n_states: int) -> float:
    """The last timescale between ``n_states`` states over the next, or over half a lag."""
    timescales = np.append(msm.timescales, 0)
    return timescales[n_states - 2] / max(timescales[n_states - 1], msm.lagtime / 2)


def choose_partition(
    msm: MarkovStateModel, runs: Runs, q: Floats, n_states: int | None = None
) -> Partition:
    """The most sets up to ``n_states`` that the model holds, or by default those its gaps show.

    The candidates are the fewest sets that tell folded from unfolded, by the Q of each microstate,
    and any larger number whose last process outlasts the lag and is followed by a gap. The one
    with the most sets that the data keeps returning to wins, and in a tie the smallest.
    """
    if n_states is not None:
        check_n_states(n_states)
        return next(filter(None, (pcca(msm, n) for n in range(n_states, 0, -1))))
    # Two states may relax in half a lag; further ones must stand clear of the noise.
    resolved = np.count_nonzero(msm.timescales >= msm.lagtime)
    resolved = max(resolved, int((msm.timescales >= msm.lagtime / 2).any()))
    sizes = range(1, min(resolved + 1, MAX_AUTOMATIC_STATES) + 1)
    partitions = list(filter(None, (pcca(msm, n) for n in sizes)))
    fewest = _fewest_for_folding(partitions, q)
    candidates = [
        partition
        for partition in partitions
        if len(partition) > len(fewest) and spectral_gap(msm, len(partition)) >= MIN_GAP
    ]
    return max([fewest, *candidates], key=lambda partition: _n_revisited(partition, runs))


def check_n_states(n_states: int) -> None:
    """Refuse a number of states that PCCA+ is not run for."""
    if not 1 <= n_states <= MAX_STATES:
        raise InputError(f"the number of states must be from 1 to {MAX_STATES}, not {n_states}")


def _fewest_for_folding(partitions: Sequence[Partition], q: Floats) -> Partition:
    """The first whose sets explain about as much of the variance of Q as any; or the one set."""
    folding = [partition for partition in partitions if spans_folding(partition.means(q))]
    spreads = [np.cov(one.means(q), aweights=one.populations, ddof=0) for one in folding]
    enough = (
        one for one, s in zip(folding, spreads, strict=True) if s >= EXPLAINED_Q * max(spreads)
    )
    return next(enough, partitions[0])


def _n_revisited(partition: Partition, runs: Runs) -> int:
    counts = Visits.of_microstates(runs, partition.cores()).counts()
    return np.count_nonzero(count_visits(counts) >= MIN_VISITS)


def count_visits(crossings: Integers) -> Integers:
    """(S,) the arrivals at each core or the departures from it, whichever are more."""
    return np.maximum(crossings.sum(axis=0), crossings.sum(axis=1))
