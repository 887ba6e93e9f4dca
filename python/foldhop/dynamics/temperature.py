"""The folding temperature of a Gō model, by umbrella sampling in Q and reweighting."""

from dataclasses import dataclass

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp, softmax

from foldhop import parallel, progress
from foldhop.arrays import Floats, Integers
from foldhop.dynamics.langevin import simulate
from foldhop.dynamics.model import GoModel
from foldhop.errors import InputError, SimulationError, check_seed

_CENTRES = np.linspace(0.02, 0.98, 32)
_STEPS_PER_FRAME = 100
_FRAMES_PER_EXCHANGE = 10
_SEARCH_EXCHANGES = 30
_FINAL_EXCHANGES = 400
_MAX_SEARCHES = 20
_TRUSTED_FACTORS = np.linspace(0.9, 1.1, 401)
"""Reweighting is trusted for these multiples of the sampled temperature."""
_N_BINS = 200
_HOT = 1.2
"""Above this multiple of the rough estimate, the variance of Q is divided by the temperature.

That of a short helix would otherwise rise for ever. A real peak is too sharp to be moved.
"""


def rough_folding_temperature(model: GoModel) -> float:
    """An estimate from the contact energy per residue alone, at no cost and good to about 20%."""
    return float(0.58 + 0.24 * model.strengths.sum() / len(model.native_nm))


def folding_temperature(model: GoModel, seed: int = 0, *, threads: int | None = None) -> float:
    """The temperature, in ε, at which the fraction Q of native contacts varies most.

    A two-state folder is then folded half of the time, and a peptide is midway through melting.
    Umbrellas hold replicas all along Q, so no barrier has to be crossed.
    """
    check_seed(seed)
    if not len(model.contacts):
        raise InputError(
            "the structure has no contact between residues 4 or more apart, so nothing folds; "
            "give a folded structure"
        )
    with parallel.using(threads), progress.task("Finding the folding temperature", None) as advance:
        ladder = _Ladder(model, np.random.default_rng(seed))
        temperature = rough_folding_temperature(model)
        hot = _HOT * temperature
        for _ in range(_MAX_SEARCHES):
            previous = temperature
            temperature = ladder.sample(temperature, _SEARCH_EXCHANGES).midpoint(hot)
            advance(1)
            if abs(temperature / previous - 1) < 0.03:
                return round(ladder.sample(temperature, _FINAL_EXCHANGES).midpoint(hot), 4)
    raise SimulationError(
        f"the search for a folding temperature had not settled at {temperature:.3g}; "
        "give a temperature"
    )


@dataclass(frozen=True)
class _Ensemble:
    """Frames, with the weights that remove their umbrellas."""

    temperature: float
    q: Floats
    energy: Floats
    log_weights: Floats

    def weights(self, temperature: float) -> Floats:
        return softmax(self.log_weights + self.energy * (1 / self.temperature - 1 / temperature))

    def midpoint(self, hot: float) -> float:
        def variance(temperature: float) -> float:
            weights = self.weights(temperature)
            return float(weights @ (self.q - weights @ self.q) ** 2) / max(temperature, hot)

        return float(max(self.temperature * _TRUSTED_FACTORS, key=variance))


class _Ladder:
    """One replica under each umbrella. Neighbours exchange their conformations."""

    def __init__(self, model: GoModel, random: np.random.Generator) -> None:
        self.model = model
        self.random = random
        self.stiffness = max(3 * float(model.strengths.sum()), 100.0)
        self.ca_nm = np.repeat(model.native_nm[None], len(_CENTRES), axis=0)
        self.is_settled = False

    def sample(self, temperature: float, n_exchanges: int) -> _Ensemble:
        """Run on at ``temperature``. The first fifth is left out as equilibration."""
        frames = [self._advance(temperature, index % 2) for index in range(n_exchanges)]
        q, energy = np.concatenate(frames[n_exchanges // 5 :], axis=2).reshape(2, -1).astype(float)
        bins = np.minimum(q * _N_BINS, _N_BINS - 1).astype(int)
        biases = self._bias(_CENTRES[:, None], (np.arange(_N_BINS) + 0.5) / _N_BINS) / temperature
        log_weights = _wham(np.bincount(bins, minlength=_N_BINS), biases)[bins]
        return _Ensemble(temperature, q, energy, log_weights)

    def _bias(self, centre: Floats, q: Floats) -> Floats:
        return self.stiffness / 2 * (q - centre) ** 2

    def _advance(self, temperature: float, parity: int) -> Floats:
        """(2, umbrellas, frames) Q and energy of one stretch of dynamics, before an exchange."""
        runs = simulate(
            self.model,
            self.ca_nm,
            temperature,
            _FRAMES_PER_EXCHANGE,
            _STEPS_PER_FRAME,
            int(self.random.integers(2**63)),
            settle=not self.is_settled,
            umbrellas=np.column_stack([np.full_like(_CENTRES, self.stiffness), _CENTRES]),
        )
        self.is_settled = True
        self.ca_nm = runs.ca_nm[self._exchange(runs.q[:, -1], temperature, parity), -1]
        return np.stack([runs.q, runs.energy])

    def _exchange(self, q: Floats, temperature: float, parity: int) -> Integers:
        """The replica that each umbrella gets, after a Metropolis test of every other pair."""
        order = np.arange(len(q))
        low = order[parity:-1:2]
        cost = self.stiffness * np.diff(_CENTRES)[low] * np.diff(q)[low] / temperature
        accepted = low[cost < self.random.exponential(size=len(low))]
        order[accepted], order[accepted + 1] = accepted + 1, accepted
        return order


def _wham(counts: Integers, biases: Floats) -> Floats:
    """The log weight of a frame in each bin, from equally long runs under (runs, bins) biases."""
    shares = counts / counts.sum()

    def misfit(offsets: Floats) -> tuple[float, Floats]:
        exponents = offsets[:, None] - biases
        value = shares @ logsumexp(exponents, axis=0) - offsets.mean()
        return value, softmax(exponents, axis=0) @ shares - 1 / len(offsets)

    offsets = minimize(misfit, np.zeros(len(biases)), jac=True, method="BFGS", tol=1e-7).x
    return -logsumexp(offsets[:, None] - biases, axis=0)
