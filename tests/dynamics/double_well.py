"""An engine whose kinetics are known exactly: a random walk in a double well."""

from dataclasses import dataclass

import numpy as np

from foldhop.dynamics import Run

SITES = np.linspace(-1.3, 1.3, 15)
# The first bead's x carries the site.
SEEDS_NM = (np.arange(12).reshape(4, 3) + SITES[:, None, None]).astype(np.float32)


def sites_of(ca_nm):
    return np.abs(ca_nm[:, 0, :1] - SITES).argmin(axis=1)


def featurise(ca_nm):
    return np.exp(-(((ca_nm[:, 0, :1] - SITES[::2]) / 0.4) ** 2))


@dataclass(frozen=True)
class DoubleWell:
    barrier: float
    max_frames: int = 400_000
    runs_per_thread: int = 64
    checkpoint_every: int = 1

    frame_time = 0.25
    time_unit = "ns"
    single_threaded = False

    @property
    def populations(self):
        weights = np.exp(-self.barrier * (SITES**2 - 1) ** 2 - 0.4 * SITES)
        return weights / weights.sum()

    @property
    def transitions(self):
        neighbours = np.eye(len(SITES), k=1) + np.eye(len(SITES), k=-1)
        step = 0.4 * neighbours * np.minimum(self.populations / self.populations[:, None], 1)
        return np.linalg.matrix_power(step + np.diag(1 - step.sum(axis=1)), 2)

    @property
    def timescale(self):
        """In ns."""
        return -self.frame_time / np.log(np.sort(np.linalg.eigvals(self.transitions).real)[-2])

    def run(self, starts, n_frames, seed):
        thresholds = self.transitions.cumsum(axis=1)[:, :-1]
        draws = [np.random.default_rng([seed, start.number]).random(n_frames) for start in starts]
        visited = [sites_of(np.array([start.ca_nm for start in starts]))]
        for column in np.transpose(draws):
            visited.append((column[:, None] > thresholds[visited[-1]]).sum(axis=1))
        checkpoints = dict.fromkeys(range(n_frames - 1, -1, -self.checkpoint_every), b"")
        return [
            Run(ca_nm=SEEDS_NM[run], checkpoints=checkpoints) for run in np.transpose(visited[1:])
        ]
