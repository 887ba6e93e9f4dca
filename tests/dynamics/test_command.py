import json
import tracemalloc

import mdtraj
import numpy as np
import pytest
from click.testing import CliRunner

from foldhop import InputError
from foldhop.cli import main
from foldhop.dynamics import GoEngine, PlainRuns, plain
from foldhop.errors import SimulationError
from foldhop.io import open_trajectories, read_ca
from foldhop.workflow import run_simulation, simulation


@pytest.fixture
def native(data):
    return data / "structures/5AWL.pdb"


def command(native, output, *options):
    arguments = ["simulate", native, "-o", output, "--temperature", "1", *options]
    return CliRunner().invoke(main, list(map(str, arguments)))


def contents(folder):
    return {path.name: path.read_bytes() for path in (folder / "trajectories").iterdir()}


def test_the_files_hold_the_steps_asked_for_in_reduced_time(native, chignolin, tmp_path):
    result = command(native, tmp_path / "out", "--steps", "1.5e6", "--runs", "3")
    assert result.exit_code == 0
    assert "reduced" in result.output
    summary = json.loads((tmp_path / "out/summary.json").read_text())
    assert (summary["time_unit"], summary["temperature"]) == ("reduced", 1)
    assert summary["simulation"]["kinetic_temperature"] == pytest.approx(1, rel=0.02)

    files, top = sorted(tmp_path.glob("out/trajectories/*.xtc")), tmp_path / "out/topology.pdb"
    runs = [mdtraj.load(file, top=top) for file in files]
    assert [len(run) for run in runs] == [2500] * 3
    np.testing.assert_allclose(np.diff(runs[0].time), 1.5e6 * 0.005 / 7500)
    q = chignolin.native_fraction([run.xyz for run in runs])
    assert q.mean() == pytest.approx(summary["simulation"]["mean_q"], abs=1e-3)
    frames = read_ca(open_trajectories(files, native, top=top), tmp_path / "cache")
    assert (frames.frame_time, frames.time_unit) == (summary["frame_time"], "reduced")


def test_stretches_join_into_unbroken_independent_runs(chignolin, monkeypatch):
    monkeypatch.setattr(plain, "_STRETCH_FRAMES", 50)
    plan = PlainRuns(n_runs=2, n_frames=120, steps_per_frame=3)
    ca_nm = np.concatenate([runs.ca_nm for _, _, runs in plan.stream(chignolin, 1.0)], axis=1)
    moves = np.diff(ca_nm, axis=1).reshape(2, 119, -1)
    assert np.abs(moves).max() < 0.08
    assert abs(np.corrcoef(moves[:, 49].ravel(), moves[:, 99].ravel())[0, 1]) < 0.5


def test_threads_change_nothing_and_other_settings_delete_nothing(native, tmp_path):
    options = "--steps", 40_000, "--runs", 20
    for threads in 1, 2:
        command(native, tmp_path / str(threads), *options, "--threads", threads)
    first = contents(tmp_path / "1")
    assert len(set(first.values())) == 20
    assert contents(tmp_path / "2") == first
    refused = command(native, tmp_path / "1", *options, "--seed", 1)
    assert (refused.exit_code, "choose another directory" in refused.output) == (1, True)
    (tmp_path / "1/trajectories/run_002.xtc").unlink()
    assert command(native, tmp_path / "1", *options).exit_code == 0
    assert contents(tmp_path / "1") == first


def test_memory_does_not_grow_with_the_steps(native, tmp_path):
    peaks = []
    for steps in 100_000, 400_000:
        tracemalloc.start()
        settings = {"temperature": 1, "n_runs": 4, "steps_per_frame": 10}
        run_simulation(native, output=tmp_path / str(steps), steps=steps, **settings)
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[1] < 1.5 * peaks[0]


def test_a_blow_up_leaves_no_trajectory(native, chignolin, tmp_path, monkeypatch):
    pair = tuple(chignolin.contacts[0].tolist())
    unstable = GoEngine.for_model(chignolin.with_strengths({pair: 1e4}), temperature=1)
    monkeypatch.setattr(simulation.GoEngine, "for_model", lambda *_: unstable)
    with pytest.raises(SimulationError, match="blew up"):
        run_simulation(native, output=tmp_path, steps=10_000)
    assert not list(tmp_path.rglob("*.xtc")) + list(tmp_path.glob("summary.json"))


@pytest.mark.parametrize(
    ("n_steps", "expected"),
    [(50, (1, 1, 50)), (100_000, (1, 500, 200)), (10**6, (5, 1000, 200)), (64e6, (32, 10**4, 200))],
)
def test_steps_are_shared_among_runs(n_steps, expected):
    plan = PlainRuns.sharing(int(n_steps), n_residues=35)
    assert (plan.n_runs, plan.n_frames, plan.steps_per_frame) == expected
    with pytest.raises(InputError, match="give at least"):
        PlainRuns.sharing(int(n_steps), 35, n_runs=2, steps_per_frame=int(n_steps))


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--steps", "0"], "whole number from 1 up"),
        (["--steps", "2.5"], "not a whole number"),
        (["--steps", "1e4", "--temperature", "300"], "not in kelvin"),
        (["--steps", "1e9", "--runs", "5000"], "limit of 999"),
        (["--steps", "1e30"], "past the limit of 1e"),
    ],
)
def test_bad_options_end_in_one_line(native, tmp_path, options, message):
    result = command(native, tmp_path, *options)
    assert result.exit_code != 0
    assert message in result.output
    assert len(result.output.splitlines()) == 1
