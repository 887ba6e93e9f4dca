"""What a result has to say about itself, kept apart from the units in which it is shown."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import partial
from string import Formatter
from typing import Any, Literal, TypeAlias

import numpy as np

from foldhop._base.display import Shown
from foldhop._base.numbers import rounded
from foldhop._base.times import FRAMES, Clock

Severity: TypeAlias = Literal["passed", "note", "inconclusive", "warning", "method"]
"""A ``method`` says what an estimator did, and cites as in ``[@mbar]``, for ``methods.txt``."""
Value: TypeAlias = str | bool | int | float | None


@dataclass(frozen=True, kw_only=True)
class Finding:
    """One statement about a result. Programs go by its ``code``, and people read its `text`."""

    code: str
    severity: Severity
    template: str
    """It is kept with the values, so that a stored finding reads the same in a later version."""
    values: Mapping[str, Value] = field(default_factory=dict, hash=False)
    subject: str = ""
    """What it is about, where that is not the result itself."""
    check: str = field(default="", compare=False)
    """The name of the check whose outcome this is, if it is one."""

    def text(self, clock: Clock = FRAMES) -> str:
        """The sentence, with its times in the unit of ``clock``."""
        text = _Writer(clock).vformat(self.template, (), self.values)
        return f"for {self.subject}, {text}" if self.subject else text

    def __str__(self) -> str:
        return self.text()


@dataclass(frozen=True)
class Wording:
    """The one place where a kind of `Finding` is put into words. Call it with the values.

    The template is that of `str.format`, in which ``{name:time}`` takes a number of analysed
    frames and ``{name:rounded}`` any number. It advises only what a user can do. Users' own text
    goes in the values, never in the template.
    """

    code: str
    template: str
    severity: Severity = "warning"
    check: str = ""

    def __call__(self, **values: Value | np.generic) -> Finding:
        plain = {name: v.item() if isinstance(v, np.generic) else v for name, v in values.items()}
        return Finding(**vars(self), values=plain)


def outcomes_of(check: str, code: str) -> partial[Wording]:
    """`Wording` for the outcomes of one check, among which a warning means that it has failed."""
    return partial(Wording, code, check=check)


@dataclass(frozen=True, kw_only=True, eq=False)
class Reported(Shown):
    """The base of each result that carries findings."""

    findings: tuple[Finding, ...] = ()

    @property
    def warnings(self) -> tuple[str, ...]:
        """The caveats among the findings, with times in analysed frames."""
        return caveats(self.findings)


def caveats(findings: tuple[Finding, ...], clock: Clock = FRAMES) -> tuple[str, ...]:
    """The sentences that belong beside the numbers, each once."""
    wanted = (finding for finding in findings if finding.severity == "warning")
    return tuple(dict.fromkeys(finding.text(clock) for finding in wanted))


def methods_among(findings: tuple[Finding, ...]) -> tuple[Finding, ...]:
    """Those that say what was done."""
    return tuple(finding for finding in findings if finding.severity == "method")


class _Writer(Formatter):
    def __init__(self, clock: Clock) -> None:
        self._clock = clock

    def format_field(self, value: Any, format_spec: str) -> str:
        if format_spec == "time":
            return f"{rounded(float(value) * self._clock.frame_time)} {self._clock.unit}"
        return rounded(value) if format_spec == "rounded" else format(value, format_spec)
