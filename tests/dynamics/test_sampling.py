from dataclasses import replace

import numpy as np
import pytest
from scipy.special import softmax

from dynamics.double_well import GAP, MIDPOINT, N_MODES, SITES, SITES_NM, DoubleWell
from foldhop import FoldhopWarning, InputError, fit_koopman, load_structure
from foldhop.basis.distances import inverse_distances
from foldhop.dynamics import (
    GoEngine,
    GoModel,
    Sampling,
    sample_equilibrium,
    sample_folding,
    simulate,
    strategy,
    walkers,
)
from foldhop.dynamics.weighted_walkers import WeightedWalkers
from foldhop.markov import Visits
from foldhop.native import Ends
from foldhop.native.basins import Q_EDGES, centres
from foldhop.store import codec, fingerprint
from foldhop.workflow.kept_runs import KeptRuns

pytestmark = pytest.mark.filterwarnings("ignore::foldhop.FoldhopWarning")


def sample(engine, **options):
    return sample_folding(engine, SITES_NM, **{"target_error": 0.2} | options)


def times(sampling):
    found = sampling.kinetics
    return found.fold, found.unfold, found.path_time


def codes(sampling):
    return [finding.code for finding in sampling.findings if finding.severity == "warning"]


@pytest.mark.parametrize(
    ("engine", "method"),
    [
        (DoubleWell(barrier=1), "plain"),
        (DoubleWell(barrier=7, sticky=0.2), "shots"),
        (DoubleWell(barrier=4, temperature=1.0), "shots"),
        (DoubleWell(barrier=6, middle=7.5, sticky=0.3), "shots"),
    ],
    ids=["low", "hidden bottleneck", "far below the midpoint", "intermediate"],
)
def test_times_are_right_and_their_errors_honest(engine, method):
    samplings = [sample(engine, seed=seed) for seed in range(16)]
    assert {(each.method, each.converged) for each in samplings} == {(method, True)}
    logs = [[one.map(np.log) for one in times(each)] for each in samplings]
    misses = [[one.value for one in row] for row in logs] - np.log(engine.exact(engine.temperature))
    assert np.abs(misses.mean(axis=0)).max() < 0.15
    scores = misses / [[one.error for one in row] for row in logs]
    assert 0.6 < np.sqrt(np.mean(scores**2)) < 1.5


def test_shots_tell_to_which_side_an_intermediate_belongs(monkeypatch):
    all_folded = 1.0 * (centres(Q_EDGES) > 0.3)
    monkeypatch.setattr(WeightedWalkers, "committors", all_folded)
    engine = DoubleWell(barrier=5, middle=6.5, sticky=0.1)
    sampling = sample(engine, target_error=0.3)
    fold, unfold, _ = (one.value for one in times(sampling))
    exact = np.divide(*engine.exact(MIDPOINT)[:2])
    assert sampling.method == "shots"
    assert exact > 2
    assert abs(np.log(fold / unfold / exact)) < 0.7


@pytest.fixture(scope="module")
def slow():
    engine = DoubleWell(barrier=12, temperature=0.9)
    return engine, sample(engine, seek_midpoint=True, target_error=0.1)


def test_the_midpoint_and_its_thermodynamics_are_found_from_far_off(slow):
    engine, sampling = slow
    found = sampling.equilibrium
    assert found.temperature == pytest.approx(MIDPOINT, abs=0.02)
    assert found.population.value == pytest.approx(0.5, abs=0.04)
    assert found.profile.barrier.value == pytest.approx(12, abs=0.4)
    midpoint = found.melting.folding_temperature
    assert abs(midpoint.value - MIDPOINT) < 3 * midpoint.error < 0.03
    temperatures = found.melting.temperatures
    shares = softmax([-engine.free_energy(one) for one in temperatures], axis=1)
    capacity = N_MODES + (GAP / temperatures) ** 2 * (shares @ SITES**2 - (shares @ SITES) ** 2)
    assert found.melting.heat_capacity.value == pytest.approx(capacity, rel=0.3)
    assert np.diff(found.stability_by_start.value) == pytest.approx(0, abs=1)


def test_a_high_barrier_costs_a_small_share_of_one_wait(slow):
    engine, sampling = slow
    exact = engine.exact(sampling.equilibrium.temperature)
    assert [one.value for one in times(sampling)] == pytest.approx(exact, rel=0.3)
    assert sampling.simulated_time < exact[0] / 5
    assert sampling.frames.untimed.code == "umbrella-frames"
    q = engine.q(np.concatenate(sampling.ca_nm))
    assert sampling.frames.weights @ (q > 0.5) == pytest.approx(0.5, abs=0.05)


