"""What to do about each fault of time order, and how to say it."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import TypeVar, cast

import numpy as np

from foldhop.arrays import Integers
from foldhop.continuity import jumps
from foldhop.continuity.repeats import repeats
from foldhop.continuity.trace import Trace
from foldhop.dataset import Dataset
from foldhop.errors import InputError
from foldhop.findings import Finding, Reported, Wording
from foldhop.frames import locate

Checked = TypeVar("Checked", bound=Dataset)

_SIGMAS = 4
_LEAST_STEPS = 64
_LEAST_MEMORY = 0.02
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
    "the frames are in order, but too far apart to show whether runs of unequal length are joined "
    "in one file; if they are, give each as a file of its own",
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
        return replace(mended, untimed=frames.untimed or self.untimed, findings=findings)


def check_time_order(frames: Checked) -> Checked:
    """The Cα positions ``frames`` as segments that really are runs, with findings added.

    A segment given twice is dropped, and joins are cut. The result is ``untimed`` if the frames
    are in no order, if segments swap replicas, or if the joins cannot be found well enough to keep
    the rates right. Frames that are ``untimed`` already only lose their repeats.
    """
    frames = cast(Checked, Dataset.of(frames, row_ndim=2))
    return find_time_order(frames).apply(frames)


def find_time_order(frames: Dataset) -> TimeOrder:
    """One pass over the Cα positions, which keeps 24 bytes of each frame."""
    if not frames.n_frames:
        raise InputError("there are no frames to check; give a trajectory")
    copies, findings = repeats(frames), []
    for copy, original in list(copies.items())[:1]:
        names = {"file": _name(frames, copy), "earlier": _name(frames, original)}
        findings.append(_REPEATED(**names, count=len(copies)))
    kept = tuple(index for index in range(len(frames)) if index not in copies)
    cuts: list[Integers] = [np.zeros(0, np.int64)]
    for finding, arrivals in [] if frames.untimed else _faults(frames.select(kept)):
        findings.append(finding)
        cuts.append(arrivals)
    fatal = _UNORDERED.code, _SWAPPED.code, _BROKEN.code
    return TimeOrder(
        kept=kept,
        cuts=np.sort(np.concatenate(cuts)),
        untimed=next((finding for finding in findings if finding.code in fatal), None),
        findings=tuple(findings),
    )


def _faults(frames: Dataset) -> Iterator[tuple[Finding, Integers]]:
    """Each finding, with the frames before which it cuts."""
    trace, nowhere = Trace.of(frames), np.zeros(0, np.int64)
    n_steps = len(trace.arrivals)
    if 0 < n_steps < _LEAST_STEPS:
        yield _TOO_FEW(count=n_steps), nowhere
        return
    if not n_steps or trace.memory.max(initial=0) < _LEAST_MEMORY + _SIGMAS / np.sqrt(n_steps):
        yield _UNORDERED(), nowhere
        return
    if jumps.trade_replicas(trace):
        yield _SWAPPED(), nowhere
        return
    if periodic := jumps.periodic_joins(trace):
        period, arrivals = periodic
        yield _PERIODIC(period=period, count=len(arrivals)), arrivals
        trace = Trace(trace.values, frames.cut(arrivals).lengths)
    is_dense = jumps.are_dense(trace)
    if not (leaps := jumps.leaps(trace) if is_dense else None):
        if not periodic:
            yield _IN_ORDER() if is_dense else _TOO_SPARSE(), nowhere
    elif leaps.rate * leaps.missed > _MOST_MISSED * (trace.relaxation_rate() - leaps.rate):
        yield _BROKEN(period=1 / leaps.rate), nowhere
    else:
        (segment,), (frame,) = locate(frames, leaps.arrivals[:1])
        if frames.origins:
            frame = frames.origins[segment].first_frame + frame * frames.clock.stride
        count, file = len(leaps.arrivals), _name(frames, segment)
        yield _LEAPS(count=count, frame=frame, file=file), leaps.arrivals


def _name(frames: Dataset, segment: int) -> str:
    return frames.origins[segment].name if frames.origins else f"trajectory {segment}"
