"""A reversible Markov state model, with errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop import markov
from foldhop.arrays import Floats, Integers
from foldhop.errors import DataError, LimitError
from foldhop.mechanism.clustering import MAX_CLUSTERS
from foldhop.mechanism.runs import Blocks, Runs, block_weights, value_and_error

N_MODES = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class MarkovStateModel:
    """A chain on the n clusters that the data connects, its microstates. Times are in frames."""

    lagtime: int
    clusters: Integers
    """(n,) the cluster that each microstate is."""
    transition_matrix: Floats
    """(n, n)"""
    stationary_distribution: Floats
    """(n,)"""
    timescales: Floats
    """(m,) slowest first, without the stationary mode."""
    timescale_errors: Floats
    """(m,) one standard error."""
    eigenvectors: Floats
    """(n, m) right eigenvectors of unit variance."""
    connected_fraction: float
    """The share of all frames that lie in a microstate."""

    def microstates(self, dtrajs: Sequence[Integers]) -> Integers:
        """The microstate of every frame, trajectories end to end; −1 in a dropped cluster."""
        return Runs.join(dtrajs, self.clusters).labels

    def weights(self, dtrajs: Sequence[Integers]) -> Floats:
        """The equilibrium weight of every frame, trajectories end to end. They sum to 1."""
        return Runs.join(dtrajs, self.clusters).weights(self.stationary_distribution)


def estimate_msm(dtrajs: Sequence[Integers], lagtime: int, *, seed: int = 0) -> MarkovStateModel:
    """The most likely reversible chain on the largest connected set of clusters.

    ``dtrajs`` holds the cluster of each frame, one array for each trajectory. They need not start
    in equilibrium. Errors come from a seeded bootstrap over stretches of time.
    """
    n_clusters = int(np.concatenate(dtrajs).max()) + 1
    clusters = markov.largest_connected_set(markov.count_matrix(dtrajs, n_clusters, lagtime))
    if len(clusters) < 2:
        raise DataError(
            f"no two of the clusters ({n_clusters} in all) are joined in both directions, so there "
            "is no Markov model; use more data, a shorter lag or a smaller clustering threshold"
        )
    if len(clusters) > MAX_CLUSTERS:
        raise LimitError(
            f"{len(clusters)} clusters are past the limit of {MAX_CLUSTERS}; use fewer"
        )
    runs = Runs.join(dtrajs, clusters)
    counts = Blocks(runs, lagtime).transitions(lagtime)
    weights = block_weights(seed)
    timescales, errors = value_and_error(
        [relaxation_times(*fit(counts(row)), lagtime) for row in weights]
    )
    transitions, stationary = fit(counts(weights[0]))
    n_modes = np.count_nonzero(timescales)
    vectors = np.linalg.eigh(_symmetrised(transitions, stationary))[1][:, ::-1]
    return MarkovStateModel(
        lagtime=lagtime,
        clusters=clusters,
        transition_matrix=transitions,
        stationary_distribution=stationary,
        timescales=timescales[:n_modes],
        timescale_errors=errors[:n_modes],
        eigenvectors=vectors[:, 1 : n_modes + 1] / vectors[:, :1],
        connected_fraction=float(np.mean(runs.labels >= 0)),
    )


def fit(counts: Floats) -> tuple[Floats, Floats]:
    """The dense reversible transition matrix of connected counts, and its π."""
    transitions, stationary = markov.reversible_estimate(counts)
    return transitions.toarray(), stationary


def relaxation_times(transitions: Floats, stationary: Floats, lagtime: int) -> Floats:
    """(N_MODES,) ``−lagtime / ln λ``, slowest first; 0 where no positive eigenvalue is left."""
    values = np.linalg.eigvalsh(_symmetrised(transitions, stationary))[-2::-1][:N_MODES]
    values = values[values > 0].clip(max=1 - np.finfo(float).eps)
    return np.pad(-lagtime / np.log(values), (0, N_MODES - len(values)))


def _symmetrised(transitions: Floats, stationary: Floats) -> Floats:
    root = np.sqrt(stationary)
    return root[:, None] * transitions / root
