"""The one estimator of committors: a regression on what the runs really did next."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Any, Self, TypeAlias

import numpy as np
from numpy.typing import NDArray

from foldhop import markov, progress
from foldhop._base import parallel
from foldhop._base.arrays import Floats, Integers
from foldhop._base.display import Shown
from foldhop._base.frames import BATCH_FRAMES, SAMPLE_FRAMES, slices
from foldhop.dataset import Dataset
from foldhop.errors import DataError
from foldhop.estimates import SIGMAS, Estimate, Resampling, draw_frames
from foldhop.findings import Finding, Reported, Wording, outcomes_of
from foldhop.markov import Visits
from foldhop.native import NEITHER
from foldhop.transition.regression import Logistic, Trials

Describe: TypeAlias = Callable[[NDArray[Any]], Floats]

WINDOW = (0.4, 0.6)
"""The committors of the transition states."""
_WIDE_WINDOW = (0.25, 0.75)
LEAST_FRAMES = 5
"""Fewer are no ensemble."""
_N_BANDS = 5
_FEW_CROSSINGS = 10
_MOST_BYTES = 2**27
_N_FOLDS = 4
_TOLERANCE = 0.08

_FEW = Wording(
    "few-crossings",
    "whole crossings between the core sets number only {count}, so the committors and the "
    "transition states are poorly sampled",
)
_COARSE = Wording(
    "coarse-crossings",
    "{share:.0%} of the crossings have no frame between the core sets, so the committors say which "
    "is seen next, and are nearer to a half than the true ones; use frames saved more often",
)
_WIDENED = Wording(
    "wide-window",
    "too few frames have a 40 to 60% chance of crossing the barrier, so the transition states are "
    "those with 25 to 75%; use more frames, saved more often",
)
_MISS = "frames with a fitted committor of {predicted:.2f} have an observed one of {observed:.2f}"
_calibration = outcomes_of("committor test", "calibration")
_TRUE = _calibration(f"{_MISS}, and that is the largest miss", "passed")
_UNSURE = _calibration(f"{_MISS}, and there are too few to judge by", "inconclusive")
_FALSE = _calibration(f"{_MISS}, so the committors are only a ranking")


@dataclass(frozen=True, kw_only=True, eq=False)
class Calibration(Shown):
    """Frames between the ends, in each fifth of their committor, and what became of them."""

    counts: Integers
    """The excursions from the ends that they lie on. All frames of one share its outcome."""
    predicted: Floats
    """The mean prediction; NaN for a fifth without frames."""
    observed: Estimate
    """The share that reached the folded end first."""

    @classmethod
    def of(
        cls, committors: Floats, outcomes: NDArray[Any], frames: Integers, visits: Visits
    ) -> Self:
        """From the ``committors`` and ``outcomes`` of some ``frames``."""
        bands = np.minimum(committors * _N_BANDS, _N_BANDS - 1).astype(int)
        resampling, amounts = Resampling.over(visits.lengths), (None, committors, outcomes)
        counts, sums, hits = (resampling.tally((bands,), (_N_BANDS,), frames, x) for x in amounts)
        trials = np.unique(_excursions(visits, frames) * _N_BANDS + bands) % _N_BANDS
        with np.errstate(invalid="ignore"):
            return cls(
                counts=np.bincount(trials, minlength=_N_BANDS),
                predicted=sums.value / counts.value,
                observed=hits.map(np.divide, counts),
            )

    @property
    def errors(self) -> Floats:
        """Of `observed`. A resampling shows no scatter where a few outcomes happen to agree."""
        least = np.sqrt(self.predicted * (1 - self.predicted) / self.counts.clip(1))
        return np.fmax(self.observed.error, least)

    def judge(self) -> Finding:
        """Whether the predictions come true within 0.08."""
        misses, errors = np.abs(self.observed.value - self.predicted), self.errors
        wording, worst = _FALSE, np.nanargmax(misses - SIGMAS * errors)
        if misses[worst] - SIGMAS * errors[worst] <= _TOLERANCE / 2 or misses[worst] <= _TOLERANCE:
            worst = np.nanargmax(misses)
            wording = _TRUE if np.nanmax(np.fmax(misses, errors)) <= _TOLERANCE else _UNSURE
        return wording(predicted=self.predicted[worst], observed=self.observed.value[worst])


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Committor(Reported):
    """The chance of reaching the folded end before the unfolded one, as a function of a frame."""

    describe: Describe
    of_cores: Floats
    """(K,) 0, 1, and those of any other states; NaN for a state that may lead to neither end."""
    models: dict[int, Logistic]
    """For each core but the first, the chance that it comes next, if no higher one does."""
    crossings: int
    calibration: Calibration

    def __call__(self, rows: NDArray[Any]) -> Floats:
        """(F,) for frames outside the cores."""
        descriptors, committors = self.describe(rows), np.zeros(len(rows), np.float32)
        for core, model in sorted(self.models.items()):
            committors += model(_for(core, descriptors)) * (self.of_cores[core] - committors)
        return committors

    def of_frames(self, frames: Dataset, sides: Integers) -> Floats:
        """(T,) which is 0 or 1 at the ends, and its state's own in any other core."""
        known = np.append(self.of_cores, np.nan).astype(np.float32)
        values = known[np.minimum(sides, len(self.of_cores))]
        between = np.flatnonzero(np.isnan(values))
        batches = [between[part] for part in slices(len(between), BATCH_FRAMES)]
        apply = parallel.map_in_threads if frames.is_thread_safe else map
        with progress.task("Committors", len(between)) as advance:
            for batch, committors in apply(lambda rows: (rows, self(frames.take(rows))), batches):
                values[batch] = committors
                advance(len(batch))
        return values

    def __repr__(self) -> str:
        return f"<Committor from {self.crossings:,} crossings>"


