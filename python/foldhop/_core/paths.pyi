import numpy as np
from numpy.typing import NDArray

from foldhop._core.dynamics import Model
from foldhop.paths.restraint import Native, Restraint

__all__ = ["band_energies", "energies", "knots", "minimise", "sample"]

def sample(
    native: Native,
    as_published: bool,
    max_hop: float,
    seed: int,
    numbers: tuple[int, int],
    threads: int,
) -> list[tuple[NDArray[np.float32], NDArray[np.float64]]]: ...
def energies(
    restraint: Restraint,
    native: Native,
    words: NDArray[np.uint64],
    ca_nm: NDArray[np.float64],
) -> tuple[NDArray[np.float64], NDArray[np.float64]]: ...
def minimise(
    restraint: Restraint,
    native: Native,
    words: NDArray[np.uint64],
    starts_nm: NDArray[np.float32],
    stop: tuple[float, int],
    threads: int,
) -> NDArray[np.float32]: ...
def knots(ca_nm: NDArray[np.float32], threads: int) -> NDArray[np.uint32]: ...
def band_energies(
    model: Model,
    starts_nm: NDArray[np.float32],
    ends_nm: NDArray[np.float32],
    band: tuple[int, int, float],
    threads: int,
) -> NDArray[np.float32]: ...
