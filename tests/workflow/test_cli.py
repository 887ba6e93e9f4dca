"""What the commands say, to a question and to a mistake."""

import os
import subprocess
import sys

import mdtraj
import numpy as np
import pytest

import foldhop
from foldhop.basis import METRICS
from jobs import command

GLU7 = "{data}/trajectories/glu7/helix.pdb {data}/trajectories/glu7/run.xtc"


def test_help_loads_no_science():
    script = """
import sys
from foldhop.cli import main
try:
    main(["--help"])
finally:
    print(*{"numpy", "scipy", "matplotlib", "mdtraj", "openmm", "dask"} & set(sys.modules), end="",
          file=sys.stderr)
"""
    ended = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    assert (ended.returncode, ended.stderr) == (0, "")
    assert {"run", "paths", "simulate", "backmap", "network", "report"} <= set(ended.stdout.split())


def test_an_output_that_lacks_greek_letters_gets_the_rest():
    line = sys.executable, "-m", "foldhop", "run", "--help"
    ended = subprocess.run(
        line, env=os.environ | {"PYTHONIOENCODING": "cp1252"}, capture_output=True
    )
    assert b"inverse C? distances" in ended.stdout


def test_help_names_every_metric():
    text = "".join(command("run", "--help").stdout.split())
    assert [name for name in METRICS if name not in text] == []


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("run", "either a native structure or --example"),
        ("run {data}/structures/ww.pdb --example villin", "either a native structure or --example"),
        ("run --example trpcage", "no example 'trpcage'; choose from villin"),
        ("run missing.pdb", "missing.pdb"),
        ("run pdb:12", "not a PDB code"),
        ("run {data}/structures/ww.pdb missing.xtc", "'missing.xtc' does not exist"),
        (f"run {GLU7} --lga 5ns", "--lag"),
        (f"run {GLU7} --lag 5", "--lag 5 has no unit"),
        (f"run {GLU7} --lag 0.7ns", "not a whole number"),
        (f"run {GLU7} --metric rmsd", "no metric 'rmsd'"),
        (f"run {GLU7} --temperature 300", "no effect on given trajectories"),
        (f"run {GLU7} --relaxed --paths 1", "run `foldhop backmap` on it first"),
        (
            "run {data}/trajectories/glu7/extended.pdb {data}/trajectories/glu7/run.xtc",
            "no contact",
        ),
        ("run {data}/structures/ww.pdb {data}/trajectories/glu7/run.xtc", "--top"),
        ("run --example villin --stride 2", "is for trajectories, but none were given"),
        ("run --example villin --dt 1ps", "leave out --dt"),
        ("run --example villin --lag 5ns --temperature 1", "reduced units"),
        ("run --example villin --target-error 15", "write 15% as 0.15"),
        ("run --example villin --budget 5ns", "not in the time of the engine go"),
        ("run --example villin --solvent implicit", "add --engine openmm"),
        ("run --example villin --temperature 300", "not in kelvin"),
        ("run --example villin --engine openmm --temperature 1.1", "in kelvin"),
        ("paths {data}/structures/1LMB.pdb --chain Z", "chain"),
    ],
)
def test_a_mistake_gets_one_line_and_a_failing_status(line, message, data, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    ended = command(*(word.format(data=data) for word in line.split()), "-o", "out")
    assert ended.exit_code != 0
    assert (ended.stdout, len(ended.stderr.splitlines())) == ("", 1)
    assert message in ended.stderr


def test_ctrl_c_says_how_to_go_on(data, tmp_path, monkeypatch):
    def interrupt(*_, **__):
        raise KeyboardInterrupt

    monkeypatch.setattr("foldhop.workflow.stages.intermediates.sample_paths", interrupt)
    ended = command("paths", data / "structures/5AWL.pdb", "-o", tmp_path)
    assert ended.exit_code == 130
    assert "the same command will go on" in ended.stderr


def test_report_leaves_a_folder_that_is_not_foldhops_alone(tmp_path):
    ended = command("report", tmp_path)
    assert ended.exit_code == 1
    assert "holds no foldhop results" in ended.stderr
    assert list(tmp_path.iterdir()) == []


@pytest.mark.usefixtures("hurried")
def test_paths_writes_each_route_from_the_extended_chain_to_the_native_structure(data, tmp_path):
    native = data / "structures/2F4K.pdb"
    ended = command("paths", native, "--residues", "52-73", "--paths", 12, "-o", tmp_path)
    run = foldhop.load(tmp_path)
    assert run.koopman is None
    assert sum(route["share"] for route in run.summary["path_routes"]) == pytest.approx(1)
    for number, route in enumerate(run.routes.routes, start=1):
        assert route.description in ended.stdout
        models = mdtraj.load(tmp_path / f"routes/route_{number}.pdb")
        assert [residue.resSeq for residue in models.topology.residues] == list(range(52, 74))
        np.testing.assert_allclose(models.xyz, run.paths[route.representative].ca_nm, atol=1e-4)


@pytest.mark.usefixtures("hurried")
def test_the_papers_preset_brings_the_papers_metric(data, tmp_path):
    command(
        "paths", data / "structures/5AWL.pdb", "--preset", "paper", "--paths", 2, "-o", tmp_path
    )
    summary = foldhop.load(tmp_path).summary
    assert (summary["paths"]["preset"], summary["basis"]["metric"]) == ("paper", "sch")
