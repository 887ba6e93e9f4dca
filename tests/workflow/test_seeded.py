"""A run with no trajectories."""

import pickle
import shutil
from dataclasses import dataclass, field

import numpy as np
import pytest

import foldhop
from foldhop.dynamics import Run, Start
from foldhop.workflow.kept_runs import KeptRuns
from jobs import command, quietly

pytestmark = pytest.mark.usefixtures("hurried")

VILLIN = "run", "--example", "villin", "--residues", "12-33", "--paths", 4, "--threads", 1
SMALL = "--budget", "3000frames", "--target-error", 0.01


@pytest.fixture(scope="module")
def villin(hurried, tmp_path_factory):
    output = tmp_path_factory.mktemp("villin")
    ended = command(*VILLIN, *SMALL, "-o", output)
    assert ended.exit_code == 0, ended.output
    return ended, foldhop.load(output)


def test_every_output_says_that_times_are_reduced(villin):
    ended, run = villin
    assert run.summary["time_unit"] == "reduced"
    assert "reduced time units" in ended.stdout
    assert f"reduced temperature {run.summary['temperature']}" in ended.stdout
    for file in ("report.html", "tables/timescales.csv", "tables/sampling_rounds.csv"):
        assert "reduced time units" in (run.directory / file).read_text("utf-8")


def test_the_budget_holds_and_its_end_is_told(villin):
    ended, run = villin
    assert 2000 < run.sampling.n_frames_simulated <= 3000
    assert not run.summary["sampling"]["converged"]
    assert "budget ended" in ended.stdout
    assert "budget ended" in ended.stderr
    assert run.summary["frame_time"] == run.sampling.frame_time
    assert run.summary["koopman"]["timescales"][0] == pytest.approx(
        run.sampling.rounds[-1].timescale, rel=0.5
    )


def test_another_lag_reuses_the_runs_and_another_temperature_does_not(
    villin, tmp_path, stages_done
):
    _, first = villin
    output = shutil.copytree(first.directory, tmp_path / "out")
    lag = (first.koopman.lagtime + 1) * first.frame_time
    command(*VILLIN, *SMALL, "--lag", f"{lag}reduced", "-o", output)
    assert stages_done[0] == "koopman"
    assert foldhop.load(output).summary["lag"] == pytest.approx(lag)

    stages_done.clear()
    command(*VILLIN, "--budget", "1000frames", "--temperature", 1.25, "-o", output)
    assert stages_done[:2] == ["go-engine", "sampling"]
    assert foldhop.load(output).summary["temperature"] == 1.25


def test_given_trajectories_leave_no_trace_of_an_earlier_simulation(glu7, tmp_path):
    simulation = foldhop.SimulationSettings(temperature=0.8, budget="1000frames")
    glu7(tmp_path, trajectories=None, stride=1, lag=None, simulation=simulation)
    run = glu7(tmp_path)
    assert (run.sampling, run.summary["temperature"], run.time_unit) == (None, None, "ns")
    assert not (tmp_path / "tables/sampling_rounds.csv").exists()


def test_relaxed_structures_become_the_centres(glu7, tmp_path):
    from foldhop.workflow.backmap import run_backmap

    raw = glu7(tmp_path)
    options = {"limit": 4, "solvent": "implicit", "time": "0.4ps", "threads": 1}
    drifts = [r.drift_sch for r in quietly(run_backmap, tmp_path, **options).relaxations.values()]
    run = glu7(tmp_path, relaxed=True)
    assert run.summary["relaxed"]["n_structures"] == 4
    assert run.summary["relaxed"]["max_drift_sch"] == max(drifts)
    assert not np.array_equal(run.basis.centres_nm, raw.basis.centres_nm)
    with pytest.raises(foldhop.FoldhopError, match="backmapped was made from other paths"):
        glu7(tmp_path, seed=1)


def test_openmm_runs_are_in_nanoseconds_and_are_never_made_twice(data, tmp_path, monkeypatch):
    line = ("run", data / "trajectories/glu7/helix.pdb", "--engine", "openmm", "--paths", 2)
    line += ("--solvent", "implicit", "--dt", "20fs", "--budget", "2.4ps", "--threads", 1)
    ended = command(*line, "-o", tmp_path)
    assert ended.exit_code == 0, ended.output
    summary = foldhop.load(tmp_path).summary
    assert (summary["time_unit"], summary["frame_time"]) == ("ns", 2e-5)
    assert (summary["temperature"], summary["sampling"]["temperature"]) == (None, 300)
    assert "viscosity" in ended.stderr

    shutil.rmtree(tmp_path / "foldhop-store/sampling")
    monkeypatch.delattr("foldhop.allatom.OpenMMEngine.run")
    assert command(*line, "-o", tmp_path).exit_code == 0
    assert foldhop.load(tmp_path).summary == summary


@dataclass
class Counting:
    frame_time: float = 0.5
    asked: list = field(default_factory=list)

    def run(self, starts, n_frames, seed):
        self.asked += [start.number for start in starts]
        states = {n_frames - 1: bytes([seed, 0]), 0: b""}
        return [Run(ca_nm=np.stack([s.ca_nm] * n_frames), checkpoints=states) for s in starts]


def test_a_kept_run_serves_only_the_very_same_request(tmp_path):
    engine = Counting()
    kept = KeptRuns(engine, tmp_path / "runs", "one engine")
    same = {"number": 0, "ca_nm": np.ones((4, 3), np.float32)}
    for _ in range(2):
        (run,) = kept.run([Start(**same)], 3, 7)
        assert (run.ca_nm.shape, run.checkpoints) == ((3, 4, 3), {2: b"\x07\x00", 0: b""})
    assert len(engine.asked) == 1
    for change in {"number": 1}, {"ca_nm": np.zeros((4, 3), np.float32)}, {"checkpoint": b""}:
        kept.run([Start(**same | change)], 3, 7)
    kept.run([Start(**same)], 4, 7)
    kept.run([Start(**same)], 3, 8)
    KeptRuns(engine, tmp_path / "runs", "another engine").run([Start(**same)], 3, 7)
    assert len(engine.asked) == 7
    assert pickle.loads(pickle.dumps(kept)).frame_time == 0.5
