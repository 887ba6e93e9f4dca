"""Walkers that roam between the ends, under one broad umbrella that cancels the barrier.

They share nothing but the umbrella, so their scatter is an honest error even where Q hides a
barrier, and each passage from end to end lets a walker change its route.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
from numpy.typing import ArrayLike
from scipy.ndimage import gaussian_filter
from scipy.special import softmax

from foldhop._base.arrays import Floats, Integers
from foldhop.dynamics.dispatch import Dispatcher, Place
from foldhop.dynamics.langevin import UMBRELLA_Q
from foldhop.dynamics.walkers import Stretch, Walkers, visits
from foldhop.dynamics.weighted_walkers import WeightedWalkers
from foldhop.dynamics.windows import N_WALKERS, balance, energy_slope, run_windows
from foldhop.errors import DataError
from foldhop.estimates import Estimate, Resampling, draw_frames
from foldhop.native import Ends
from foldhop.native.basins import EMPTY, Q_EDGES, centres, q_bins, smoothed
from foldhop.native.diffusion import FALSE_FOLDS, Diffusion
from foldhop.native.ends import NEITHER
from foldhop.thermodynamics import Mixture, combine

LEAST_PASSAGES = N_WALKERS // 2
TRUSTED_PASSAGES = 2 * N_WALKERS
"""With fewer, the walkers remember their starts, and errors are too small."""
_AGREEMENT = 3
"""In errors, between the stabilities from the two kinds of start."""
_FIRST_FRAMES = 40
_SEARCH_FRAMES = 1000
"""Of each walker. An end that the umbrella has not brought within reach by then does not exist."""
_WARM_Q, _HIGHEST_END = 0.97, 0.9
_LEAST_GROWTH, _MOST_GROWTH = 0.12, 0.7
_LEVEL_KT = 0.7
"""A correction of the umbrella is shortened by this much. Walkers lag behind every change, all
alike, so chasing noise would add an error that their scatter does not show."""
_LEAST_CROWD = 0.05
"""A gap in the histogram is taken to hold this share of the mean, which bounds each correction."""
_DRAG_BINS, _LEAST_DRAG = 3, 0.1
"""The measured friction is smoothed so far, and this share of its mean is added."""


@dataclass(frozen=True, kw_only=True)
class Round:
    """New runs, and what was known after them. Times are in the engine's unit."""

    kind: str = ""
    """``"windows"``, ``"umbrella"``, ``"plain"`` or ``"shots"``."""
    n_runs: int
    run_time: float
    """Their mean length."""
    temperature: float | None = None
    relative_error: float | None = None
    """The larger of those of the two passage times, as far as it is known."""
    timescale: float | None = None
    """Of the slowest relaxation."""
    error: float | None = None


@dataclass(frozen=True, eq=False)
class _Ensemble:
    until: int
    temperature: float
    umbrella: Floats


