"""The one kinetic model between core sets, from which every population and time is taken."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np
from scipy.special import expit, logit

from foldhop._base.arrays import Booleans, Floats, Integers, Singles
from foldhop.dataset import Dataset
from foldhop.errors import InputError
from foldhop.estimates import MIN_EFFECTIVE_FRAMES, Estimate, Resampling
from foldhop.findings import Finding, Wording, methods_among
from foldhop.mechanism.folding import Folding
from foldhop.mechanism.markov.clustering import cluster
from foldhop.mechanism.profile import Profile
from foldhop.mechanism.rates.exchange import Exchange, measure_exchange
from foldhop.mechanism.rates.support import (
    VAGUE,
    Process,
    SupportedRates,
    is_precise,
    judge_exchange,
)
from foldhop.mechanism.states.cores import LEAST_POPULATION, Cores
from foldhop.native import FOLDED, UNFOLDED, Ends, Nativeness
from foldhop.native.basins import EMPTY, Q_EDGES, q_bins

_CLUSTERS, _SLICES = 16, 4
"""Short runs are joined in cells of so many clusters, each cut into slices between the ends."""
_NOTABLE_SHARE = 0.005
_FOLDING = Process()

_UNREACHED = Wording(
    "end-unreached",
    "no frame is {end}, with Q {past} {limit:g}{hand}: Q goes from {least:.2f} to {most:.2f}, so "
    "there is no folding time, unfolding time or folded population; check the native structure, "
    "sample longer or nearer the melting temperature, or set --ends",
)
_FEW_FRAMES = Wording(
    "few-frames",
    "the frames are worth {count:.1f} of equal weight, too few for a folded population",
)
_WITHIN_END = Wording(
    "trap-at-end",
    "another state makes up {share:.0%} of the frames at folded Q, and the passages were measured "
    "by Q, which takes it for the fold, so the times are left out; give --ends with a folded "
    "boundary above that state's Q",
)
_OVERRULED = Wording(
    "further-states",
    "by Q alone {by_q:.0%} is folded, but with the further states told apart it is {own:.0%}, "
    "which is the folded population; a melting curve or a midpoint by Q is not that of the fold",
)
_MOVED = Wording(
    "ends",
    "the unfolded and folded core sets are Q < {unfolded:g} and Q > {folded:g}, and not the usual "
    "ones",
    "note",
)
_MIRRORED = Wording(
    "handedness",
    "{share:.1%} of the frames are in a mirror image of the fold, which counts as a trap and not "
    "as folded; if that is unexpected, check the chirality of the model and of the native file",
    check="chirality",
)
_APART = Wording(
    "chains-apart",
    "in {share:.1%} of the frames Q is high but a chain has left the others, which counts as not "
    "folded",
)


@dataclass(frozen=True, kw_only=True, eq=False)
class KineticModel:
    """The K states of `Cores` in T frames. What the data cannot support is ``None`` or NaN."""

    cores: Cores
    folding: Folding
    """Its numbers for U and F."""
    states: Integers
    """(T,) the core that a frame last touched or, without times, the one that it is nearest to."""
    divide: float
    by_history: bool
    """This and ``divide`` are the arguments with which `Cores.states` gives those."""
    equilibrium: Resampling | None
    """The frames, where their weights at equilibrium are known."""
    populations: Estimate | None
    """(K,) of sum 1."""
    mfpt: Estimate
    """(K, K) in frames."""
    lifetimes: Estimate
    """(K,)"""
    exchange: Exchange | None
    """``None`` for frames that give no times."""
    timing: SupportedRates | None

    @property
    def weights(self) -> Floats | None:
        """(T,) at equilibrium, of sum 1."""
        return self.equilibrium.weights if self.equilibrium else None

    def profile_beside(self, is_trap: Booleans, q: Singles) -> Profile | None:
        """The profile along the frames' ``q``, told which of the K cores are traps."""
        profile, traps = self.folding.profile, np.flatnonzero(is_trap)
        is_held = np.isin(self.states, traps) | np.isin(self.cores.nearest, traps)
        if not (profile and self.equilibrium and (is_held & ~self.cores.false_fold).any()):
            return profile
        bins = np.digitize(q, profile.edges[1:-1])
        whole, free = (
            self.equilibrium.shares(np.where(left_out, -1, bins), len(profile.q)).replicates
            for left_out in (self.cores.false_fold, is_held | self.cores.false_fold)
        )
        return replace(
            profile, outside_traps=profile.shares.map(lambda p: p * free / whole.clip(EMPTY))
        )


