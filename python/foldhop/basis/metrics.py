"""The distances between conformations that a basis can use."""

from collections.abc import Callable
from typing import TypeAlias

import numpy as np
from numpy.typing import NDArray

from foldhop import _core
from foldhop.errors import InputError
from foldhop.maps import CUTOFF_NM, contact_maps, hamming, sch
from foldhop.parallel import thread_count

Singles: TypeAlias = NDArray[np.float32]
Metric: TypeAlias = Callable[[Singles, Singles], Singles]
"""(A, B) distances between (A, N, 3) and (B, N, 3) Cα positions."""


def _distance(a: Singles, b: Singles) -> Singles:
    return _core.metric.distances(a, b, 0.1, np.inf, thread_count())


def _soft_hops(a: Singles, b: Singles) -> Singles:
    return _core.metric.soft_hops(a, b, CUTOFF_NM, thread_count())


def _sch(a: Singles, b: Singles) -> Singles:
    return sch(contact_maps(a), contact_maps(b))


def _hamming(a: Singles, b: Singles) -> Singles:
    flips = hamming(contact_maps(a), contact_maps(b))
    return np.multiply(flips, 2 / a.shape[1] ** 2, dtype=np.float32)


METRICS: dict[str, Metric] = {
    "distance": _distance,
    "soft-hops": _soft_hops,
    "sch": _sch,
    "hamming": _hamming,
}
DEFAULT_METRIC = "distance"


def metric_named(name: str) -> Metric:
    """The metric that `METRICS` lists under ``name``."""
    if name not in METRICS:
        raise InputError(f"there is no metric {name!r}; choose one of {', '.join(METRICS)}")
    return METRICS[name]