def test_the_chevron_follows_the_rates_at_other_temperatures(slow):
    engine, sampling = slow
    chevron = sampling.kinetics.chevron
    exact = np.array([engine.exact(one)[:2] for one in chevron.temperatures])
    assert np.ptp(chevron.stability_kt.value) > 5
    assert chevron.fold_rate.value == pytest.approx(1 / exact[:, 0], rel=0.35)
    assert chevron.unfold_rate.value == pytest.approx(1 / exact[:, 1], rel=0.35)


def test_phi_says_where_the_barrier_is_and_paths_run_upward(slow):
    engine, sampling = slow
    inner = slice(4, 8)  # The other residues have one contact, and gain less than one.
    assert np.isnan(np.delete(sampling.phi.value, inner)).all()
    assert sampling.phi.value[inner] == pytest.approx(0.5, abs=0.02)
    cold = sample(DoubleWell(barrier=4, temperature=1.0))
    # The exact committor is a half at Q = 0.414, which is 0.395 of the way between the ends.
    assert cold.phi.value[inner] == pytest.approx(0.395, abs=0.04)
    for path in sampling.kinetics.paths.frames:
        assert Ends().sides(engine.q(path))[[0, -1]].tolist() == [0, 1]


def test_the_error_of_phi_covers_where_the_barrier_is():
    """The well is symmetric about its top, so φ is a half. The scan weighs the same frames."""
    engine, options = DoubleWell(barrier=2), {"ends": Ends(0.2, 0.75), "target_error": 0.3}
    phi = [sample_equilibrium(engine, SITES_NM, seed=seed, **options).phi[5] for seed in range(16)]
    scores = [(one.value - 0.5) / one.error for one in phi]
    assert 0.6 < np.sqrt(np.mean(np.square(scores))) < 1.5


def test_a_sampling_is_stored_whole(slow, tmp_path):
    codec.save(slow[1], tmp_path)
    assert fingerprint(codec.load(Sampling, tmp_path)) == fingerprint(slow[1])
    assert len(repr(slow[1])) < 150


class Boxed(DoubleWell):
    has_unlike_systems = True


def test_unlike_systems_give_times_and_nothing_at_other_temperatures():
    alike, unlike = sample(DoubleWell(barrier=4)), sample(Boxed(barrier=4))
    assert unlike.kinetics.fold.value == alike.kinetics.fold.value
    assert alike.equilibrium.melting and alike.kinetics.chevron
    assert unlike.equilibrium.melting is unlike.kinetics.chevron is None
    with pytest.raises(InputError, match="cannot tell a midpoint"):
        sample(Boxed(barrier=4), seek_midpoint=True)


class Mirroring(DoubleWell):
    """Every other walker has the other hand."""

    def run(self, starts, n_frames, seed):
        walks = zip(starts, super().run(starts, n_frames, seed), strict=True)
        hands = np.float32([[1, 1, 1], [-1, 1, 1]])
        return [replace(one, ca_nm=one.ca_nm * hands[start.number % 2]) for start, one in walks]


def test_a_mirror_image_is_not_folded():
    found = sample_equilibrium(Mirroring(barrier=5), SITES_NM, target_error=0.25)
    assert found.population.value == pytest.approx(0.25, abs=0.1)
    assert (Mirroring(barrier=5).q.hand(found.folded.ca_nm) > 0).all()


def test_walkers_that_cannot_cross_give_no_rate():
    with pytest.warns(FoldhopWarning):
        sampling = sample(DoubleWell(barrier=5, sticky=1e-4), max_frames=20_000)
    assert codes(sampling)[0] == "umbrellas-unresolved"
    assert not sampling.converged
    assert sampling.relative_error is None
    assert sampling.kinetics is None or sampling.kinetics.fold is None


def test_an_end_that_is_out_of_reach_is_named_early():
    sampling = sample(DoubleWell(barrier=2), ends=Ends(0.2, 0.99))
    finding = sampling.findings[0]
    assert finding.code == "umbrellas-unresolved"
    assert [finding.values["low"], finding.values["high"]] == pytest.approx(SITES[[0, -1]])
    assert sampling.n_frames_simulated < 70_000
    assert sampling.kinetics is None