class Umbrellas:
    """A sampling of equilibrium under way."""

    weighted: WeightedWalkers
    jump = 0.0
    """How far Q moves in a frame, between the ends."""
    n_passages: int
    """Under the umbrella, once the walkers have spread. Each needs one the other way to count."""

    def __init__(
        self,
        dispatcher: Dispatcher,
        intermediates_nm: ArrayLike | None,
        ends: Ends | None,
        *,
        seek_midpoint: bool,
    ) -> None:
        self.dispatcher, self.random = dispatcher, np.random.default_rng(dispatcher.seed)
        self.seeks_midpoint, self._fits_ends = seek_midpoint, ends is None
        self.ends = ends or self._fit_ends()
        first = run_windows(dispatcher, intermediates_nm, self.ends, seek_midpoint=seek_midpoint)
        self.temperature, self._umbrella = first.temperature, self._flattening(first.free_energy)
        self._lure: Floats = np.zeros_like(UMBRELLA_Q)
        self.walkers = Walkers(dispatcher, first.places)
        self._ensembles: list[_Ensemble] = []
        self._released: int | None = None
        self.rounds: list[Round] = []
        self.note("windows", len(self.walkers), dispatcher.spent)
        self.extend(min(_FIRST_FRAMES, dispatcher.left // (2 * len(self.walkers))))

    @property
    def held(self) -> int:
        """The engine's frames that `weighted` spans."""
        return self.weighted.record.q.size * self.walkers.stride

    @property
    def error(self) -> float:
        """What the error of the free energies adds to that of a passage time."""
        times = self.weighted.diffusion.passage_times(self.weighted.shares)
        return float(times.map(np.log).error.max())

    @property
    def stability_error(self) -> float:
        return float(self.weighted.stability_kt.error)

    @property
    def disagreement(self) -> float:
        """Between the stabilities from the two kinds of start, in errors."""
        gap = self.stability_by_start.map(np.diff)[0]
        return float(abs(gap.value) / (gap.error + 1e-9))

    @property
    def starts_agree(self) -> bool:
        return self.disagreement <= _AGREEMENT

    @property
    def lacks_an_end(self) -> bool:
        """Whether the chain cannot reach one, as a ring with a disulfide may never unfold."""
        q = self.walkers.record.q
        is_reached = q.min() < self.ends.unfolded and q.max() > self.ends.folded
        return self.walkers.time >= _SEARCH_FRAMES and not is_reached

    @property
    def barrier_cost(self) -> float:
        """How many times longer a passage takes without the umbrella."""
        weighted, bins = self.weighted, self.weighted.profile_bins
        flat = np.bincount(bins, minlength=FALSE_FOLDS + 1) / len(bins)
        plain, biased = weighted.diffusion.resistances(np.array([weighted.shares.value, flat]))
        return float(plain.sum() / biased.sum())

    @property
    def top(self) -> Resampling:
        """The frames on top of the barrier. Each replicate finds anew where that is."""
        weighted, bins = self.weighted, self.weighted.profile_bins
        each = zip(weighted.frames.block_weights, weighted.shares.replicates, strict=True)
        tops = [self._diffusion(w).bottleneck(Estimate.exact(p)) * p[:-1] for w, p in each]
        strata = np.where(bins == FALSE_FOLDS, -1, bins)
        return weighted.frames.stratified(strata, np.array(tops) + EMPTY)

    def refine(self, excess: Callable[[], float], limit: float, surcharge: float = 1) -> None:
        """Run on until ``excess``, an error over the wanted one, is 1 and the walkers have mixed.

        It stops once ``limit`` frames are spent. The whole job takes ``surcharge`` times as long.
        """
        dispatcher = self.dispatcher
        while True:
            needed = max(excess() ** 2, TRUSTED_PASSAGES / max(self.n_passages, 1))
            if (needed <= 1 and self.starts_agree) or self.lacks_an_end:
                return
            if self.n_passages > len(self.walkers) / 2:
                dispatcher.expected = surcharge * (dispatcher.spent + (needed - 1) * self.held)
            wanted = self.held * np.clip(needed - 1, _LEAST_GROWTH, _MOST_GROWTH)
            n_frames = max(int(wanted / len(self.walkers)), _FIRST_FRAMES)
            n_frames = min(n_frames, int(limit - dispatcher.spent) // len(self.walkers))
            if n_frames < self.walkers.stride:
                return
            self.extend(n_frames)

    def extend(self, n_frames: int) -> None:
        """One more round under the umbrella, which is then corrected."""
        stretches = self._advance(n_frames, self._umbrella - self._lure)
        q = np.hstack([stretch.q for stretch in stretches])
        if (jumps := np.diff(q)[self.ends.sides(q[:, 1:]) == NEITHER]).size:
            self.jump = float(jumps.std())
        self.note("umbrella", len(self.walkers), len(self.walkers) * n_frames)
        self.review()
        before = self.temperature
        if self.seeks_midpoint:
            reach = self.weighted.reach**0.5
            self.temperature = balance(
                self.weighted.stability, before, reach, self.dispatcher.engine
            )
            self.weighted = replace(self.weighted, temperature=self.temperature)
        if self._fits_ends and (ends := self._fit_ends(self.weighted.shares.value)) != self.ends:
            self.ends = ends
            self.review()
        self.stability_by_start = self.weighted.stability_by_start()
        self._correct((1 / self.temperature - 1 / before) / self.weighted.boltzmann)
        self._lure = _lure(self.weighted.diffusion)
        self.rounds[-1] = replace(self.rounds[-1], relative_error=self.error)

    def freeze(self) -> None:
        """Keep the temperature and the ends from now on."""
        self.seeks_midpoint = self._fits_ends = False

    def release(self, n_frames: int) -> Iterator[Stretch]:
        """Run with no umbrella, at first from frames that are drawn from equilibrium."""
        if self._released is None:
            self._released = self.walkers.time
            self.walkers.places = self.draw(np.ones(len(Q_EDGES) - 1), len(self.walkers))[0]
        return self._advance(n_frames, None)

    @property
    def released(self) -> Stretch:
        """The kept frames since `release`."""
        return self.walkers.record.span(self._released or 0)

    def draw(self, by_bin: Floats, count: int) -> tuple[list[Place], Integers]:
        """Starts from equilibrium times a weight for each bin of Q, and the walker of each."""
        weighted, record = self.weighted, self.weighted.record
        with np.errstate(divide="ignore"):
            logs = weighted.log_weights + np.log(by_bin + 1e-200)[weighted.q_bins]
        logs[np.equal(record.checkpoints.ravel(), np.array(None))] = -np.inf
        frames, shares = draw_frames(np.exp(logs - logs.max()), count, self.random)
        where = np.unravel_index(frames.repeat(np.rint(shares * count).astype(int)), record.q.shape)
        return list(zip(record.ca_nm[where], record.checkpoints[where], strict=True)), where[0]

    def review(self) -> None:
        """Weigh the frames so far, but for those in which the walkers were still spreading."""
        record = self.walkers.record
        last = self._released or self.walkers.time
        biased = record.span(0, last)
        seen = visits(biased.sides(self.ends))
        reached = seen.crossings()[1]
        arrivals = biased.times.ravel()[reached]
        first = min([*np.sort(arrivals)[len(self.walkers) // 2 :][:1], last // 3])
        each_way = np.bincount(seen.core[reached][arrivals > first], minlength=2)
        if self._released is None:  # Thinning for the plain runs hides passages that were seen.
            self.n_passages = 2 * int(each_way.min())
        self._outcomes = self._count_outcomes(record.span(first, last))
        while True:
            try:
                mixture = self._combine(record.span(first))
                break
            except DataError:  # An early umbrella was far off, and shares nothing with later ones.
                first = min(one.until for one in self._ensembles if one.until > first)
        self.weighted = WeightedWalkers(
            record=record.span(first),
            mixture=mixture,
            boltzmann=self.dispatcher.engine.boltzmann,
            temperature=self.temperature,
            ends=self.ends,
            diffusion=self._diffusion(np.ones(len(self.walkers))),
        )

    def note(self, kind: str, n_runs: int, n_frames: int, **known: Any) -> None:
        """Add a line to `rounds`."""
        run_time = n_frames / n_runs * self.dispatcher.engine.frame_time
        line = Round(kind=kind, n_runs=n_runs, run_time=run_time, temperature=self.temperature)
        self.rounds.append(replace(line, **known))

    def _fit_ends(self, shares: Floats | None = None) -> Ends:
        """The protein's own, with the folded one above any Q that loose chains can have.

        Umbrellas and shots see Q alone, and a complex that has come apart is not folded.
        """
        ends = Ends() if shares is None else Ends.for_shares(shares[:FALSE_FOLDS])
        q = self.dispatcher.engine.q
        chains = np.searchsorted(q.breaks, q.pairs, side="right")
        interfaces = np.bincount(chains[chains[:, 0] != chains[:, 1]].ravel()) / len(chains)
        apart = _WARM_Q * (1 - interfaces[interfaces > 0].min(initial=1))
        return Ends(ends.unfolded, max(ends.folded, round(min(float(apart), _HIGHEST_END), 2)))

    def _count_outcomes(self, record: Stretch) -> Floats:
        """(2, W, B) how often a frame came from or went to an end, and how often to the folded."""
        seen, shape = visits(record.sides(self.ends)), (len(record.q), FALSE_FOLDS)
        walkers = np.arange(len(record.q))[:, None]
        cells = np.tile(np.ravel_multi_index((walkers, q_bins(record.q)), shape).ravel(), 2)
        outcomes = np.r_[seen.last_core, seen.next_core]
        known = (outcomes >= 0) & np.tile(~record.mirrored.ravel(), 2)
        sums = (np.bincount(cells[known], x, np.prod(shape)) for x in (None, outcomes[known]))
        return np.array([one.reshape(shape) for one in sums], float)

    def _diffusion(self, walker_weights: Floats) -> Diffusion:
        """From those outcomes, as far as the walkers have passed."""
        counts, folds = walker_weights @ self._outcomes
        trust = self.n_passages / (self.n_passages + LEAST_PASSAGES)
        return Diffusion.measured(counts, folds, self.ends, trust)

    def _advance(self, n_frames: int, umbrella: Floats | None) -> Iterator[Stretch]:
        table = np.zeros_like(UMBRELLA_Q) if umbrella is None else umbrella
        self._ensembles.append(_Ensemble(self.walkers.time + n_frames, self.temperature, table))
        return self.walkers.advance(n_frames, self.temperature, umbrella)

    def _combine(self, record: Stretch) -> Mixture:
        q, energy = record.q.ravel(), record.energy.ravel()
        rounds = np.searchsorted([one.until for one in self._ensembles], record.times[0])
        used, sampled = np.unique(rounds, return_inverse=True)
        potentials = [
            energy / (self.dispatcher.engine.boltzmann * one.temperature)
            + np.interp(q, UMBRELLA_Q, one.umbrella)
            for one in (self._ensembles[index] for index in used)
        ]
        blocks = np.repeat(np.arange(len(self.walkers)), len(sampled))
        sampled = np.tile(sampled, len(self.walkers))
        return combine(np.array(potentials), sampled, blocks, self.dispatcher.seed)

    def _correct(self, change_of_beta: float) -> None:
        """Raise the umbrella where all frames so far say that the walkers would crowd under it."""
        weighted = self.weighted
        tilted = self._umbrella - change_of_beta * energy_slope(weighted.record) * UMBRELLA_Q
        biases = np.interp(weighted.record.q.ravel(), UMBRELLA_Q, tilted)
        weights = softmax(weighted.log_weights - biases)
        crowds = smoothed(np.bincount(weighted.q_bins, weights, len(Q_EDGES) - 1) * 1.0, Q_EDGES)
        excess = np.log(crowds + _LEAST_CROWD / len(crowds))
        kept = self._flattening(-tilted)
        change = self._flattening(-tilted - np.interp(UMBRELLA_Q, centres(Q_EDGES), excess)) - kept
        share = 1 - _LEVEL_KT / max(np.ptp(change), _LEVEL_KT)
        self._umbrella = np.round(kept + share * change, 3)

    def _flattening(self, free_energy: Floats) -> Floats:
        """The umbrella that levels the profile, out to the ends and to any well beyond them."""
        low, high = (
            np.where(beyond, free_energy, np.inf).argmin()
            for beyond in (self.ends.unfolded >= UMBRELLA_Q, self.ends.folded <= UMBRELLA_Q)
        )
        levelled = free_energy[np.arange(len(UMBRELLA_Q)).clip(low, high)]
        # Rounding keeps the last digits of a sum from sending a resumed sampling another way.
        return np.round(levelled.max() - levelled, 3)


def _lure(diffusion: Diffusion) -> Floats:
    """By how many kT to lower a level umbrella where the chain is slow, at each of `UMBRELLA_Q`.

    Walkers pass most often, and so tell most about free energies, if their density goes as
    1 / √D(Q) (Trebst, Huse and Troyer, Phys. Rev. E 70, 046701, 2004).
    """
    between = diffusion.friction > 0
    drag = gaussian_filter(diffusion.friction[between], _DRAG_BINS)
    depths = np.log(drag / drag.mean() + _LEAST_DRAG) / 2
    return np.round(np.interp(UMBRELLA_Q, centres(Q_EDGES)[between], depths), 3)
