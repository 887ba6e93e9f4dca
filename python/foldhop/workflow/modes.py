"""From a basis and frames to the slow modes, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property, partial

import numpy as np

from foldhop import parallel
from foldhop.arrays import Floats
from foldhop.basis import Basis, check_coverage, compare_with_distances
from foldhop.errors import DataError, LimitError
from foldhop.frames import Frames, Transformed, chunks
from foldhop.koopman import KoopmanModel
from foldhop.mechanism.analysis import MAX_MODES
from foldhop.workflow.results import Baseline, Coordinates, FittedBasis

MAX_FEATURE_BYTES = 2**28
"""Features up to this size are computed once and kept; larger ones again in each pass."""
_BATCH_FRAMES = 4096


def fit_basis(basis: Basis, ca_nm: Sequence[Frames]) -> FittedBasis:
    """``basis``, with the inverse distances added if too many frames are far from its centres."""
    coverage = check_coverage(basis, ca_nm)
    add = bool(coverage.warnings) and not basis.with_distances
    return FittedBasis(
        basis=replace(basis, with_distances=True) if add else basis,
        far_fraction=coverage.far_fraction,
        distances_added=add,
    )


class Features:
    """The values of a basis on trajectories. Nothing is computed until they are used."""

    def __init__(self, basis: Basis, ca_nm: Sequence[Frames]) -> None:
        self._basis, self._ca_nm = basis, ca_nm
        self._lengths = np.array([len(frames) for frames in ca_nm])

    @cached_property
    def trajectories(self) -> Sequence[Frames]:
        size = 4 * self._basis.n_functions * self._lengths.sum()
        # Workers compute the features of their own frames, and return only sums.
        if size > MAX_FEATURE_BYTES or parallel.on_cluster():
            return [Transformed(frames, self._basis.transform) for frames in self._ca_nm]
        values = _evaluate(self._basis.transform, self._ca_nm, "Computing features")
        return np.split(values, np.cumsum(self._lengths)[:-1])

    def project(self, model: KoopmanModel) -> Coordinates:
        """The slowest modes of ``model`` on every frame."""
        values = _evaluate(partial(_slowest, model), self.trajectories, "Slow coordinates")
        return Coordinates(values=values, lengths=self._lengths)


def compare(basis: Basis, ca_nm: Sequence[Frames], lagtime: int) -> Baseline:
    """`compare_with_distances`, whose failure does not cost the rest of the result."""
    try:
        return Baseline(comparison=compare_with_distances(basis, ca_nm, lagtime))
    except (DataError, LimitError) as error:
        return Baseline(warnings=(f"the basis was not compared with distances, because {error}",))


def _slowest(model: KoopmanModel, features: Floats) -> Floats:
    return model.transform(features)[:, :MAX_MODES].astype(np.float32)


def _evaluate(
    function: Callable[[Floats], Floats], trajectories: Sequence[Frames], description: str
) -> Floats:
    """``function`` of every frame, trajectories end to end."""
    batches = list(_batches(trajectories))
    values, done = None, 0
    for part in parallel.map_tasks(partial(_on_batch, function), batches, description):
        if values is None:
            values = np.empty((sum(map(len, trajectories)), part.shape[1]), part.dtype)
        values[done : done + len(part)] = part
        done += len(part)
    assert values is not None
    return values


def _batches(trajectories: Sequence[Frames]) -> Iterator[list[Frames]]:
    """Long trajectories in pieces, and short ones together."""
    batch: list[Frames] = []
    size = 0
    for piece in (piece for frames in trajectories for piece in chunks(frames, _BATCH_FRAMES)):
        if size + len(piece) > _BATCH_FRAMES:
            yield batch
            batch, size = [], 0
        batch.append(piece)
        size += len(piece)
    yield batch


def _on_batch(function: Callable[[Floats], Floats], pieces: list[Frames]) -> Floats:
    arrays = [np.asarray(piece) for piece in pieces]
    return function(arrays[0] if len(arrays) == 1 else np.concatenate(arrays))
