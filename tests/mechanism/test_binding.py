"""Binding, in frames of a leucine zipper that follow a known chain of states."""

import json
from dataclasses import replace

import numpy as np
import pytest

import foldhop
from foldhop.dataset import Dataset
from foldhop.findings import Wording
from foldhop.mechanism.binding import analyse_binding
from input_files import load

LOOSE, FOLDED_APART, BOUND = range(3)


@pytest.fixture(scope="module")
def zipper(data):
    return load(data / "linked/2ZTA.pdb", "A,B")


def conformations(zipper):
    """The second chain is a helix throughout."""
    apart = zipper.ca_nm + 9 * zipper.chain_of[:, None]
    loose, places = apart.copy(), np.arange(31)
    loose[:31] = np.column_stack([0.33 * places, 0.19 * (places % 2), 0 * places])
    return np.array([loose, apart, zipper.ca_nm], np.float32)


def frames_of(zipper, cycle, mean_waits, n_cycles=150):
    rng = np.random.default_rng(0)
    waits = rng.geometric(1 / np.array(mean_waits), (n_cycles, len(cycle)))
    states = np.repeat(np.tile(cycle, n_cycles), waits.ravel())
    noise = rng.normal(0, 0.01, (len(states), 62, 3)).astype(np.float32)
    return conformations(zipper)[states] + noise, states


@pytest.mark.parametrize(
    ("cycle", "waits", "order"),
    [
        ([LOOSE, FOLDED_APART, BOUND, FOLDED_APART], [26, 2, 15, 2], "before"),
        ([LOOSE, BOUND], [30, 15], "after"),
        ([LOOSE, BOUND, FOLDED_APART, BOUND], [30, 15, 30, 15], "either"),
    ],
)
def test_times_population_and_order(zipper, cycle, waits, order):
    ca_nm, states = frames_of(zipper, cycle, waits)
    found = analyse_binding([ca_nm], replace(zipper, residue_names=("ALA",) * 31 + ("LEU",) * 31))
    is_bound = states == BOUND
    n_bindings = np.sum(np.diff(is_bound.astype(int)) == 1)
    assert found.n_bindings == n_bindings
    assert found.bind.value == pytest.approx(np.sum(~is_bound) / n_bindings, rel=0.03)
    assert found.unbind.value == pytest.approx(is_bound.sum() / n_bindings, rel=0.03)
    assert found.population.value == pytest.approx(is_bound.mean(), abs=0.01)
    assert [chain.order for chain in found.chains] == [order, "before"]


def test_identical_chains_are_pooled(zipper):
    ca_nm, _ = frames_of(zipper, [LOOSE, BOUND], [30, 15], 30)
    (both,) = analyse_binding([ca_nm], zipper).chains
    assert (both.name, both.folded_first.value) == ("A/B", pytest.approx(0.5))
    assert both.unbound.value == pytest.approx(both.bound.value / 2, abs=0.02)


def test_biased_frames_give_a_population_and_no_times(zipper):
    ca_nm, states = frames_of(zipper, [LOOSE, BOUND], [30, 15], 30)
    weights = np.where(states == BOUND, 4.0, 1.0)
    why = Wording("biased", "biased")()
    found = analyse_binding(
        Dataset(segments=(ca_nm,), log_weights=np.log(weights), untimed=why), zipper
    )
    assert found.bind is found.unbind is None
    assert found.population.value == pytest.approx(weights[states == BOUND].sum() / weights.sum())


def test_chains_that_do_not_touch(zipper):
    apart = replace(zipper, ca_nm=conformations(zipper)[1], atoms=None)
    assert "do not touch" in analyse_binding([conformations(zipper)], apart).warnings[0]


@pytest.mark.filterwarnings("ignore::foldhop.FoldhopWarning")
def test_a_run_reports_binding(data, zipper, tmp_path, monkeypatch):
    monkeypatch.setattr("foldhop.report.page.figure_files", lambda one: {"png": b""})
    ca_nm, states = frames_of(zipper, [LOOSE, BOUND], [30, 15], 30)
    native = data / "linked/2ZTA.pdb"
    foldhop.run(native, [ca_nm], output=tmp_path, chain="A,B", dt="2ns", n_paths=2, n_functions=20)
    binding = json.loads((tmp_path / "summary.json").read_text())["binding"]
    assert binding["mfpt_bind"] == pytest.approx(2 * np.sum(states == LOOSE) / 30, rel=0.1)
    assert (tmp_path / "tables/binding.csv").is_file()
