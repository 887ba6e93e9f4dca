"""A reversible Markov state model, with errors."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import eigh

from foldhop import markov
from foldhop._base import lag, parallel
from foldhop._base.arrays import Floats, Integers, Singles
from foldhop._base.checks import lag_frames
from foldhop._base.display import Shown
from foldhop._base.frames import Frames
from foldhop.dataset import Dataset
from foldhop.errors import DataError, InputError, LimitError, check_seed
from foldhop.estimates import Estimate, Resampling
from foldhop.findings import Finding
from foldhop.markov.counts import Matrix
from foldhop.mechanism.markov.clustering import MAX_CLUSTERS
from foldhop.mechanism.markov.microstates import Microstates

N_MODES = 8
_HIGHEST_CLUSTER = 10**7


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class MarkovStateModel(Shown):
    """A chain on the n clusters that the data connects, its microstates. Times are in frames."""

    lagtime: int
    clusters: Integers
    """(n,) the cluster that each microstate is."""
    transition_matrix: Floats
    """(n, n)"""
    memory: float
    """With ``seed``, it gives the `resampling`. Every later error comes from that too."""
    seed: int
    stationary_replicates: Floats
    """(1 + R, n) the stationary distribution, then that of each replicate."""
    timescales: Floats
    """(m,) slowest first, without the stationary mode."""
    timescale_errors: Floats
    """(m,) one standard error."""
    n_resolved: int
    """How many of the first timescales are results: they exceed the lag and their errors."""
    eigenvector_replicates: Singles
    """(1 + R, n, m) the right eigenvectors, then those of each replicate, of any sign."""
    connected_fraction: float
    """The share of all frames that lie in a microstate."""
    untimed: Finding | None = None
    """Why there are no timescales, if so. The stationary distribution is then the frames' own."""

    @property
    def stationary_distribution(self) -> Floats:
        """(n,)"""
        return self.stationary_replicates[0]

    @property
    def eigenvectors(self) -> Singles:
        """(n, m) right eigenvectors of unit variance."""
        return self.eigenvector_replicates[0]

    def microstates(self, dtrajs: Sequence[Frames]) -> Integers:
        """The microstate of every frame, trajectories end to end; −1 in a dropped cluster."""
        return self.follow(dtrajs).labels

    def weights(self, dtrajs: Sequence[Frames]) -> Floats:
        """The equilibrium weight of every frame, trajectories end to end. They sum to 1."""
        own = markov.as_labels(dtrajs).weights
        return self.follow(dtrajs).weights(self.stationary_distribution) if own is None else own

    def follow(self, dtrajs: Sequence[Frames]) -> Microstates:
        """The microstates of the frames whose clusters are ``dtrajs``."""
        data = markov.as_labels(dtrajs)
        return Microstates.of(_joined(data), data.lengths, self.clusters)

    def recall(self, dtrajs: Sequence[Frames]) -> Microstates:
        """`follow`, for the frames that the model was fitted to."""
        runs = self.follow(dtrajs)
        if not np.bincount(runs.labels[runs.starts(self.lagtime)], minlength=runs.n_states).all():
            raise InputError("these are not the model's frames; give those that it was fitted to")
        return runs

    def resampling(self, lengths: Integers) -> Resampling:
        """That of the model's replicates, for the segments that it was fitted to."""
        return Resampling.over(lengths, memory=self.memory, seed=self.seed)

    def __repr__(self) -> str:
        slowest = ", ".join(f"{time:.4g}" for time in self.timescales[: self.n_resolved][:3])
        found = f"{slowest} frames" if slowest else "no timescale"
        return (
            f"<MarkovStateModel at lag {self.lagtime}, {len(self.clusters)} microstates: {found}>"
        )


