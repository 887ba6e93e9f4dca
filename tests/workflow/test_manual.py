"""The manual's ``sh`` examples run, and its references are complete. ``bash`` marks the others."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from foldhop.cli import main
from jobs import command

DOCS = Path(__file__).resolve().parents[2] / "docs"


def commands(page, language):
    text = (DOCS / page).read_text("utf-8").replace("\\\n", "")
    blocks = re.findall(rf"^```{language}\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    lines = [shlex.split(line) for block in blocks for line in block.splitlines()]
    return [words[1:] for words in lines if words[0] == "foldhop"]


@pytest.mark.usefixtures("hurried")
@pytest.mark.parametrize("page", ["trajectories.md", "cli.md", "export.md"])
def test_shell_examples_run(page, data, tmp_path, monkeypatch):
    shutil.copyfile(data / "trajectories/glu7/helix.pdb", tmp_path / "native.pdb")
    shutil.copyfile(data / "trajectories/glu7/run.xtc", tmp_path / "run.xtc")
    monkeypatch.chdir(tmp_path)
    for words in commands(page, "sh"):
        ended = command(*words)
        assert ended.exit_code == 0, ended.output
    assert (tmp_path / "out/report.html").is_file()


@pytest.mark.parametrize("page", ["trajectories.md", "cli.md", "clusters.md", "export.md"])
def test_examples_that_cannot_run_here_use_real_options(page):
    for name, *words in commands(page, "bash"):
        assert {word for word in words if word.startswith("-")} <= options(name)


def test_the_reference_has_every_command_and_the_options_of_its_own():
    text = (DOCS / "cli.md").read_text("utf-8")
    for name in main.list_commands(click.Context(main)):
        assert f"`foldhop {name} " in text
    assert options("run") | options("paths") <= set(re.findall(r"`(-[\w-]+)", text))


@pytest.mark.usefixtures("hurried")
def test_the_format_names_every_key_of_a_run(glu7, tmp_path):
    named = set(re.findall(r"`([\w-]+)/?`", (DOCS / "format.md").read_text("utf-8")))
    summary = glu7(tmp_path).summary
    parts = [summary, summary["koopman"], summary["msm"], summary["folding"], summary["states"][0]]
    assert {key.removesuffix("_error") for part in parts for key in part} <= named


def options(name):
    parameters = main.get_command(click.Context(main), name).params
    return {o for p in parameters for o in (*p.opts, *p.secondary_opts) if o.startswith("-")}
