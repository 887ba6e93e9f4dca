"""Choosing centres from candidates, under any metric."""

from collections.abc import Callable
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from foldhop.arrays import Integers

Distances: TypeAlias = Callable[[Integers, Integers], NDArray[Any]]
"""The matrix of distances between two lists of candidates, given by their indices."""

_BATCH = 512


def prune(distances_between: Distances, n: int, radius: float) -> Integers:
    """Take ``n`` candidates in order, and keep each that is at least ``radius`` from all kept."""
    kept = np.empty(0, np.intp)
    for start in range(0, n, _BATCH):
        batch = np.arange(start, min(start + _BATCH, n))
        if len(kept):
            batch = batch[distances_between(batch, kept).min(axis=1) >= radius]
        if not len(batch):
            continue
        is_far = distances_between(batch, batch) >= radius
        keep = np.ones(len(batch), bool)
        for position in range(len(batch)):
            if keep[position]:
                keep[position + 1 :] &= is_far[position, position + 1 :]
        kept = np.concatenate([kept, batch[keep]])
    return kept


def spread(distances: NDArray[Any], count: int) -> Integers:
    """Up to ``count`` distinct candidates: the first, then always the farthest from those taken."""
    taken, nearest = [0], distances[0]
    while len(taken) < count and nearest.max() > 0:
        taken.append(int(nearest.argmax()))
        nearest = np.minimum(nearest, distances[taken[-1]])
    return np.array(taken)
