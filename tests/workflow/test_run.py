"""The main job gives known answers, and says them in the right units."""

import csv
import html
import json
import tracemalloc
from dataclasses import replace
from types import SimpleNamespace

import mdtraj
import numpy as np
import pytest

import foldhop
from foldhop.basis import check_coverage
from foldhop.dataset import Dataset
from foldhop.errors import DataError
from foldhop.workflow.stages import modes
from jobs import assert_same_to_rounding, command, leaves, quietly
from remarks import codes, warning
from systems import NATIVE, TWO_STATE, shake


@pytest.fixture(scope="module")
def ci2(data, tmp_path_factory):
    """The whole command, with nothing patched: what it printed, and its results."""
    folder, output = data / "trajectories/ci2", tmp_path_factory.mktemp("ci2")
    arguments = folder / "native.gro", folder / "run.dcd", "--lag", "5frames", "--threads", 1
    ended = command("run", *arguments, "--compare-distances", "-o", output)
    assert ended.exit_code == 0, ended.output
    return ended, foldhop.load(output)


def test_ci2_relaxes_as_counted_along_a_coordinate_that_tells_folded_from_unfolded(ci2, data):
    _, run = ci2
    assert 30 <= run.summary["koopman"]["timescales"][0] <= 60
    assert [state["label"] for state in run.summary["states"]] == ["unfolded", "folded"]
    assert run.summary["folding"]["folded_population"] == pytest.approx(0.61, abs=0.15)

    folder = data / "trajectories/ci2"
    native = mdtraj.load(folder / "native.gro")
    pairs = np.transpose(np.triu_indices(native.n_atoms, 3))
    pairs = pairs[mdtraj.compute_distances(native, pairs, periodic=False)[0] < 0.8]
    frames = mdtraj.load(folder / "run.dcd", top=native)
    q = np.mean(mdtraj.compute_distances(frames, pairs, periodic=False) < 0.8, axis=1)
    slowest = run.coordinates[0][:, 0] * np.sign(run.summary["koopman"]["q_correlations"][0])
    assert np.quantile(slowest[q < 0.4], 0.99) < np.quantile(slowest[q > 0.7], 0.01)


def test_the_terminal_the_summary_and_the_files_agree(ci2):
    ended, run = ci2
    summary = json.loads((run.directory / "summary.json").read_text(), parse_constant=pytest.fail)
    assert summary == run.summary
    assert (summary["format"], summary["n_residues"], summary["lag"]) == (3, 65, 5)
    assert (summary["time_unit"], summary["frame_time"]) == ("frames", 1)
    assert summary["basis"]["n_functions"] == run.basis.transform(run.structure.ca_nm).shape[1]
    assert summary["msm"]["timescale_errors"] == run.msm.timescale_errors[:1].tolist()
    assert summary["folding"]["mfpt_fold"] == run.folding.mfpt_fold
    assert summary["comparison"]["verdict"] in ended.stdout
    assert "at a lag of 5 frames" in ended.stdout
    assert "no-frame-time" in codes(summary)
    assert ended.stderr.splitlines() == [f"Warning: {text}" for text in summary["warnings"]]

    with (run.directory / "tables/timescales.csv").open(encoding="utf-8") as table:
        assert float(list(csv.reader(table))[1][1]) == summary["koopman"]["timescales"][0]
    for figure in ("implied_timescales", "free_energy"):
        assert (run.directory / f"figures/{figure}.png").read_bytes().startswith(b"\x89PNG")
    folded = mdtraj.load(run.directory / "states/F.pdb")
    np.testing.assert_allclose(folded.xyz, run.states[1].ensemble.ca_nm, atol=1e-4)


