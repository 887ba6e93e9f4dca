"""Where folding begins and ends."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.errors import InputError

NEITHER, UNFOLDED, FOLDED = -1, 0, 1


@dataclass(frozen=True)
class Ends:
    """Unfolded is Q below the first value. Folded is Q above the second, with the native hand."""

    unfolded: float = 0.2
    folded: float = 0.75

    def __post_init__(self) -> None:
        if not 0 < self.unfolded < self.folded < 1:
            raise InputError(
                f"the ends are two rising values of Q between 0 and 1, not {self.unfolded:g} and "
                f"{self.folded:g}; write them as in 0.2,0.75"
            )

    @classmethod
    def parse(cls, text: str) -> Self:
        """Read ``"0.2,0.75"``."""
        try:
            unfolded, folded = map(float, text.split(","))
        except ValueError:
            raise InputError(f"cannot read the ends {text!r}; write them as in 0.2,0.75") from None
        return cls(unfolded, folded)

    def sides(self, q: Floats) -> Integers:
        """`UNFOLDED`, `FOLDED` or `NEITHER` for each value of Q."""
        ends = [np.int8(UNFOLDED), np.int8(FOLDED)]
        return np.select([q < self.unfolded, q > self.folded], ends, np.int8(NEITHER))
