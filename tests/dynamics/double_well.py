"""An engine whose answers are known exactly: a random walk along Q, in a double well."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np
from scipy.special import softmax

from foldhop.dynamics import UMBRELLA_Q, Shot, Walk
from foldhop.native import Ends, NativeFraction

SITES = np.arange(0.0125, 0.96, 0.025)
TURNS = np.arange(12) * 1.75
HELIX_NM = np.c_[0.23 * np.cos(TURNS), 0.23 * np.sin(TURNS), 0.15 * np.arange(12)]
PAIRS = np.c_[np.arange(8), np.arange(4, 12)]
# A site's conformation is the helix, swollen until it has the site's Q.
SWELLINGS = 1.3 * ((1 + 1.3**-12) / SITES - 1) ** (1 / 12)
SITES_NM = (SWELLINGS[:, None, None] * HELIX_NM).astype(np.float32)
MIDPOINT = 1.2
GAP = 40
"""The energy that a unit of Q gains."""
N_MODES = 20
"""Each of the fast ones has a heat capacity of 1."""


@dataclass(frozen=True)
class DoubleWell:
    """``sticky`` slows the walk beside the barrier, which no profile shows."""

    barrier: float
    temperature: float = MIDPOINT
    sticky: float = 1.0
    sticky_at: float = 0.58
    middle: float = 0.0
    """The depth of a third well, between the other two."""
    max_frames: int = 400_000
    runs_per_thread: int = 64

    boltzmann = 1.0
    frame_time = 0.25
    time_unit = "ns"
    single_threaded = False
    contacts = PAIRS

    @cached_property
    def q(self):
        return NativeFraction(native_nm=HELIX_NM.astype(np.float32), pairs=PAIRS)

    def free_energy(self, temperature):
        well = self.barrier * (((SITES - 0.475) / 0.35) ** 2 - 1) ** 2
        well -= self.middle * np.exp(-(((SITES - 0.45) / 0.06) ** 2))
        return well - GAP * SITES * (1 / temperature - 1 / MIDPOINT)

    def transitions(self, temperature, umbrella=None):
        heights = self.free_energy(temperature)
        if umbrella is not None:
            heights = heights + np.interp(SITES, UMBRELLA_Q, umbrella)
        pace = np.where(np.abs(SITES[1:] - self.sticky_at) < 0.04, self.sticky, 1)
        pace = pace * 0.4 * temperature / 1.5
        step = np.diag(pace * np.exp(-np.diff(heights).clip(0)), 1)
        step += np.diag(pace * np.exp(np.diff(heights).clip(max=0)), -1)
        return np.linalg.matrix_power(step + np.diag(1 - step.sum(axis=1)), 16)

    def exact(self, temperature, ends=Ends()):  # noqa: B008
        """The times to fold, to unfold and of a path, in ns, by transition path theory."""
        chain, weights = self.transitions(temperature), softmax(-self.free_energy(temperature))
        folds, between = (ends.folded < SITES) * 1.0, ends.sides(SITES) < 0
        inner = np.eye(between.sum()) - chain[between][:, between]
        folds[between] = np.linalg.solve(inner, chain[between] @ folds)
        flux = (weights * (ends.unfolded > SITES)) @ chain @ folds / self.frame_time
        return np.array([1 - folds, folds, folds * (1 - folds)]) @ weights / flux

    def run(self, starts, n_frames, seed):
        walks, chains = [], {}
        for start in starts:
            key = id(start.umbrella)
            if key not in chains:
                chains[key] = self.transitions(start.temperature, start.umbrella).cumsum(axis=1)
            random, sites = np.random.default_rng([seed, start.number]), [self._site(start)]
            for draw in random.random(n_frames):
                sites.append(chains[key][sites[-1], :-1].searchsorted(draw))
            q = SITES[sites[1:]]
            energy = random.gamma(N_MODES, start.temperature, n_frames) - GAP * q
            walks.append(Walk(ca_nm=SITES_NM[sites[1:]], q=q, energy=energy))
        return walks

    def shoot(self, starts, ends, max_frames, seed):
        chain, sides = self.transitions(starts[0].temperature).cumsum(axis=1), ends.sides(SITES)
        shots = []
        for start in starts:
            random, first = np.random.default_rng([seed, start.number]), self._site(start)
            back, forth = [first], [first]
            for half in back, forth:
                while sides[half[-1]] < 0 and len(half) <= max_frames:
                    half.append(chain[half[-1], :-1].searchsorted(random.random()))
            path = back[::-1] + forth[1:]
            reached = sides[[path[0], path[-1]]]
            shots.append(
                Shot(ca_nm=SITES_NM[path], q=SITES[path], origin=len(back) - 1, sides=reached)
            )
        return shots

    def _site(self, start):
        return np.abs(SITES_NM[:, -1, 2] - start.ca_nm[-1, 2]).argmin()
