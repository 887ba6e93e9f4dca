"""``foldhop compare``"""

from pathlib import Path
from typing import Any

import click

from foldhop.cli import options, terminal


@click.command("compare")
@click.argument(
    "runs",
    metavar="DIR DIR [DIR]...",
    nargs=-1,
    required=True,
    type=click.Path(exists=True, file_okay=False, path_type=Path),
)
@options.output
@click.option("--ends", metavar="LOW,HIGH", help="The two values of Q. [default: from the runs]")
@options.seed
@options.threads
def command(runs: tuple[Path, ...], output: Path, **arguments: Any) -> None:
    """Set finished runs against the first: ΔΔG, the ratios of both times, φ and contacts."""
    from foldhop.report.differences import headline
    from foldhop.workflow import compare

    found = compare(runs, output=output, **arguments)
    rows = [
        row
        for contrast in found.contrasts
        for row in [("Run", contrast.name), *headline(contrast).items()]
    ]
    ends = f"Q < {found.ends.unfolded:g} to Q > {found.ends.folded:g}"
    heading = f"Against {found.variants[0].name}, from {ends}"
    terminal.show_result(heading, rows, found.warnings, see=output / "report.html")
