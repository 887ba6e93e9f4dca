"""``foldhop paths``: what a native structure gives with no dynamics."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from os import PathLike
from typing import TYPE_CHECKING, Any

import numpy as np

from foldhop._base.arrays import Floats
from foldhop._base.structure import Structure
from foldhop.findings import Reported
from foldhop.io.systems import Source
from foldhop.paths import PathEnsemble, Routes, find_routes
from foldhop.report.outputs import Outputs
from foldhop.store import RunDirectory
from foldhop.workflow.job import stage
from foldhop.workflow.outputs import Workflow
from foldhop.workflow.provenance import Provenance
from foldhop.workflow.results import Run, load
from foldhop.workflow.settings import Settings
from foldhop.workflow.stages import intermediates, source

if TYPE_CHECKING:
    from distributed import Client

_REMEMBERED = ("n_paths", "preset", "max_hop", "metric", "n_functions", "with_distances", "seed")


@dataclass(frozen=True, kw_only=True, eq=False)
class Exploration(Reported):
    """What the report of the paths needs beside them, whatever basis a later run puts here."""

    settings: Settings
    basis_summary: dict[str, Any]


@dataclass(frozen=True, kw_only=True, eq=False)
class PathSettings:
    """Those that ``foldhop paths`` last used, and the structure that they were for."""

    ca_nm: Floats
    settings: Settings


@stage(intermediates.paths, revision=1)
def routes(paths: PathEnsemble) -> Routes:
    return find_routes(paths)


def explore_paths(
    native: "Structure | Source",
    *,
    output: str | PathLike[str],
    threads: int | None = None,
    client: "Client | None" = None,
    **options: Any,
) -> Run:
    """``foldhop paths``: sample paths, group them into routes, and build the basis.

    The arguments are those of `run`, which goes on from the same ``output``. After a run there,
    ``n_paths`` is by default that run's.
    """
    settings = Settings.of("paths", options)
    with WORKFLOW.job(output, settings, threads, client, inputs=source.Inputs(native)) as job:
        if options.get("n_paths") is None and "run" in job.directory:
            # Other paths would take the run's results with them.
            n_paths = job.directory.load("run", Provenance).settings.n_paths
            job.settings = settings = replace(settings, n_paths=n_paths)
        paths, basis, _ = job[intermediates.paths], job[intermediates.basis], job[routes]
        done = Exploration(
            settings=settings,
            basis_summary=intermediates.describe_basis(basis),
            findings=(*job.findings, *paths.findings, *basis.findings),
        )
        job.directory.put("exploration", done, after=[routes.name])
        # Without a stage before it, this outlasts a run that replaces the paths.
        used = PathSettings(ca_nm=paths.structure.ca_nm, settings=settings)
        job.directory.put("path-settings", used)
    return load(output)


def remembered_options(
    directory: RunDirectory, structure: Structure, given: Mapping[str, Any]
) -> dict[str, Any]:
    """Those that `explore_paths` last used here for this structure."""
    if "path-settings" not in directory:
        return {}
    used = directory.load("path-settings", PathSettings)
    directory.put("path-settings", used)  # A migration of them needs paths that may now go.
    options = {name: getattr(used.settings, name) for name in _REMEMBERED}
    if given.get("preset") == "paper":
        del options["metric"]
    return options if np.array_equal(used.ca_nm, structure.ca_nm) else {}


def _outputs(directory: RunDirectory) -> Outputs:
    from foldhop.report.paths import show

    paths, done = intermediates.paths.load(directory), directory.load("exploration", Exploration)
    return show(paths, routes.load(directory), done.basis_summary, done.settings, done.findings)


WORKFLOW = Workflow("paths", "exploration", _outputs)
