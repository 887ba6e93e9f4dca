"""What time stamps prove about the spacing of frames. Nothing is guessed."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from foldhop.arrays import Floats
from foldhop.times import Duration, TimeUnit

_TOLERANCE = 1e-3
_MAX_SHARE_OF_JUMPS = 0.1
"""Rarer odd steps are gaps and restarts in even frames. Commoner ones leave no spacing to keep."""


@dataclass(frozen=True, kw_only=True)
class Spacing:
    """The spacing of the frames of one file, before any stride."""

    step_ps: float | None = None
    """The usual step, where there is one."""
    cuts: tuple[int, ...] = ()
    """The analysed frames that do not follow the frame before them by that step."""
    fault: str | None = None
    """Why the stamps give no frame time, as a predicate of the file's name."""
    is_uneven: bool = False


def measure_spacing(time_ps: Floats | None, stride: int, counts_md_steps: bool) -> Spacing:
    """Judge the stamps of every ``stride``-th frame, allowing for their single precision."""
    if time_ps is None or not np.isfinite(time_ps).all():
        return Spacing(fault="has no frame times")
    if len(time_ps) < 2:
        return Spacing()
    times = time_ps.astype(float)
    if np.ptp(times) == 0:
        return Spacing(fault=f"has the time {times[0]:g} ps on every frame")
    if not counts_md_steps and np.array_equal(times, stride * np.arange(len(times))):
        return Spacing(fault="has the times 0, 1, 2, …, which are frame numbers")
    steps = np.diff(times)
    usual = np.quantile(steps, 0.5, method="higher")
    rounding = 1.5 * float(np.spacing(np.float32(np.abs(times).max())))
    is_odd = np.abs(steps - usual) > rounding + _TOLERANCE * abs(usual)
    if is_odd.mean() > _MAX_SHARE_OF_JUMPS and is_odd.sum() > 1:
        fault = f"has uneven frame times, from {steps.min():g} to {steps.max():g} ps apart"
        return Spacing(fault=fault, cuts=_positions(steps < 0), is_uneven=True)
    cuts = _positions(is_odd)
    step_ps = _fit_step(max(np.split(times, cuts), key=len), rounding, stride)
    if step_ps is None:
        return Spacing(fault="has frame times that are uneven or too coarse", is_uneven=True)
    if not cuts:
        return Spacing(step_ps=step_ps)
    fault = (
        f"has uneven frame times: they are {step_ps:g} ps apart but go from {times[cuts[0] - 1]:g} "
        f"to {times[cuts[0]]:g} ps at frame {cuts[0] * stride}"
    )
    return Spacing(step_ps=step_ps, cuts=cuts, fault=fault, is_uneven=True)


def _positions(is_odd_step: np.ndarray) -> tuple[int, ...]:
    return tuple((np.flatnonzero(is_odd_step) + 1).tolist())


def _fit_step(times: Floats, rounding: float, stride: int) -> float | None:
    """The step with the fewest digits that explains the stamps, if they lie on a rising line."""
    span = times[-1] - times[0]
    drift = np.abs(times - np.linspace(times[0], times[-1], len(times))).max()
    step = span / (len(times) - 1)
    if span <= 100 * rounding or drift > rounding + 0.1 * step:
        return None
    candidates = (float(f"{step / stride:.{digits}g}") for digits in range(1, 18))
    return next(c for c in candidates if abs(c * stride / step - 1) <= rounding / span)


def choose_frame_time(
    names: Sequence[str], spacings: Sequence[Spacing], dt: Duration | None
) -> tuple[float, TimeUnit, list[str]]:
    """The time between the files' frames, its unit, and what the user should know about both."""
    files = list(zip(names, spacings, strict=True))
    steps = sorted((spacing.step_ps, name) for name, spacing in files if spacing.step_ps)
    faults = [f"{name} {s.fault}" for name, s in files if s.fault and (s.is_uneven or dt is None)]
    if len(faults) > 1:
        faults = [f"{faults[0]}, and {len(faults) - 1} more files give no frame time"]
    if steps and steps[-1][0] > steps[0][0] * (1 + _TOLERANCE):
        faults.append(
            f"frame times differ between files ({steps[0][0]:g} ps in {steps[0][1]}, "
            f"{steps[-1][0]:g} ps in {steps[-1][1]}), and timescales that mix them are meaningless"
        )
    warnings = []
    if n_cuts := sum(len(spacing.cuts) for spacing in spacings):
        warnings.append(f"time jumps at {n_cuts} place(s); no pair of frames is taken across one")
    if dt is not None:
        stated = steps and dt.unit == "ns" and not faults
        if stated and abs(steps[0][0] / (1000 * dt.value) - 1) > _TOLERANCE:
            faults.append(f"{steps[0][1]} has frames {steps[0][0]:g} ps apart")
        return dt.value, dt.unit, [f"{fault}; using --dt {dt}" for fault in faults] + warnings
    if faults or not steps:
        reason = "; ".join(faults) or "no file has two frames"
        return 1.0, "frames", [f"{reason}; times are in frames unless --dt is given", *warnings]
    return float(f"{steps[0][0] / 1000:.12g}"), "ns", warnings


def pieces(n_frames: int, spacing: Spacing) -> list[slice]:
    """The stretches of a file within which frames follow each other."""
    return [slice(*ends) for ends in pairwise((0, *spacing.cuts, n_frames))]
