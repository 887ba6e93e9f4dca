"""Folding paths, and the basis that is centred on their intermediates."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from foldhop._base.arrays import Floats
from foldhop._base.structure import Structure
from foldhop.basis import Basis, build_basis
from foldhop.dynamics import GoModel
from foldhop.paths import PathEnsemble, sample_paths
from foldhop.paths.ensemble import Preset
from foldhop.store import RunDirectory
from foldhop.workflow.job import stage, step
from foldhop.workflow.stages import model, source


@dataclass(frozen=True, eq=False)
class Relaxed:
    """The back-mapped intermediates, and how far each drifted in SCH."""

    ca_nm: Floats
    drift_sch: tuple[float, ...]


@step(source.structure)
def first_model(native: Structure) -> Structure:
    """So that runs with trajectories and without share their paths."""
    return native.first_model()


@stage(first_model, revision=1)
def paths(
    structure: Structure, *, n_paths: int, preset: Preset, max_hop: float | None, seed: int
) -> PathEnsemble:
    return sample_paths(structure, n_paths=n_paths, seed=seed, preset=preset, max_hop=max_hop)


@step(paths, when=lambda settings: settings.relaxed)
def relaxed(paths: PathEnsemble, *, directory: RunDirectory) -> Relaxed:
    from foldhop.workflow.relaxations import load_relaxations

    done = load_relaxations(directory)
    return Relaxed(np.array([one.ca_nm for one in done]), tuple(one.drift_sch for one in done))


@stage(paths, model.go_model, relaxed, revision=3, when=lambda settings: not settings.features)
def basis(
    paths: PathEnsemble,
    model: GoModel,
    relaxed: Relaxed | None,
    *,
    metric: str,
    n_functions: int | None,
    with_distances: bool,
    seed: int,
) -> Basis:
    return build_basis(
        paths,
        metric=metric,
        n_functions=n_functions,
        intermediates=relaxed.ca_nm if relaxed else None,
        with_distances=with_distances,
        model=model,
        seed=seed,
    )


def describe_basis(basis: Basis) -> dict[str, Any]:
    return {"metric": basis.metric, "n_centres": basis.n_centres, "n_functions": basis.n_functions}
