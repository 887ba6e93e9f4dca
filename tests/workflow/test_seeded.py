"""A run with no trajectories."""

import csv
import pickle
import shutil
import signal
from dataclasses import dataclass, field, replace

import numpy as np
import pytest

import foldhop
from foldhop.dynamics import GoEngine, Start, Walk, strategy
from foldhop.errors import LimitError
from foldhop.workflow.kept_runs import KeptRuns
from input_files import helix
from jobs import command, quietly
from remarks import warning

pytestmark = pytest.mark.usefixtures("hurried")

VILLIN = "run", "--example", "villin", "--residues", "12-33", "--paths", 4, "--threads", 1
SMALL = "--budget", "8000frames", "--target-error", 0.01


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
    for file in ("report.html", "tables/passage_times.csv", "tables/sampling_rounds.csv"):
        assert "reduced time units" in (run.directory / file).read_text("utf-8")


def test_a_chain_too_long_for_the_default_budget_is_refused(tmp_path):
    with pytest.raises(LimitError, match=r"cannot fold 501 residues.*give a --budget"):
        foldhop.run(helix(501), output=tmp_path)


def test_the_budget_holds_and_its_end_is_told(villin):
    ended, run = villin
    assert 7000 < run.sampling.n_frames_simulated <= 8000
    assert not run.summary["sampling"]["converged"]
    assert "budget ended" in ended.stdout
    assert "budget ended" in ended.stderr
    assert run.summary["frame_time"] == run.sampling.frame_time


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
    assert stages_done[0] == "sampling"
    assert foldhop.load(output).summary["temperature"] == 1.25


def test_shots_give_a_papers_numbers_and_no_timescale_and_outlive_a_kill(
    data, tmp_path, monkeypatch
):
    monkeypatch.setattr(strategy, "_WORTH_PLAIN", 0)
    monkeypatch.setattr(strategy, "_BREAK_EVEN", 0)
    monkeypatch.setattr("foldhop.workflow.stages.simulated._SECONDS_WORTH_REDOING", 0)
    line = "run", data / "structures/2HBA.pdb", "--chain", "A", "--residues", "1-39", "--paths", 4
    line += "--functions", 50, "--target-error", 0.3, "--threads", 1, "-o", tmp_path
    with monkeypatch.context() as patch:
        patch.setattr(GoEngine, "shoot", lambda *_: signal.raise_signal(signal.SIGINT))
        assert command(*line).exit_code != 0
    made, advance = [], GoEngine.run
    monkeypatch.setattr(GoEngine, "run", lambda *call: made.append(call[1][0]) or advance(*call))
    ended = command(*line)
    assert ended.exit_code == 0, ended.output
    assert all(start.number > 100 for start in made)
    assert not (tmp_path / "foldhop-store/go-runs").exists()

    run = foldhop.load(tmp_path)
    folding, found = run.summary["folding"], run.summary["thermodynamics"]
    assert run.summary["sampling"]["method"] == "shots"
    path = foldhop.export_frames(tmp_path, tmp_path / "path.pdb", path=2)
    assert (path.n_atoms, path.n_frames) == (39, run.sampling.kinetics.paths.lengths[1])
    assert path.table["q"][0] < 0.5 < path.table["q"][-1]
    assert folding["mfpt_fold"] == pytest.approx(run.sampling.kinetics.fold.value)
    assert 0 < folding["mfpt_fold_error"] < 0.35 * folding["mfpt_fold"]
    assert folding["folded_population"] == pytest.approx(0.5, abs=0.1)
    assert folding["orders"]
    assert found["folding_temperature"] == pytest.approx(run.summary["temperature"], rel=0.01)
    assert 0 < found["barrier_kt_error"] < found["barrier_kt"] < 3
    assert run.koopman.transform(run.basis.transform(run.sampling.ca_nm[0])).any()
    assert run.msm
    assert run.summary["koopman"]["timescales"] == run.summary["msm"]["timescales"] == []
    assert "half folded by construction" in ended.stdout
    answer = (tmp_path / "report.html").read_text("utf-8").split("A transition path")[0]
    assert "near 50% by construction" in answer
    rows = list(csv.DictReader((tmp_path / "tables/phi.csv").read_text("utf-8").splitlines()))
    [row] = (row for row in rows if row["residue"] == "5")
    [index] = (k for k, one in enumerate(run.alanine_scan.mutations) if one.residue == 4)
    for keys, found in (
        (("phi", "error"), run.alanine_scan.phi[index]),
        (("contact_fraction", "error of contact_fraction"), run.sampling.phi[4]),
    ):
        assert [float(row[key]) for key in keys] == pytest.approx([found.value, found.error])


