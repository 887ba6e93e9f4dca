"""deeptime's TRAM (Wu, Paul, Wehmeyer and Noé, PNAS 113, E3221, 2016) on bins of Q.

It gives each ensemble's equilibrium and transition probabilities. Unlike MBAR, it does not need
each run to be in equilibrium.
"""

import warnings
from dataclasses import dataclass

import numpy as np
from scipy.special import logsumexp, softmax

from foldhop._base.arrays import Booleans, Floats, Integers
from foldhop._base.display import Shown
from foldhop.bias.ensembles import Ensembles
from foldhop.findings import Finding, outcomes_of
from foldhop.thermodynamics import Mixture

_BINS_PER_Q = 20
_RAREST = 0.002
"""Bins beyond this share of the frames, at either side, join their neighbour."""
_MOST_VALUES = 1_000_000
"""Frames times ensembles. More are thinned, which lengthens the lag."""
_MOST_ITERATIONS = 1000
_TOLERANCE_KT = 1e-4

_tram = outcomes_of("TRAM", "tram")
_CONVERGED = _tram("TRAM converged in {iterations} iterations, at a lag of {lag:time}", "passed")
_NOT_CONVERGED = _tram(
    "TRAM had not converged after {iterations} iterations (its last step was {step:.1g} kT), so "
    "there are no times and the populations are MBAR's; ensembles that overlap more would help"
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Tram(Shown):
    """TRAM's solution for T frames, K ensembles and B bins of Q."""

    bins: Integers
    """(T,)"""
    log_weights: Floats
    """(T,) as `Mixture.log_weights`."""
    flows: Floats
    """(K, B, B) the equilibrium probability of each step at the lag."""
    verdict: Finding

    @property
    def has_converged(self) -> bool:
        return self.verdict.severity == "passed"


def solve_tram(ensembles: Ensembles, mixture: Mixture, q: Floats, starts: Booleans) -> Tram:
    """``starts`` marks the (T,) frames that do not follow from the last by one ensemble's steps."""
    from deeptime.markov.msm import TRAM, TRAMDataset, TRAMModel

    lag = -(-len(q) * len(ensembles) // _MOST_VALUES)
    used = np.arange(0, len(q), lag)
    # With this method, the outermost bins and so all others that occur are among the used frames.
    limits = np.quantile(q[used], [_RAREST, 1 - _RAREST], method="nearest")
    codes = (q.clip(*limits) * _BINS_PER_Q).astype(int)
    bins = np.searchsorted(np.unique(codes[used]), codes)
    stretches = np.cumsum(starts)

    labels, biases = [], []
    for ensemble in range(len(ensembles)):
        frames = used[ensembles.sampled[used] == ensemble]
        # deeptime takes no transition across a frame of state −1.
        gaps = np.r_[0, np.flatnonzero(np.diff(stretches[frames])) + 1, len(frames)]
        labels.append(np.insert(bins[frames], gaps, -1))
        biases.append(np.insert(_relative(ensembles, mixture, frames), gaps, 0, axis=0))
    sampled = [np.full(len(run), ensemble) for ensemble, run in enumerate(labels)]
    zeros = np.zeros((len(ensembles), bins.max() + 1))
    estimator = TRAM(maxiter=_MOST_ITERATIONS, maxerr=_TOLERANCE_KT)
    with warnings.catch_warnings(action="ignore"):
        data = TRAMDataset(labels, biases, sampled, n_markov_states=zeros.shape[1])
        counts = data.transition_counts
        multipliers = np.log((counts + counts.mT).sum(axis=2) / 2)
        start = TRAMModel([], [], zeros, multipliers, zeros)
        model = estimator.fit(data, model=start).fetch_model()

    # As deeptime's own weights, which need the potentials of all frames in memory at once.
    offsets = model.modified_state_counts_log.T
    log_weights = mixture.log_weights - np.concatenate(
        [
            logsumexp(offsets[bins[part]] - _relative(ensembles, mixture, part), axis=1)
            for part in np.array_split(np.arange(len(q)), lag)
        ]
    )
    flows = np.zeros((*zeros.shape, zeros.shape[1]))
    for ensemble, flow in enumerate(flows):
        model.msm_collection.select(ensemble)
        steps = model.msm_collection.transition_matrix
        shares = softmax(-model.biased_conf_energies[ensemble])
        flow[: len(steps), : len(steps)] = shares[: len(steps), None] * steps
    iterations, step = len(estimator.energy_increments), estimator.energy_increments[-1]
    verdict = _CONVERGED(iterations=iterations, lag=lag)
    if not (step <= _TOLERANCE_KT and np.isfinite(log_weights).all()):
        verdict = _NOT_CONVERGED(iterations=iterations, step=step)
    return Tram(bins=bins, log_weights=log_weights, flows=flows, verdict=verdict)


def _relative(ensembles: Ensembles, mixture: Mixture, frames: Integers) -> Floats:
    """(F, K) potentials against MBAR's mixture, which are small where the energies are not."""
    potentials = ensembles.potentials(frames).T - mixture.free_energies.value
    return np.ascontiguousarray(potentials - mixture.log_weights[frames, None])
