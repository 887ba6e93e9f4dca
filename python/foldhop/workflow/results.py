"""What a run directory holds, read back into Python."""

from dataclasses import dataclass
from os import PathLike
from pathlib import Path
from typing import Any, TypeVar

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.basis import Basis, Comparison
from foldhop.dynamics import Sampling
from foldhop.errors import StoreError
from foldhop.io import Origin
from foldhop.koopman import KoopmanModel
from foldhop.mechanism import Folding, MarkovStateModel, Mechanism, State
from foldhop.paths import PathEnsemble, Routes
from foldhop.store import RunDirectory
from foldhop.structure import Structure
from foldhop.times import TimeUnit
from foldhop.workflow.outputs import read_summary
from foldhop.workflow.settings import BasisSettings, SimulationSettings

Value = TypeVar("Value")


@dataclass(frozen=True, kw_only=True)
class Provenance:
    """Where the frames of a run came from, and what it was asked to do with them."""

    settings: BasisSettings
    frame_time: float
    time_unit: TimeUnit
    stride: int = 1
    origins: tuple[Origin, ...] = ()
    """The file of each trajectory, unless they were simulated."""
    simulation: SimulationSettings | None = None
    """With the temperature that was used."""
    drift_sch: tuple[float, ...] = ()
    """Of each all-atom relaxed intermediate, where those are the basis's centres."""
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False)
class FittedBasis:
    """The basis as it is used on one set of frames."""

    basis: Basis
    far_fraction: float
    """The share of the frames that are far from every centre."""
    distances_added: bool
    """Whether that share made it necessary to add the inverse distances."""

    @property
    def warnings(self) -> tuple[str, ...]:
        added = (
            f"{self.far_fraction:.0%} of the frames are far from every centre of the basis, "
            "so the inverse Cα distances were added to it"
        )
        return (*self.basis.warnings, added) if self.distances_added else self.basis.warnings


@dataclass(frozen=True, kw_only=True, eq=False)
class Coordinates:
    """The slowest modes of every frame, trajectories end to end."""

    values: Floats
    lengths: Integers

    def by_trajectory(self) -> list[Floats]:
        return np.split(self.values, np.cumsum(self.lengths)[:-1])


@dataclass(frozen=True, kw_only=True)
class Baseline:
    """The comparison with inverse distances, or why there is none."""

    comparison: Comparison | None = None
    warnings: tuple[str, ...] = ()


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Run:
    """The results in a directory. What its commands did not make is ``None``.

    The models count time in analysed frames: multiply by ``frame_time`` for ``time_unit``, which
    is the unit of ``summary``.
    """

    directory: Path
    summary: dict[str, Any]
    """The content of ``summary.json``."""
    paths: PathEnsemble | None = None
    routes: Routes | None = None
    """The routes of the paths alone, from ``foldhop paths``."""
    basis: Basis | None = None
    provenance: Provenance | None = None
    sampling: Sampling | None = None
    """The seeded runs, where no trajectories were given."""
    koopman: KoopmanModel | None = None
    coordinates: list[Floats] | None = None
    """For each trajectory, the (T, modes) values of up to five of the slowest modes."""
    mechanism: Mechanism | None = None
    comparison: Comparison | None = None

    @property
    def structure(self) -> Structure | None:
        return self.paths.structure if self.paths else None

    @property
    def frame_time(self) -> float | None:
        return self.provenance.frame_time if self.provenance else None

    @property
    def time_unit(self) -> TimeUnit | None:
        return self.provenance.time_unit if self.provenance else None

    @property
    def msm(self) -> MarkovStateModel | None:
        return self.mechanism.msm if self.mechanism else None

    @property
    def states(self) -> tuple[State, ...]:
        """The metastable states, from low Q to high."""
        return self.mechanism.states if self.mechanism else ()

    @property
    def folding(self) -> Folding | None:
        return self.mechanism.folding if self.mechanism else None

    def __repr__(self) -> str:
        return f"<Run of {', '.join(self.summary['commands'])} in {self.directory}>"


def load(directory: str | PathLike[str]) -> Run:
    """Read the results in ``directory``. Later commands there do not change what was read."""
    store = RunDirectory(directory)
    result = read_run(store)
    if store.has_changed():
        raise StoreError(f"another foldhop is working in {directory}; load it when that is done")
    return result


def read_run(directory: RunDirectory) -> Run:
    """`load`, for a directory that is open."""

    def stored(stage: str, kind: type[Value]) -> Value | None:
        return directory.load(stage, kind) if stage in directory else None

    summary = read_summary(directory)
    parts: dict[str, Any] = {"basis": stored("basis", Basis)}
    if provenance := stored("run", Provenance):
        parts = {
            "basis": directory.load("fitted-basis", FittedBasis).basis,
            "provenance": provenance,
            "sampling": provenance.simulation and directory.load("sampling", Sampling),
            "koopman": directory.load("koopman", KoopmanModel),
            "coordinates": directory.load("coordinates", Coordinates).by_trajectory(),
            "mechanism": directory.load("mechanism", Mechanism),
            "comparison": directory.load("baseline", Baseline).comparison,
        }
    return Run(
        directory=directory.path,
        summary=summary,
        paths=stored("paths", PathEnsemble),
        routes=stored("routes", Routes),
        **parts,
    )
