"""The trajectories of a run that was given none: short runs, seeded from the basis."""

from collections.abc import Callable
from dataclasses import asdict, dataclass, field, replace
from typing import TYPE_CHECKING

from foldhop.basis import Basis
from foldhop.dynamics import Engine, GoEngine, GoModel, Sampling, sample_adaptively
from foldhop.errors import InputError
from foldhop.findings import Reported
from foldhop.store import RunDirectory, fingerprint
from foldhop.structure import Structure
from foldhop.times import Duration
from foldhop.workflow.job import findings_of, stage, step
from foldhop.workflow.kept_runs import KeptRuns
from foldhop.workflow.outputs import Outputs
from foldhop.workflow.settings import Settings, SimulationSettings
from foldhop.workflow.stages import intermediates, model, source

if TYPE_CHECKING:
    from foldhop.workflow.results import Run


@dataclass(frozen=True, kw_only=True, eq=False)
class Simulator(Reported):
    """An engine that is ready to run."""

    engine: Engine
    settings: SimulationSettings
    """With each default that the engine chose written out."""
    announce: Callable[[int], None] | None = field(default=None, compare=False)
    """Tells a watching user how long so many frames will take."""


def _uses_go(settings: Settings) -> bool:
    return not settings.trajectories and settings.engine == "go"


@stage(model.go_model, revision=1, when=_uses_go, cache=True)
def go_engine(model: GoModel, *, temperature: float | None, seed: int, dt: str | None) -> GoEngine:
    if dt is not None:
        raise InputError("the Gō model chooses its own frame time; leave out --dt")
    return GoEngine.for_model(model, temperature, seed)


@step(source.structure, go_engine, when=lambda settings: not settings.trajectories)
def simulator(
    structure: Structure,
    go: GoEngine | None,
    *,
    simulation: SimulationSettings,
    dt: str | None,
    directory: RunDirectory,
) -> Simulator:
    if go:
        return Simulator(engine=go, settings=replace(simulation, temperature=go.temperature))
    from foldhop.allatom import OpenMMEngine

    conditions = simulation.conditions()
    timing = {} if dt is None else {"frame_time": Duration.parse(dt, "--dt").ns}
    engine = OpenMMEngine(structure=structure, conditions=conditions, **timing)
    return Simulator(
        engine=KeptRuns(engine, directory.cache("openmm-runs"), fingerprint(engine)),
        settings=replace(
            simulation,
            temperature=conditions.temperature_k,
            solvent=conditions.solvent,
            force_field=conditions.force_field,
        ),
        findings=findings_of(engine),
        announce=engine.announce,
    )


@stage(simulator, intermediates.basis, revision=1)
def sampling(simulator: Simulator, basis: Basis, *, seed: int) -> Sampling:
    engine, settings = simulator.engine, simulator.settings
    budget = engine.max_frames
    if settings.budget is not None:
        budget = round(
            Duration.parse(settings.budget).in_frames(engine.frame_time, engine.time_unit)
        )
    if simulator.announce:
        simulator.announce(budget)
    done = sample_adaptively(
        engine,
        basis.intermediates_nm,
        basis.transform,
        target_error=settings.target_error,
        max_frames=budget,
        seed=seed,
    )
    # The caveats of the sampler's own fit do not hold for a fit at another lag.
    own = tuple(text for text in done.warnings if text not in done.koopman.warnings)
    return replace(done, warnings=own)


def show(run: "Run", out: Outputs) -> None:
    from foldhop.report.sampling import sampling_section

    assert run.provenance
    asked, done = run.provenance.simulation, run.get(sampling)
    out.summary["temperature"] = asked.temperature if asked and asked.engine == "go" else None
    if not (asked and done):
        return
    out.summary["sampling"] = asdict(asked) | {
        "converged": done.converged,
        "outcome": done.outcome,
        "relative_error": done.relative_error,
        "n_rounds": len(done.rounds),
        "simulated_time": done.simulated_time,
    }
    out.rows |= {"Simulation": asked.describe(), "Sampling": done.outcome}
    out.sections.append(sampling_section(done, run.clock))
    out.settings |= {
        "engine": asked.describe(),
        "wanted error": f"{asked.target_error:.0%}",
        "budget": asked.budget or "default",
    }
