"""What a command has to show."""

import platform
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from importlib.metadata import version
from typing import Any, Literal, TypeAlias

from foldhop import _core
from foldhop._base.times import FRAMES, Clock
from foldhop.findings import Finding, caveats
from foldhop.report.blocks import Block, Facts, Figure, Note, Report, Section, Table
from foldhop.report.page import render
from foldhop.report.quantities import Exact, Quantity, entries, texts
from foldhop.report.words import capitalised, listed, sentence

_LIBRARIES = ("numpy", "scipy", "deeptime", "mdtraj", "matplotlib")
MOST_OPEN_FIGURES = 8
Paragraph: TypeAlias = Literal["Data", "States", "Kinetics", "Slow modes", "Errors"]


@dataclass(kw_only=True)
class Outputs:
    """The summary, the terminal's rows, the report and the other files. Each topic adds its own."""

    clock: Clock = FRAMES
    summary: dict[str, Any] = field(default_factory=dict)
    """The content of ``summary.json``, with times in its unit."""
    findings: tuple[Finding, ...] = ()
    heading: str = ""
    rows: dict[str, str] = field(default_factory=dict)
    """Under the heading, on the terminal and in notebooks; the most wanted first."""
    most_rows: int | None = None
    """For the terminal, which always has the last one."""
    title: str = ""
    """Of the report. Without one there is no report."""
    subtitle: str = ""
    sections: dict[str, Iterable[Block]] = field(default_factory=dict)
    """By their titles. A generator runs only if the report is made, and may yield nothing."""
    diagnostics: dict[str, Iterable[Block]] = field(default_factory=dict)
    """The sections that are folded away."""
    methods: list[tuple[Paragraph, str]] = field(default_factory=list)
    settings: dict[str, object] = field(default_factory=dict)
    """The rows of the report's last table."""
    settings_name: str = "settings"
    """That of its file, as commands may share a directory."""
    files: dict[str, str | Callable[[], str | bytes]] = field(default_factory=dict)
    """By their paths in the directory. One that is slow to make is given as a function."""

    @property
    def warnings(self) -> list[str]:
        """The caveats of all results, in the user's unit."""
        return self.summary["warnings"]

    @property
    def brief(self) -> list[tuple[str, str]]:
        """The terminal's rows."""
        rows = list(self.rows.items())
        return rows[:-1][: self.most_rows - 1] + rows[-1:] if self.most_rows else rows

    def describe(self, paragraph: Paragraph, *sentences: str | Finding) -> None:
        """Say what was done, for ``methods.txt``. ``[@key]`` cites one of its `REFERENCES`."""
        told = (one if isinstance(one, str) else one.text(self.clock) for one in sentences)
        self.methods += [(paragraph, sentence(text)) for text in told]

    def record(self, values: Mapping[str, Any]) -> None:
        """Add to the summary alone. A key such as ``msm.timescales`` has dots between levels."""
        for path, value in values.items():
            *parents, key = path.split(".")
            level = self.summary
            for parent in parents:
                level = level.setdefault(parent, {})
            level[key] = value

    def declare(self, *quantities: Quantity | Exact, row: str = "") -> list[Block]:
        """Add numbers to the summary and the terminal, and return them as blocks of the report.

        With a ``row``, they share one of that name on the terminal.
        """
        facts = texts(quantities)
        self.record(entries(quantities))
        blocks: list[Block] = [Facts(facts)] if facts else []
        rows: dict[str, str] = {}
        missing: dict[Finding, list[str]] = {}
        for one in quantities:
            rows[capitalised(one.label)] = "" if row else one.text
            if isinstance(one, Quantity) and one.cause and not one.text:
                missing.setdefault(one.cause, []).append(one.label)
        if row:
            rows[row] = ", ".join(f"{one.label} {one.text}" for one in quantities if one.text)
        for cause, (first, *others) in missing.items():
            why, names = cause.text(self.clock), [f"the {label}" for label in (first, *others)]
            blocks.append(Note(f"Left out: {listed(names)}. {sentence(why)}", "neutral"))
            if cause.severity == "warning":  # Its remedy is printed among those.
                why = why.partition("; ")[0]
            too = f", with {listed(names[1:])}" if others else ""
            rows[capitalised(first)] = f"left out{too}: {why}"
        self.rows |= {label: text for label, text in rows.items() if text}
        return blocks

    @cached_property
    def report(self) -> Report:
        """The sections that have anything to show. Those past so many figures are folded."""
        settings = {"Settings": [self._settings_table()]} if self.settings else {}
        sections, room = [], MOST_OPEN_FIGURES
        for title, made in (self.sections | self.diagnostics | settings).items():
            if blocks := list(made):
                n_figures = sum(isinstance(block, Figure) for block in blocks)
                is_open = title in self.sections and n_figures <= room
                room -= n_figures * is_open
                sections.append(Section(title, blocks, is_folded=not is_open))
        return Report(self.title, self.subtitle, sorted(sections, key=lambda one: one.is_folded))

    def render(self) -> dict[str, str | bytes]:
        """The report, its figures and tables, and the other files, by their paths."""
        files = {path: one if isinstance(one, str) else one() for path, one in self.files.items()}
        return (render(self.report) if self.title else {}) | files

    def _settings_table(self) -> Table:
        versions = {"foldhop": _core.VERSION, "Python": platform.python_version()}
        versions |= {library: version(library) for library in _LIBRARIES}
        rows = [(name, "–" if one is None else str(one)) for name, one in self.settings.items()]
        rows += [(f"version of {program}", number) for program, number in versions.items()]
        header = "setting", "value"
        return Table(self.settings_name, "Settings and versions.", header, rows, len(rows))


def worded(findings: Iterable[Finding], clock: Clock = FRAMES) -> dict[str, Any]:
    """The keys ``warnings`` and ``findings`` of a summary."""
    by_text = {finding.text(clock): finding for finding in findings if finding.severity != "method"}
    return {
        "warnings": list(caveats(tuple(by_text.values()), clock)),
        "findings": [
            {"code": finding.code, "severity": finding.severity, "text": text}
            for text, finding in by_text.items()
        ],
    }
