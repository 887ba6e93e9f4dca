"""What seeded sampling needs of a simulation program, and the built-in one."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import ClassVar, Protocol, Self

from foldhop.arrays import Singles
from foldhop.dynamics.langevin import simulate
from foldhop.dynamics.model import GoModel
from foldhop.dynamics.temperature import folding_temperature
from foldhop.errors import InputError
from foldhop.structure import Structure
from foldhop.times import TimeUnit

MAX_TEMPERATURE = 10
_BUDGET_RESIDUE_STEPS = 40_000_000_000
"""Some minutes on a laptop."""
_MOST_FRAMES = 1_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Start:
    """Where a run begins. It draws new velocities."""

    number: int
    """Counts the runs from 0. With the seed, it decides the run's random numbers."""
    ca_nm: Singles
    """(N, 3)"""
    checkpoint: bytes | None = None
    """The engine's own record of an earlier frame, or ``None`` for an intermediate, which the
    engine has to complete and relax first."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Run:
    """One unbiased trajectory."""

    ca_nm: Singles
    """(F, N, 3)"""
    checkpoints: Mapping[int, bytes]
    """For each frame from which another run can start, what the engine needs beside `ca_nm`."""


class Engine(Protocol):
    """Runs dynamics. It must pickle, and give the same runs when it is asked again."""

    @property
    def frame_time(self) -> float:
        """The time between frames, in `time_unit`."""

    @property
    def time_unit(self) -> TimeUnit: ...

    @property
    def max_frames(self) -> int:
        """The default budget, in frames of all runs together."""

    @property
    def runs_per_thread(self) -> int:
        """How many runs one thread advances at once."""

    @property
    def single_threaded(self) -> bool:
        """Whether `run` uses one thread only, so that calls go side by side in processes."""

    def run(self, starts: Sequence[Start], n_frames: int, seed: int) -> Sequence[Run]:
        """One run from each of ``starts``, which are numbered in sequence and are all of a kind."""


def frame_steps(n_residues: int) -> int:
    """Steps between frames, such that 10 to 20 of them cover a passage over the barrier.

    A chain's motions slow down with the square of its length.
    """
    return 100 * max(round(n_residues**2 / 1000), 1)


@dataclass(frozen=True, kw_only=True, eq=False)
class GoEngine:
    """The built-in dynamics as an `Engine`."""

    model: GoModel
    temperature: float
    steps_per_frame: int

    time_unit: ClassVar[TimeUnit] = "reduced"
    runs_per_thread: ClassVar[int] = 16
    single_threaded: ClassVar[bool] = False

    def __post_init__(self) -> None:
        if not 0 < self.temperature <= MAX_TEMPERATURE:
            raise InputError(
                f"the Gō model's temperature must be above 0 and at most {MAX_TEMPERATURE}, not "
                f"{self.temperature:g}; it is in reduced units and not in kelvin, and proteins "
                "fold near 1.2"
            )

    @classmethod
    def for_structure(
        cls, structure: Structure, temperature: float | None = None, seed: int = 0
    ) -> Self:
        """The engine for ``structure``, by default at its folding temperature."""
        return cls.for_model(GoModel.from_structure(structure), temperature, seed)

    @classmethod
    def for_model(cls, model: GoModel, temperature: float | None = None, seed: int = 0) -> Self:
        """The same for a model of one's own, such as one with other contact strengths."""
        return cls(
            model=model,
            temperature=folding_temperature(model, seed) if temperature is None else temperature,
            steps_per_frame=frame_steps(len(model.native_nm)),
        )

    @property
    def frame_time(self) -> float:
        return self.steps_per_frame * self.model.time_step

    @property
    def max_frames(self) -> int:
        cost = len(self.model.native_nm) * self.steps_per_frame
        return min(_BUDGET_RESIDUE_STEPS // cost, _MOST_FRAMES)

    def run(self, starts: Sequence[Start], n_frames: int, seed: int) -> list[Run]:
        runs = simulate(
            self.model,
            [start.ca_nm for start in starts],
            self.temperature,
            n_frames,
            self.steps_per_frame,
            seed,
            settle=starts[0].checkpoint is None,
            first_number=starts[0].number,
        )
        anywhere = dict.fromkeys(range(n_frames), b"")
        return [Run(ca_nm=ca_nm, checkpoints=anywhere) for ca_nm in runs.ca_nm]
