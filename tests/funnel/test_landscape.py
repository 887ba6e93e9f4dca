import numpy as np
import pytest

from foldhop import InputError
from foldhop.funnel import Landscape, simulate


def test_the_potential_is_the_printed_one():
    landscape = Landscape.random(1)
    traps = landscape.wells[1:]
    assert traps.shape == (50, 4)
    assert np.all((traps >= [-3, -3, -20, 1]) & (traps <= [3, 3, 5, 3]))
    x, y = 0.3, -0.4
    smooth = 0.25 - 30 * np.exp(-3 * 0.25) + 30 * np.exp(-2 * (0.5 - 2) ** 2)
    rugged = sum(d * np.exp(-b * ((x - u) ** 2 + (y - v) ** 2)) for u, v, d, b in traps)
    assert landscape(x, y) == pytest.approx(smooth + rugged)


def test_runs_settle_into_the_boltzmann_distribution():
    landscape, edges = Landscape.random(0), [-9, -2, -0.7, 0.7, 2, 9]
    points = simulate(landscape, np.zeros((256, 2)), 100)[:, 80:].reshape(-1, 2)
    x, y = np.meshgrid(*[np.arange(-8.975, 9, 0.05)] * 2)
    weights = np.exp(-0.1 * landscape(x, y)).ravel()
    expected = np.histogram2d(x.ravel(), y.ravel(), edges, weights=weights / weights.sum())[0]
    assert np.histogram2d(*points.T, edges)[0] / len(points) == pytest.approx(expected, abs=0.015)


def test_the_clock_and_friction_are_those_of_a_damped_oscillator():
    # Far outside the ridge only the bowl acts: x'' + x' + 2x = noise.
    mean = simulate(Landscape.random(0), np.full((256, 2), 1000), 1).mean(axis=0)
    time, frequency = np.arange(5) * 0.25, np.sqrt(1.75)
    swing = np.cos(frequency * time) + np.sin(frequency * time) / (2 * frequency)
    assert mean[:, 0] == pytest.approx(1000 * np.exp(-time / 2) * swing, abs=1.5)


def test_one_seed_gives_one_result_at_any_thread_count():
    one, two, other = (
        simulate(Landscape.random(0), np.ones((40, 2)), 1, seed, threads=threads)
        for seed, threads in [(3, 1), (3, 2), (4, 1)]
    )
    assert np.array_equal(one, two)
    assert not np.array_equal(one, other)
    assert len(np.unique(one[:, -1], axis=0)) == 40


@pytest.mark.parametrize(
    ("starts", "duration", "text"),
    [
        ([0, 0], 1, "of shape \\(runs, 2\\)"),
        ([[0, np.nan]], 1, "must be finite"),
        ([[0, 0]], 0, "duration must be at least 0.25"),
    ],
)
def test_bad_runs_are_explained(starts, duration, text):
    with pytest.raises(InputError, match=text):
        simulate(Landscape.random(0), starts, duration)
