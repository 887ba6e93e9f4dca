"""The terminal and the first screen hide no doubt, and the methods are those that were used."""

import re
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

import foldhop
from foldhop._base.times import FRAMES
from foldhop.findings import Wording, outcomes_of
from foldhop.mechanism import analyse_mechanism
from foldhop.report import run
from foldhop.report.blocks import Note
from foldhop.report.run.methods import REFERENCES
from foldhop.workflow import Settings
from foldhop.workflow.provenance import Provenance
from systems import NATIVE, TRAPPED, TWO_STATE, Jumps, analyse, shake

pytestmark = pytest.mark.filterwarnings("ignore::foldhop.FoldhopWarning")


def outputs(runs, *findings, **options):
    mechanism = analyse_mechanism(None, None, runs, NATIVE, **options)
    provenance = Provenance(settings=Settings(), clock=FRAMES, stages=())
    results = {"structure": NATIVE, "mechanism": mechanism, "provenance": provenance}
    return run.show(results, FRAMES, (*findings, *mechanism.findings))


def cited(out):
    """The keys of the references in methods.txt, which must be numbered as they are met."""
    text, _, listing = out.files["methods.txt"].rpartition("\n\n")
    numbers = list(dict.fromkeys(re.findall(r"\[(\d+)\]", text)))
    lines = [line.split(" ", 1) for line in listing.splitlines()]
    assert [f"[{n}]" for n in numbers] == [f"[{n + 1}]" for n in range(len(lines))]
    assert [number for number, _ in lines] == [f"[{n}]" for n in numbers] and "[@" not in text
    return {key for key, one in REFERENCES.items() if [f"{one}."] in [x[1:] for x in lines]}


def test_the_terminal_keeps_the_trap_and_the_checks_within_ten_lines():
    out = outputs(TRAPPED.run("TUAF", 1500))
    last = {"Checks": out.rows.pop("Checks")}
    out.rows |= dict.fromkeys("abcdef", "more") | last
    labels = [label for label, _ in out.brief]
    assert len(labels) == 8 and labels[-1] == "Checks"
    assert "trap t" in str(out.brief).lower()


def test_each_main_number_is_given_or_has_a_cause():
    text = str(outputs([shake(["U"] * 400 + ["F"] * 600)]).brief).lower()
    for label in "folding time", "unfolding time", "population", "barrier", "slowest relaxation":
        assert label in text


def test_an_inconclusive_check_of_any_stage_is_in_both_verdicts():
    runs, unsure = TWO_STATE.run("UF", 8000), Wording("time-order", "who knows", "inconclusive")()
    for findings, tone in ((), "good"), ((unsure,), "caution"):
        out = outputs(runs, *findings)
        *_, verdict = (x for x in out.report.sections[0].blocks if isinstance(x, Note))
        assert verdict.tone == tone
        assert ("who knows" in str(verdict.items)) == bool(findings)
        assert ("time order" in out.rows["Checks"]) == bool(findings)


def test_a_finding_says_whether_it_is_a_check_and_its_code_does_not():
    failed, warned = outcomes_of("ruler", "any")("too short")(), Wording("tram", "too long")()
    assert (
        outputs(TWO_STATE.run("UF", 8000), failed, warned)
        .rows["Checks"]
        .endswith("failed: ruler; 2 warnings")
    )


def test_folding_is_not_called_two_state_beside_a_far_slower_relaxation():
    _, mechanism = analyse(TWO_STATE.run("UF", 8000))
    slow = replace(mechanism.msm, timescales=10 * mechanism.msm.timescales)
    for msm, is_two_state in (mechanism.msm, True), (slow, False):
        results = {"structure": NATIVE, "mechanism": replace(mechanism, msm=msm)}
        opening = run.show(results, FRAMES, ()).report.sections[0].blocks[0]
        assert ("two-state" in opening, "slower" in opening) == (is_two_state, not is_two_state)


def test_the_methods_follow_the_estimator_of_the_rates():
    assert cited(outputs(TWO_STATE.run("UF", 3000))) == {"milestoning", "rubin"}
    assert "prinz" in cited(outputs(TWO_STATE.run("UF" * 100, 30)))
    waits = 60 + np.random.default_rng(0).geometric(0.1, 60)
    delayed = [shake((["U"] * wait + ["F"] * 80)[:80], seed) for seed, wait in enumerate(waits)]
    assert "kaplan" in cited(outputs(delayed))


def test_a_chain_with_no_fold_has_methods_and_the_summary_has_none():
    runs = Jumps({"U": 0.5, "A": 0.5}, {"UA": 0.01}).run("U", 3000)
    out = outputs(runs, has_fold=False)
    assert "milestoning" in cited(out)
    assert any("number of such moves" in text for _, text in out.methods)
    assert "method" not in {one["severity"] for one in out.summary["findings"]}


def test_every_citation_in_the_source_has_its_reference():
    files = Path(foldhop.__file__).parent.rglob("*.py")
    keys = {key for file in files for key in re.findall(r"\[@(\w+)\]", file.read_text("utf-8"))}
    assert keys - {"key"} == REFERENCES.keys()
