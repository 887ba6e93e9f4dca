import numpy as np
from numpy.typing import NDArray

def sch(a: NDArray[np.uint64], b: NDArray[np.uint64], n_residues: int) -> NDArray[np.float64]: ...
