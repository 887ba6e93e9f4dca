"""A directory of each format opens, and means what it meant. `stored/make.py` made them."""

import json
import shutil
from pathlib import Path

import numpy as np
import pytest

import foldhop
from foldhop.store import FORMAT
from foldhop.workflow.network import load_network
from jobs import command, leaves


@pytest.fixture(
    params=sorted(Path(__file__).parent.glob("stored/format-?.zip")), ids=lambda p: p.stem
)
def stored(request, tmp_path):
    shutil.unpack_archive(request.param, tmp_path)
    return tmp_path


def test_the_stored_models_still_give_the_stored_coordinates(stored):
    run = foldhop.load(stored)
    assert (len(run.structure), len(run.paths), run.time_unit) == (15, 6, "reduced")
    assert run.paths[0].maps == foldhop.contact_maps(run.paths[0].ca_nm)
    assert run.folding.mfpt_fold * run.frame_time == run.summary["folding"]["mfpt_fold"]
    for ca_nm, coordinates in zip(run.sampling.ca_nm, run.coordinates, strict=True):
        modes = run.koopman.transform(run.basis.transform(ca_nm))
        np.testing.assert_allclose(modes[:, 0], coordinates[:, 0], atol=1e-2)
    assert load_network(stored).network.counts.sum() == sum(map(len, run.sampling.ca_nm[:20]))


@pytest.mark.usefixtures("hurried")
def test_a_later_version_reports_the_same_numbers(stored, monkeypatch):
    before = json.loads((stored / "summary.json").read_text()) | {"format": FORMAT}
    monkeypatch.setattr("foldhop._core.VERSION", "99.0.0")
    assert command("report", stored).exit_code == 0
    after = leaves(json.loads((stored / "summary.json").read_text()))
    numbers = {key: value for key, value in leaves(before).items() if not isinstance(value, str)}
    assert {key: after[key] for key in numbers} == pytest.approx(numbers)
    pages = {path.name for path in stored.glob("*.html")}
    assert pages == {"report.html", "report-paths.html", "report-network.html"}
