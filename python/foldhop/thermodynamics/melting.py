"""How the equilibrium changes with temperature."""

from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import Any, Self

import numpy as np
import scipy
from numpy.typing import ArrayLike
from scipy.sparse import csr_array
from scipy.special import expit, logsumexp

from foldhop._base.arrays import Floats, Integers
from foldhop._base.display import Shown
from foldhop._base.frames import BATCH_FRAMES, slices
from foldhop.errors import DataError, InputError
from foldhop.estimates import Estimate
from foldhop.native.diffusion import FALSE_FOLDS, Diffusion
from foldhop.thermodynamics.mbar import Mixture

N_TEMPERATURES = 25
"""Of a melting curve or a chevron. It is odd, so that one lies in the middle."""
_LEAST_EFFECTIVE_FRAMES = 100


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Melting(Shown):
    """Equilibrium at M rising temperatures."""

    temperatures: Floats
    heat_capacity: Estimate
    """(M,) var(E) / (kT)², of the potential energy, in units of Boltzmann's constant."""
    stability_kt: Estimate
    """(M,) ln(folded / unfolded), which is infinite where the frames hold only one of them."""

    def __repr__(self) -> str:
        return f"<Melting from {self.temperatures[0]:.4g} to {self.temperatures[-1]:.4g}>"

    @property
    def folded_share(self) -> Estimate:
        """(M,) the melting curve."""
        return self.stability_kt.map(expit)

    @property
    def folding_temperature(self) -> Estimate | None:
        """The highest at which half is folded; ``None`` if that is not within `temperatures`."""
        stability = self.stability_kt.replicates
        if not (np.isfinite(stability).all() and stability[0].max() > 0 > stability[0, -1]):
            return None
        # A replicate that does not cross within the range is carried on from its last interval.
        last = ((stability[:, :-1] > 0) * np.arange(stability.shape[1] - 1)).max(axis=1)
        before, after = np.take_along_axis(stability, np.c_[last, last + 1], axis=1).T
        inverse = 1 / self.temperatures
        return Estimate(1 / (inverse[last] + np.diff(inverse)[last] * before / (before - after)))

    def stability_at(self, temperature: float) -> Estimate:
        """`stability_kt` at any temperature within `temperatures`."""
        low, high = self.temperatures[[0, -1]]
        if not low <= temperature <= high:
            raise DataError(
                f"the frames support temperatures from {low:.4g} to {high:.4g}, not {temperature:g}"
            )
        stability = self.stability_kt.replicates.T
        degree = min(len(stability) - 1, 1)
        line = scipy.interpolate.make_interp_spline(
            -1 / self.temperatures, stability, degree, check_finite=False
        )
        return Estimate(line(-1 / temperature))


@dataclass(frozen=True, eq=False)
class TemperatureScan:
    """T frames, reweighted to M temperatures in one pass over their replicates."""

    mixture: Mixture
    energy: Floats
    """(T,) without any bias, in the unit of ``boltzmann`` times a temperature."""
    temperatures: Floats
    boltzmann: float

    def supported(self) -> Self:
        """At those of the temperatures at which ample effective frames remain."""
        each = (self.mixture.at(beta * self.energy).weights for beta in self._betas)
        is_kept = [weights @ weights * _LEAST_EFFECTIVE_FRAMES <= 1 for weights in each]
        if not any(is_kept):
            raise DataError(
                f"fewer than {_LEAST_EFFECTIVE_FRAMES} effective frames remain at each temperature "
                f"from {self.temperatures[0]:g} to {self.temperatures[-1]:g}; sample longer, or "
                "nearer to those"
            )
        return replace(self, temperatures=self.temperatures[is_kept])

    def shares(self, bins: Integers) -> Estimate:
        """(M, B + 1) the fraction of the weight in each of the (T,) frames' `profile_bins`."""
        width, count = FALSE_FOLDS + 1, len(self.temperatures)

        def terms(part: slice, weights: Floats) -> csr_array:
            columns = bins[part, None] + width * np.arange(count)
            rows = np.arange(len(weights) + 1) * count
            shape = len(weights), width * count
            return csr_array((weights.ravel(), columns.ravel(), rows), shape)

        sums = self._sums(terms)
        return Estimate(sums / sums.sum(axis=-1, keepdims=True))

    def means(self, *values: Floats) -> list[Estimate]:
        """(M,) the mean of each of several (T,) ``values``."""
        table = np.column_stack([np.ones(len(self.energy)), *values])
        sums = self._sums(
            lambda part, weights: (weights[..., None] * table[part, None]).reshape(len(weights), -1)
        )
        return [Estimate(one / sums[..., 0]) for one in np.moveaxis(sums[..., 1:], -1, 0)]

    def melting(self, stability_kt: Estimate) -> Melting:
        """With the heat capacity added to the (M,) ``stability_kt``."""
        centred = self.energy - self.energy.mean()
        first, second = (one.replicates for one in self.means(centred, centred**2))
        return Melting(
            temperatures=self.temperatures,
            heat_capacity=Estimate(self._betas**2 * (second - first**2)),
            stability_kt=stability_kt,
        )

    def melting_along_q(self, bins: Integers, diffusion: Diffusion) -> Melting | None:
        """Each temperature's own profile says which frames are folded, as far as `supported`."""
        try:
            scan = self.supported()
        except DataError:
            return None
        return scan.melting(diffusion.stability_kt(scan.shares(bins)))

    @property
    def _betas(self) -> Floats:
        return 1 / (self.boltzmann * self.temperatures)

    def _sums(self, terms: Callable[[slice, Floats], Any]) -> Floats:
        """(1 + R, M, C) sums of the (F, M C) ``terms`` of F frames that have (F, M) weights."""
        logs, betas = self.mixture.log_weights, self._betas
        norms = [logsumexp(logs - beta * self.energy) for beta in betas]
        sums = np.zeros(())
        for part in slices(len(logs), BATCH_FRAMES):
            weights = np.exp(logs[part, None] - np.outer(self.energy[part], betas) - norms)
            sums = sums + self.mixture.pooled.take(part).sums(terms(part, weights))
        return sums.reshape(len(sums), len(betas), -1)


def melt(
    mixture: Mixture,
    energy: Floats,
    folded: Floats,
    temperatures: ArrayLike,
    boltzmann: float = 1.0,
) -> Melting:
    """Reweight to those of ``temperatures`` at which 100 effective frames remain.

    ``energy`` is the (T,) potential energy without any bias, in the unit of ``boltzmann`` times a
    temperature. ``folded`` says how far each frame counts as folded, from 0 to 1.
    """
    wanted = np.unique(np.asarray(temperatures, float))
    if not (len(wanted) and wanted[0] > 0 and np.isfinite(wanted[-1])):
        raise InputError(f"temperatures must be positive and finite, not {wanted}")
    if not np.shape(energy) == np.shape(folded) == mixture.log_weights.shape:
        raise InputError(
            f"each of {len(mixture.log_weights):,} frames needs an energy and a folded share"
        )
    scan = TemperatureScan(mixture, np.asarray(energy, float), wanted, boltzmann).supported()
    folded = np.asarray(folded, float)
    with np.errstate(divide="ignore"):
        inside, outside = (one.map(np.log) for one in scan.means(folded, 1 - folded))
    return scan.melting(inside.map(np.subtract, outside))