@pytest.mark.usefixtures("hurried")
class TestSmallRuns:
    def test_glu7_is_in_nanoseconds_and_mostly_helical(self, glu7, tmp_path):
        run = glu7(tmp_path, stride=1, lag=None, n_paths=None)
        assert (run.summary["time_unit"], run.summary["frame_time"]) == ("ns", 0.5)
        assert run.summary["lag"] == 0.5 * run.koopman.lagtime
        unfolded, between, folded = run.states
        assert (between.label, folded.label) == ("intermediate", "folded")
        assert run.summary["folding"]["folded_population"] == pytest.approx(folded.population)
        # By Q alone, a broken helix counts as folded until it has reached the unfolded end.
        run = glu7(tmp_path, stride=1, lag=None, n_paths=None, n_states=2)
        assert np.mean(run.mechanism.frames.sides == 1) == pytest.approx(0.8, abs=0.02)
        assert run.summary["folding"]["folded_population"] == pytest.approx(0.9, abs=0.02)
        assert unfolded.population == pytest.approx(0.1, abs=0.02)

    def test_five_chignolin_files_give_no_pair_across_two(self, data, tmp_path):
        folder = data / "trajectories/chignolin"
        files = sorted(folder.glob("walker_*.xtc"))
        options = "--top", folder / "top.pdb", "--lag", "10frames", "--threads", 1
        ended = command("run", data / "structures/5AWL.pdb", *files, *options, "-o", tmp_path)
        assert ended.exit_code == 0, ended.output
        run = foldhop.load(tmp_path)
        assert [len(values) for values in run.coordinates] == [2000] * 5
        assert [origin.name for origin in run.provenance.origins] == [str(f) for f in files]
        assert run.koopman.n_pairs == 5 * (2000 - 10)

    def test_exact_rates_come_out_in_physical_time_under_a_stride(self, tmp_path):
        runs = TWO_STATE.run("UFFU", 8000, noise_nm=0.01)
        options = {"dt": "200ps", "stride": 4, "lag": "4ns", "n_paths": 2, "threads": 1}
        summary = quietly(foldhop.run, NATIVE, runs, output=tmp_path, **options).summary
        fold, unfold = (0.2 * TWO_STATE.passage_time(*ends) for ends in ("UF", "FU"))
        assert (summary["frame_time"], summary["lag"]) == (0.8, 4)
        for model in ("koopman", "msm"):
            slowest = summary[model]["timescales"][0]
            assert slowest == pytest.approx(1 / (1 / fold + 1 / unfold), rel=0.2)
        assert summary["folding"]["mfpt_fold"] == pytest.approx(fold, rel=0.25)
        assert summary["folding"]["mfpt_unfold"] == pytest.approx(unfold, rel=0.25)

    def test_a_threshold_is_a_physical_time(self, glu7, tmp_path):
        assert glu7(tmp_path, threshold="9ns").mechanism.clustering.threshold == 9 / (4 * 0.5)

    def test_dt_scales_every_time_in_the_summary_and_nothing_else(self, glu7, tmp_path):
        sentences = {"warnings": [], "findings": [], "checks": []}
        before, after = (
            leaves(glu7(tmp_path, dt=dt, lag="20frames").summary | sentences)
            for dt in ("0.5ns", "1.5ns")
        )
        times = ("timescale", "mfpt", "lifetime", ".lag", "frame_time", "path_time")
        expected = {
            key: 3 * value if value and any(word in key for word in times) else value
            for key, value in before.items()
        }
        assert after == pytest.approx(expected)

    def test_the_basis_is_adapted_and_far_frames_are_reported(self, glu7, tmp_path, monkeypatch):
        run = glu7(tmp_path / "default")
        assert len(run.basis.projection.axes) > len(foldhop.build_basis(run.paths).projection.axes)
        assert run.summary["coverage"] == {"far_fraction": 0, "distances_added": False}
        narrow = replace(run.basis, widths=(run.basis.widths[0] / 20,))
        monkeypatch.setattr(modes, "check_coverage", lambda _, data: check_coverage(narrow, data))
        poor = glu7(tmp_path / "poor")
        assert poor.summary["coverage"]["far_fraction"] > 0.05
        assert warning(poor, "far-frames").text() in poor.summary["warnings"]

    def test_a_reused_result_warns_like_a_new_one(self, data, tmp_path):
        files = [data / "trajectories/glu7" / name for name in ("helix.pdb", "run.xtc")]
        for _ in range(2):
            with pytest.warns(foldhop.FoldhopWarning) as raised:
                run = foldhop.run(*files, output=tmp_path, dt="1ns", stride=8, n_paths=2, threads=1)
            assert [str(warning.message) for warning in raised] == run.summary["warnings"]

    def test_runs_that_only_fold_give_that_time_alone_between_the_given_ends(self, tmp_path):
        runs = [shake(["U"] * wait + ["A"] * 3 + ["F"] * 20, wait) for wait in range(20, 60, 2)]
        options = {"output": tmp_path, "dt": "1ns", "n_paths": 2, "threads": 1}
        for ends, expected in (None, 42), ((0.2, 0.3), 39):
            run = quietly(foldhop.run, NATIVE, runs, ends=ends, **options)
            folding = run.summary["folding"]
            assert folding["ends"] == list(ends or (0.2, 0.75))
            assert folding["mfpt_fold"] == pytest.approx(expected)
            assert folding["mfpt_unfold"] is folding["folded_population"] is None
            assert "Unfolding time: left out" in str(run)
            assert (tmp_path / "figures/survival.png").exists()
        with pytest.raises(foldhop.FoldhopError, match="two rising values of Q"):
            foldhop.run(NATIVE, runs, ends="0.8,0.2", **options)

    def test_data_with_no_folding_event_keeps_the_keys_and_the_report(self, glu7, data, tmp_path):
        folder = data / "trajectories/glu7"
        helical = mdtraj.load(folder / "run.xtc", top=folder / "helix.pdb")[3500:3620]
        summary = glu7(tmp_path, trajectories=helical, stride=1, lag="1frames").summary
        assert summary["folding"]["mfpt_fold"] is None
        assert summary["limitation"] in summary["warnings"]
        page = html.unescape((tmp_path / "report.html").read_text("utf-8"))
        assert summary["limitation"].lower() in page.lower()

    def test_a_failed_comparison_costs_only_the_comparison(self, glu7, tmp_path, monkeypatch):
        def fail(*_, **__):
            raise DataError("nothing varies")

        monkeypatch.setattr("foldhop.workflow.stages.baseline.compare_with_distances", fail)
        run = glu7(tmp_path, compare_distances=True)
        assert run.comparison is None
        assert run.folding
        assert warning(run, "not-compared", why="nothing varies").text() in run.summary["warnings"]

    def test_a_comparison_that_was_not_asked_for_is_made_when_it_is_read(self, glu7, tmp_path):
        plain = glu7(tmp_path)
        assert plain.summary["comparison"] is None
        late = plain.comparison
        asked = glu7(tmp_path, compare_distances=True)
        assert late.verdict == asked.summary["comparison"]["verdict"]
        assert late.timescales == pytest.approx(asked.comparison.timescales)

    def test_streamed_features_give_the_result_of_kept_ones(self, glu7, tmp_path, monkeypatch):
        kept = glu7(tmp_path / "kept")
        monkeypatch.setattr("foldhop.workflow.stages.modes.MAX_FEATURE_BYTES", 0)
        assert_same_to_rounding(glu7(tmp_path / "streamed").summary, kept.summary)


def test_large_features_are_never_held_whole():
    class Wide:
        n_functions = 1000

        def transform(self, ca_nm):
            return np.repeat(ca_nm[:, 0, :1], self.n_functions, axis=1)

    lengths = [50_000, 3, 4096, 1, 30_000]
    ca_nm = [np.random.default_rng(n).random((n, 1, 3), np.float32) for n in lengths]
    features = modes.Features(Wide(), Dataset.of(ca_nm))
    tracemalloc.start()
    projected = modes.coordinates.function(SimpleNamespace(transform=lambda x: x[:, :7]), features)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 4 * Wide.n_functions * sum(lengths) / 8
    for values, frames in zip(projected.by_trajectory(), ca_nm, strict=True):
        np.testing.assert_array_equal(values, np.repeat(frames[:, 0, :1], 5, axis=1))
