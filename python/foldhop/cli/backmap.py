"""``foldhop backmap``"""

from pathlib import Path
from statistics import median
from typing import Any

import click

from foldhop.cli import options, terminal


@click.command("backmap")
@options.directory
@click.option(
    "--limit",
    metavar="N",
    type=options.COUNT,
    help="Structures, spread evenly in SCH. [default: enough to cover the paths]",
)
@click.option(
    "--solvent",
    type=click.Choice(["explicit", "implicit"]),
    default="explicit",
    help="Water and ions, or the quicker generalised Born model. [default: explicit]",
)
@click.option(
    "--force-field",
    metavar="NAME",
    help="Explicit: charmm36m, amber14 or amber19. Implicit: amber99sbildn or amber14. "
    "[default: the first]",
)
@click.option(
    "--time", metavar="TIME", default="1ns", help="Dynamics for each structure. [default: 1ns]"
)
@click.option(
    "--temperature", metavar="KELVIN", type=float, default=300, help="At the end. [default: 300]"
)
@click.option(
    "--export",
    type=click.Choice(["gro", "xml"]),
    multiple=True,
    help="Also write DIR/seeds for GROMACS or OpenMM. May be repeated.",
)
@options.seed
@options.threads
@options.scheduler
def command(directory: Path, **settings: Any) -> None:
    """Turn the intermediates in DIR into relaxed all-atom structures.

    DIR is the output of `paths` or `run`. Each structure is saved when it is done, and the same
    command goes on where it stopped.
    """
    from foldhop.workflow.backmap import run_backmap

    result = run_backmap(directory, **settings)
    done = result.relaxations.values()
    rows = [
        ("Structures", f"{len(done)} done, {len(result.failures)} failed"),
        ("Platform", ", ".join(sorted({one.platform for one in done}))),
        ("SCH from target, restrained", _spread([one.restrained_sch for one in done])),
        ("SCH from target, released", _spread([one.drift_sch for one in done])),
    ]
    heading = f"Back-mapped for {result.protocol.time_ns:g} ns with {result.protocol.conditions}"
    terminal.show_result(heading, rows, result.warnings, see=directory / "backmapped")


def _spread(values: list[float]) -> str:
    return f"median {median(values):.3f}, largest {max(values):.3f}"
