"""``foldhop paths``: what a native structure gives with no dynamics."""

from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from typing import TYPE_CHECKING, Any

from foldhop import parallel
from foldhop.arrays import Floats
from foldhop.basis import Basis, build_basis
from foldhop.errors import InputError, warn_all
from foldhop.io import load_structure, pdb_text
from foldhop.io.systems import Source
from foldhop.paths import PathEnsemble, Routes, find_routes, sample_paths
from foldhop.paths.ensemble import Preset
from foldhop.store import RunDirectory, fingerprint
from foldhop.structure import Structure
from foldhop.workflow import summaries
from foldhop.workflow.outputs import holding_warnings, open_output, publish
from foldhop.workflow.results import Run, read_run
from foldhop.workflow.settings import BasisSettings

if TYPE_CHECKING:
    from distributed import Client


@dataclass(frozen=True, kw_only=True)
class _Exploration:
    """What the report of the paths needs beside them, whatever basis a later run puts here."""

    settings: BasisSettings
    basis_summary: dict[str, Any]
    warnings: tuple[str, ...]


def explore_paths(
    native: "Structure | Source",
    *,
    output: str | PathLike[str],
    chain: str | None = None,
    residues: str | None = None,
    n_paths: int | None = None,
    preset: Preset | None = None,
    max_hop: float | None = None,
    metric: str | None = None,
    n_functions: int | None = None,
    with_distances: bool | None = None,
    seed: int | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
) -> Run:
    """``foldhop paths``: sample paths, group them into routes, and build the basis.

    The arguments are those of `run`, which goes on from the same ``output``.
    """
    settings = BasisSettings().overridden(
        n_paths=n_paths,
        preset=preset,
        max_hop=max_hop,
        metric=metric,
        n_functions=n_functions,
        with_distances=with_distances,
        seed=seed,
    )
    with holding_warnings(), parallel.using(threads, client):
        structure = load_native(native, chain, residues)
        with open_output(output) as directory:
            paths = prepare_paths(directory, structure, settings)
            basis = prepare_basis(directory, paths, settings)
            directory.cached("routes", Routes, partial(find_routes, paths), after=["paths"])
            done = _Exploration(
                settings=settings,
                basis_summary=summaries.of_basis(basis),
                warnings=(*structure.warnings, *paths.warnings, *basis.warnings),
            )
            directory.begin("exploration", done, after=["routes"]).save(done)
            # Without a stage before it, this outlasts a run that replaces the paths and is killed.
            directory.begin("path-settings").save((fingerprint(paths.structure), settings))
            republish(directory)
            result = read_run(directory)
    warn_all(result.summary["warnings"])
    return result


def load_native(native: "Structure | Source", chain: str | None, residues: str | None) -> Structure:
    """``native`` itself, or the structure that it names."""
    if not isinstance(native, Structure):
        return load_structure(native, chain, residues)
    if chain is not None or residues is not None:
        raise InputError(
            "a loaded structure takes no chain or residues; give them to load_structure"
        )
    return native


def starting_settings(directory: RunDirectory, structure: Structure) -> BasisSettings:
    """Those that `explore_paths` last used here for this structure, or else the defaults."""
    if "path-settings" in directory:
        digest, settings = directory.load("path-settings", tuple[str, BasisSettings])
        if digest == fingerprint(_bare(structure)):
            return settings
    return BasisSettings()


def prepare_paths(
    directory: RunDirectory, structure: Structure, settings: BasisSettings
) -> PathEnsemble:
    """The stage ``paths``."""
    sample = partial(
        sample_paths,
        structure=_bare(structure),
        n_paths=settings.n_paths,
        seed=settings.seed,
        preset=settings.preset,
        max_hop=settings.max_hop,
    )
    return directory.cached("paths", PathEnsemble, sample, sample.keywords)


def prepare_basis(
    directory: RunDirectory,
    paths: PathEnsemble,
    settings: BasisSettings,
    intermediates: Floats | None = None,
) -> Basis:
    """The stage ``basis``."""
    build = partial(
        build_basis,
        paths,
        metric=settings.metric,
        n_functions=settings.n_functions,
        intermediates=intermediates,
        with_distances=settings.with_distances,
        seed=settings.seed,
    )
    return directory.cached("basis", Basis, build, build.keywords, after=["paths"])


def republish(directory: RunDirectory) -> dict[str, Any]:
    """Write the report, the routes' structures and the summary from the stored stages."""
    from foldhop.report import render
    from foldhop.report.paths import paths_report

    paths, routes = directory.load("paths", PathEnsemble), directory.load("routes", Routes)
    done = directory.load("exploration", _Exploration)
    rows = summaries.basis_settings(done.settings, paths, done.basis_summary)
    files = render(paths_report(paths, routes, warnings=done.warnings, settings=rows))
    for number, route in enumerate(routes.routes, start=1):
        files[f"routes/route_{number}.pdb"] = pdb_text(
            paths.structure, paths[route.representative].ca_nm
        )
    summary = {
        **summaries.of_paths(paths, done.settings),
        "basis": done.basis_summary,
        "path_routes": summaries.of_routes(routes),
        "warnings": done.warnings,
    }
    return publish(directory, "paths", summary, after=["exploration"], files=files)


def _bare(structure: Structure) -> Structure:
    """Warnings quote files as they were typed, which must not make the paths stale."""
    return replace(structure, findings=())
