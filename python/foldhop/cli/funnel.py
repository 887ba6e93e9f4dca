"""``foldhop funnel``"""

from pathlib import Path
from typing import Any

import click

from foldhop.cli import options, terminal


@click.command("funnel", context_settings={"show_default": True})
@options.output
@click.option(
    "--paths", "n_paths", metavar="N", type=options.COUNT, default=1000, help="Paths on the grid."
)
@click.option(
    "--runs", "n_runs", metavar="N", type=options.COUNT, default=1000, help="Langevin runs."
)
@click.option(
    "--preset",
    type=click.Choice(["default", "paper"]),
    default="default",
    help="Objective of the paths. The paper's leaves them broken.",
)
@options.seed
@options.threads
def command(output: Path, **settings: Any) -> None:
    """Test the method on the paper's rugged two-dimensional funnel."""
    from foldhop.findings import caveats
    from foldhop.funnel.study import CLOCK
    from foldhop.report.funnel import headline
    from foldhop.workflow.funnel import run_funnel

    study = run_funnel(output, **settings)
    eigenvalues = {
        f"eigenvalues, {name}": "  ".join(f"{value:.3f}" for value in fit.model.eigenvalues)
        for name, fit in study.fits.items()
    }
    rows = (eigenvalues | headline(study)).items()
    heading = f"Rugged funnel of seed {study.seed}"
    terminal.show_result(heading, rows, caveats(study.findings, CLOCK), see=output / "report.html")
