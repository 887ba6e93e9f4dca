"""``foldhop report``"""

from pathlib import Path

import click

from foldhop.cli import options, terminal


@click.command("report")
@options.directory
def command(directory: Path) -> None:
    """Write the report, figures and tables again from the stored results."""
    from foldhop.workflow import rebuild_reports

    summary = rebuild_reports(directory)
    heading = f"Wrote the outputs of {', '.join(summary['commands'])}"
    terminal.show_result(heading, [], summary["warnings"], see=directory / "report.html")
