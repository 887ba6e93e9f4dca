"""The trajectories of a run that was given none: short runs, seeded from the basis."""

from dataclasses import replace
from functools import partial

from foldhop.basis import Basis
from foldhop.dynamics import Engine, GoEngine, Sampling, sample_adaptively
from foldhop.store import RunDirectory, fingerprint
from foldhop.structure import Structure
from foldhop.times import Duration
from foldhop.workflow.kept_runs import KeptRuns
from foldhop.workflow.settings import SimulationSettings


def prepare_engine(
    directory: RunDirectory, structure: Structure, settings: SimulationSettings, seed: int
) -> tuple[Engine, SimulationSettings]:
    """The engine, and ``settings`` with every default that it chose written out."""
    if settings.engine == "go":
        find = partial(GoEngine.for_structure, structure, settings.temperature, seed)
        engine = directory.cached("go-engine", GoEngine, find, find.args)
        return engine, replace(settings, temperature=engine.temperature)
    from foldhop.allatom import OpenMMEngine

    conditions = settings.conditions()
    all_atom = OpenMMEngine(structure=replace(structure, warnings=()), conditions=conditions)
    # The stage depends on nothing, so that no change of settings deletes days of dynamics.
    folder = directory.begin("openmm-runs").folder
    return KeptRuns(all_atom, folder, fingerprint(all_atom)), replace(
        settings,
        temperature=conditions.temperature_k,
        solvent=conditions.solvent,
        force_field=conditions.force_field,
    )


def prepare_sampling(
    directory: RunDirectory, engine: Engine, basis: Basis, settings: SimulationSettings, seed: int
) -> Sampling:
    """The stage ``sampling``."""
    budget = None
    if settings.budget is not None:
        budget = Duration.parse(settings.budget).to_frames(engine.frame_time, engine.time_unit)
    sample = partial(
        sample_adaptively,
        engine,
        basis.centres_nm,
        basis.transform,
        target_error=settings.target_error,
        max_frames=budget,
        seed=seed,
    )
    return directory.cached("sampling", Sampling, sample, (settings, seed), after=["basis"])
