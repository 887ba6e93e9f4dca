"""All-atom OpenMM as an engine of seeded sampling."""

import math
import zlib
from collections.abc import Sequence
from dataclasses import dataclass
from typing import ClassVar

import numpy as np

from foldhop.allatom import cost
from foldhop.allatom.chemistry import check_one_molecule, describe
from foldhop.allatom.conditions import DEFAULT_CONDITIONS, Conditions
from foldhop.allatom.dynamics import STEP_PS, Dynamics, reporting_failures, runs_on_one_core
from foldhop.allatom.protocol import backmap_quietly
from foldhop.allatom.snapshot import Snapshot
from foldhop.allatom.solvation import check_size
from foldhop.dynamics.engine import Run, Start
from foldhop.errors import InputError
from foldhop.structure import Structure
from foldhop.times import TimeUnit

_RELAXATION_FRAMES = 5
_LONGEST_RELAXATION_NS = 1.0
_CHECKPOINTS_PER_RUN = 4
"""Few, because each holds all of the water."""
_NO_VISCOSITY = (
    "implicit solvent lacks the viscosity of water, so these timescales are shorter than real "
    "ones, often tenfold or more; use explicit solvent to compare them with experiment"
)


@dataclass(frozen=True, kw_only=True, eq=False)
class OpenMMEngine:
    """Unbiased Langevin dynamics of the all-atom chain of ``structure``.

    A run from an intermediate is back-mapped first, for the time of five frames and at most 1 ns.
    """

    structure: Structure
    conditions: Conditions = DEFAULT_CONDITIONS
    frame_time: float = 0.1
    """In ns, and a whole number of 4 fs steps."""

    time_unit: ClassVar[TimeUnit] = "ns"
    max_frames: ClassVar[int] = 20_000
    runs_per_thread: ClassVar[int] = 1

    def __post_init__(self) -> None:
        describe(self.structure)
        check_one_molecule(self.structure)
        check_size(self.structure, self.conditions)
        steps = 1000 * self.frame_time / STEP_PS
        if not (0 < steps < math.inf and math.isclose(steps, round(steps))):
            raise InputError(
                f"the time between frames must be a whole number of {1000 * STEP_PS:g} fs steps, "
                f"such as 100ps, not {self.frame_time:g} ns"
            )

    @property
    def steps_per_frame(self) -> int:
        return round(1000 * self.frame_time / STEP_PS)

    @property
    def single_threaded(self) -> bool:
        return runs_on_one_core()

    @property
    def warnings(self) -> tuple[str, ...]:
        """Caveats that belong beside any kinetics from this engine."""
        changes = describe(self.structure).warnings
        return changes if self.conditions.explicit else (*changes, _NO_VISCOSITY)

    def announce(self, n_frames: int) -> None:
        """Note the platform, and how long ``n_frames`` frames will take."""
        job = f"Simulating up to {n_frames * self.frame_time:g} ns"
        cost.announce(job, self.structure, self.conditions, n_frames, self.steps_per_frame)

    def run(self, starts: Sequence[Start], n_frames: int, seed: int) -> list[Run]:
        with reporting_failures():
            return [self._run(start, n_frames, (seed, start.number)) for start in starts]

    def _run(self, start: Start, n_frames: int, seed: tuple[int, int]) -> Run:
        origin = self._origin(start, seed)
        rng = np.random.default_rng(seed)
        dynamics = Dynamics(origin.production_system(self.conditions), origin.xyz_nm, rng)
        dynamics.start(self.conditions.temperature_k)
        ca = origin.ca
        ca_nm = np.empty((n_frames, len(ca), 3), np.float32)
        kept = range(n_frames - 1, -1, -math.ceil(n_frames / _CHECKPOINTS_PER_RUN))
        checkpoints = {}
        for frame in range(n_frames):
            dynamics.advance(self.steps_per_frame)
            now = origin.moved_by(dynamics)
            ca_nm[frame] = now.xyz_nm[ca]
            if frame in kept:
                checkpoints[frame] = zlib.compress(now.to_pdb().encode())
        return Run(ca_nm=ca_nm, checkpoints=checkpoints)

    def _origin(self, start: Start, seed: tuple[int, int]) -> Snapshot:
        if start.checkpoint is not None:
            return Snapshot.from_pdb(zlib.decompress(start.checkpoint).decode())
        time_ns = min(_RELAXATION_FRAMES * self.frame_time, _LONGEST_RELAXATION_NS)
        relaxed = backmap_quietly(self.structure, start.ca_nm, self.conditions, time_ns, seed)
        return Snapshot.from_pdb(relaxed.pdb)
