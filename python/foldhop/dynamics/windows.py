"""A first free-energy profile and temperature, from short runs in harmonic windows along Q.

Mean forces need no overlap, so this gives an answer however far off the first temperature is.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy.optimize import brentq, linear_sum_assignment

from foldhop._base.arrays import Floats, Singles
from foldhop._base.positions import as_frames
from foldhop.dynamics.dispatch import Dispatcher, Place
from foldhop.dynamics.engine import Engine, can_reweight
from foldhop.dynamics.langevin import UMBRELLA_Q
from foldhop.dynamics.walkers import Stretch, Walkers
from foldhop.errors import InputError
from foldhop.estimates import Estimate
from foldhop.native import Ends, NativeFraction
from foldhop.native.basins import Q_EDGES, centres
from foldhop.native.diffusion import Diffusion

N_WALKERS = 32
_FRAMES_PER_WALKER = 100
"""A budget that gives each walker fewer has fewer walkers."""
_ROUND_FRAMES = 20
_MOST_ROUNDS = 10
_BUDGET_SHARE = 0.25
_REACH, _SETTLED = 1.12, 0.02
_COOLEST, _HOTTEST = 3, 1.5
_STIFFNESS_PER_CONTACT, _STIFFNESS_RANGE = 5, (200, 4000)
"""In kT. A window must be stiffer than the barrier is curved, and not upset the integrator."""


@dataclass(frozen=True, kw_only=True, eq=False)
class FirstProfile:
    """What the windows leave. The first half of the walkers began unfolded, and the rest folded."""

    places: list[Place]
    temperature: float
    free_energy: Floats
    """In kT, at each of `UMBRELLA_Q`."""


def count_walkers(budget: int) -> int:
    """For a budget in frames."""
    return int(np.clip(budget // _FRAMES_PER_WALKER, 4, N_WALKERS))


def run_windows(
    dispatcher: Dispatcher, intermediates_nm: ArrayLike | None, ends: Ends, *, seek_midpoint: bool
) -> FirstProfile:
    """Run the windows, and move the temperature until it stays, if the midpoint is sought."""
    engine = dispatcher.engine
    if seek_midpoint and not can_reweight(engine):
        raise InputError("this engine's energies cannot tell a midpoint; give it a temperature")
    n_walkers = count_walkers(dispatcher.budget)
    windows = np.linspace(0.02, 0.95, n_walkers)
    stiffness = np.clip(_STIFFNESS_PER_CONTACT * len(engine.q.pairs), *_STIFFNESS_RANGE)
    umbrellas = stiffness / 2 * (UMBRELLA_Q - windows[:, None]) ** 2
    offered = as_frames(engine.q.native_nm if intermediates_nm is None else intermediates_nm)
    walkers = Walkers(dispatcher, _first_places(engine.q, offered, windows))
    affordable = int(_BUDGET_SHARE * dispatcher.budget / n_walkers)
    length, temperature = min(_ROUND_FRAMES, affordable // 2), engine.temperature
    for number in range(min(affordable // length, _MOST_ROUNDS)):
        [stretch] = walkers.advance(length, temperature, umbrellas)
        settled = stretch[length // 4 :]
        free_energy = _integrate(settled.q.mean(axis=1), windows, stiffness)
        previous = temperature
        if seek_midpoint:
            slope = energy_slope(settled) / engine.boltzmann
            temperature = _midpoint(free_energy, slope, previous, ends, engine)
            free_energy += (1 / temperature - 1 / previous) * slope * UMBRELLA_Q
        if number and abs(temperature / previous - 1) < _SETTLED:
            break
    return FirstProfile(
        places=list(walkers.places), temperature=temperature, free_energy=free_energy
    )


def energy_slope(record: Stretch) -> float:
    """How the energy changes with Q, which is how a change of temperature tilts the profile."""
    return float(np.linalg.lstsq(np.vander(record.q.ravel(), 2), record.energy.ravel())[0][0])


def search_limits(engine: Engine) -> tuple[float, float]:
    """How far the midpoint is sought. A short helix keeps its turns at any temperature."""
    return round(engine.temperature / _COOLEST, 4), round(engine.temperature * _HOTTEST, 4)


def balance(
    stability: Callable[[float], float], temperature: float, reach: float, engine: Engine
) -> float:
    """Where ``stability`` falls through 0, or else the nearer limit of a factor of ``reach``."""
    low, high = np.clip([temperature / reach, temperature * reach], *search_limits(engine)).tolist()
    if stability(low) > 0 > stability(high):
        return round(brentq(stability, low, high, xtol=1e-5), 4)
    return round(high if stability(high) >= 0 else low, 4)


def _midpoint(
    free_energy: Floats, slope: float, temperature: float, ends: Ends, engine: Engine
) -> float:
    q, diffusion = centres(Q_EDGES), Diffusion.uniform(ends)

    def stability(other: float) -> float:
        heights = np.interp(q, UMBRELLA_Q, free_energy) + (1 / other - 1 / temperature) * slope * q
        return float(diffusion.stability_kt(Estimate.exact(np.exp(heights.min() - heights))).value)

    return balance(stability, temperature, _REACH, engine)


def _integrate(means: Floats, windows: Floats, stiffness: float) -> Floats:
    """The profile from the force that each window exerts at its mean Q, with walls beyond them."""
    order = np.argsort(means)
    forces = np.interp(UMBRELLA_Q, means[order], stiffness * (windows - means)[order])
    forces += stiffness * (UMBRELLA_Q - UMBRELLA_Q.clip(means.min(), means.max()))
    return scipy.integrate.cumulative_trapezoid(forces, UMBRELLA_Q, initial=0)


def _first_places(q: NativeFraction, intermediates_nm: Singles, windows: Floats) -> list[Place]:
    """A different intermediate for each window of the lower half, and the native structure above.

    An intermediate of high Q may be threaded wrongly, and would then stay trapped.
    """
    starts = np.repeat(q.native_nm[None], len(windows), axis=0)
    likeness = q.measure([intermediates_nm])
    usable = np.flatnonzero(~likeness.mirrored & (likeness.q < windows[len(windows) // 2]))
    gaps = np.abs(windows[: len(windows) // 2, None] - likeness.q[usable])
    served, chosen = linear_sum_assignment(gaps)
    starts[served] = intermediates_nm[usable[chosen]]
    return [(ca_nm, None) for ca_nm in starts]
