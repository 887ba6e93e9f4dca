"""The frames, free energies and transition paths of a run that was given no trajectories."""

import shutil
import time
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, Any

import numpy as np

from foldhop import progress
from foldhop._base.structure import Structure
from foldhop._base.times import Duration
from foldhop.dynamics import GoEngine, GoModel, Sampling, sample_folding
from foldhop.dynamics.dispatch import USUAL_FRAMES, check_budget
from foldhop.dynamics.headline import RouteSurface, headline, route_surface
from foldhop.dynamics.windows import N_WALKERS
from foldhop.errors import InputError, LimitError
from foldhop.findings import Reported
from foldhop.mechanism import Folding
from foldhop.native import Ends
from foldhop.paths import PathEnsemble
from foldhop.store import RunDirectory, fingerprint
from foldhop.workflow.job import stage, step
from foldhop.workflow.kept_runs import KeptRuns
from foldhop.workflow.settings import Settings
from foldhop.workflow.stages import intermediates, model, source

if TYPE_CHECKING:
    from foldhop.allatom import OpenMMEngine

MAX_RESIDUES_BY_DEFAULT = 500
"""There the budget is down to 14,000 frames, and it falls with the cube of the length."""
_ANALYSIS_SECONDS = 4
_SECONDS_WORTH_REDOING = 20
"""Writing the Gō model's runs to disk adds a tenth to their time, so the first are not kept."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Simulator(Reported):
    """An engine that is ready to run, with all that could be refused checked."""

    engine: Any
    settings: Settings = field(compare=False)
    """With each default that the engine chose written out, but for a temperature to be sought."""
    budget: int
    """In the engine's frames."""
    seek_midpoint: bool = False


@step(
    source.structure, model.go_model, model.mutant, when=lambda settings: not settings.trajectories
)
def simulator(
    structure: Structure,
    model: GoModel,
    mutant: model.Mutant | None,
    *,
    settings: Settings,
) -> Simulator:
    if settings.engine == "openmm":
        return _all_atom(structure, settings)
    if settings.dt is not None:
        raise InputError("the Gō model chooses its own frame time; leave out --dt")
    if len(structure) > MAX_RESIDUES_BY_DEFAULT and settings.budget is None:
        raise LimitError(
            f"the default budget cannot fold {len(structure)} residues, as its limit is "
            f"{MAX_RESIDUES_BY_DEFAULT}; choose a domain with --residues, or give a --budget"
        )
    given = settings.temperature
    engine = GoEngine.near_midpoint(model) if given is None else GoEngine.for_model(model, given)
    budget = _budget(engine, settings)
    seconds = min(budget, USUAL_FRAMES) * engine.seconds_per_frame()
    progress.expect(seconds * (2 if mutant else 1), afterwards=_ANALYSIS_SECONDS)
    return Simulator(engine=engine, settings=settings, budget=budget, seek_midpoint=given is None)


@stage(
    simulator,
    intermediates.paths,
    revision=7,
    cache=True,
    when=lambda settings: bool(settings.mutate),
)
def wild_type(
    simulator: Simulator,
    paths: PathEnsemble,
    *,
    ends: str | None,
    target_error: float,
    seed: int,
    directory: RunDirectory,
) -> Sampling:
    """What a run without the mutation would sample."""
    between = Ends.parse(ends) if ends else None
    done = _sample(simulator, paths, between, target_error, seed, directory)
    warnings = (one for one in done.findings if one.severity == "warning")
    return replace(done, findings=tuple(replace(one, subject="the wild type") for one in warnings))


@stage(simulator, intermediates.paths, model.mutant, wild_type, revision=8)
def sampling(
    simulator: Simulator,
    paths: PathEnsemble,
    mutant: model.Mutant | None,
    wild_type: Sampling | None,
    *,
    ends: str | None,
    target_error: float,
    seed: int,
    directory: RunDirectory,
) -> Sampling:
    between = Ends.parse(ends) if ends else None
    if mutant and wild_type and (found := wild_type.equilibrium):
        engine, between = GoEngine.for_model(mutant.model, found.temperature), found.ends
        simulator = replace(simulator, engine=engine, seek_midpoint=False)
    done = _sample(simulator, paths, between, target_error, seed, directory)
    before = wild_type.n_frames_simulated if wild_type else 0
    return replace(done, n_frames_simulated=before + done.n_frames_simulated)


def _sample(
    simulator: Simulator,
    paths: PathEnsemble,
    ends: Ends | None,
    target_error: float,
    seed: int,
    directory: RunDirectory,
) -> Sampling:
    engine, is_dear = simulator.engine, simulator.settings.engine == "openmm"
    if is_dear:
        engine.announce(simulator.budget)
    folder = directory.cache(f"{simulator.settings.engine}-runs")
    kept_from = 0 if is_dear else time.time() + _SECONDS_WORTH_REDOING
    done = sample_folding(
        KeptRuns(engine, folder, fingerprint(engine), kept_from),
        np.concatenate([path.ca_nm for path in paths[: N_WALKERS // 2]]),
        seek_midpoint=simulator.seek_midpoint,
        ends=ends,
        target_error=target_error,
        max_frames=simulator.budget,
        seed=seed,
    )
    if not is_dear:  # They were kept only in case of an interruption.
        shutil.rmtree(folder, ignore_errors=True)
    return done


@stage(sampling, source.structure, revision=2, cache=True)
def sampled_folding(done: Sampling, structure: Structure, *, seed: int) -> Folding:
    return headline(done, structure, seed)


@stage(sampling, sampled_folding, source.structure, revision=1)
def surface(done: Sampling, folding: Folding, structure: Structure) -> RouteSurface | None:
    return (
        route_surface(done, folding.order, structure) if folding.order and folding.profile else None
    )


def used_settings(simulator: Simulator, done: Sampling) -> Settings:
    """The settings, with the temperature that the sampling ended at."""
    assert done.equilibrium
    return replace(simulator.settings, temperature=done.equilibrium.temperature)


def _budget(engine: "GoEngine | OpenMMEngine", asked: Settings) -> int:
    if asked.budget is None:
        return engine.max_frames
    budget = round(Duration.parse(asked.budget).in_frames(engine.frame_time, engine.time_unit))
    check_budget(budget)
    return budget


def _all_atom(structure: Structure, asked: Settings) -> Simulator:
    from foldhop.allatom import OpenMMEngine

    conditions, dt = asked.conditions(), asked.dt
    timing = {} if dt is None else {"frame_time": Duration.parse(dt, "--dt").ns}
    engine = OpenMMEngine(structure=structure, conditions=conditions, **timing)
    return Simulator(
        engine=engine,
        settings=replace(asked, solvent=conditions.solvent, force_field=conditions.force_field),
        budget=_budget(engine, asked),
        findings=engine.findings,
    )
