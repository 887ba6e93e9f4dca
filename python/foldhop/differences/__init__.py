"""One system against another: a mutant, a temperature or a force field."""

from foldhop.differences.contrast import Contrast, Differences, find_differences
from foldhop.differences.variants import Measured, Variant

__all__ = ["Contrast", "Differences", "Measured", "Variant", "find_differences"]
