"""From a basis and frames to the slow modes, in bounded memory."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from foldhop import parallel
from foldhop.arrays import Floats, Integers
from foldhop.basis import Basis, check_coverage
from foldhop.dataset import Dataset
from foldhop.dynamics import Sampling
from foldhop.findings import Reported, Wording
from foldhop.frames import Frames, chunks
from foldhop.koopman import KoopmanModel, fit_koopman
from foldhop.mechanism.analysis import MAX_MODES
from foldhop.workflow.job import stage, step
from foldhop.workflow.outputs import Outputs
from foldhop.workflow.stages import frames, intermediates, seeded

if TYPE_CHECKING:
    from foldhop.workflow.results import Run

MAX_FEATURE_BYTES = 2**28
"""Features up to this size are computed once and kept; larger ones again in each pass."""
_BATCH_FRAMES = 4096
_DISTANCES_ADDED = Wording(
    "distances-added",
    "{share:.0%} of the frames are far from every centre of the basis, so the inverse Cα "
    "distances were added to it",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedBasis(Reported):
    """The basis as it is used on one set of frames."""

    basis: Basis
    far_fraction: float
    """The share of the frames that are far from every centre."""
    distances_added: bool
    """Whether that share made it necessary to add the inverse distances."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Coordinates:
    """The slowest modes of every frame, trajectories end to end."""

    values: Floats
    lengths: Integers

    def by_trajectory(self) -> list[Floats]:
        return np.split(self.values, np.cumsum(self.lengths)[:-1])


@dataclass(frozen=True, eq=False)
class Features:
    """The values of a basis on frames. Nothing is computed until they are used."""

    basis: Basis
    frames: Dataset

    @cached_property
    def values(self) -> Dataset:
        size = 4 * self.basis.n_functions * self.frames.n_frames
        # Workers compute the features of their own frames, and return only sums.
        if size > MAX_FEATURE_BYTES or parallel.on_cluster():
            return self.frames.map(self.basis.transform)
        values = _evaluate(self.basis.transform, self.frames, "Computing features")
        return self.frames.with_rows(self.frames.split(values))


@stage(intermediates.basis, frames.data, revision=1)
def fitted_basis(basis: Basis, data: Dataset) -> FittedBasis:
    """The basis, with the inverse distances added if too many frames are far from its centres."""
    coverage = check_coverage(basis, data)
    add = bool(coverage.warnings) and not basis.with_distances
    return FittedBasis(
        basis=replace(basis, with_distances=True) if add else basis,
        far_fraction=coverage.far_fraction,
        distances_added=add,
        findings=(_DISTANCES_ADDED(share=coverage.far_fraction),) if add else (),
    )


@step(fitted_basis, frames.data)
def features(fitted: FittedBasis, data: Dataset) -> Features:
    return Features(fitted.basis, data)


@stage(features, fitted_basis, frames.lagtime, seeded.sampling, revision=1)
def koopman(
    features: Features, fitted: FittedBasis, lagtime: int | None, sampling: Sampling | None
) -> KoopmanModel:
    if sampling is None:
        return fit_koopman(features.values, lagtime)
    if lagtime == sampling.koopman.lagtime and not fitted.distances_added:
        return sampling.koopman
    return fit_koopman(features.values, lagtime, reweight=True)


@stage(koopman, features, revision=1)
def coordinates(koopman: KoopmanModel, features: Features) -> Coordinates:
    values = _evaluate(partial(_slowest, koopman), features.values, "Slow coordinates")
    return Coordinates(values=values, lengths=features.frames.lengths)


def show(run: "Run", out: Outputs) -> None:
    from foldhop.report.numbers import duration

    fitted, model, clock = run[fitted_basis], run[koopman], run.clock
    frame_time, heldout = clock.frame_time, model.cross_validation
    out.summary["coverage"] = {
        "far_fraction": fitted.far_fraction,
        "distances_added": fitted.distances_added,
    }
    out.summary["lag"] = float(f"{model.lagtime * frame_time:.12g}")
    out.summary["koopman"] = out.summary.get("koopman", {}) | {
        "timescales": model.timescales * frame_time,
        "timescale_errors": model.timescale_errors * frame_time,
        "eigenvalues": model.eigenvalues,
        "rank": model.rank,
        "reweighted": model.reweighting is not None,
        "heldout_vamp2": heldout and heldout.score,
        "heldout_vamp2_error": heldout and heldout.score_error,
        "heldout_timescales": heldout and heldout.timescales * frame_time,
    }
    slowest = duration(clock, model.timescales[0], model.timescale_errors[0])
    out.rows["Koopman timescale"] = f"{slowest}, at a lag of {duration(clock, model.lagtime)}"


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
    for piece in (piece for rows in trajectories for piece in chunks(rows, _BATCH_FRAMES)):
        if size + len(piece) > _BATCH_FRAMES:
            yield batch
            batch, size = [], 0
        batch.append(piece)
        size += len(piece)
    yield batch


def _on_batch(function: Callable[[Floats], Floats], pieces: list[Frames]) -> Floats:
    arrays = [np.asarray(piece) for piece in pieces]
    return function(arrays[0] if len(arrays) == 1 else np.concatenate(arrays))