def time_folding(
    nativeness: Nativeness,
    data: Dataset,
    ends: Ends | None = None,
    *,
    modes: Floats | None = None,
    measured: Folding | None = None,
    seed: int = 0,
) -> Folding:
    """The passage times, the folded population and F(Q), from the frames' ``nativeness`` alone.

    ``data`` gives their segments and weights, and is not read. So it knows of no trap but a mirror
    image, as `analyse_mechanism` does. ``modes`` are (T, k) points of a `commute_map`, which tell
    apart in short runs what Q cannot. ``measured`` has numbers from more than the frames, such as
    transition paths, which stand if they pass the same tests.
    """
    if len(nativeness.q) != data.n_frames or not data.n_frames:
        raise InputError(
            f"{data.n_frames:,} frames need as many values of Q, not {len(nativeness.q):,}"
        )
    cores = Cores.of(nativeness, data, ends or Ends.fitted(nativeness.q, data.weights))
    return fit_kinetics(cores, nativeness, data, modes=modes, measured=measured, seed=seed).folding


def fit_kinetics(
    cores: Cores,
    nativeness: Nativeness,
    data: Dataset,
    *,
    modes: Floats | None = None,
    measured: Folding | None = None,
    process: Process = _FOLDING,
    resampling: Resampling | None = None,
    seed: int = 0,
) -> KineticModel:
    """The builder for every source of frames. The arguments are those of `time_folding`.

    ``resampling`` is that of weighted frames whose weights have errors of their own, as MBAR's do.
    """
    exchange, timing, frames = None, None, resampling or Resampling.of(data, seed=seed)
    is_equilibrium = bool(data.why_untimed) and not data.is_mixed
    if not data.why_untimed:
        cells = partial(_cells, nativeness, cores, modes, seed)
        exchange = measure_exchange(cores.visits, cells, seed)
        timing, frames = judge_exchange(exchange, cores.visits, process), exchange.resampling
        if is_equilibrium := timing.populations is not None:
            frames = exchange.equilibrium(cores.visits, timing.populations)
    # Whoever made the frames could not tell their equilibrium, so neither can they.
    is_equilibrium &= not measured or measured.population is not None

    bins, n_bins = np.where(cores.false_fold, -1, q_bins(nativeness.q)), len(Q_EDGES) - 1
    shares = frames.shares(bins, n_bins)
    profile = Profile(shares=shares, ends=cores.ends, at_equilibrium=is_equilibrium)
    is_searched = cores.n_states - cores.has_false_state > 2
    is_blind = bool(measured and is_searched and not measured.between_cores)
    by_q = measured.population if measured and is_blind else None
    measured = measured and _judged(measured, cores, nativeness, data, is_blind)
    mfpt, lifetimes = _times(cores.n_states, timing, measured)
    obstacle = _obstacle(cores, nativeness, data)
    # Frames that are too sparse for a time also miss which core was touched last.
    by_history = bool(timing and (timing.populations is None or timing.rates is not None))
    populations: Estimate | None
    divide, populations = _by_structure(cores, bins, frames)
    if timing and by_history:
        populations = None if timing.populations is None else Estimate(timing.populations)
    populations = populations if is_equilibrium else None
    if measured:
        populations = _beside(populations, measured.population, cores.n_states, is_blind)
    if obstacle:
        mfpt.replicates[:, [0, 1], [1, 0]] = np.nan
        # Without F, the other states still share the time, and none of it passes for folded.
        is_shared = cores.n_states > 2 and not (data.is_mixed or FOLDED in cores.visits.core)
        populations = populations if is_shared else None

    fold, unfold = (None if np.isnan(time.value) else time for time in (mfpt[0, 1], mfpt[1, 0]))
    own = measured or _own_folding(cores.ends, timing, data)
    cause = obstacle if obstacle and (own.has_numbers or not measured) else own.cause
    if not (cause or (fold and unfold)):
        cause = data.why_untimed or VAGUE(event=process.events[bool(fold)])
    overruled = _overruling(by_q, populations) or own.overruled
    false_folds = _false_folds(nativeness, cores, data.weights)
    moved = None if cores.ends == Ends() else _MOVED(**vars(cores.ends))
    checks = tuple(filter(None, (false_folds, *own.checks)))
    remarks = methods_among(own.findings) if obstacle and not measured else own.findings
    findings = cause, data.why_untimed, moved, overruled, *remarks, *checks
    population = populations[FOLDED] if populations and not obstacle else None
    at_end = frames.shares(cores.sides, 2)[FOLDED] if population and is_equilibrium else None
    folding = replace(
        own,
        profile=own.profile or profile,
        fold=fold,
        unfold=unfold,
        population=population,
        folded_end_share=at_end,
        cause=cause,
        checks=checks,
        between_cores=True,
        overruled=overruled,
        findings=tuple(dict.fromkeys(filter(None, findings))),
    )
    return KineticModel(
        cores=cores,
        folding=folding,
        states=cores.states(nativeness.q, divide, by_history),
        divide=divide,
        by_history=by_history,
        equilibrium=frames if is_equilibrium else None,
        populations=populations,
        mfpt=mfpt,
        lifetimes=lifetimes,
        exchange=exchange,
        timing=timing,
    )