def test_the_midpoint_allows_for_a_bottleneck_that_the_profile_hides():
    engine = DoubleWell(barrier=0, sticky=0.05, sticky_at=0.7)
    temperature = sample_equilibrium(engine, seek_midpoint=True, target_error=0.15).temperature
    fold, unfold, _ = engine.exact(temperature)
    assert fold / unfold == pytest.approx(1, abs=0.3)
    assert np.divide(*engine.exact(MIDPOINT)[:2]) > 1.7


def test_times_that_refute_the_midpoint_are_not_called_half_folded(monkeypatch):
    monkeypatch.setattr(WeightedWalkers, "stability", lambda _, temperature: 1.1 - temperature)
    sampling = sample(DoubleWell(barrier=4), seek_midpoint=True)
    assert (codes(sampling), sampling.at_midpoint) == (["off-midpoint"], False)


class Remembering(DoubleWell):
    """A walker that began folded keeps a more stable fold, however often it unfolds."""

    def run(self, starts, n_frames, seed):
        tilts = [4 * np.linspace(0, 1.1, 221) * (start.number % 32 >= 16) for start in starts]
        pairs = zip(starts, tilts, strict=True)
        return super().run([replace(s, umbrella=s.umbrella - t) for s, t in pairs], n_frames, seed)


def test_starts_that_disagree_are_reported():
    found = sample_equilibrium(Remembering(barrier=5), SITES_NM, max_frames=30_000)
    assert codes(found) == ["starts"]
    assert np.diff(found.stability_by_start.value) == pytest.approx(2.8, abs=1)


class Sparing(DoubleWell):
    """As with all atoms, few frames can start a run."""

    def run(self, starts, n_frames, seed):
        kept = dict.fromkeys(range(n_frames - 1, -1, -7), b"\0")
        assert all(start.checkpoint in (None, b"\0") for start in starts)
        return [replace(one, checkpoints=kept) for one in super().run(starts, n_frames, seed)]


@pytest.mark.parametrize("budget", [100, 777, 5000, 20_000])
@pytest.mark.parametrize("barrier", [0.5, 6])
def test_the_budget_is_kept_and_its_end_is_reported(barrier, budget):
    with pytest.warns(FoldhopWarning):
        sampling = sample(Sparing(barrier), target_error=0.01, max_frames=budget)
    assert {"sampling-budget", "sampling-no-rates", "umbrellas-unresolved"} & {*codes(sampling)}
    assert 0.7 * budget < sampling.n_frames_simulated <= budget
    rounds = sum(done.n_runs * done.run_time for done in sampling.rounds)
    assert sampling.simulated_time == pytest.approx(rounds)
    assert not sampling.converged
    assert sampling.outcome.startswith("The budget ended")


def test_the_room_that_long_shots_leave_goes_to_the_umbrellas():
    sampling = sample(DoubleWell(barrier=6, middle=6, sticky=0.3), max_frames=40_000)
    assert (sampling.method, sampling.converged) == ("shots", False)
    assert 39_900 < sampling.n_frames_simulated <= 40_000


def test_walkers_gather_where_the_chain_is_slow():
    """The density should go as 1 / √D, where a level umbrella would give 1."""
    engine = DoubleWell(barrier=7, sticky=0.05)
    each = (sample(engine, target_error=0.1, seed=seed) for seed in range(4))
    q = engine.q(np.concatenate([run for found in each for run in found.ca_nm]))
    slow, quick = (np.mean(abs(q - middle) < 0.05) for middle in (engine.sticky_at, 0.3))
    assert 1.3 < slow / quick < 0.05**-0.5


def test_a_small_budget_is_not_spent_on_one_shot_while_lanes_idle():
    rounds = sample(DoubleWell(barrier=9, runs_per_thread=16), max_frames=2000).rounds
    assert next(done.n_runs for done in rounds if done.kind == "shots") == 8


@pytest.mark.parametrize("barrier", [1.5, 6])
def test_thinning_the_frames_leaves_the_times(barrier, monkeypatch):
    monkeypatch.setattr(walkers, "_KEPT_FRAMES", 5000)
    engine = DoubleWell(barrier)
    sampling = sample(engine, target_error=0.1)
    assert sampling.stride >= 4
    assert sampling.converged
    assert sampling.frames.n_frames <= 5000
    assert sampling.frame_time == sampling.stride * engine.frame_time
    assert [one.value for one in times(sampling)] == pytest.approx(engine.exact(1.2), rel=0.3)


