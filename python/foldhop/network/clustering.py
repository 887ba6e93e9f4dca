"""Clusters of similar maps, for chains in which nearly every frame has a map of its own."""

import math
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, Self

import numpy as np
from scipy.spatial.distance import cdist

from foldhop import parallel
from foldhop.arrays import Floats, Integers
from foldhop.errors import DataError, InputError
from foldhop.maps import sch
from foldhop.network.graph import spread
from foldhop.network.layouts import embed_by_umap, import_umap
from foldhop.network.scaling import N_LANDMARKS, Metric, Scaling, euclidean
from foldhop.network.stream import MapStream, Run, maps_of

if TYPE_CHECKING:
    from distributed import Client

MAX_CLUSTERS = 2000
_MOST_BY_DEFAULT = 300


def check_cluster_count(n_clusters: int) -> None:
    """Refuse a number of SCH centres that is out of range."""
    if not 2 <= n_clusters <= MAX_CLUSTERS:
        raise InputError(f"there can be 2 to {MAX_CLUSTERS} clusters, not {n_clusters}")


def cluster_by_sch(
    trajectories: Sequence[Run] | Run,
    n_clusters: int | None = None,
    *,
    seed: int = 0,
    threads: int | None = None,
    client: "Client | None" = None,
) -> tuple[Integers, ...]:
    """The nearest SCH centre of each frame, one array for each trajectory.

    The centres are the k-means of up to 30,000 frames in the ten leading dimensions of SCH
    distance. Each twentieth of the first dimension weighs the same, which puts centres on the
    thinly sampled barrier too. By default there are 2 √frames centres, and at most 300.
    """
    from sklearn.cluster import KMeans

    with parallel.using(threads, client):
        stream = MapStream(trajectories)
        if n_clusters is None:
            n_clusters = min(math.isqrt(4 * len(stream)), _MOST_BY_DEFAULT)
        check_cluster_count(n_clusters)
        sample = _Sample.of(stream, sch, n_components=10, n_frames=30_000)
        points, repeats = sample.distinct()
        slabs = np.digitize(points[:, 0], np.histogram_bin_edges(points[:, 0], 20)[1:-1])
        weights = repeats / np.bincount(slabs, repeats)[slabs]
        k_means = KMeans(min(n_clusters, len(points)), random_state=seed)
        with parallel.using(1):  # Its sums depend on the number of threads.
            centres = k_means.fit(points, sample_weight=weights).cluster_centers_
        return sample.assign(centres, np.arange(len(centres)))


def cluster_by_density(
    trajectories: Sequence[Run] | Run,
    min_cluster_size: int = 10,
    *,
    seed: int = 0,
    threads: int | None = None,
    client: "Client | None" = None,
) -> tuple[Integers, ...]:
    """The cluster of each frame by PCA, UMAP and HDBSCAN, one array for each trajectory.

    The clusters are found among the distinct maps of up to 5,000 frames, and each holds at least
    ``min_cluster_size`` of those. Every frame, noise included, joins the nearest clustered one in
    the principal components. Needs the ``umap`` extra.
    """
    from sklearn.cluster import HDBSCAN

    import_umap()
    with parallel.using(threads, client):
        stream = MapStream(trajectories)
        sample = _Sample.of(stream, euclidean, n_components=30, n_frames=5000)
        points, _ = sample.distinct()
        embedded = embed_by_umap(cdist(points, points), 5, seed, min_dist=0)
        # The leaves of the cluster tree: its default cut gives only folded and unfolded.
        finder = HDBSCAN(min_cluster_size, cluster_selection_method="leaf", copy=True)
        labels = finder.fit_predict(embedded)
        if labels.max() < 1:
            raise DataError(
                f"HDBSCAN found no clusters among {len(points)} maps; cluster by SCH centres"
            )
        return sample.assign(points[labels >= 0], labels[labels >= 0])


@dataclass(frozen=True, eq=False)
class _Sample:
    """A scaling of a stream, and the places in it of evenly spaced frames."""

    stream: MapStream
    scaling: Scaling
    places: Floats

    @classmethod
    def of(cls, stream: MapStream, metric: Metric, n_components: int, n_frames: int) -> Self:
        frames = spread(np.arange(len(stream)), n_frames)
        scaling = Scaling.fit(stream.gather(spread(frames, N_LANDMARKS)), metric, n_components)
        parts = [scaling.place(maps) for maps in stream.read("Sampling maps", frames)]
        return cls(stream, scaling, np.concatenate(parts))

    def distinct(self) -> tuple[Floats, Integers]:
        """The distinct places, and the number of frames at each."""
        # Rounding hides the last bits, in which equal maps can differ after a matrix product.
        return np.unique(self.places.round(9), axis=0, return_counts=True)

    def assign(self, points: Floats, labels: Integers) -> tuple[Integers, ...]:
        """The label of the nearest of ``points``, for every frame of the stream."""
        if len(self.places) == len(self.stream):
            nearest: Iterable[Integers] = [_nearest(points, self.places)]
        else:
            task = partial(_nearest_in_chunk, self.scaling, points)
            nearest = parallel.map_tasks(task, self.stream.chunks(), "Assigning frames to clusters")
        narrow = labels.astype(np.int32)
        return self.stream.split(np.concatenate([narrow[rows] for rows in nearest]))


def _nearest_in_chunk(scaling: Scaling, points: Floats, chunk: Run) -> Integers:
    return _nearest(points, scaling.place(maps_of(chunk)))


def _nearest(points: Floats, places: Floats) -> Integers:
    from sklearn.metrics import pairwise_distances_argmin

    return pairwise_distances_argmin(places, points)
