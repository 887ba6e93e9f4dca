"""What files record of replica exchange or a changing temperature."""

from collections.abc import Sequence

import numpy as np

from foldhop.findings import Finding, Wording
from foldhop.io.results import FileRecord

_MEANINGS = {
    "temp0": "its temperature",
    "remd_values": "its temperature or Hamiltonian",
    "remd_indices": "its place among the replicas",
    "remd_repidx": "its place among the replicas",
    "remd_crdidx": "which replica's coordinates it holds",
}

_CHANGING = Wording(
    "exchange",
    "{file} changes {what} ({variable}), as in replica exchange or annealing, so its frames are no "
    "plain run and give no times; they are pooled, unless --temperature or --energies sorts them",
)
_MIXED = Wording(
    "exchange",
    "{file} was run at {one:g} K and {other} at {two:g} K, so together they give no times; "
    "analyse each temperature apart, or join them with --energies",
)


def find_exchange(files: Sequence[FileRecord], first: int) -> Finding | None:
    """Why these files are no plain runs of one system, from their frame ``first`` on."""
    temperatures: dict[float, str] = {}
    for file in files:
        for name, values in file.recorded.items():
            kept = values[first:]
            if (kept != kept[:1]).any():
                return _CHANGING(file=file.name, what=_MEANINGS[name], variable=name)
            if name == "temp0" and len(kept):
                temperatures.setdefault(float(np.round(kept.flat[0], 2)), file.name)
    if len(temperatures) < 2:
        return None
    (one, name), (two, other) = list(temperatures.items())[:2]
    return _MIXED(file=name, one=one, other=other, two=two)