def test_walkers_that_have_not_mixed_leave_no_number(data, tmp_path):
    options = {"n_paths": 2, "n_functions": 50, "budget": "300frames", "threads": 1}
    run = quietly(foldhop.run, data / "structures/1PGB.pdb", output=tmp_path, **options)
    folding, found = run.summary["folding"], run.summary["thermodynamics"]
    assert folding["mfpt_fold"] is folding["folded_population"] is None
    assert found["barrier_kt"] is found["folding_temperature"] is None
    assert all(state["population"] is None for state in run.summary["states"])
    assert warning(run, "umbrellas-unresolved").text(run.clock) == run.summary["limitation"]


@pytest.mark.parametrize(
    ("option", "message"),
    [
        (("--paths", 10**6), "paths"),
        (("--budget", "20frames"), "at least 100 frames"),
        (("--temperature", 300), "not in kelvin"),
        (("--ends", "0.9,0.1"), "rising values"),
        (("--functions", 0), "functions"),
    ],
)
def test_limits_are_checked_before_any_sampling(option, message, tmp_path, monkeypatch):
    monkeypatch.delattr(GoEngine, "run")
    ended = command(*VILLIN, *option, "-o", tmp_path)
    assert ended.exit_code != 0
    assert message in ended.stderr


def test_given_trajectories_leave_no_trace_of_an_earlier_simulation(glu7, tmp_path):
    simulation = {"temperature": 0.8, "budget": "1000frames"}
    glu7(tmp_path, trajectories=None, stride=1, lag=None, **simulation)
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
    monkeypatch.setattr("foldhop.allatom.OpenMMEngine._begin", None)
    assert command(*line, "-o", tmp_path).exit_code == 0
    assert foldhop.load(tmp_path).summary == summary


@dataclass
class Counting:
    frame_time: float = 0.5
    asked: list = field(default_factory=list)

    def run(self, starts, n_frames, seed):
        self.asked += [start.number for start in starts]
        states = {n_frames - 1: bytes([seed, 0]), 0: b""}
        walk = Walk(ca_nm=None, q=np.ones(n_frames), energy=np.ones(n_frames), checkpoints=states)
        return [replace(walk, ca_nm=np.stack([s.ca_nm] * n_frames)) for s in starts]


def test_a_kept_run_serves_only_the_very_same_request(tmp_path):
    engine = Counting()
    kept = KeptRuns(engine, tmp_path / "runs", "one engine")
    same = {"number": 0, "temperature": 1.0, "ca_nm": np.ones((4, 3), np.float32)}
    for _ in range(2):
        (run,) = kept.run([Start(**same)], 3, 7)
        assert (run.ca_nm.shape, run.checkpoints) == ((3, 4, 3), {2: b"\x07\x00", 0: b""})
    assert len(engine.asked) == 1
    changes = [{"number": 1}, {"ca_nm": np.zeros((4, 3), np.float32)}, {"checkpoint": b""}]
    for change in [*changes, {"temperature": 1.1}, {"umbrella": np.ones(221)}]:
        kept.run([Start(**same | change)], 3, 7)
    kept.run([Start(**same)], 4, 7)
    kept.run([Start(**same)], 3, 8)
    KeptRuns(engine, tmp_path / "runs", "another engine").run([Start(**same)], 3, 7)
    assert len(engine.asked) == 9
    assert pickle.loads(pickle.dumps(kept)).frame_time == 0.5


def test_runs_are_kept_only_once_they_would_be_costly_to_lose(tmp_path):
    engine, start = Counting(), Start(number=0, temperature=1.0, ca_nm=np.ones((4, 3), np.float32))
    for kept_from in np.inf, np.inf, 0, np.inf:
        KeptRuns(engine, tmp_path, "engine", kept_from).run([start], 3, 7)
    assert len(engine.asked) == 3
