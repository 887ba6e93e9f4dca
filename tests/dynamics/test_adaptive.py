import re
from dataclasses import dataclass, field

import numpy as np
import pytest

from dynamics.double_well import SEEDS_NM, SITES, DoubleWell, featurise, sites_of
from foldhop import FoldhopWarning, InputError
from foldhop.dynamics import GoEngine, Sampling, adaptive, sample_adaptively, simulate
from foldhop.dynamics.allocation import draw
from foldhop.store import codec, fingerprint

pytestmark = pytest.mark.filterwarnings("ignore::foldhop.FoldhopWarning")


def sample(engine, **options):
    return sample_adaptively(engine, SEEDS_NM, featurise, **options)


def timescale(sampling):
    return sampling.koopman.timescales[0] * sampling.frame_time


def population(sampling, chosen):
    frames = np.concatenate(sampling.ca_nm)
    return np.average(chosen[sites_of(frames)], weights=sampling.koopman.weights(featurise(frames)))


def test_the_timescale_and_populations_are_right_and_the_error_is_honest():
    engine = DoubleWell(barrier=2, max_frames=100_000)
    samplings = [sample(engine, seed=seed) for seed in range(24)]
    misses = np.array([timescale(each) / engine.timescale - 1 for each in samplings])
    stated = np.mean([each.relative_error for each in samplings])
    assert all(each.converged for each in samplings)
    assert abs(misses.mean()) < 0.06
    assert 0.65 < misses.std(ddof=1) / stated < 1.45
    left = [population(each, SITES < 0) for each in samplings]
    assert np.mean(left) == pytest.approx(engine.populations[SITES < 0].sum(), abs=0.03)


def test_a_tighter_target_is_met_with_more_frames():
    engine = DoubleWell(barrier=1, max_frames=20_000)
    loose, tight = (sample(engine, target_error=e, max_frames=10**6) for e in (0.15, 0.03))
    assert tight.relative_error <= 0.03 < loose.relative_error <= 0.15
    assert "within the wanted 3%" in tight.outcome
    assert loose.n_frames_simulated < tight.n_frames_simulated < 10**6 / 2


def test_a_barrier_that_plain_runs_would_hardly_cross_is_sampled():
    engine = DoubleWell(barrier=8, max_frames=40_000)
    assert engine.timescale / engine.frame_time > engine.max_frames / 4
    samplings = [sample(engine, seed=seed) for seed in range(5)]
    rough = np.median([each.rounds[-1].timescale for each in samplings])
    assert rough == pytest.approx(engine.timescale, rel=0.5)
    for each in samplings:
        on_barrier = np.abs(SITES[sites_of(np.array([run[0] for run in each.ca_nm]))]) < 0.5
        assert on_barrier.mean() > 20 * engine.populations[np.abs(SITES) < 0.5].sum()
        assert not each.converged
        assert re.search("too short by more than|only a lower bound", each.warnings[0])


@pytest.mark.parametrize("budget", [100, 777, 5000])
def test_the_budget_is_kept_and_its_end_is_reported(budget):
    engine = DoubleWell(barrier=0.5, runs_per_thread=1, checkpoint_every=7)
    with pytest.warns(FoldhopWarning, match="budget ended .* give a larger budget"):
        sampling = sample(engine, target_error=0.01, max_frames=budget)
    assert 0.8 * budget < sampling.n_frames_simulated <= budget
    assert sampling.simulated_time == sum(done.n_runs * done.run_time for done in sampling.rounds)
    assert not sampling.converged
    assert sampling.outcome.startswith("The budget ended")


def test_thinned_frames_keep_the_timescale(monkeypatch):
    monkeypatch.setattr(adaptive, "_KEPT_FRAMES", 20_000)
    engine = DoubleWell(barrier=3, checkpoint_every=5)
    sampling = sample(engine, target_error=0.06)
    assert sampling.stride >= 4
    assert sampling.frame_time == sampling.stride * engine.frame_time
    assert timescale(sampling) == pytest.approx(engine.timescale, rel=0.18)


@dataclass
class Keeper:
    """Keeps an engine's runs, and fails after making `allowance` batches."""

    engine: DoubleWell
    allowance: int
    kept: dict = field(default_factory=dict)

    def __getattr__(self, name):
        return getattr(self.engine, name)

    def run(self, starts, n_frames, seed):
        key = n_frames, *((start.number, start.ca_nm.tobytes()) for start in starts)
        if key not in self.kept:
            if len(self.kept) == self.allowance:
                raise KeyboardInterrupt
            self.kept[key] = self.engine.run(starts, n_frames, seed)
        return self.kept[key]


def test_an_engine_that_keeps_its_runs_resumes():
    whole, cut = (Keeper(DoubleWell(barrier=1), allowance) for allowance in (-1, 3))
    expected = sample(whole, threads=1)
    with pytest.raises(KeyboardInterrupt):
        sample(cut, threads=1)
    cut.allowance = len(whole.kept)
    assert fingerprint(sample(cut, threads=1)) == fingerprint(expected)


def distances(ca_nm):
    i, j = np.triu_indices(ca_nm.shape[1], 3)
    return 1 / np.linalg.norm(ca_nm[:, i] - ca_nm[:, j], axis=2)


def test_the_go_model_agrees_with_plain_runs_at_any_thread_count(chignolin, tmp_path):
    engine = GoEngine.for_model(chignolin, temperature=1.0)
    plain = simulate(chignolin, [chignolin.native_nm] * 16, 1.0, 3000, engine.steps_per_frame)
    hot = simulate(chignolin, [chignolin.native_nm], 1.6, 30, 100).ca_nm[0]
    one, two = (sample_adaptively(engine, hot, distances, threads=count) for count in (1, 2))
    assert fingerprint(one.ca_nm) == fingerprint(two.ca_nm)

    frames = np.concatenate(one.ca_nm)
    weights = one.koopman.weights(distances(frames))
    q = np.average(chignolin.native_fraction(frames), weights=weights)
    assert q == pytest.approx(plain.q.mean(), abs=0.03)
    centred, lag = plain.q - plain.q.mean(), 5
    decay = np.mean(centred[:, lag:] * centred[:, :-lag]) / centred.var()
    assert timescale(one) == pytest.approx(-lag * plain.frame_time / np.log(decay), rel=0.2)

    codec.save(one, tmp_path)
    assert fingerprint(codec.load(Sampling, tmp_path)) == fingerprint(one)


def test_there_must_be_a_seed():
    with pytest.raises(InputError, match="at least one intermediate"):
        sample_adaptively(DoubleWell(barrier=1), SEEDS_NM[:0], featurise)


def test_draws_follow_the_merits_as_closely_as_whole_numbers_can():
    merits = np.array([0, 5.5, 0, 1.2, 3.3])
    counts = np.bincount(draw(merits, 100, np.random.default_rng(0)), minlength=5)
    assert counts.tolist() == [0, 55, 0, 12, 33]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"target_error": 15}, "between 0 and 1, such as 0.15"),
        ({"max_frames": 60}, "at least 100 frames"),
    ],
)
def test_bad_settings_are_refused(options, message):
    with pytest.raises(InputError, match=message):
        sample(DoubleWell(barrier=1), **options)
