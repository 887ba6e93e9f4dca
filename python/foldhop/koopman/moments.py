"""Sums over time-lagged pairs (x, y), which is all that a pass over the data returns.

Moments are arrays of shape (2, K + 1, K + 1). A last column of ones is appended to each vector, so
the last row holds the first moments and its last entry the total weight. With d = y − x and
s = (x + y) / 2, the *symmetric* moments are Σ w s sᵀ and Σ w d dᵀ, and the *forward* moments are
Σ w x xᵀ and Σ w x dᵀ. Moments of separate blocks add.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from typing import TypeAlias

import numpy as np

from foldhop import parallel
from foldhop.arrays import Floats
from foldhop.frames import Frames, chunks
from foldhop.koopman.features import CHUNK_FRAMES, Task, Trajectories, read

Kernel: TypeAlias = Callable[[Floats, Floats, Floats | None], Floats]

_ROUNDING = 1e-10


@dataclass(frozen=True, kw_only=True, eq=False)
class Affine:
    """The functions (x − origin) · matrix + offset of K features x."""

    origin: Floats
    matrix: Floats
    offset: Floats

    def __call__(self, features: Frames) -> Floats:
        """The (T, n) values of the functions on (T, K) features."""
        parts = [
            (read(chunk, len(self.origin)) - self.origin) @ self.matrix
            for chunk in chunks(features, CHUNK_FRAMES)
        ]
        return np.concatenate([np.empty((0, len(self.offset))), *parts]) + self.offset


@dataclass(frozen=True, eq=False)
class Covariances:
    """What a reversible model needs: C(0) is ``covariance`` and C(0) − C(τ) is ``decay``."""

    mean: Floats
    drift: Floats
    covariance: Floats
    decay: Floats
    scale: Floats
    """1 / standard deviation, or 0 for a feature that is constant to rounding."""

    @classmethod
    def of(cls, symmetric: Floats) -> "Covariances":
        sums, steps = symmetric / symmetric[0, -1, -1]
        mean, decay = sums[-1, :-1].copy(), steps[:-1, :-1] / 2
        covariance = sums[:-1, :-1] + decay / 2 - np.outer(mean, mean)
        variance = np.diag(covariance)
        varies = variance > _ROUNDING * mean**2
        scale = varies / np.sqrt(np.where(varies, variance, 1))
        return cls(mean, steps[-1, :-1].copy(), covariance, decay, scale)


@dataclass(frozen=True, eq=False)
class ForwardCovariances:
    """The covariance of x with itself and, in ``change``, with y − x."""

    mean: Floats
    drift: Floats
    covariance: Floats
    change: Floats

    @classmethod
    def of(cls, forward: Floats) -> "ForwardCovariances":
        sums, steps = forward / forward[0, -1, -1]
        mean, drift = sums[-1, :-1], steps[-1, :-1]
        covariance = sums[:-1, :-1] - np.outer(mean, mean)
        return cls(mean, drift, covariance, steps[:-1, :-1] - np.outer(mean, drift))


def symmetric_moments(x: Floats, y: Floats, weights: Floats | None) -> Floats:
    """Two symmetric rank-k updates, which is half the work of xᵀx, yᵀy and xᵀy."""
    middle, step = x + y, y - x
    step[:, -1] = 1
    return np.stack([_gram(middle, weights) / 4, _gram(step, weights)])


def forward_moments(x: Floats, y: Floats, weights: Floats | None) -> Floats:
    weighted = x if weights is None else x * weights[:, None]
    return np.stack([weighted.T @ x, weighted.T @ (y - x)])


def _gram(rows: Floats, weights: Floats | None) -> Floats:
    """Σ w r rᵀ, overwriting the rows. NumPy sees that aᵀa is symmetric and computes half."""
    if weights is None:
        return rows.T @ rows
    rows *= np.sqrt(np.abs(weights))[:, None]
    negative = rows[weights < 0]
    return rows.T @ rows - 2 * (negative.T @ negative) if len(negative) else rows.T @ rows


def project(moments: Floats, matrix: Floats) -> Floats:
    """The moments of the functions x · matrix."""
    padded = np.pad(matrix, (0, 1))
    padded[-1, -1] = 1
    return padded.T @ moments @ padded


def block_moments(
    data: Trajectories,
    lagtime: int,
    kernel: Kernel,
    *,
    weights: Affine | None = None,
    signed: bool = False,
    n_folds: int = 1,
) -> Floats:
    """One pass: the moments of each fold, of shape (n_folds, 2, K + 1, K + 1).

    A fold is two blocks of time, half the data apart. Unless ``signed``, negative weights become 0.
    """
    tasks = data.tasks([lagtime], 2 * n_folds if n_folds > 1 else 1)
    work = partial(_task_moments, data.origin, lagtime, kernel, weights, signed)
    size = len(data.origin) + 1
    folds = np.zeros((n_folds, 2, size, size))
    for task, sums in zip(tasks, parallel.map_tasks(work, tasks, "Covariances"), strict=True):
        folds[task.block % n_folds] += sums
    return folds


def _task_moments(
    origin: Floats, lagtime: int, kernel: Kernel, weights: Affine | None, signed: bool, task: Task
) -> Floats:
    total = np.zeros((2, len(origin) + 1, len(origin) + 1))
    for x, y in _batches(task, lagtime, origin):
        values = None if weights is None else x @ np.append(weights.matrix, weights.offset)
        total += kernel(x, y, values if signed or values is None else np.maximum(values, 0))
    return total


def _batches(task: Task, lagtime: int, origin: Floats) -> Iterator[tuple[Floats, Floats]]:
    """Pairs about the origin with their column of ones, many short runs to a batch."""
    size = min(CHUNK_FRAMES, sum(span.n_starts for span in task.spans))
    batch = np.ones((2, size, len(origin) + 1))
    filled = 0
    for span in task.spans:
        start = 0
        while start < span.n_starts:
            count = min(size - filled, span.n_starts - start)
            pair = _read_pairs(span.frames[start:], count, lagtime, len(origin))
            for rows, values in zip(batch, pair, strict=True):
                np.subtract(values, origin, out=rows[filled : filled + count, :-1])
            start, filled = start + count, filled + count
            if filled == size:
                yield batch[0], batch[1]
                filled = 0
    if filled:
        yield batch[0, :filled], batch[1, :filled]


def _read_pairs(frames: Frames, count: int, lagtime: int, width: int) -> tuple[Floats, Floats]:
    if lagtime >= count:
        return read(frames[:count], width), read(frames[lagtime : lagtime + count], width)
    both = read(frames[: count + lagtime], width)
    return both[:count], both[lagtime:]
