"""Whether to trust a run: its checks and its warnings, in one verdict."""

from foldhop.dynamics import Sampling
from foldhop.findings import Finding
from foldhop.mechanism import Mechanism
from foldhop.report.blocks import Note, Table
from foldhop.report.outputs import Outputs
from foldhop.report.words import capitalised, counted, listed, sentence

_PASSED = {"passed": True, "note": True, "inconclusive": None, "warning": False}
_OUTCOMES = {True: "passed", None: "inconclusive", False: "FAILED"}


def show(out: Outputs, mechanism: Mechanism, sampling: Sampling | None = None) -> None:
    """Its row is the last, which the terminal always prints."""
    out.summary["checks"] = [
        {"topic": x.code.capitalize(), "passed": _PASSED[x.severity], "finding": x.text(out.clock)}
        for x in mechanism.checks
    ]
    checks = _checks(out, mechanism)
    warnings = f"; {counted(len(out.warnings), 'warning')}" if out.warnings else ""
    out.rows["Checks"] = f"{sampling.outcome + ' ' if sampling else ''}{_tally(checks)}{warnings}"
    rows = [
        (capitalised(_name(one)), _OUTCOMES[_PASSED[one.severity]], sentence(one.text(out.clock)))
        for one in checks
    ]
    header, doubts = ("check", "result", "finding"), [row[1] != "passed" for row in rows]
    table = Table("checks", "Every check.", header, rows, len(rows), importance=doubts)
    out.diagnostics["Checks"] = [table] if rows else []


def verdict(out: Outputs, mechanism: Mechanism, sampling: Sampling | None, told: str) -> Note:
    """With each warning and inconclusive check that is not ``told`` already."""
    checks, folding = _checks(out, mechanism), mechanism.headline
    unsure = [one for one in checks if one.severity == "inconclusive"]
    caveats = [sentence(text) for text in out.warnings]
    caveats += [f"Inconclusive ({_name(one)}): {one.text(out.clock)}." for one in unsure]
    answer = "With caveats." if caveats else "Yes." if checks else "That is untested."
    is_empty = folding.ends and not folding.has_numbers
    opening = (
        f"Do the data support {'a number for folding? No.' if is_empty else f'this? {answer}'}"
    )
    if sampling:  # Good sampling of a model says nothing about the protein.
        opening = "Has the sampling converged? " + ("Yes. " if sampling.converged else "No. ")
        opening += sampling.outcome
    return Note(
        f"{opening} {sentence(_tally(checks))}",
        "bad" if is_empty else "caution" if caveats else "good" if checks else "neutral",
        [text for text in dict.fromkeys(caveats) if text not in told],
    )


def _checks(out: Outputs, mechanism: Mechanism) -> list[Finding]:
    """Of every stage. Without times, those that bear only on times are left out."""
    own = {one.text(out.clock) for one in mechanism.checks}
    has_times = mechanism.headline.fold or mechanism.headline.unfold
    found = (x for x in out.findings if has_times or "of_times" not in x.values)
    return [
        x
        for text, x in {x.text(out.clock): x for x in found}.items()
        if x.check or x.severity in ("passed", "inconclusive") or text in own
    ]


def _name(check: Finding) -> str:
    return check.check or check.code.replace("-", " ")


def _tally(checks: list[Finding]) -> str:
    outcomes = [_PASSED[one.severity] for one in checks]
    parts = [f"{outcomes.count(True)} of {counted(len(checks), 'check')} passed"]
    for outcome, word in (False, "failed"), (None, "inconclusive"):
        names = (_name(x) for x, own in zip(checks, outcomes, strict=True) if own is outcome)
        if distinct := list(dict.fromkeys(names)):
            parts.append(f"{word}: {listed(distinct)}")
    return "; ".join(parts) if checks else "no check applies to these frames"
