"""Sums over time-lagged pairs (x, y), which is all that a pass returns, and their covariances.

Moments are arrays of shape (2, K + 1, K + 1). A last column of ones is appended to each vector, so
the last row holds the first moments and its last entry the total weight. With d = y − x and
s = (x + y) / 2, the *symmetric* moments are Σ w s sᵀ and Σ w d dᵀ, and the *forward* moments are
Σ w x xᵀ and Σ w x dᵀ. Moments of separate blocks add.
"""

from collections.abc import Iterator
from contextlib import nullcontext
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import Self

import numpy as np

from foldhop._base import blas
from foldhop._base.arrays import Floats
from foldhop._base.display import Shown
from foldhop._base.frames import Frames, slices
from foldhop.errors import DataError
from foldhop.koopman.features import Rows, Task, read

ROUNDING = 1e-9
"""An eigenvalue this near 1 is of a quantity that never changes, and so small a weight is 0."""
_LEAST_VARIANCE = 1e-11
"""Below this share of the largest variance, a direction is lost in the rounding of the sums."""
CHUNK_FRAMES = 1024


@dataclass(frozen=True, kw_only=True, eq=False)
class Affine(Shown):
    """The functions (x − origin) · matrix + offset of K features x."""

    origin: Floats
    matrix: Floats
    offset: Floats

    def __call__(self, features: Frames) -> Floats:
        """The (T, n) values of the functions on (T, K) features."""
        values = np.empty((len(features), len(self.offset)))
        with blas.using() if len(features) > CHUNK_FRAMES else nullcontext():
            for part in slices(len(features), CHUNK_FRAMES):
                # Casting within the subtraction is slower.
                offsets = np.array(read(features[part], len(self.origin)), float)
                offsets -= self.origin
                np.matmul(offsets, self.matrix, out=values[part])
        return values + self.offset

    def first(self, count: int) -> Self:
        """The first ``count`` of the functions."""
        return replace(self, matrix=self.matrix[:, :count], offset=self.offset[:count])


@dataclass(frozen=True, eq=False)
class Covariances:
    """C(0) is ``covariance``, C(0) − C(τ) is ``decay``, and ``drift`` is the mean of y − x."""

    mean: Floats
    drift: Floats
    covariance: Floats
    decay: Floats

    @classmethod
    def of(cls, moments: Floats, *, forward: bool = False) -> Self:
        """From moments, or from a stack of them. Those without any weight give 0."""
        weight = moments[..., :1, -1:, -1:]
        averages = np.moveaxis(moments / np.where(weight > 0, weight, 1), -3, 0)
        (mean, drift), (squares, steps) = averages[..., -1, :-1].copy(), averages[..., :-1, :-1]
        if forward:
            return cls(mean, drift, squares - _outer(mean, mean), _outer(mean, drift) - steps)
        return cls(mean, drift, squares + steps / 4 - _outer(mean, mean), steps / 2)

    @cached_property
    def scale(self) -> Floats:
        """1 / standard deviation, or 0 for a feature that is constant to rounding."""
        variance = self.covariance.diagonal()
        varies = variance > ROUNDING * self.mean**2
        return varies / np.sqrt(np.where(varies, variance, 1))

    @property
    def eigenvalues(self) -> Floats:
        """Of a few modes, largest first. Forward ones hold wherever the runs were started."""
        # The pseudo-inverse gives 0 for a mode that does not vary in this part of the data.
        inverse = np.linalg.pinv(self.covariance, rcond=ROUNDING, hermitian=True)
        return np.sort(np.linalg.eigvals(inverse @ (self.covariance - self.decay)).real)[..., ::-1]

    def principal_axes(self) -> Floats:
        """The (K, rank) matrix that whitens the standardised features, largest variance first."""
        if not self.scale.any():
            raise DataError(
                "every feature is constant; check that the basis covers the trajectories"
            )
        variances, axes = np.linalg.eigh(self.covariance * self.scale * self.scale[:, None])
        return self.scale[:, None] * _whitening(variances, axes, _LEAST_VARIANCE * variances[-1])

    def axes_above(self, epsilon: float) -> Floats:
        """Like `principal_axes`, for the features as they are and variances above ``epsilon``."""
        variances, axes = np.linalg.eigh(self.covariance)
        if variances[-1] <= epsilon:
            raise DataError(
                f"the largest variance of the features is {variances[-1]:.3g}, which is not above "
                f"epsilon = {epsilon:g}; lower epsilon or leave it out"
            )
        return _whitening(variances, axes, epsilon)

    def centred(self, vectors: Floats, origin: Floats) -> Affine:
        """(K, n) ``vectors`` as functions of mean 0 that rise with the standardised features."""
        vectors = vectors * np.where(self.scale @ self.covariance @ vectors < 0, -1, 1)
        return Affine(origin=origin, matrix=vectors, offset=-self.mean @ vectors)


