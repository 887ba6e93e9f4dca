"""``foldhop run``"""

from dataclasses import fields
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from foldhop.cli import basis_options, options, terminal

if TYPE_CHECKING:
    from foldhop.workflow import Run


@click.command("run")
@options.output
@basis_options.native
@click.argument("trajectories", metavar="[TRAJECTORY]...", nargs=-1, type=options.FILE)
@options.top
@options.dt
@options.stride
@options.lag
@click.option(
    "--threshold",
    metavar="TIME",
    help="Distance between clusters, as a time such as 40ns. [default: from the data]",
)
@click.option(
    "--states",
    "n_states",
    metavar="N",
    type=options.COUNT,
    help="Metastable states. [default: from the spectral gap]",
)
@basis_options.basis
@click.option("--relaxed", is_flag=True, help="Centre the basis on the structures of `backmap`.")
@click.option(
    "--engine",
    type=click.Choice(["go", "openmm"]),
    help="What simulates: the Cα Gō model, or all-atom OpenMM. [default: go]",
)
@click.option(
    "--temperature",
    metavar="T",
    type=options.POSITIVE,
    help="Reduced, or kelvin for OpenMM. [default: the folding temperature, or 300]",
)
@click.option(
    "--target-error",
    metavar="SHARE",
    type=float,
    help="Stop simulating at this relative error of the slowest timescale. [default: 0.15]",
)
@click.option(
    "--budget", metavar="TIME", help="Or stop after this much in all: 50000frames, or 200ns."
)
@click.option(
    "--solvent", type=click.Choice(["explicit", "implicit"]), help="For OpenMM. [default: explicit]"
)
@click.option("--force-field", metavar="NAME", help="For OpenMM, as in `backmap`.")
@options.threads
@options.scheduler
def command(trajectories: tuple[Path, ...], output: Path, **arguments: Any) -> None:
    """Find the timescales, states and routes of folding, and write a report.

    NATIVE is a PDB, mmCIF or GRO file, or a code such as pdb:2HBA. With no TRAJECTORY, foldhop
    simulates short runs of its own, by default of a Gō model whose times are in reduced units.
    """
    from foldhop.workflow import SimulationSettings, run

    asked = {field.name: arguments.pop(field.name) for field in fields(SimulationSettings)}
    given = {name: value for name, value in asked.items() if value is not None}
    simulation = SimulationSettings(**given) if given else None
    result = run(
        trajectories=trajectories or None, output=output, simulation=simulation, **arguments
    )
    summary = result.summary
    heading = (
        f"{summary['structure']['name']}: {summary['n_residues']} residues, "
        f"{summary['data']['n_frames']:,} frames"
    )
    terminal.show_result(heading, _rows(result), summary["warnings"], see=output / "report.html")


def _rows(result: "Run") -> list[tuple[str, str]]:
    from foldhop.report.numbers import duration
    from foldhop.report.run import headline
    from foldhop.times import Clock

    koopman, provenance = result.koopman, result.provenance
    assert koopman and provenance and result.mechanism
    clock = Clock(provenance.frame_time, provenance.time_unit)
    slowest = duration(clock, koopman.timescales[0], koopman.timescale_errors[0])
    states = (f"{state.label} {state.population:.0%}" for state in result.states)
    rows = [
        *headline(result.mechanism, clock.frame_time, clock.time_unit).items(),
        ("Koopman timescale", f"{slowest}, at a lag of {duration(clock, koopman.lagtime)}"),
        ("States", ", ".join(states) or "none"),
        basis_options.describe_basis(result.summary),
    ]
    if result.comparison:
        rows.append(("Baseline", result.comparison.verdict))
    if provenance.simulation and result.sampling:
        rows.append(("Simulation", provenance.simulation.describe()))
        rows.append(("Sampling", result.sampling.outcome))
    return rows