def _own_folding(ends: Ends, timing: SupportedRates | None, data: Dataset) -> Folding:
    """What the frames themselves say besides their numbers."""
    if timing is None:
        return Folding(ends=ends, cause=data.why_untimed)
    return Folding(
        ends=ends,
        n_foldings=int(timing.n_events[0]),
        n_unfoldings=int(timing.n_events[1]),
        fold_survival=timing.survivals.get(0),
        unfold_survival=timing.survivals.get(1),
        cause=timing.cause,
        findings=timing.findings,
        checks=timing.checks,
    )


def _judged(
    measured: Folding, cores: Cores, nativeness: Nativeness, data: Dataset, is_blind: bool
) -> Folding | None:
    """Without the times that are vague, or that end in a state which their source could not see.

    It is ``None`` where the frames themselves give better ones.
    """
    at_end = nativeness.sides(cores.ends) == FOLDED
    weights = (1 if data.weights is None else data.weights) * at_end
    share = weights[cores.visits.core > FOLDED].sum() / (weights.sum() or 1)
    if is_blind and share >= LEAST_POPULATION and (measured.fold or measured.unfold):
        untimed = replace(measured, fold=None, unfold=None, path_time=None, order=None)
        return replace(untimed, cause=_WITHIN_END(share=share)) if data.why_untimed else None
    times = measured.fold, measured.unfold
    fold, unfold = stand = [time if time and is_precise(time) else None for time in times]
    if all(kept is time for kept, time in zip(stand, times, strict=True)):
        return measured
    cause = VAGUE(event=_FOLDING.events[fold is measured.fold])
    return replace(measured, fold=fold, unfold=unfold, population=None, cause=cause)


def _times(
    n_states: int, timing: SupportedRates | None, measured: Folding | None
) -> tuple[Estimate, Estimate]:
    """The passage times and the lifetimes. Those between the ends are the measured ones, if any."""
    unknown = Estimate.with_error(np.nan, np.nan).replicates[:, None] * np.ones(n_states)
    mfpt = timing.mfpt.replicates.copy() if timing else unknown[..., None] * np.ones(n_states)
    lifetimes = timing.lifetimes if timing else Estimate(unknown)
    if measured:
        for end, time in enumerate((measured.fold, measured.unfold)):
            mfpt[:, end, 1 - end] = time.replicates if time else np.nan
        lifetimes = Estimate(mfpt[:, [0, 1], [1, 0]]) if n_states == 2 else lifetimes
    return Estimate(mfpt), lifetimes


