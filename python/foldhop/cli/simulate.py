"""``foldhop simulate``"""

from pathlib import Path
from typing import Any

import click

from foldhop.cli import options, terminal


def _whole_number(text: str) -> int:
    """Large counts are easier to write as 2e7."""
    number = float(text)
    if not number.is_integer():
        raise ValueError(f"{text} is not a whole number")
    return int(number)


@click.command("simulate")
@options.output
@options.native
@click.option(
    "--steps",
    metavar="N",
    type=_whole_number,
    required=True,
    help="Steps of all runs together, such as 2e7.",
)
@click.option(
    "--runs",
    "n_runs",
    metavar="N",
    type=options.COUNT,
    help="Runs that share the steps. [default: up to 32, of at least 1,000 frames]",
)
@click.option(
    "--interval",
    "steps_per_frame",
    metavar="STEPS",
    type=options.COUNT,
    help="Steps between saved frames. [default: from the chain's length]",
)
@options.settings("simulate")
@options.threads
def command(output: Path, **arguments: Any) -> None:
    """Make plain runs of a Cα Gō model, starting from the native structure.

    NATIVE is a PDB, mmCIF or GRO file, or a code such as pdb:2HBA. The runs go to
    DIR/trajectories, with DIR/topology.pdb as their topology. Times are in reduced units.
    """
    from foldhop.workflow import run_simulation

    summary = run_simulation(output=output, **arguments)
    done = summary["simulation"]
    origin = "" if "temperature" in arguments else " (the folding temperature)"
    rows = [
        ("Temperature", f"{summary['temperature']:g} reduced{origin}"),
        ("Runs", f"{done['n_runs']} of {done['n_frames']:,} frames, {done['n_steps']:,} steps"),
        ("Frame time", f"{summary['frame_time']:g} reduced time units"),
        ("Contacts", f"{done['n_contacts']} native, {done['mean_q']:.0%} formed on average"),
    ]
    heading = f"Gō dynamics of {done['structure']}, {summary['n_residues']} residues"
    terminal.show_result(heading, rows, summary["warnings"], see=output / "trajectories")
