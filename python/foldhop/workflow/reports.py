"""``foldhop report``: write a directory's outputs again from its stored results."""

import importlib
from os import PathLike
from typing import Any

from foldhop.errors import StoreError
from foldhop.workflow.outputs import holding_warnings, open_output, published

_ANALYSES = {
    "paths": ("intermediates", "exploration"),
    "network": ("network", "network"),
    "funnel": ("funnel", "funnel"),
    "compare": ("comparison", "compare"),
    "run": ("kinetics", "run"),
}
"""For each command, the module whose ``republish`` writes its outputs, and its last stage."""


def rebuild_reports(directory: str | PathLike[str]) -> dict[str, Any]:
    """Write the reports, figures, tables and summary again, and return the summary.

    Nothing is computed, and the trajectories are not needed.
    """
    with holding_warnings(), open_output(directory, create=False) as store:
        finished = [command for command, (_, stage) in _ANALYSES.items() if stage in store]
        if not finished:
            raise StoreError(f"{directory} holds no finished analysis; run the same command again")
        # The latest command comes last, and so keeps report.html.
        ages = {command: age for age, command in enumerate(published(store))}
        for command in sorted(finished, key=lambda command: ages.get(command, len(ages))):
            module = importlib.import_module(f"foldhop.workflow.{_ANALYSES[command][0]}")
            summary = module.republish(store)
    return summary