def estimate_msm(dtrajs: Sequence[Frames], lagtime: int, *, seed: int = 0) -> MarkovStateModel:
    """The most likely reversible chain on the largest connected set of clusters.

    ``dtrajs`` holds the cluster of each frame, one array for each trajectory. They need not start
    in equilibrium. Errors come from a seeded bootstrap over stretches of time.

    A `Dataset` with weights, or one that is ``untimed``, gives a chain that has the weighted
    populations, and no timescales.
    """
    data, lagtime = markov.as_labels(dtrajs), lag_frames(lagtime)
    check_seed(seed)
    labels = _joined(data)
    if data.why_untimed:
        return _weighted_model(data, labels, lagtime, seed)
    counts = markov.count_matrix(data.split(labels), int(labels.max()) + 1, lagtime)
    clusters = markov.largest_connected_set(counts)
    if len(clusters) < 2:
        raise DataError(
            f"no two of the clusters ({counts.shape[0]} in all) are joined in both directions, so "
            "there is no Markov model; use more data, a shorter lag or a smaller threshold"
        )
    _check_size(clusters)
    runs = Microstates.of(labels, data.lengths, clusters)
    transitions, stationary = fit(markov.restrict(counts, clusters))
    timescales = relaxation_times(slow_modes(transitions, stationary)[0], lagtime)
    n_modes, memory = np.count_nonzero(timescales), float(max(timescales[0], 2 * lagtime))
    resampling = Resampling.over(runs.lengths, memory=memory, seed=seed)
    solved = parallel.map_forked(_solve, [*runs.transitions(resampling, lagtime)])
    distributions, spectra, vectors = map(np.array, zip(*solved, strict=True))
    errors = Estimate(relaxation_times(spectra, lagtime)).error
    return MarkovStateModel(
        lagtime=lagtime,
        clusters=clusters,
        transition_matrix=transitions,
        memory=memory,
        seed=seed,
        stationary_replicates=distributions,
        timescales=timescales[:n_modes],
        timescale_errors=errors[:n_modes],
        n_resolved=int(np.logical_and.accumulate(timescales >= errors.clip(lagtime)).sum()),
        eigenvector_replicates=vectors[..., :n_modes].astype(np.float32),
        connected_fraction=float(np.mean(runs.labels >= 0)),
    )


def _weighted_model(data: Dataset, labels: Integers, lagtime: int, seed: int) -> MarkovStateModel:
    """A step of the data is taken with the lesser weight of its two frames, as by Metropolis."""
    weights = np.ones(len(labels)) if data.weights is None else data.weights
    clusters = np.flatnonzero(np.bincount(labels + 1, weights)[1:])
    if not len(clusters):
        raise DataError("no frame that has a weight lies in a cluster")
    _check_size(clusters)
    runs, n = Microstates.of(labels, data.lengths, clusters), len(clusters)
    inside = runs.labels >= 0
    sums = Resampling.of(data, seed=seed).tally((runs.labels[inside],), (n,), inside).replicates
    steps = np.minimum(weights, np.roll(weights, -min(lagtime, len(labels))))
    counts = markov.count_matrix(data.split(runs.labels), n, lagtime, data.split(steps)).toarray()
    moves = (counts + counts.T) / 2 / np.bincount(runs.labels[inside], weights[inside])[:, None]
    return MarkovStateModel(
        lagtime=lagtime,
        clusters=clusters,
        transition_matrix=moves + np.diag((1 - moves.sum(axis=1)).clip(0)),
        memory=np.inf,
        seed=seed,
        stationary_replicates=sums / sums.sum(axis=1, keepdims=True),
        timescales=np.empty(0),
        timescale_errors=np.empty(0),
        n_resolved=0,
        eigenvector_replicates=np.empty((len(sums), n, 0), np.float32),
        connected_fraction=float(inside.mean()),
        untimed=data.why_untimed,
    )


def _joined(data: Dataset) -> Integers:
    """The clusters of all frames, end to end. Any negative one is −1."""
    if not (parts := [np.asarray(segment) for segment in data if len(segment)]):
        raise InputError("there are no frames; give the clusters of a trajectory")
    if (highest := max(int(part.max()) for part in parts)) > _HIGHEST_CLUSTER:
        raise LimitError(f"cluster {highest} is past the limit; number the clusters from 0")
    return np.concatenate([np.maximum(part, -1) for part in parts])


def _check_size(clusters: Integers) -> None:
    # One more holds the mirror images.
    if len(clusters) > MAX_CLUSTERS + 1:
        raise LimitError(
            f"{len(clusters)} clusters are past the limit of {MAX_CLUSTERS}; use fewer"
        )


def fit(counts: Matrix) -> tuple[Floats, Floats]:
    """The dense reversible transition matrix of connected counts, and its π."""
    transitions, stationary = markov.reversible_estimate(counts)
    return transitions.toarray(), stationary


def _solve(counts: Matrix) -> tuple[Floats, Floats, Floats]:
    transitions, stationary = fit(counts)
    return stationary, *slow_modes(transitions, stationary)


def slow_modes(transitions: Floats, stationary: Floats) -> tuple[Floats, Floats]:
    """The m ≤ 8 largest eigenvalues below 1, and their (n, m) right eigenvectors."""
    root, n = np.sqrt(stationary), len(stationary)
    slowest = max(n - 1 - N_MODES, 0), n - 2
    values, vectors = eigh(root[:, None] * transitions / root, subset_by_index=slowest)
    return values[::-1], vectors[:, ::-1] / root[:, None]


def relaxation_times(eigenvalues: Floats, lagtime: int) -> Floats:
    """Timescales that stay finite where rounding takes an eigenvalue to 1."""
    return lag.timescales(eigenvalues.clip(max=1 - np.finfo(float).eps), lagtime)
