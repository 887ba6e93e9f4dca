"""From folding paths to a basis."""

from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import ArrayLike

from foldhop import parallel
from foldhop.basis.functions import Basis
from foldhop.basis.metrics import DEFAULT_METRIC, metric_named
from foldhop.basis.selection import prune
from foldhop.maps import as_frames

if TYPE_CHECKING:
    from foldhop.paths import PathEnsemble


def build_basis(
    paths: "PathEnsemble",
    *,
    metric: str = DEFAULT_METRIC,
    intermediates: ArrayLike | None = None,
    with_distances: bool = False,
    seed: int = 0,
    threads: int | None = None,
) -> Basis:
    """Centre Gaussians on the pruned intermediates of ``paths``."""
    measure = metric_named(metric)
    if intermediates is None:
        intermediates = np.concatenate([path.ca_nm for path in paths])
    candidates = as_frames(intermediates)
    with parallel.using(threads):
        kept = prune(lambda a, b: measure(candidates[a], candidates[b]), len(candidates), 0.1)
    return Basis(
        metric=metric, centres_nm=candidates[kept], widths=(0.1, 0.2), with_distances=with_distances
    )
