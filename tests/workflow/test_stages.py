"""The table of stages is sound, and a job keys each stage on all that it is given."""

import ast
from collections import Counter
from dataclasses import dataclass, replace
from pathlib import Path
from types import NoneType, UnionType
from typing import Union, get_args, get_origin, get_type_hints

import click
import numpy as np
import pytest

import foldhop
from foldhop._base.times import Clock
from foldhop.cli import main
from foldhop.findings import Reported, Wording
from foldhop.report.outputs import worded
from foldhop.store import RunDirectory
from foldhop.workflow import Settings
from foldhop.workflow.job import Job, stage, step
from workflow.stored.schema import all_stages

STAGES = {row.name: row for row in all_stages()}


def kinds(annotation):
    is_union = get_origin(annotation) in (Union, UnionType)
    return set(get_args(annotation) if is_union else [annotation]) - {NoneType}


@pytest.mark.parametrize("row", all_stages(), ids=lambda row: row.name)
def test_a_stage_takes_what_its_inputs_and_options_give(row):
    positional = [kind for name, kind in row.types.items() if name not in (*row.options, "return")]
    for upstream, taken in zip(row.inputs, positional, strict=True):
        assert STAGES[upstream.name] is upstream
        for kind in kinds(upstream.types["return"]) - kinds(taken):
            assert issubclass(kind, tuple(kinds(taken)))
    options = get_type_hints(Settings)
    assert set(row.options) <= {*options, "directory", "settings", "inputs", "weights", "loaded"}
    if row.revision is not None and row.is_reused:  # A key cannot hold these.
        assert {"settings", "inputs", "loaded"}.isdisjoint(row.options)
    for name in options.keys() & row.options:
        assert kinds(row.types[name]) >= kinds(options[name]), name


@dataclass(frozen=True, kw_only=True)
class Counted(Reported):
    values: np.ndarray


def test_a_stage_is_done_again_exactly_when_what_it_is_given_changes(tmp_path):
    done, remark = [], Wording("lag", "at {lag:time}")

    @step()
    def rounded(*, stride: int) -> Counted:
        return Counted(values=np.array([stride // 2]), findings=(remark(lag=stride),))

    @stage(rounded, revision=1, when=lambda settings: not settings.relaxed)
    def first(rounded: Counted, *, seed: int) -> int:
        done.append("first")
        return int(rounded.values[0]) + seed

    @stage(first, revision=1)
    def second(first: int, *, n_paths: int) -> int:
        done.append("second")
        return first * n_paths

    def run(**options):
        done.clear()
        with RunDirectory.locked(tmp_path) as directory:
            job = Job(directory, Settings(**options))
            return job[second], done, worded(job.findings, Clock(0.5, "ns"))["warnings"]

    assert run(stride=2) == (100, ["first", "second"], ["at 1 ns"])
    assert run(stride=3, lag="unused") == (100, [], ["at 1.5 ns"])
    assert run(stride=3, n_paths=7)[:2] == (7, ["second"])
    assert run(relaxed=True)[:2] == (None, [])
    assert run(stride=3, n_paths=7, seed=1)[:2] == (14, ["first", "second"])
    assert run(stride=4, n_paths=7, seed=1)[:2] == (21, ["first", "second"])


def test_python_takes_every_option_of_the_command():
    command = main.get_command(click.Context(main), "run")
    others = {"native", "trajectories", "example", "output", "threads", "scheduler"}
    assert {parameter.name for parameter in command.params} - others == {*Settings.options("run")}
    with pytest.raises(foldhop.InputError, match="no option 'temprature'"):
        foldhop.run("native.pdb", output="out", temprature=1)


@pytest.mark.parametrize(
    "options",
    [{}, {"preset": "paper", "metric": "kinetic"}, {"temperature": 1.1, "with_distances": True}],
    ids=str,
)
def test_the_arguments_of_settings_ask_for_the_same_settings(options):
    settings = Settings.of("run", options, native="my protein.pdb")
    name, *words = settings.arguments()
    parsed = main.get_command(click.Context(main), name).make_context(name, [*words, "-o", "x"])
    given = {key: parsed.params[key] for key in Settings.options(name)}
    assert Settings.of(name, given, native=parsed.params["native"]) == settings


@pytest.mark.usefixtures("hurried")
def test_a_run_has_short_forms_in_which_names_stay_text(glu7, data, tmp_path):
    native = foldhop.load_structure(data / "trajectories/glu7/helix.pdb")
    top = data / "trajectories/glu7/helix.pdb"
    run = glu7(tmp_path, native=replace(native, name="<b>"), top=top, compare_distances=True)
    assert len(repr(run)) < 100 + len(str(tmp_path))
    assert "Basis: " in str(run) and len(str(run)) < 4000
    assert "&lt;b&gt;" in run._repr_html_() and "<b>" not in run._repr_html_()


def test_no_two_public_types_share_a_name():
    files = Path(foldhop.__file__).parent.rglob("*.py")
    nodes = (node for file in files for node in ast.parse(file.read_bytes()).body)
    names = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    assert [name for name, count in names.items() if count > 1 and name[0] != "_"] == []
