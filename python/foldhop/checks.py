"""What users pass, as the arrays and numbers that the estimators work with, or a clear refusal."""

from numbers import Real
from typing import Any

import numpy as np
from numpy.typing import NDArray

from foldhop.errors import InputError


def plain_array(values: Any, name: str) -> NDArray[Any]:
    """``values`` as an array that is no subclass, with no copy where it is one already."""
    if np.ma.is_masked(values):
        raise InputError(f"{name} has masked entries; remove or fill them")
    if hasattr(values, "toarray"):
        return np.asarray(values.toarray())
    try:
        return np.asarray(values)
    except InputError:  # From frames that are read or computed only now.
        raise
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be one array, with rows of equal length") from error


def real_array(values: Any, name: str) -> NDArray[Any]:
    """A `plain_array` of real numbers that is in the machine's byte order and at most double."""
    array = plain_array(values, name)
    if array.dtype == object and all(isinstance(item, Real) for item in array.flat):
        return array.astype(float)
    if array.dtype.kind not in "biuf":
        raise InputError(f"{name} must be real numbers, not {array.dtype}")
    if array.dtype.itemsize > 8:
        return array.astype(float)
    return array.astype(array.dtype.newbyteorder("="), copy=False)


def whole_number(
    value: Any, name: str, least: int = 1, most: int | None = None, unit: str = ""
) -> int:
    """``value`` as an int. ``10.0`` and NumPy's scalars pass; ``True`` and ``2.5`` do not."""
    number = value[()] if isinstance(value, np.ndarray) else value
    is_number = isinstance(number, Real) and not isinstance(number, bool)
    if not (is_number and least <= number <= (most or 2**62) and number == int(number)):
        span = f"from {least} " + (f"to {most}" if most else "up")
        raise InputError(f"{name} must be a whole number{unit} {span}, not {value!r:.40}")
    return int(number)


def lag_frames(lagtime: Any) -> int:
    """A lag, which the estimators take in frames."""
    return whole_number(lagtime, "the lag", unit=" of frames")