def test_an_engine_that_keeps_its_runs_resumes(tmp_path, monkeypatch):
    engine = DoubleWell(barrier=6)
    expected, kept = sample(engine), KeptRuns(engine, tmp_path, "well")
    with monkeypatch.context() as patch, pytest.raises(AttributeError, match="shoot"):
        patch.delattr(DoubleWell, "shoot")
        sample(kept)
    made, run = [], DoubleWell.run
    monkeypatch.setattr(DoubleWell, "run", lambda *call: made.append(1) or run(*call))
    assert fingerprint(sample(kept)) == fingerprint(expected)
    assert len(made) < len(list(tmp_path.iterdir())) / 3


def test_both_ways_agree_with_counting_in_the_go_model_at_any_thread_count(ww, monkeypatch):
    plain = sample_folding(GoEngine.near_midpoint(ww), seek_midpoint=True, target_error=0.12)
    engine = GoEngine.for_model(ww, plain.equilibrium.temperature)
    q = simulate(ww, [ww.native_nm] * 16, engine.temperature, 2500, engine.steps_per_frame).q
    visited = [row[row >= 0] for row in plain.equilibrium.ends.sides(q)]
    cycle = 2 * q.size * engine.frame_time / sum(np.count_nonzero(np.diff(row)) for row in visited)

    monkeypatch.setattr(strategy, "_WORTH_PLAIN", 0)
    shot, again = (sample_folding(engine, target_error=0.15, threads=count) for count in (1, 2))
    assert fingerprint(shot) == fingerprint(again)
    assert (plain.method, shot.method) == ("plain", "shots")
    for found in plain.kinetics, shot.kinetics:
        assert found.fold.value + found.unfold.value == pytest.approx(cycle, rel=0.35)
    assert np.sqrt(np.nanmean((plain.phi.value - shot.phi.value) ** 2)) < 0.1


def test_shots_agree_with_counting_where_an_end_lies_in_no_basin(data):
    model = GoModel.from_structure(load_structure(data / "structures/1L2Y.pdb"))
    rows = Ends().sides(simulate(model, [model.native_nm] * 16, 1.6, 4000, 100).q)
    seen = Visits(rows.ravel(), np.full(16, 4000))
    waited = np.bincount(seen.last_core + 1)[1:] * 0.5 / seen.counts().sum(axis=1)
    sampling = sample_folding(GoEngine.for_model(model, 1.6), target_error=0.08)
    assert (sampling.method, codes(sampling)) == ("shots", ["brief-paths"])
    assert [one.value for one in times(sampling)[:2]] == pytest.approx(1.1 * waited, rel=0.3)


def test_a_peptide_with_no_barrier_melts_and_has_a_koopman_model(chignolin):
    engine = GoEngine.for_model(chignolin)
    sampling = sample_folding(engine, chignolin.native_nm)
    assert (sampling.method, sampling.converged) == ("plain", True)
    assert sampling.equilibrium.population.value == pytest.approx(0.5, abs=0.12)
    slowest = (
        fit_koopman(sampling.frames.map(inverse_distances)).timescales[0] * sampling.frame_time
    )
    assert slowest == pytest.approx(sampling.rounds[-1].timescale, rel=0.5)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_error": 15}, "between 0 and 1, such as 0.1"),
        ({"max_frames": 60}, "at least 100 frames"),
        ({"seed": -1}, "seed must be"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        sample(DoubleWell(barrier=1), **options)


def test_a_complex_is_folded_only_above_the_q_of_its_loose_chains(data):
    complex_ = load_structure(data / "linked/1YCR.pdb", chain="A,B")
    model = GoModel.from_structure(complex_)
    within = np.ptp(complex_.chain_of[model.q_pairs], axis=1) == 0
    small_interface = model.q_pairs[within | (np.arange(len(within)) % 2 == 0)]
    engine = GoEngine.for_model(replace(model, q_pairs=small_interface), temperature=1.0)
    ends = sample_equilibrium(replace(engine, steps_per_frame=2), max_frames=100).ends
    loose = complex_.ca_nm + 3 * complex_.chain_of[:, None]
    warm = simulate(engine.model, [loose] * 4, 1.0, 10, 100).q
    assert Ends().folded < warm.max() < ends.folded
