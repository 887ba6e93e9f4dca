from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

__all__ = ["contacts", "hops", "pack"]

def pack(ca_nm: NDArray[np.float32], cutoff_nm: float, threads: int) -> NDArray[np.uint64]: ...
def contacts(words: NDArray[np.uint64], n_residues: int) -> NDArray[np.int32]: ...
def hops(
    words: NDArray[np.uint64], n_residues: int, breaks: Sequence[int], seidel: bool, threads: int
) -> NDArray[np.int16]: ...