def estimate_committor(
    frames: Dataset, sides: Integers, describe: Describe, seed: int = 0
) -> Committor:
    """Fit the committor to the core that each frame outside the cores went on to.

    It needs no lag and no clusters. ``sides`` has each frame's end, 0 or 1, or −1. Numbers from 2
    are the cores of other states, such as traps, whose own committors follow from the passages
    between the K cores. ``describe`` turns rows of ``frames`` into (F, D) descriptors of about unit
    range, of which the first K − 1 are guesses that core 1, 2 and so on comes next. The others
    count as far as they help on held-out blocks.
    Raises `DataError` unless the frames are timed, and hold passages to both ends.
    """
    if cause := frames.why_untimed:
        raise DataError(f"committors need runs that give times, and {cause.text(frames.clock)}")
    n_cores = int(np.max(sides, initial=1)) + 1
    of_cores = markov.committor(Visits(sides, frames.lengths, n_cores).counts(), 0, 1)
    is_between = np.isnan(np.append(of_cores, np.nan))[sides]
    visits = Visits(np.where(is_between, NEITHER, sides), frames.lengths, n_cores)
    if not np.isin((0, 1), visits.next_core[is_between]).all():
        raise DataError(
            "committors need frames between the ends that go on to each of them; "
            "add runs that cross, or use frames saved more often"
        )
    size = min(SAMPLE_FRAMES, _MOST_BYTES // np.asarray(frames.take(np.zeros(1, int))).nbytes)
    chosen, _ = draw_frames(is_between, size, np.random.default_rng(seed))
    following = visits.next_core[chosen]
    lasts, which = np.unique(visits.last_frames[chosen[following == NEITHER]], return_inverse=True)
    descriptors = describe(frames.take(chosen))
    stopped = describe(frames.take(lasts))[which] if len(lasts) else descriptors[:0]
    spans = np.unique(_excursions(visits, chosen), return_counts=True)[1]
    repeats = float(spans @ spans) / len(chosen) / 2
    folds = Resampling.of(frames, seed=seed).blocks[chosen] % _N_FOLDS

    # One logistic curve cannot be level across a trap, so each core has its own.
    models, held_out, left = {}, np.zeros((2, len(chosen))), np.ones((2, len(chosen)))
    for core in np.flatnonzero(np.isfinite(of_cores))[:0:-1].tolist():
        outcomes = np.where(following == NEITHER, np.nan, following == core)
        trials = Trials(_for(core, descriptors), outcomes, _for(core, stopped))
        models[core], chances = trials.best_model(left[1], folds, repeats)
        held_out += left * chances * of_cores[core]
        left *= 1 - chances
    calibration = Calibration.of(held_out[0], held_out[1], chosen, visits)
    at_ends = Visits(np.where(sides > 1, NEITHER, sides), frames.lengths)
    return Committor(
        describe=describe,
        of_cores=of_cores,
        models=models,
        crossings=int(at_ends.counts().sum()),
        calibration=calibration,
        findings=(calibration.judge(), *judge_crossings(at_ends)),
    )


def _for(core: int, descriptors: Floats) -> Floats:
    """With the guess for that core first."""
    return np.roll(descriptors, 1 - core, axis=1)


def window_for(committors: Floats) -> tuple[tuple[float, float], tuple[Finding, ...]]:
    """`WINDOW`, or a wider one where it holds too few of ``committors`` and that holds more."""
    narrow, wide = (
        np.sum((a <= committors) & (committors <= b)) for a, b in (WINDOW, _WIDE_WINDOW)
    )
    if narrow < LEAST_FRAMES and narrow < wide:
        return _WIDE_WINDOW, (_WIDENED(),)
    return WINDOW, ()


def _excursions(visits: Visits, frames: Integers) -> Integers:
    """The frame on which the stay between the ends of each of ``frames`` ends."""
    return np.minimum(visits.following(), visits.last_frames)[frames].astype(np.int64)


def judge_crossings(visits: Visits) -> Iterator[Finding]:
    """Whether they are too few, or too quick for the frames. Shots to opposite ends pair up."""
    left, reached = visits.crossings()
    starts = np.unique(visits.first_frames)
    outcomes = visits.next_core[starts[visits.core[starts] == NEITHER]]
    if len(left) + min(np.sum(outcomes == end) for end in (0, 1)) < _FEW_CROSSINGS:
        yield _FEW(count=len(left))
    elif len(left) and (share := np.mean(reached - left == 1)) > 0.5:
        yield _COARSE(share=share)