def _by_structure(cores: Cores, bins: Integers, frames: Resampling) -> tuple[float, Estimate]:
    """The Q that parts U from F, and the populations, without time order.

    What is in no further state is shared between the two by its committor along Q. That Q leaves
    each with its share.
    """
    others = frames.shares(cores.nearest, cores.n_states).replicates
    rest = frames.shares(np.where(cores.nearest >= 0, -1, bins), len(Q_EDGES) - 1)
    profile = Profile(shares=rest, ends=cores.ends)
    others[:, FOLDED] = profile.folded_population.replicates
    others[:, UNFOLDED] = (1 - others.sum(axis=1)).clip(0)
    below = np.append(0, rest.value.cumsum())
    divide = np.interp(below[-1] - others[0, FOLDED], below, Q_EDGES)
    return float(np.clip(divide, cores.ends.unfolded, cores.ends.folded)), Estimate(others)


def _beside(
    own: Estimate | None, folded: Estimate | None, n_states: int, is_blind: bool
) -> Estimate | None:
    """The populations, given a measured ``folded`` one. The others keep their ``own`` ratios."""
    if folded and n_states == 2:
        return folded.map(lambda share: np.column_stack([1 - share, share]))
    if not (folded and own):
        return None
    if is_blind:  # Only its scatter is kept, which knows that of the weights.
        odds = logit(folded.replicates) - logit(folded.value)
        folded = Estimate(expit(odds + logit(own[FOLDED].replicates)))
    others = own.replicates * (np.arange(n_states) != FOLDED)
    shares = others * ((1 - folded.replicates) / others.sum(axis=1).clip(EMPTY))[:, None]
    shares[:, FOLDED] = folded.replicates
    return Estimate(shares)


def _overruling(by_q: Estimate | None, populations: Estimate | None) -> Finding | None:
    if not (by_q and populations):
        return None
    own = populations.value[FOLDED]
    is_off = abs(by_q.value - own) > LEAST_POPULATION
    return _OVERRULED(by_q=by_q.value, own=own) if is_off else None


def _cells(nativeness: Nativeness, cores: Cores, modes: Floats | None, seed: int) -> Integers:
    """(T,) cells that no setting of the user's changes. Without modes, the elements' Q serves."""
    if modes is None or not modes.size:
        modes = np.vstack([nativeness.q, nativeness.group_q]).T
    clustering = cluster([modes], np.ones(modes.shape[1]), max_clusters=_CLUSTERS, seed=seed)
    limits = np.linspace(cores.ends.unfolded, cores.ends.folded, _SLICES + 1)
    cells = np.digitize(nativeness.q, limits) + (_SLICES + 2) * clustering.assign([modes])[0]
    own = 2 * cores.nearest + (cores.visits.core > FOLDED)
    return np.where(cores.nearest >= 0, own, np.where(cores.false_fold, 0, cells + own.max() + 3))


def _obstacle(cores: Cores, nativeness: Nativeness, data: Dataset) -> Finding | None:
    """Why no source can give a number for folding from these frames."""
    if data.is_mixed:
        return data.untimed
    q, ends, weights = nativeness.q, cores.ends, data.weights
    reached = cores.visits.core if weights is None else cores.visits.core[weights > 0]
    say = partial(_UNREACHED, least=q.min(), most=q.max())
    if not (reached == FOLDED).any():
        hand = " and the native arrangement" if q.max() > ends.folded else ""
        return say(end="folded", past=">", limit=ends.folded, hand=hand)
    if not (reached == UNFOLDED).any():
        hand = " and no lasting structure" if q.min() < ends.unfolded else ""
        return say(end="unfolded", past="<", limit=ends.unfolded, hand=hand)
    if data.why_untimed and data.effective_frames < MIN_EFFECTIVE_FRAMES:
        return _FEW_FRAMES(count=data.effective_frames)
    return None


def _false_folds(nativeness: Nativeness, cores: Cores, weights: Floats | None) -> Finding | None:
    caught = cores.false_fold
    if (share := np.average(caught, weights=weights)) < _NOTABLE_SHARE:
        return None
    is_apart = nativeness.apart[caught].sum() > nativeness.mirrored[caught].sum()
    return (_APART if is_apart else _MIRRORED)(share=share)
