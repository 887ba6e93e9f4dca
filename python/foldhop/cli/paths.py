"""``foldhop paths``"""

from pathlib import Path
from typing import Any

import click

from foldhop.cli import options, terminal


@click.command("paths")
@options.output
@options.native
@options.settings("paths")
@options.threads
@options.scheduler
def command(output: Path, **arguments: Any) -> None:
    """Sample folding paths, group them into routes and build the basis.

    NATIVE is a PDB, mmCIF or GRO file, or a code such as pdb:2HBA. `foldhop run` on the same DIR
    goes on from these paths, with the settings given here.
    """
    from foldhop.workflow import explore_paths
    from foldhop.workflow.stages.intermediates import basis_in_words

    summary = explore_paths(output=output, **arguments).summary
    rows = [
        ("Longest hop", f"{summary['paths']['longest_hop']:.3f} in SCH"),
        ("Basis", basis_in_words(summary)),
    ]
    rows += [
        (f"Route {number}", f"{route['share']:.0%} of the best paths: {route['order']}")
        for number, route in enumerate(summary["path_routes"], start=1)
    ]
    heading = f"Folding paths of {summary['structure']['name']}, {summary['n_residues']} residues"
    terminal.show_result(heading, rows, summary["warnings"], see=output / "report.html")
