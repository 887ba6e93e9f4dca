"""Numbers as a reader wants them."""

import math
from numbers import Integral, Real

import numpy as np

from foldhop.plots.clock import Clock


def rounded(value: object, digits: int = 3) -> str:
    """A number to ``digits`` significant figures, a dash for a missing one, or any other text."""
    if isinstance(value, bool | np.bool_):
        return "yes" if value else "no"
    if isinstance(value, Integral):
        return f"{int(value):,}"
    if not isinstance(value, Real):
        return "–" if value is None else str(value)
    number = float(value)
    if not math.isfinite(number):
        return "–" if math.isnan(number) else f"{number}".replace("inf", "∞")
    short = f"{number:.{digits}g}"
    return f"{float(short):,.0f}" if 10**digits <= abs(float(short)) < 1e9 else short


def with_error(value: float, error: float | None, unit: str = "") -> str:
    """``value ± error unit``, both rounded to the second significant figure of the error."""
    if error is None or not 1e-9 * abs(value) < error < math.inf:
        return f"{rounded(value)} {unit}".strip()
    decimals = 1 - math.floor(math.log10(error))
    parts = (f"{round(part, decimals):,.{max(decimals, 0)}f}" for part in (value, error))
    return f"{' ± '.join(parts)} {unit}".strip()


def duration(clock: Clock, frames: float, error: float | None = None) -> str:
    """A time with its unit: microseconds from 1,000 ns up."""
    scale, unit = clock.frame_time, clock.unit
    if unit == "ns" and frames * scale >= 1000:
        scale, unit = scale / 1000, "µs"
    if (unit, frames, error) == ("frames", 1 / scale, None):
        unit = "frame"
    return with_error(frames * scale, None if error is None else error * scale, unit)


def percentage(share: float, error: float | None = None) -> str:
    """A share from 0 to 1, with its error, in percent."""
    return with_error(100 * share, None if error is None else round(100 * error, 2), "%")
