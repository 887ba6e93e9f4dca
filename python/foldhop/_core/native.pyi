from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

__all__ = ["fractions", "hands"]

def fractions(
    ca_nm: NDArray[np.float32],
    groups: Sequence[Sequence[tuple[Sequence[int], float]]],
    threads: int,
) -> NDArray[np.float32]: ...
def hands(
    ca_nm: NDArray[np.float32],
    native_nm: NDArray[np.float32],
    weights: Sequence[float],
    threads: int,
) -> NDArray[np.float32]: ...
