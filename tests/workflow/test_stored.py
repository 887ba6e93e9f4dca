"""A directory of each format opens, and means what it meant. `stored/make.py` made them."""

import json
import re
import shutil
from pathlib import Path

import numpy as np
import pytest

import foldhop
from foldhop.errors import StoreError
from foldhop.store import FORMAT
from foldhop.workflow import load_frames, load_network, run_backmap
from jobs import command, leaves, outputs, quietly

pytestmark = pytest.mark.usefixtures("hurried")

ARCHIVES = Path(__file__).parent / "stored"
TRAJECTORIES = ["trajectories/run_001.xtc", "trajectories/run_002.xtc"]


def archives(pattern):
    @pytest.fixture(params=sorted(ARCHIVES.glob(pattern)), ids=lambda path: path.stem)
    def unpacked(request, tmp_path, monkeypatch):
        shutil.unpack_archive(request.param, tmp_path)
        monkeypatch.chdir(tmp_path)
        return tmp_path

    return unpacked


stored, seeded, full = map(archives, ["format-*.zip", "format-?.zip", "format-?-all.zip"])


def costly(directory):
    folders = "backmapped/", "trajectories/", "seeds/"
    return {name: data for name, data in outputs(directory).items() if name.startswith(folders)}


def test_the_stored_models_still_give_the_stored_coordinates(seeded):
    run, frames = foldhop.load(seeded), load_frames(seeded)
    assert (len(run.structure), len(run.paths), run.time_unit) == (15, 6, "reduced")
    assert run.paths[0].maps == foldhop.contact_maps(run.paths[0].ca_nm)
    assert run.folding.mfpt_fold * run.frame_time == run.summary["folding"]["mfpt_fold"]
    for ca_nm, coordinates in zip(frames, run.coordinates, strict=True):
        modes = run.koopman.transform(run.basis.transform(ca_nm))
        np.testing.assert_allclose(modes[:, 0], coordinates[:, 0], atol=1e-2)
    assert load_network(seeded).network.counts.sum() == sum(map(len, run.sampling.ca_nm[:20]))


def test_loading_changes_nothing(full):
    before = {path: path.read_bytes() for path in full.rglob("*") if path.is_file()}
    run = foldhop.load(full)
    assert [origin.name for origin in run.provenance.origins] == TRAJECTORIES
    assert (run.provenance.settings.seed, len(run.provenance.drift_sch)) == (3, 4)
    assert load_network(full).network.counts.sum() == run.summary["data"]["n_frames"] / 2
    assert before == {path: path.read_bytes() for path in full.rglob("*") if path.is_file()}


def test_a_later_version_reports_the_same_numbers_and_warnings(stored, monkeypatch):
    before = json.loads((stored / "summary.json").read_text()) | {"format": FORMAT}
    monkeypatch.setattr("foldhop._core.VERSION", "99.0.0")
    ended = command("report", stored)
    assert ended.exit_code == 0, ended.output
    summary = json.loads((stored / "summary.json").read_text())
    assert set(summary["commands"]) == set(before["commands"])
    for warning in before["warnings"]:  # The times in one may have changed their unit.
        assert re.split(r"[\d.,]+ frames", warning)[0] in "".join(summary["warnings"])
    after = leaves(summary)
    numbers = {key: value for key, value in leaves(before).items() if not isinstance(value, str)}
    assert numbers.keys() - after.keys() == set()
    assert {key: after[key] for key in numbers} == pytest.approx(numbers)
    pages = {path.name for path in stored.glob("*.html")}
    assert pages >= {"report.html", "report-paths.html", "report-network.html"}


def test_costly_results_serve_new_runs_as_they_are(full, monkeypatch, stages_done):
    before, centres = costly(full), foldhop.load(full).summary["relaxed"]
    monkeypatch.setattr("foldhop._core.VERSION", "99.0.0")
    for lag in "2frames", "3frames":
        run = quietly(foldhop.run, "native.pdb", TRAJECTORIES, output=full, relaxed=True, lag=lag)
        assert (len(run.paths), run.summary["seed"], run.summary["relaxed"]) == (4, 3, centres)
    options = "--paths", 4, "--seed", 3, "--functions", 16
    assert command("paths", "native.pdb", "-o", full, *options).exit_code == 0
    options = "--steps", 400_000, "--runs", 2, "--interval", 500
    assert command("simulate", "native.pdb", "-o", full, *options).exit_code == 0
    again = quietly(run_backmap, full, limit=4, solvent="implicit", time="0.1ps")
    assert len(again.relaxations) == 4
    assert costly(full) == before
    assert not [name for name in stages_done if name.startswith("backmap-") and name[-1].isdigit()]
    assert {"paths", "conditions", "trajectories"}.isdisjoint(stages_done)


def test_other_settings_still_cannot_cost_them(full):
    before = costly(full)
    with pytest.raises(StoreError, match="backmapped was made from other paths"):
        quietly(foldhop.run, "native.pdb", TRAJECTORIES, output=full, seed=4)
    ended = command("simulate", "native.pdb", "-o", full, "--steps", 1000, "--temperature", 1)
    assert "trajectories was made from other conditions" in ended.stderr
    assert costly(full) == before