def _whitening(variances: Floats, axes: Floats, cutoff: float) -> Floats:
    keep = np.flatnonzero(variances > cutoff)[::-1]
    return axes[:, keep] / np.sqrt(variances[keep])


def _outer(left: Floats, right: Floats) -> Floats:
    return left[..., :, None] * right[..., None, :]


def pair_moments(x: Floats, step: Floats, weights: Floats | None, forward: bool) -> Floats:
    """Of some pairs. Both arrays are overwritten: a copy costs a fifth as much as the products."""
    # `dot` releases the GIL, which `@` holds for a small result.
    if forward:
        weighted = x if weights is None else x * weights[:, None]
        return np.stack([weighted.T.dot(x), weighted.T.dot(step)])
    # Two symmetric rank-k updates are half the work of xᵀx, yᵀy and xᵀy.
    step *= 0.5
    x += step
    step[:, -1] = 0.5
    sums = np.empty((2, x.shape[1], x.shape[1]))
    for rows, gram in zip((x, step), sums, strict=True):
        if weights is not None:
            rows *= np.sqrt(np.abs(weights))[:, None]
        rows.T.dot(rows, out=gram)  # NumPy sees that this is symmetric, and does half.
        if weights is not None and len(negative := rows[weights < 0]):
            gram -= 2 * negative.T.dot(negative)
    sums[1] *= 4
    return sums


def clipped(weights: Floats) -> Floats:
    """Weights with 0 for the negative ones, and for those that are 0 but for rounding."""
    return np.where(weights > ROUNDING, weights, 0)


def project(moments: Floats, matrix: Floats) -> Floats:
    """The moments of the functions x · matrix."""
    padded = np.pad(matrix, (0, 1))
    padded[-1, -1] = 1
    return padded.T @ moments @ padded


def block_moments(
    data: Rows,
    lagtime: int,
    *,
    forward: bool = False,
    weights: Affine | None = None,
    signed: bool = False,
    n_folds: int = 1,
) -> Floats:
    """One pass: the moments of each fold, of shape (n_folds, 2, K + 1, K + 1).

    A fold is two blocks of time, half the data apart. Unless ``signed``, negative weights become 0.
    """
    data, lagtime = data.stepped(), lagtime // data.step
    tasks = data.tasks([lagtime], 2 * n_folds if n_folds > 1 else 1)
    work = partial(_task_moments, data.origin, lagtime, forward, weights, signed)
    size = len(data.origin) + 1
    folds = np.zeros((n_folds, 2, size, size))
    for task, sums in zip(tasks, data.map_tasks(work, tasks, "Covariances"), strict=True):
        folds[task.block % n_folds] += sums
    return folds


def _task_moments(
    origin: Floats, lagtime: int, forward: bool, weights: Affine | None, signed: bool, task: Task
) -> Floats:
    total = np.zeros((2, len(origin) + 1, len(origin) + 1))
    for x, step in _batches(task, lagtime, origin):
        values = None if weights is None else x @ np.append(weights.matrix, weights.offset)
        values = values if signed or values is None else clipped(values)
        total += pair_moments(x, step, values, forward)
    return total


def _batches(task: Task, lagtime: int, origin: Floats) -> Iterator[tuple[Floats, Floats]]:
    """x about the origin with its column of ones, and y − x, many short runs to a batch."""
    remaining = sum(task.n_starts)
    # Each batch ends with a few passes over K × K sums, so it grows with K.
    size = min(CHUNK_FRAMES + len(origin), remaining)
    starts, steps = np.empty((2, size, len(origin) + 1))
    filled = 0
    for frames, n_starts in zip(task.spans, task.n_starts, strict=True):
        at = 0
        while at < n_starts:
            count = min(size - filled, n_starts - at)
            x, y = _read_pairs(frames[at:], count, lagtime, len(origin))
            np.subtract(x, origin, out=starts[filled : filled + count, :-1])
            np.subtract(y, x, out=steps[filled : filled + count, :-1], dtype=np.float64)
            at, filled, remaining = at + count, filled + count, remaining - count
            if filled == size or remaining == 0:
                starts[:, -1], steps[:, -1] = 1, 0
                yield starts[:filled], steps[:filled]
                filled = 0


def _read_pairs(frames: Frames, count: int, lagtime: int, width: int) -> tuple[Floats, Floats]:
    if lagtime >= count:
        return read(frames[:count], width), read(frames[lagtime : lagtime + count], width)
    both = read(frames[: count + lagtime], width)
    return both[:count], both[lagtime:]
