"""How long all-atom work will take, from timing a few steps where it will run."""

import math
import time
from functools import partial

import numpy as np

from foldhop import parallel, progress
from foldhop.allatom.conditions import Conditions
from foldhop.allatom.dynamics import (
    Dynamics,
    fastest_platform,
    reporting_failures,
    runs_on_one_core,
)
from foldhop.allatom.molecule import Molecule
from foldhop.allatom.protocol import prepare
from foldhop.structure import Structure

_WORTH_TIMING = 5000
"""Steps in all. A shorter job is over in a few times the cost of setting up its estimate."""
_TIMING_S = 0.5
_UNITS_S = {"days": 86_400, "hours": 3600, "minutes": 60}


def announce(
    job: str, native: Structure, conditions: Conditions, n_tasks: int, steps_per_task: int
) -> None:
    """Note the platform of ``job`` and, if it is long, its estimated wall time."""
    timed = n_tasks * steps_per_task >= _WORTH_TIMING
    # As a task, so that on a cluster it is a worker that answers.
    probe = partial(_probe, native, conditions)
    [(platform, step_s)] = parallel.map_tasks(probe, [timed], "Timing OpenMM")
    at_once = min(parallel.worker_count(processes=runs_on_one_core()), n_tasks)
    message = f"{job} with {conditions} on OpenMM's {platform} platform, {at_once} at a time"
    if timed:
        message += f": about {in_words(math.ceil(n_tasks / at_once) * steps_per_task * step_s)}"
    progress.note(message)


def seconds_per_step(native: Structure, conditions: Conditions) -> float:
    """The wall time of one step of dynamics here."""
    rng = np.random.default_rng(0)
    with reporting_failures():
        start = prepare(Molecule(native), native.ca_nm, conditions, rng)
        dynamics = Dynamics(start.production_system(conditions), start.xyz_nm, rng)
        dynamics.ease()
        dynamics.start(conditions.temperature_k)
        began, n_steps = time.perf_counter(), 0
        while (elapsed := time.perf_counter() - began) < _TIMING_S:
            batch = n_steps + 1
            dynamics.advance(batch)
            dynamics.positions_nm()  # Waits for a GPU to finish.
            n_steps += batch
    return elapsed / n_steps


def in_words(seconds: float) -> str:
    """A time in the largest unit of which it holds at least two."""
    for name, unit_s in _UNITS_S.items():
        if seconds >= 2 * unit_s:
            return f"{seconds / unit_s:,.0f} {name}"
    return f"{seconds:.0f} seconds"


def _probe(native: Structure, conditions: Conditions, timed: bool) -> tuple[str, float]:
    return fastest_platform(), seconds_per_step(native, conditions) if timed else math.nan
