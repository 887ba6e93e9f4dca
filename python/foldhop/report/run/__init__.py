"""What ``foldhop run`` shows, as one module for each topic."""

import inspect
from collections.abc import Iterable, Mapping

from foldhop._base.times import Clock
from foldhop.findings import Finding
from foldhop.report.outputs import Outputs, worded
from foldhop.report.run import (
    answer,
    basis,
    binding,
    checks,
    experiment,
    landscape,
    measured,
    methods,
    order,
    phi,
    rates,
    sampling,
    source,
    stability,
    states,
    transition,
    validation,
    weights,
)

TOPICS = (
    source,
    sampling,
    answer,
    measured,
    states,
    rates,
    binding,
    order,
    transition,
    experiment,
    phi,
    weights,
    stability,
    landscape,
    basis,
    validation,
    checks,
    methods,
)
"""In the order of the report and of the terminal. Each has a function ``show(out, ...)``.

Its other parameters are named after the results that it shows. A topic is skipped if one of those
is missing, unless that one has a default.
"""
_MOST_ROWS = 8
"""With the heading and the path of the report, the terminal gets ten lines."""


def show(results: Mapping[str, object], clock: Clock, findings: Iterable[Finding]) -> Outputs:
    """From ``results``: ``structure``, ``provenance`` and those of the stages, by name."""
    said = tuple(findings)
    out = Outputs(clock=clock, summary=worded(said, clock), findings=said, most_rows=_MOST_ROWS)
    known = {name.replace("-", "_"): one for name, one in results.items() if one is not None}
    for topic in TOPICS:
        _, *wanted = inspect.signature(topic.show).parameters.values()
        if all(one.name in known or one.default is not one.empty for one in wanted):
            topic.show(out, **{one.name: known[one.name] for one in wanted if one.name in known})
    return out
