"""What time stamps prove about the spacing of frames. Nothing is guessed."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import pairwise
from typing import Literal

import numpy as np

from foldhop.arrays import Booleans, Floats
from foldhop.findings import Finding, Wording
from foldhop.times import Duration, TimeUnit

_TOLERANCE = 1e-3
_MAX_SHARE_OF_JUMPS = 0.1
"""Rarer odd steps are gaps and restarts in even frames. Commoner ones leave no spacing to keep."""
_JUMPS = Wording(
    "time-jumps", "time jumps at {count} place(s); no pair of frames is taken across one"
)
_OVERRIDDEN = Wording("dt-overrides", "{fault}; using --dt {dt}")
_NO_FRAME_TIME = Wording("no-frame-time", "{fault}; times are in frames unless --dt is given")


@dataclass(frozen=True, kw_only=True)
class Timing:
    """What a trajectory tells about its time stamps, besides their values."""

    unit: Literal["ps", "reduced"] = "ps"
    placeholder: float | None = 1
    """The step of stamps that only number the frames, or none if an MD program vouches for them."""
    joins: tuple[int, ...] = ()
    """The frames at which another file begins."""


@dataclass(frozen=True, kw_only=True)
class Spacing:
    """The spacing of the frames of one file, before any stride."""

    step: Duration | None = None
    """The usual step, where the stamps give one."""
    jumps: tuple[int, ...] = ()
    """The analysed frames that do not follow the frame before them in time."""
    joins: tuple[int, ...] = ()
    """The analysed frames that are the first of another file."""
    fault: str | None = None
    """Why the stamps give no frame time, as a predicate of the file's name."""
    is_uneven: bool = False

    def pieces(self, n_frames: int) -> list[slice]:
        """The stretches within which frames follow each other."""
        return [slice(*ends) for ends in pairwise(sorted({0, *self.jumps, *self.joins, n_frames}))]


def measure_spacing(times: Floats, stride: int, timing: Timing) -> Spacing:
    """Judge the stamps of every ``stride``-th frame, which are NaN where there are none."""
    joins = tuple(math.ceil(join / stride) for join in timing.joins)
    return replace(_judge(times, stride, timing), joins=joins)


def _judge(times: Floats, stride: int, timing: Timing) -> Spacing:
    unit = timing.unit
    if len(times) < 2:
        return Spacing()
    if not np.isfinite(times).all():
        return Spacing(fault="has no frame times")
    if np.ptp(times) == 0:
        return Spacing(fault=f"has the time {times[0]:g} {unit} on every frame")
    steps = np.diff(times)
    usual = np.quantile(steps, 0.5, method="higher")
    # Stamps are in single precision, which resolves 64 ps after a millisecond.
    rounding = 1.5 * float(np.spacing(np.float32(np.abs(times).max())))
    is_odd = np.abs(steps - usual) > rounding + _TOLERANCE * abs(usual)
    if is_odd.mean() > _MAX_SHARE_OF_JUMPS and is_odd.sum() > 1:
        fault = f"has uneven frame times, from {steps.min():g} to {steps.max():g} {unit} apart"
        return Spacing(fault=fault, jumps=_after(is_odd & (steps < usual / 100)), is_uneven=True)
    jumps = _after(is_odd)
    step = _fit_step(max(np.split(times, jumps), key=len), rounding, stride)
    if step is None:
        fault = "has frame times that are uneven or too coarse"
        return Spacing(fault=fault, jumps=jumps, is_uneven=True)
    if step == timing.placeholder:
        fault = f"has the times {times[0]:g}, {times[1]:g}, …, which may only number its frames"
        return Spacing(fault=fault, jumps=jumps)
    spacing = Spacing(step=Duration.parse(f"{step}{unit}"), jumps=jumps)
    if not jumps:
        return spacing
    fault = (
        f"has uneven frame times: they are {step:g} {unit} apart but go from "
        f"{times[jumps[0] - 1]:.9g} to {times[jumps[0]]:.9g} at frame {jumps[0] * stride}"
    )
    return replace(spacing, fault=fault, is_uneven=True)


def _after(is_chosen_step: Booleans) -> tuple[int, ...]:
    return tuple((np.flatnonzero(is_chosen_step) + 1).tolist())


def _fit_step(times: Floats, rounding: float, stride: int) -> float | None:
    """The step with the fewest digits that explains the stamps, if they lie on a rising line."""
    span = times[-1] - times[0]
    if span <= 100 * rounding:
        return None
    step = span / (len(times) - 1)
    if np.abs(times - np.linspace(times[0], times[-1], len(times))).max() > rounding + 0.1 * step:
        return None
    candidates = (float(f"{step / stride:.{digits}g}") for digits in range(1, 18))
    return next(c for c in candidates if abs(c * stride / step - 1) <= rounding / span)


def choose_frame_time(
    names: Sequence[str], spacings: Sequence[Spacing], dt: Duration | None
) -> tuple[float, TimeUnit, list[Finding]]:
    """The time between the files' frames, its unit, and what the user should know about both."""
    files = list(zip(names, spacings, strict=True))
    faults = [f"{name} {s.fault}" for name, s in files if s.fault and (s.is_uneven or dt is None)]
    if len(faults) > 1:
        faults = [f"{faults[0]}, and {len(faults) - 1} more files give no frame time"]
    stated = [(name, spacing.step) for name, spacing in files if spacing.step]
    name, step = stated[0] if stated else ("", None)
    if step and (unlike := [file for file in stated if not _are_equal(file[1], step)]):
        faults.append(
            f"frame times differ between files ({step} in {name}, {unlike[0][1]} in "
            f"{unlike[0][0]}), and timescales that mix them are meaningless"
        )
    findings = []
    if n_jumps := sum(len(spacing.jumps) for spacing in spacings):
        findings.append(_JUMPS(count=n_jumps))
    if dt is not None:
        if step and not faults and not _are_equal(step, dt):
            faults.append(f"{name} has frames {step} apart")
        return (
            dt.value,
            dt.unit,
            [_OVERRIDDEN(fault=fault, dt=str(dt)) for fault in faults] + findings,
        )
    if faults or step is None:
        reason = "; ".join(faults) or "no file has two frames"
        return 1.0, "frames", [_NO_FRAME_TIME(fault=reason), *findings]
    return step.value, step.unit, findings


def _are_equal(a: Duration, b: Duration) -> bool:
    return a.unit == b.unit and math.isclose(a.value, b.value, rel_tol=_TOLERANCE)
