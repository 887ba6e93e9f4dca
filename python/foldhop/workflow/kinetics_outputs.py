"""The report, the structures and the summary of ``foldhop run``, from its stored stages."""

import re
from dataclasses import replace
from typing import Any

import numpy as np

from foldhop.dynamics import Sampling
from foldhop.io import pdb_text
from foldhop.koopman import KoopmanModel
from foldhop.mechanism import Mechanism
from foldhop.paths import PathEnsemble
from foldhop.store import RunDirectory
from foldhop.times import FRAMES, Clock
from foldhop.workflow import summaries
from foldhop.workflow.outputs import publish
from foldhop.workflow.results import Baseline, FittedBasis, Provenance


def republish(directory: RunDirectory) -> dict[str, Any]:
    """Write them, and return the summary."""
    from foldhop.report import render
    from foldhop.report.run import run_report
    from foldhop.report.sampling import sampling_section

    provenance, paths = directory.load("run", Provenance), directory.load("paths", PathEnsemble)
    used, baseline = (
        directory.load("fitted-basis", FittedBasis),
        directory.load("baseline", Baseline),
    )
    koopman = directory.load("koopman", KoopmanModel)
    mechanism = directory.load("mechanism", Mechanism)
    sampling = directory.load("sampling", Sampling) if provenance.simulation else None
    clock = Clock(provenance.frame_time, provenance.time_unit)
    koopman = replace(koopman, warnings=tuple(_in_time(text, clock) for text in koopman.warnings))

    warnings = [*provenance.warnings, *paths.warnings, *used.warnings, *baseline.warnings]
    if sampling:
        # Those of the sampler's own fit do not hold for a fit at another lag.
        warnings += [text for text in sampling.warnings if text not in sampling.koopman.warnings]
    summary = {
        **summaries.of_paths(paths, provenance.settings),
        **summaries.of_data(provenance, mechanism, sampling),
        "basis": summaries.of_basis(used.basis),
        "coverage": {"far_fraction": used.far_fraction, "distances_added": used.distances_added},
        **summaries.of_models(koopman, mechanism, baseline.comparison, provenance.frame_time),
        "warnings": [*warnings, *koopman.warnings, *mechanism.warnings],
    }
    report = run_report(
        paths.structure,
        koopman,
        mechanism,
        frame_time=provenance.frame_time,
        time_unit=provenance.time_unit,
        warnings=warnings,
        comparison=baseline.comparison,
        sections=[sampling_section(sampling, clock)] if sampling else [],
        settings=_data_settings(provenance, clock)
        | summaries.basis_settings(provenance.settings, paths, summary["basis"]),
    )
    files = render(report)
    for state in mechanism.states:
        files[f"states/{state.name}.pdb"] = pdb_text(paths.structure, state.ensemble.ca_nm)
    return publish(directory, "run", summary, after=["run"], files=files)


def _in_time(warning: str, clock: Clock) -> str:
    """The Koopman model knows only its own frames, and quotes its times in them."""
    if clock == FRAMES or not re.search(r"\d frames", warning):
        return warning
    return f"{warning} (an analysed frame is {clock.frame_time:g} {clock.unit})"


def _data_settings(provenance: Provenance, clock: Clock) -> dict[str, object]:
    rows: dict[str, object]
    if simulation := provenance.simulation:
        rows = {
            "engine": simulation.describe(),
            "wanted error": f"{simulation.target_error:.0%}",
            "budget": simulation.budget or "default",
        }
    else:
        names = dict.fromkeys(origin.name for origin in provenance.origins)
        rows = {"trajectories": ", ".join(names), "stride": provenance.stride}
    rows["time between frames"] = f"{clock.frame_time:g} {clock.unit}"
    if drift := provenance.drift_sch:
        rows["all-atom relaxed intermediates"] = (
            f"{len(drift)}, which drifted by SCH {np.mean(drift):.3f} on average "
            f"and {max(drift):.3f} at most"
        )
    return rows
