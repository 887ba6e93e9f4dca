"""A reversible Markov state model, with errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from foldhop import markov
from foldhop.arrays import Floats, Integers, Singles
from foldhop.errors import DataError, LimitError
from foldhop.koopman import spectrum
from foldhop.markov.counts import Matrix
from foldhop.mechanism.bootstrap import Blocks, Bootstrap, value_and_error
from foldhop.mechanism.clustering import MAX_CLUSTERS
from foldhop.mechanism.runs import Runs

N_MODES = 8


@dataclass(frozen=True, kw_only=True, eq=False)
class MarkovStateModel:
    """A chain on the n clusters that the data connects, its microstates. Times are in frames."""

    lagtime: int
    clusters: Integers
    """(n,) the cluster that each microstate is."""
    transition_matrix: Floats
    """(n, n)"""
    bootstrap: Bootstrap
    """Every later error comes from these R replicates too."""
    stationary_replicates: Floats
    """(1 + R, n) the stationary distribution, then that of each replicate."""
    timescales: Floats
    """(m,) slowest first, without the stationary mode."""
    timescale_errors: Floats
    """(m,) one standard error."""
    eigenvector_replicates: Singles
    """(1 + R, n, m) the right eigenvectors, then those of each replicate, of any sign."""
    connected_fraction: float
    """The share of all frames that lie in a microstate."""

    @property
    def stationary_distribution(self) -> Floats:
        """(n,)"""
        return self.stationary_replicates[0]

    @property
    def eigenvectors(self) -> Singles:
        """(n, m) right eigenvectors of unit variance."""
        return self.eigenvector_replicates[0]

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
    counts = markov.count_matrix(dtrajs, n_clusters, lagtime)
    clusters = markov.largest_connected_set(counts)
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
    transitions, stationary = fit(markov.restrict(counts, clusters))
    timescales = relaxation_times(slow_modes(transitions, stationary)[0], lagtime)
    n_modes = np.count_nonzero(timescales)
    bootstrap = Bootstrap.draw(runs, max(timescales[0], 2 * lagtime), seed)
    replicates = map(fit, Blocks(runs, bootstrap).transitions(lagtime))
    solved = [(replicate[1], *slow_modes(*replicate)) for replicate in replicates]
    distributions, spectra, vectors = map(np.array, zip(*solved, strict=True))
    errors = value_and_error(relaxation_times(spectra, lagtime))[1]
    return MarkovStateModel(
        lagtime=lagtime,
        clusters=clusters,
        transition_matrix=transitions,
        bootstrap=bootstrap,
        stationary_replicates=distributions,
        timescales=timescales[:n_modes],
        timescale_errors=errors[:n_modes],
        eigenvector_replicates=vectors[..., :n_modes].astype(np.float32),
        connected_fraction=float(np.mean(runs.labels >= 0)),
    )


def fit(counts: Matrix) -> tuple[Floats, Floats]:
    """The dense reversible transition matrix of connected counts, and its π."""
    transitions, stationary = markov.reversible_estimate(counts)
    return transitions.toarray(), stationary


def slow_modes(transitions: Floats, stationary: Floats) -> tuple[Floats, Floats]:
    """The m ≤ 8 largest eigenvalues below 1, and their (n, m) right eigenvectors."""
    root, n = np.sqrt(stationary), len(stationary)
    slowest = max(n - 1 - N_MODES, 0), n - 2
    values, vectors = eigh(root[:, None] * transitions / root, subset_by_index=slowest)
    return values[::-1], vectors[:, ::-1] / root[:, None]


def relaxation_times(eigenvalues: Floats, lagtime: int) -> Floats:
    """Timescales that stay finite where rounding takes an eigenvalue to 1."""
    return spectrum.timescales(eigenvalues.clip(max=1 - np.finfo(float).eps), lagtime)
