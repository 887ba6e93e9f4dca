"""The commands that write a run directory. Each imports the science only when it is run."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from foldhop.cli import options, terminal

if TYPE_CHECKING:
    from foldhop.workflow.outputs import Workflow


@options.command("run")
@options.output
@options.native
@click.argument("trajectories", metavar="[TRAJECTORY]...", nargs=-1, type=options.TRAJECTORY)
@options.scheduler
def run(native: str, trajectories: tuple[str, ...], output: Path, **arguments: Any) -> None:
    """Find the timescales, states and routes of folding, and write a report.

    NATIVE is a PDB, mmCIF or GRO file, or a code such as pdb:2HBA. With no TRAJECTORY, foldhop
    simulates on its own, by default a Gō model whose times are in reduced units. With trajectories
    and --top, NATIVE may be left out, and a typical frame of the main ordered state stands in.
    """
    from foldhop.io.trajectories.readers import is_trajectory_alone
    from foldhop.workflow.kinetics import WORKFLOW, run

    if is_trajectory_alone(native):
        done = run(None, (native, *trajectories), output=output, **arguments)
    else:
        done = run(native, trajectories or None, output=output, **arguments)
    out = done.outputs()
    terminal.show_result(out.heading, out.brief, out.warnings, see=output / WORKFLOW.see)


@options.command("compare")
@click.argument("runs", metavar="DIR DIR [DIR]...", nargs=-1, required=True, type=options.FOLDER)
@options.output
def compare(runs: tuple[Path, ...], output: Path, **arguments: Any) -> None:
    """Set finished runs against the first: ΔΔG, the ratios of both times, φ and contacts.

    Unrelated proteins are listed side by side.
    """
    from foldhop.workflow.comparison import WORKFLOW, compare

    compare(runs, output=output, **arguments)
    _show(WORKFLOW, output)


@options.command("paths")
@options.output
@options.native
@options.scheduler
def paths(output: Path, **arguments: Any) -> None:
    """Sample folding paths, group them into routes and build the basis.

    NATIVE is a PDB, mmCIF or GRO file, or a code such as pdb:2HBA. `foldhop run` on the same DIR
    goes on from these paths, with the settings given here.
    """
    from foldhop.workflow.intermediates import WORKFLOW, explore_paths

    explore_paths(output=output, **arguments)
    _show(WORKFLOW, output)


@options.command("simulate")
@options.output
@options.native
def simulate(output: Path, **arguments: Any) -> None:
    """Make plain runs of a Cα Gō model, starting from the native structure.

    NATIVE is a PDB, mmCIF or GRO file, or a code such as pdb:2HBA. The runs go to
    DIR/trajectories, with DIR/topology.pdb as their topology. Times are in reduced units.
    """
    from foldhop.workflow.simulation import WORKFLOW, run_simulation

    run_simulation(output=output, **arguments)
    _show(WORKFLOW, output)


@options.command("backmap")
@options.directory
@options.scheduler
def backmap(directory: Path, **arguments: Any) -> None:
    """Turn the intermediates in DIR into relaxed all-atom structures.

    DIR is the output of `paths` or `run`. Each structure is kept when it is done, and the same
    command goes on where it stopped.
    """
    from foldhop.workflow.backmap import WORKFLOW, run_backmap

    run_backmap(directory, **arguments)
    _show(WORKFLOW, directory)


@options.command("network")
@click.argument(
    "trajectories", metavar="TRAJECTORY...", nargs=-1, required=True, type=options.TRAJECTORY
)
@options.output
@click.option("--native", metavar="FILE", help="Native structure: adds Q and the core sets.")
@options.scheduler
def network(output: Path, **arguments: Any) -> None:
    """Make a network of contact maps, with its paths, committors and transition states."""
    from foldhop.workflow.network import WORKFLOW, run_network

    run_network(output=output, **arguments)
    _show(WORKFLOW, output)


@options.command("funnel")
@options.output
def funnel(output: Path, **arguments: Any) -> None:
    """Test the method on the paper's rugged two-dimensional funnel."""
    from foldhop.workflow.funnel import WORKFLOW, run_funnel

    run_funnel(output, **arguments)
    _show(WORKFLOW, output)


@click.command()
@options.directory
def report(directory: Path) -> None:
    """Write the report, figures and tables again from the stored results."""
    from foldhop._base import parallel
    from foldhop.workflow import rebuild_reports

    with parallel.using(), parallel.forking():
        summary = rebuild_reports(directory)
    heading = f"Wrote the outputs of {', '.join(summary['commands'])}"
    terminal.show_result(heading, [], summary["warnings"], see=directory / "report.html")


def _show(command: "Workflow", directory: Path) -> None:
    from foldhop.store import RunDirectory

    out = command.outputs(RunDirectory(directory))
    terminal.show_result(out.heading, out.brief, out.warnings, see=directory / command.see)
