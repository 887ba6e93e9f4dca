"""What to do about each fault of time order, and how to say it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import NamedTuple, TypeVar, cast

import numpy as np

from foldhop._base.arrays import Integers
from foldhop._base.frames import locate
from foldhop.continuity import jumps, turns
from foldhop.continuity.repeats import repeats
from foldhop.continuity.trace import Trace, shape_and_axes
from foldhop.dataset import Dataset
from foldhop.errors import InputError
from foldhop.estimates import SURE_SIGMAS
from foldhop.findings import Finding, Reported, Wording
from foldhop.io import Trajectories

Checked = TypeVar("Checked", bound=Dataset)
_NOWHERE = np.zeros(0, np.int64)
_LEAST_PIECE = 3
_LEAST_MEMORY = 0.02
_CLEAR_MEMORY, _CLEAR_WITH_TURNS = 0.9, 0.8
"""Of the slowest component. With less, a join is hardly larger than an ordinary step."""
_MOST_MISSED = 0.025
"""Of the slowest relaxation, in joins that stay uncut. Counts of crossings err by 5 times this."""

_IN_ORDER = Wording(
    "time-order", "each frame follows from the last, with no sign of joins or swaps", "passed"
)
_TOO_FEW = Wording(
    "time-order", "{count} steps are too few to show whether they are in order", "inconclusive"
)
_TOO_SPARSE = Wording(
    "time-order",
    "the frames are too far apart to show whether a file holds several runs or replicas, whose "
    "joins would shorten the times; if one does, give each run as a file of its own",
    "inconclusive",
)
_REPEATED = Wording(
    "repeated-file",
    "{file} repeats the frames of {earlier} and was counted once ({count:,} left out in all)",
)
_UNORDERED = Wording(
    "unordered",
    "a frame is no more like the next than like any other, so the frames are in no order of time, "
    "or too far apart: they give populations and landscapes, and no times",
)
_SWAPPED = Wording(
    "exchange",
    "the files trade their coordinates, as in replica exchange, so they give no times, and their "
    "populations are pooled; for one temperature give its file alone, or give the energies",
)
_PERIODIC = Wording(
    "joined",
    "the conformation jumps every {period:time}, as where runs are joined or replicas swap, so the "
    "frames were cut at those {count:,} places",
)
_LEAPS = Wording(
    "joined",
    "{count:,} of the steps are far larger than the dynamics makes (the first at frame {frame:,} "
    "of {file}), as where runs are joined, so the frames were cut there",
)
_BROKEN = Wording(
    "broken-runs",
    "the conformation jumps about every {period:time}, as where runs are joined or replicas swap, "
    "and not all jumps can be told from real transitions, so there are no times; give each run as "
    "a file of its own",
)
_SHREDDED = Wording(
    _BROKEN.code,
    "the conformation jumps between most of the analysed frames, as where runs are joined or "
    "replicas swap, so there are no times; use a smaller --stride",
)


class _Verdict(NamedTuple):
    finding: Finding
    cuts: Integers = _NOWHERE
    """The frames that follow a join."""
    is_fatal: bool = False
    """Whether the frames give no times."""


@dataclass(frozen=True, kw_only=True, eq=False)
class TimeOrder(Reported):
    """What `check_time_order` does to some frames."""

    kept: tuple[int, ...]
    """The segments that repeat no other."""
    cuts: Integers
    """The frames, counted through the kept segments, that follow a join."""
    untimed: Finding | None

    def apply(self, frames: Checked) -> Checked:
        mended = frames.select(self.kept).cut(self.cuts)
        findings = (*frames.findings, *self.findings)
        untimed, had_joins = frames.untimed or self.untimed, frames.had_joins or len(self.cuts) > 0
        return replace(mended, untimed=untimed, had_joins=had_joins, findings=findings)


def check_time_order(frames: Checked) -> Checked:
    """The Cα positions ``frames`` as segments that really are runs, with findings added.

    A segment given twice is dropped, and joins are cut. The result is ``untimed`` if the frames
    are in no order, if segments swap replicas, or if the joins cannot be found well enough to keep
    the rates right. Frames that are ``untimed`` already only lose their repeats.
    """
    frames = cast(Checked, Dataset.of(frames, row_ndim=2))
    return find_time_order(frames).apply(frames)


def find_time_order(frames: Dataset) -> TimeOrder:
    """One pass over the Cα positions, which keeps 60 bytes of each frame."""
    if not frames.n_frames:
        raise InputError("there are no frames to check; give a trajectory")
    copies, findings = repeats(frames), []
    for copy, original in list(copies.items())[:1]:
        names = {"file": _name(frames, copy), "earlier": _name(frames, original)}
        findings.append(_REPEATED(**names, count=len(copies)))
    kept = tuple(index for index in range(len(frames)) if index not in copies)
    verdicts = [] if frames.untimed else _judge(frames.select(kept))
    return TimeOrder(
        kept=kept,
        cuts=np.unique(np.concatenate([_NOWHERE, *(one.cuts for one in verdicts)])),
        untimed=next((one.finding for one in verdicts if one.is_fatal), None),
        findings=(*findings, *(one.finding for one in verdicts)),
    )


def _judge(frames: Dataset) -> list[_Verdict]:
    """By these frames or, where they cannot tell, by those of the files that a stride left out."""
    verdicts = list(_verdicts(frames))
    is_open = any(one.finding.severity == "inconclusive" for one in verdicts)
    if not (is_open and isinstance(frames, Trajectories) and (finer := frames.read_finer())):
        return verdicts
    names = {origin.name for origin in frames.origins}
    finer = finer.select([k for k, origin in enumerate(finer.origins) if origin.name in names])
    found = _verdicts(finer, step=finer.clock.stride / frames.clock.stride)
    closer = [one._replace(cuts=_coarsened(one.cuts, finer, frames)) for one in found]
    n_pieces = len(frames) + sum(len(one.cuts) for one in closer)
    if n_pieces > len(frames) and frames.n_frames < _LEAST_PIECE * n_pieces:
        return [_Verdict(_SHREDDED(), is_fatal=True)]
    return closer


def _coarsened(arrivals: Integers, finer: Dataset, frames: Dataset) -> Integers:
    """Some cuts of ``finer``, in ``frames`` of the same files."""
    owners, places = locate(finer, arrivals)
    names = np.array([origin.name for origin in finer.origins])[owners]
    numbers = np.array([origin.first_frame for origin in finer.origins])[owners]
    numbers += places * finer.clock.stride
    cuts, firsts = [_NOWHERE], np.cumsum(frames.lengths) - frames.lengths
    for origin, first, length in zip(frames.origins, firsts, frames.lengths, strict=True):
        # The join lies anywhere in the step of ``finer``.
        last = numbers[names == origin.name] - origin.first_frame
        rows = -(-np.r_[last, last - finer.clock.stride + 1] // frames.clock.stride)
        cuts.append(first + np.unique(rows[(rows > 0) & (rows < length)]))
    return np.concatenate(cuts)


def _verdicts(frames: Dataset, step: float = 1) -> Iterator[_Verdict]:
    """One of these frames lasts ``step`` analysed ones, in which the findings give their times."""
    trace, axes = shape_and_axes(frames)
    n_steps = len(trace.arrivals)
    if 0 < n_steps < jumps.LEAST_STEPS:
        yield _Verdict(_TOO_FEW(count=n_steps, of_times=True))
        return
    if not n_steps or trace.memory.max(initial=0) < _LEAST_MEMORY + SURE_SIGMAS / np.sqrt(n_steps):
        yield _Verdict(_UNORDERED(), is_fatal=True)
        return
    if jumps.trade_replicas(trace) or jumps.trade_replicas(axes):
        yield _Verdict(_SWAPPED(), is_fatal=True)
        return
    is_tumbling = turns.tumbles(axes)
    periodic = jumps.periodic_joins(trace)
    if periodic := periodic or (jumps.periodic_joins(axes) if is_tumbling else None):
        period, arrivals = periodic
        yield _Verdict(_PERIODIC(period=period * step, count=len(arrivals)), arrivals)
        trace = Trace(trace.values, frames.cut(arrivals).lengths)
        axes = Trace(axes.values, trace.lengths)
    is_dense = jumps.are_dense(trace)
    found = [turns.leaps(axes, trace)] if is_tumbling else []
    found += [jumps.leaps(trace)] if is_dense else []
    if not (leaps := min(filter(None, found), key=lambda one: one.missed, default=None)):
        if not periodic:
            needed = _CLEAR_WITH_TURNS if is_tumbling else _CLEAR_MEMORY if is_dense else np.inf
            is_clear = trace.memory[0] >= needed
            yield _Verdict((_IN_ORDER if is_clear else _TOO_SPARSE)(of_times=True))
    elif leaps.rate * leaps.missed > _MOST_MISSED * max(trace.relaxation_rate() - leaps.rate, 0):
        yield _Verdict(_BROKEN(period=step / leaps.rate), is_fatal=True)
    else:
        (segment,), (frame,) = locate(frames, leaps.arrivals[:1])
        if frames.origins:
            frame = frames.origins[segment].first_frame + frame * frames.clock.stride
        count, file = len(leaps.arrivals), _name(frames, segment)
        yield _Verdict(_LEAPS(count=count, frame=frame, file=file), leaps.arrivals)


def _name(frames: Dataset, segment: int) -> str:
    return frames.origins[segment].name if frames.origins else f"trajectory {segment}"
