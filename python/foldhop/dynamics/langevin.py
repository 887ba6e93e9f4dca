"""Langevin runs of a Gō model."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from foldhop.arrays import Floats, Singles
from foldhop.dynamics.model import GoModel
from foldhop.errors import InputError, check_seed
from foldhop.maps import as_frames
from foldhop.parallel import thread_count

RELAXATION_STEPS = 500


@dataclass(frozen=True, kw_only=True, eq=False)
class Runs:
    """R runs of F frames each."""

    ca_nm: Singles
    """(R, F, N, 3) positions, each frame centred on the origin."""
    energy: Singles
    """(R, F) potential energy in ε, without any umbrella's."""
    q: Singles
    """(R, F) `GoModel.native_fraction`."""
    kinetic_temperature: Singles
    """(R, F)"""
    frame_time: float
    """In reduced units."""


def simulate(
    model: GoModel,
    starts_nm: ArrayLike,
    temperature: float | Floats,
    n_frames: int,
    steps_per_frame: int,
    seed: int = 0,
    *,
    settle: bool = True,
    first_number: int = 0,
    umbrellas: Floats | None = None,
    threads: int | None = None,
) -> Runs:
    """One run from each of the (R, N, 3) starts, at one temperature or at (R,) of them.

    Up to 16 runs share a core at the cost of one. A run depends on the seed and its number, counted
    from ``first_number``, and not on the other runs. One that blows up raises `SimulationError`.

    ``settle`` first drains clashes and stretched bonds in 400 damped steps: turn it off to go on
    from an earlier frame. ``umbrellas`` holds (R, 2) values k and Q₀ of biases ½ k (Q − Q₀)².
    """
    starts = as_frames(starts_nm)
    check_seed(seed)
    if min(n_frames, steps_per_frame) < 1 or first_number < 0:
        raise InputError(
            f"frames and steps must be positive and the first number not negative, "
            f"not {n_frames}, {steps_per_frame} and {first_number}"
        )
    if np.shape(temperature) not in ((), (len(starts),)):
        raise InputError(f"{len(starts)} starts need one temperature, or one each")
    if umbrellas is not None and umbrellas.shape != (len(starts), 2):
        raise InputError(f"umbrellas need the shape ({len(starts)}, 2), not {umbrellas.shape}")
    ca_nm, observations = model.compile().simulate(
        starts_nm=starts,
        temperatures=np.full(len(starts), temperature, np.float32),
        umbrellas=[] if umbrellas is None else umbrellas.tolist(),
        time_step=model.time_step,
        friction=model.friction,
        settle=settle,
        n_frames=n_frames,
        steps_per_frame=steps_per_frame,
        seed=seed,
        first_number=first_number,
        threads=thread_count(threads),
    )
    return Runs(
        ca_nm=ca_nm,
        energy=observations[..., 0],
        q=observations[..., 1],
        kinetic_temperature=observations[..., 2],
        frame_time=steps_per_frame * model.time_step,
    )


def relax(
    model: GoModel,
    ca_nm: ArrayLike,
    temperature: float,
    seed: int = 0,
    *,
    n_steps: int = RELAXATION_STEPS,
    threads: int | None = None,
) -> Singles:
    """(F, N, 3) thermal conformations, each a short run away from one of ``ca_nm``.

    The run is long enough for bonds, angles and dihedrals, and far too short to fold or unfold.
    """
    return simulate(model, ca_nm, temperature, 1, n_steps, seed, threads=threads).ca_nm[:, 0]
