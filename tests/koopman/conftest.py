import numpy as np
import pytest
from scipy.linalg import expm
from scipy.signal import lfilter


class Chain:
    """A Markov chain with known `rates`, per frame, seen through indicators of its states."""

    def __init__(self, rates):
        generator = rates - np.diag(np.sum(rates, axis=1))
        self.transitions = expm(generator)
        self.timescales = -1 / np.sort(np.linalg.eigvals(generator).real)[-2::-1]
        self.populations = np.linalg.matrix_power(self.transitions, 10**6)[0]

    def __call__(self, starts, n_frames, seed=0, noise=0.0):
        """Features of shape (runs, frames, states)."""
        rng = np.random.default_rng(seed)
        thresholds = self.transitions.cumsum(axis=1)[:, :-1]
        states = [np.asarray(starts)]
        for draws in rng.random((n_frames - 1, len(starts), 1)):
            states.append(np.count_nonzero(draws > thresholds[states[-1]], axis=1))
        indicators = np.eye(len(thresholds))[np.transpose(states)]
        return indicators + noise * rng.normal(size=indicators.shape)


@pytest.fixture(scope="session")
def folder():
    """Unfolded, intermediate and folded, at 1 : 0.25 : 4 and with a slowest timescale of 81."""
    return Chain([[0, 0.025, 0], [0.1, 0, 0.08], [0, 0.005, 0]])


@pytest.fixture(scope="session")
def one_way():
    """The first state decays in 100 frames into two that exchange quickly."""
    return Chain([[0, 0.01, 0], [0, 0, 0.1], [0, 0.1, 0]])


@pytest.fixture(scope="session")
def inertial(relaxing):
    """A coordinate that relaxes in 80 frames, and whose velocity lasts for one."""
    return lfilter([1], [1, -np.exp(-1)], relaxing([80], 200_000), axis=0)


@pytest.fixture(scope="session")
def relaxing():
    """Makes independent Ornstein-Uhlenbeck coordinates of unit variance and given timescales."""

    def make(timescales, n_frames, seed=0):
        noise = np.random.default_rng(seed).normal(size=(len(timescales), n_frames + 1))
        columns = [
            lfilter([np.sqrt(1 - decay**2)], [1, -decay], row[1:], zi=row[:1] * decay)[0]
            for decay, row in zip(np.exp(-1 / np.array(timescales)), noise, strict=True)
        ]
        return np.transpose(columns)

    return make
