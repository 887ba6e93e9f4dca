"""Long plain runs of the Gō model at the folding temperature, which other benchmarks compare with.

They are made on first use and kept in the folder that FOLDHOP_BENCH_CACHE names.
"""

import os
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from foldhop import Structure, load_structure
from foldhop.dynamics import GoModel, folding_temperature, simulate
from timing import DATA, print_table

CACHE = Path(os.environ.get("FOLDHOP_BENCH_CACHE", Path(__file__).parent / ".cache"))
N_RUNS = 16
N_FRAMES = 10_000
# The slowest relaxation then takes 100 to 200 frames.
STEPS_PER_FRAME = {"ww": 50, "2HBA": 200, "2F4K": 25, "1PGB": 600, "1UBQ": 2000}


@dataclass(frozen=True, eq=False)
class ReferenceRun:
    structure: Structure
    model: GoModel
    ca_nm: np.ndarray
    """(runs, frames, N, 3)"""
    q: np.ndarray
    """(runs, frames)"""
    temperature: float
    steps_per_frame: int


@dataclass(frozen=True)
class Counted:
    """Two-state kinetics in frames. The relative error of each time is about √(2 / transitions)."""

    n_transitions: int
    relaxation_time: float
    mfpt_fold: float
    mfpt_unfold: float
    folded_population: float
    cores: tuple[float, float]


def native_structure(name: str) -> Structure:
    selection = {"chain": "A", "residues": "1-39"} if name == "2HBA" else {}
    return load_structure(DATA / "structures" / f"{name}.pdb", **selection)


def reference_run(name: str) -> ReferenceRun:
    structure = native_structure(name)
    model, path = GoModel.from_structure(structure), CACHE / f"{name}.npz"
    if not path.exists():
        _generate(model, STEPS_PER_FRAME[name], path)
    with np.load(path) as saved:
        settings = float(saved["temperature"]), int(saved["steps_per_frame"])
        return ReferenceRun(structure, model, saved["ca_nm"], saved["q"], *settings)


def _generate(model: GoModel, steps_per_frame: int, path: Path) -> None:
    temperature = folding_temperature(model)
    natives = [model.native_nm] * N_RUNS
    starts = simulate(model, natives, temperature, 1, 1000 * steps_per_frame, seed=1).ca_nm[:, 0]
    runs = simulate(model, starts, temperature, N_FRAMES, steps_per_frame, seed=2, settle=False)
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_suffix(".draft.npz")
    settings = {"temperature": temperature, "steps_per_frame": steps_per_frame}
    np.savez(draft, ca_nm=runs.ca_nm, q=runs.q, **settings)
    draft.replace(path)


def count_transitions(q: np.ndarray, cores: tuple[float, float] | None = None) -> Counted:
    """Give each frame of (runs, frames) Q to the core that it visited last, and count the changes.

    By default the cores begin at the mean Q of the frames below and above the mean of all.
    """
    low, high = cores or (float(q[q < q.mean()].mean()), float(q[q > q.mean()].mean()))
    visits = np.where((q <= low) | (q >= high), np.arange(q.shape[1]), -1)
    last = np.maximum.accumulate(visits, axis=1)
    is_folded, is_known = np.take_along_axis(q, last, axis=1) >= high, last >= 0
    before, after = is_folded[:, :-1][is_known[:, :-1]], is_folded[:, 1:][is_known[:, :-1]]
    folding, unfolding = after[~before].mean(), 1 - after[before].mean()
    return Counted(
        n_transitions=int(np.sum(before != after)),
        relaxation_time=float(1 / (folding + unfolding)),
        mfpt_fold=float(1 / folding),
        mfpt_unfold=float(1 / unfolding),
        folded_population=float(before.mean()),
        cores=(low, high),
    )


def _row(name: str) -> tuple:
    run = reference_run(name)
    counted = count_transitions(run.q)
    return (
        name,
        run.temperature,
        run.steps_per_frame,
        counted.n_transitions,
        counted.relaxation_time,
        counted.folded_population,
    )


if __name__ == "__main__":
    header = "protein", "T", "steps a frame", "transitions", "relaxation (frames)", "folded"
    print_table(header, map(_row, STEPS_PER_FRAME))
