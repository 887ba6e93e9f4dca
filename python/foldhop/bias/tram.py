"""Equilibrium and passage times from several ensembles whose dynamics is known.

deeptime's TRAM (Wu, Paul, Wehmeyer and Noé, PNAS 113, E3221, 2016), on bins of Q, gives each
ensemble's equilibrium and committor, also from runs too short to reach equilibrium. Its own
passage times grow with the lag and never level off, as Q is not Markovian. So the flux between the
ends is counted in the unbiased ensembles, and TRAM's populations turn it into both times.
"""

import warnings
from dataclasses import dataclass, replace

import numpy as np
from scipy.special import logsumexp, softmax

from foldhop.arrays import Booleans, Floats, Integers
from foldhop.bias.ensembles import Ensembles
from foldhop.estimates import Estimate, waiting_time
from foldhop.findings import Finding, Wording
from foldhop.markov import Visits, committor
from foldhop.native.ends import FOLDED, UNFOLDED
from foldhop.thermodynamics import Mixture, Reweighted

LEAST_PASSAGES = 5
LEAST_WHOLE = 0.6
"""The share of passages that must run from end to end between two swaps."""
_BINS_PER_Q = 20
_RAREST = 0.002
"""Bins beyond this share of the frames, at either side, join their neighbour."""
_MOST_VALUES = 1_000_000
"""Frames times ensembles. More are thinned, which lengthens the lag."""
_MOST_ITERATIONS = 1000
_TOLERANCE_KT = 1e-4

_CONVERGED = Wording(
    "tram", "TRAM converged in {iterations} iterations, at a lag of {lag:time}", "passed"
)
_NOT_CONVERGED = Wording(
    "tram",
    "TRAM had not converged after {iterations} iterations (its last step was {step:.1g} kT), so "
    "there are no times and the populations are MBAR's; ensembles that overlap more would help",
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Tram:
    """TRAM's solution for T frames, K ensembles and B bins of Q."""

    bins: Integers
    """(T,)"""
    log_weights: Floats
    """(T,) as those of `Mixture.unbiased`."""
    flows: Floats
    """(K, B, B) the equilibrium probability of each step at the lag."""
    verdict: Finding

    @property
    def has_converged(self) -> bool:
        return self.verdict.severity == "passed"


@dataclass(frozen=True, kw_only=True, eq=False)
class Passages:
    """What one unbiased ensemble shows of folding. Times are in frames."""

    temperature: float
    n_foldings: int
    n_unfoldings: int
    whole_share: float
    """Of all arrivals at the other end, those that no swap came into."""
    population: Estimate | None = None
    """Of the frames that were last at the folded end."""
    fold: Estimate | None = None
    unfold: Estimate | None = None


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

    # The weights of all frames, and not only of the used ones.
    offsets = (model.modified_state_counts_log + model.biased_conf_energies).T
    log_weights = mixture.unbiased.log_weights - np.concatenate(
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
    return np.ascontiguousarray(potentials - mixture.unbiased.log_weights[frames, None])


def count_passages(
    ensembles: Ensembles,
    equilibrium: Reweighted,
    tram: Tram,
    sides: Integers,
    starts: Booleans,
    ensemble: int,
) -> Passages:
    """Both times in an unbiased ``ensemble``, whose frames `equilibrium` weighs.

    A run counts from its first touch of an end. A replica that a swap brings in between the ends
    is in equilibrium, so it was last at the folded end with the probability of its committor.
    """
    assert ensembles.swapped is not None
    frames = np.flatnonzero(ensembles.sampled == ensemble)
    firsts = np.flatnonzero(starts[frames])
    visits = Visits(sides[frames], np.diff(firsts, append=len(frames)))
    n_foldings, n_unfoldings = visits.counts()[[UNFOLDED, FOLDED], [FOLDED, UNFOLDED]].tolist()
    seen = Passages(
        temperature=float(ensembles.temperatures[ensemble]),
        n_foldings=n_foldings,
        n_unfoldings=n_unfoldings,
        whole_share=1.0,
    )
    if n_foldings + n_unfoldings < LEAST_PASSAGES:
        return seen

    chances = _committors(tram.flows[ensemble], tram.bins, sides)
    entered = frames[visits.first_frames]
    before_touch = np.where(ensembles.swapped[entered], chances[entered], np.nan)
    folded = np.where(visits.last_core < 0, before_touch, visits.last_core)
    steps = np.flatnonzero(~starts[frames[1:]] & np.isfinite(folded[:-1]))
    amounts = np.abs(np.diff(folded))[steps], 1 - folded[steps], folded[steps]
    blocks, resampled = equilibrium.blocks[frames[steps]], equilibrium.block_weights
    arrivals, unfolded_time, folded_time = (
        resampled @ np.bincount(blocks, amount, resampled.shape[1]) for amount in amounts
    )
    seen = replace(seen, whole_share=(n_foldings + n_unfoldings) / float(arrivals[0]))
    if seen.whole_share < LEAST_WHOLE:
        return seen
    population = equilibrium.mean(chances)
    share = population.replicates
    # The most likely flux, given that detailed balance ties the two rates to the populations.
    period = Estimate((unfolded_time / (1 - share) + folded_time / share) / arrivals)
    period = waiting_time(period, n_foldings + n_unfoldings)
    return replace(
        seen,
        population=population,
        fold=Estimate(period.replicates * (1 - share)),
        unfold=Estimate(period.replicates * share),
    )


def _committors(flows: Floats, bins: Integers, sides: Integers) -> Floats:
    """(T,) from the bins that lie mostly beyond each end, and always the outermost."""
    sizes, numbers = np.bincount(bins), np.arange(len(flows))
    source, target = (np.bincount(bins, sides == end) > sizes / 2 for end in (UNFOLDED, FOLDED))
    source[0] = target[-1] = True
    values = committor(flows, source, target)
    values = np.interp(numbers, numbers[np.isfinite(values)], values[np.isfinite(values)])
    return np.where(sides < 0, values[bins], sides)
