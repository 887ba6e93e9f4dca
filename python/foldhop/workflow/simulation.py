"""``foldhop simulate``: plain runs of the Gō model, written as XTC files."""

from collections.abc import Sequence
from contextlib import ExitStack
from dataclasses import asdict, dataclass, replace
from functools import partial
from os import PathLike
from typing import Any

import numpy as np

from foldhop import parallel
from foldhop.dynamics import GoEngine, PlainRuns
from foldhop.errors import warn_all
from foldhop.io import pdb_text, write_xtc
from foldhop.io.systems import Source
from foldhop.store import Stage
from foldhop.structure import Structure
from foldhop.workflow.intermediates import load_native
from foldhop.workflow.outputs import open_output, publish

TOPOLOGY = "topology.pdb"


@dataclass(frozen=True, kw_only=True)
class _Averages:
    """Over all frames."""

    mean_q: float
    kinetic_temperature: float


def run_simulation(
    native: "Structure | Source",
    *,
    output: str | PathLike[str],
    steps: int,
    chain: str | None = None,
    residues: str | None = None,
    temperature: float | None = None,
    n_runs: int | None = None,
    steps_per_frame: int | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> dict[str, Any]:
    """Write ``trajectories/*.xtc`` and ``topology.pdb`` into ``output``, and return the summary.

    The ``steps`` are shared among the runs as `PlainRuns.sharing` describes. Trajectories that
    other settings left in ``output`` are never replaced: the call is refused.
    """
    structure = load_native(native, chain, residues)
    plan = PlainRuns.sharing(steps, len(structure), n_runs, steps_per_frame)
    files = [f"trajectories/run_{number:03}.xtc" for number in range(1, plan.n_runs + 1)]
    with parallel.using(threads), open_output(output) as directory:
        directory.check_free(TOPOLOGY, *files)
        find = partial(GoEngine.for_structure, replace(structure, findings=()), temperature, seed)
        engine = directory.cached("conditions", GoEngine, find, (find.args, plan))
        stage = directory.begin("trajectories", after=["conditions"], costly=True)
        if "trajectories" not in directory or not all(map(stage.has, files)):
            stage.save(_write_runs(stage, files, engine, plan, seed))
        summary = _summarise(structure, engine, plan, stage.load(_Averages), seed)
        topology = {TOPOLOGY: pdb_text(structure, structure.ca_nm)}
        publish(directory, "simulate", summary, after=["trajectories"], files=topology)
    warn_all(structure.warnings)
    return summary


def _write_runs(
    stage: Stage, files: Sequence[str], engine: GoEngine, plan: PlainRuns, seed: int
) -> _Averages:
    """The files appear together at the end, so a run that blows up leaves none."""
    sums = np.zeros(2)
    with ExitStack() as stack:
        drafts = [stack.enter_context(stage.writing(file)) for file in files]
        for first_run, first_frame, runs in plan.stream(engine.model, engine.temperature, seed):
            for draft, ca_nm in zip(drafts[first_run:], runs.ca_nm, strict=False):
                write_xtc(draft, ca_nm, runs.frame_time, reduced=True, after=first_frame)
            sums += np.sum([runs.q, runs.kinetic_temperature], axis=(1, 2), dtype=float)
    mean_q, kinetic_temperature = sums / (plan.n_runs * plan.n_frames)
    return _Averages(mean_q=mean_q, kinetic_temperature=kinetic_temperature)


def _summarise(
    structure: Structure, engine: GoEngine, plan: PlainRuns, averages: _Averages, seed: int
) -> dict[str, Any]:
    model = engine.model
    return {
        "n_residues": len(structure),
        "time_unit": engine.time_unit,
        "frame_time": plan.steps_per_frame * model.time_step,
        "temperature": engine.temperature,
        "seed": seed,
        "simulation": {
            "structure": structure.name,
            "n_contacts": len(model.contacts),
            "time_step": model.time_step,
            "friction": model.friction,
            "n_steps": plan.n_steps,
            **asdict(plan),
            **asdict(averages),
        },
        "warnings": structure.warnings,
    }
