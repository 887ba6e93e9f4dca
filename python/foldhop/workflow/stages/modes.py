"""From a basis and frames to the slow modes, in bounded memory."""

from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from foldhop._base import parallel
from foldhop._base.arrays import Floats, Integers
from foldhop._base.display import Shown
from foldhop.basis import Basis, adapt_basis, check_coverage
from foldhop.dataset import Dataset
from foldhop.errors import DataError
from foldhop.findings import Reported, Wording
from foldhop.koopman import KoopmanModel, fit_koopman
from foldhop.mechanism.analysis import MAX_MODES
from foldhop.workflow.job import stage, step
from foldhop.workflow.stages import frames, intermediates, source
from foldhop.workflow.values import FrameValues, per_frame

MAX_FEATURE_BYTES = 2**28
"""Features up to this size are computed once and kept; larger ones again in each pass."""
_NO_MODEL = Wording("no-koopman", "there is no Koopman model: {why}")


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedBasis(Reported):
    """The basis as it is used on one set of frames."""

    basis: Basis
    far_fraction: float
    """The share of the frames that are far from every centre."""
    n_centres: int | None = None
    """Before it was adapted: the summary must agree with that of `foldhop paths`."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Coordinates(Shown):
    """The slowest modes of every frame, trajectories end to end."""

    values: Floats
    lengths: Integers

    def by_trajectory(self) -> list[Floats]:
        return np.split(self.values, np.cumsum(self.lengths)[:-1])


@dataclass(frozen=True, eq=False)
class Features:
    """The values of a basis on frames. Nothing is computed until they are used."""

    basis: Basis | None
    frames: Dataset
    """With no basis, the user's own features, whose values then tell whether stages are stale."""

    @classmethod
    def own(cls, values: FrameValues, data: Dataset) -> "Features":
        rows = per_frame(values, data).reshape(data.n_frames, -1)
        return cls(None, data.with_rows(data.split(rows)))

    @cached_property
    def values(self) -> Dataset:
        if self.basis is None:
            return self.frames
        size = 4 * self.basis.n_functions * self.frames.n_frames
        # Workers compute the features of their own frames, and return only sums.
        if size > MAX_FEATURE_BYTES or parallel.on_cluster():
            return self.frames.map(self.basis.transform)
        values = self.frames.evaluate(self.basis.transform, "Computing features")
        return self.frames.with_rows(self.frames.split(values))


@stage(intermediates.basis, frames.data, revision=3)
def fitted_basis(basis: Basis, data: Dataset) -> FittedBasis:
    adapted = adapt_basis(basis, data)
    coverage = check_coverage(adapted, data)
    return FittedBasis(
        basis=adapted,
        far_fraction=coverage.far_fraction,
        n_centres=basis.n_centres,
        findings=coverage.findings,
    )


@step(fitted_basis, frames.data)
def features(fitted: FittedBasis | None, data: Dataset, *, inputs: source.Inputs) -> Features:
    return Features(fitted.basis, data) if fitted else Features.own(inputs.features, data)


@stage(features, frames.lagtime, revision=5)
def koopman(features: Features, lagtime: int | None) -> KoopmanModel:
    try:
        return fit_koopman(features.values, lagtime)
    except DataError as error:
        # Principal components still give a landscape, and passage times need no model.
        return fit_koopman(replace(features.values, untimed=_NO_MODEL(why=str(error))))


@stage(koopman, features, revision=1)
def coordinates(koopman: KoopmanModel, features: Features) -> Coordinates:
    values = features.values.evaluate(partial(slowest_modes, koopman), "Slow coordinates")
    return Coordinates(values=values, lengths=features.frames.lengths)


def slowest_modes(model: KoopmanModel, features: Floats) -> Floats:
    return model.transform(features)[:, :MAX_MODES].astype(np.float32)
