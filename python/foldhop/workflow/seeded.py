"""The trajectories of a run that was given none: short runs, seeded from the basis."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

from foldhop.basis import Basis
from foldhop.dynamics import Engine, GoEngine, Sampling, sample_adaptively
from foldhop.errors import InputError
from foldhop.store import RunDirectory, fingerprint
from foldhop.structure import Structure
from foldhop.times import Duration
from foldhop.workflow.kept_runs import KeptRuns
from foldhop.workflow.settings import SimulationSettings


@dataclass(frozen=True, kw_only=True, eq=False)
class Simulator:
    """An engine that is ready to run."""

    engine: Engine
    settings: SimulationSettings
    """With each default that the engine chose written out."""
    warnings: tuple[str, ...] = ()
    announce: Callable[[int], None] | None = None
    """Tells a watching user how long so many frames will take."""


def prepare_simulator(
    directory: RunDirectory,
    structure: Structure,
    settings: SimulationSettings,
    dt: str | None,
    seed: int,
) -> Simulator:
    """The engine that ``settings`` name. ``dt`` is the time between OpenMM's frames."""
    structure = replace(structure, findings=())
    if settings.engine == "openmm":
        return _prepare_openmm(directory, structure, settings, dt)
    if dt is not None:
        raise InputError("the Gō model chooses its own frame time; leave out --dt")
    find = partial(GoEngine.for_structure, structure, settings.temperature, seed)
    engine = directory.cached("go-engine", GoEngine, find, find.args)
    return Simulator(engine=engine, settings=replace(settings, temperature=engine.temperature))


def prepare_sampling(
    directory: RunDirectory, simulator: Simulator, basis: Basis, seed: int
) -> Sampling:
    """The stage ``sampling``."""
    engine, settings = simulator.engine, simulator.settings
    budget = engine.max_frames
    if settings.budget is not None:
        budget = round(
            Duration.parse(settings.budget).in_frames(engine.frame_time, engine.time_unit)
        )

    def sample() -> Sampling:
        if simulator.announce:
            simulator.announce(budget)
        return sample_adaptively(
            engine,
            basis.intermediates_nm,
            basis.transform,
            target_error=settings.target_error,
            max_frames=budget,
            seed=seed,
        )

    inputs = settings, engine.frame_time, seed
    return directory.cached("sampling", Sampling, sample, inputs, after=["basis"])


def _prepare_openmm(
    directory: RunDirectory, structure: Structure, settings: SimulationSettings, dt: str | None
) -> Simulator:
    from foldhop.allatom import OpenMMEngine

    conditions = settings.conditions()
    timing = {} if dt is None else {"frame_time": Duration.parse(dt, "--dt").ns}
    engine = OpenMMEngine(structure=structure, conditions=conditions, **timing)
    return Simulator(
        engine=KeptRuns(engine, directory.cache("openmm-runs"), fingerprint(engine)),
        settings=replace(
            settings,
            temperature=conditions.temperature_k,
            solvent=conditions.solvent,
            force_field=conditions.force_field,
        ),
        warnings=engine.warnings,
        announce=engine.announce,
    )
