from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

__all__ = ["MAX_CELLS", "grid_paths", "langevin"]

MAX_CELLS: int

def grid_paths(
    grid: tuple[int, Sequence[int]],
    shape: tuple[int, int],
    cooling: tuple[int, float, float],
    as_printed: bool,
    seed: int,
    threads: int,
) -> NDArray[np.int32]: ...
def langevin(
    terms: tuple[float, Sequence[float], Sequence[Sequence[float]]],
    bath: tuple[float, float, float, int],
    starts: Sequence[Sequence[float]],
    n_frames: int,
    seed: int,
    threads: int,
) -> NDArray[np.float32]: ...
