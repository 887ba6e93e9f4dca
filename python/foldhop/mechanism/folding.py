"""Folding and unfolding: passage times, committors, and the order of events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.errors import DataError, InputError
from foldhop.frames import Frames
from foldhop.mechanism.bootstrap import value_and_error, waiting_time
from foldhop.mechanism.contacts import NativeContacts
from foldhop.mechanism.cores import Exchange, Visits, exchange
from foldhop.mechanism.metastable import border_shifts
from foldhop.mechanism.msm import MarkovStateModel
from foldhop.mechanism.order import ContactOrder, contact_order
from foldhop.mechanism.runs import Runs
from foldhop.mechanism.states import State

Q_CORE_SHARE = 0.25


@dataclass(frozen=True, kw_only=True)
class Passage:
    """Mean first passage times in frames, from arriving in one core to arriving in the other."""

    fold: float
    fold_error: float
    unfold: float
    unfold_error: float
    n_foldings: int
    """Arrivals in the folded core from the unfolded side, in any trajectory."""
    n_unfoldings: int

    @property
    def relative_error(self) -> float:
        """The larger of those of the two times."""
        return max(self.fold_error / self.fold, self.unfold_error / self.unfold)


@dataclass(frozen=True, kw_only=True, eq=False)
class Folding:
    """The kinetics between all unfolded and all folded states. Errors are one standard error."""

    folded_population: float
    folded_population_error: float
    between_states: Passage
    between_q_cores: Passage | None
    """``None`` where Q does not tell the two ends apart."""
    q_cores: tuple[float, float]
    """The cores are Q at or below the first value, and at or above the second."""
    committor: Floats
    """(n,) for each microstate, the probability of folding before unfolding."""
    order: ContactOrder | None
    """``None`` if no frame lies between the cores on any transition path."""

    @property
    def mfpt_fold(self) -> float:
        """The mean folding time in frames, between the states."""
        return self.between_states.fold

    @property
    def mfpt_unfold(self) -> float:
        """The mean unfolding time in frames, between the states."""
        return self.between_states.unfold


def analyse_folding(
    msm: MarkovStateModel,
    dtrajs: Sequence[Integers],
    ca_nm: Sequence[Frames],
    contacts: NativeContacts,
    states: Sequence[State],
    *,
    seed: int = 0,
) -> Folding:
    """Raises `DataError` unless ``states`` include a folded and an unfolded one."""
    ends = [[state for state in states if state.label == end] for end in ("unfolded", "folded")]
    if not all(ends):
        span = " to ".join(sorted({f"{f(state.q for state in states):.2f}" for f in (min, max)}))
        raise DataError(
            f"no folding event with a way back is in the model: its states have Q = {span}, and "
            f"none is {'folded' if ends[0] else 'unfolded'}, so there is no folding time or route; "
            "sample longer, or nearer the melting temperature"
        )
    runs = Runs.join(dtrajs, msm.clusters)
    cores = [np.concatenate([state.core for state in end]) for end in ends]
    visits = Visits.of_microstates(runs, cores).lasting(states[0].shortest_visit)
    traffic = exchange(msm, visits)
    sets = [np.concatenate([state.microstates for state in end]) for end in ends]
    populations = np.transpose([sum(state.population_replicates for state in end) for end in ends])
    members = np.transpose([np.isin(np.arange(runs.n_states), inside) for inside in sets])
    between_states = _passage(visits, traffic, border_shifts(populations, members, msm))
    population, error = value_and_error(populations[:, 1])
    committor = traffic.committors[:, 1].copy()
    committor[cores[0]], committor[cores[1]] = 0, 1

    # Q is noisier than the slow modes, so its cores lie deeper: a quarter of each end, not a half.
    low = _quantile(msm, runs, contacts.q, sets[0], Q_CORE_SHARE)
    high = _quantile(msm, runs, contacts.q, sets[1], 1 - Q_CORE_SHARE)
    try:
        between_q_cores = passage_times(msm, dtrajs, contacts.q, (low, high))
    except (DataError, InputError):
        between_q_cores = None
    return Folding(
        folded_population=float(population),
        folded_population_error=float(error),
        between_states=between_states,
        between_q_cores=between_q_cores,
        q_cores=(low, high),
        committor=committor,
        order=contact_order(msm, visits, traffic, ca_nm, contacts, seed),
    )


def passage_times(
    msm: MarkovStateModel, dtrajs: Sequence[Integers], q: Floats, q_cores: tuple[float, float]
) -> Passage:
    """The passage times between ``q ≤ q_cores[0]`` and ``q ≥ q_cores[1]``.

    ``q`` is any order parameter of every frame, trajectories end to end.
    """
    low, high = q_cores
    runs = Runs.join(dtrajs, msm.clusters)
    if len(q) != len(runs.labels):
        raise InputError(f"{len(runs.labels)} frames need as many values of Q, not {len(q)}")
    if not low < high:
        raise InputError(f"the first core must end below the second, but they are {q_cores}")
    core = np.select([q <= low, q >= high], [np.int8(0), np.int8(1)], np.int8(-1))
    if not np.isin((0, 1), core[runs.labels >= 0]).all():
        raise DataError(f"the model does not reach both Q ≤ {low} and Q ≥ {high}; widen the cores")
    visits = Visits(runs, core, 2)
    return _passage(visits, exchange(msm, visits))


def _quantile(
    msm: MarkovStateModel, runs: Runs, q: Floats, microstates: Integers, share: float
) -> float:
    frames = np.flatnonzero(np.isin(runs.labels, microstates))
    weights = runs.weights(msm.stationary_distribution, frames)
    return float(np.quantile(q[frames], share, weights=weights, method="inverted_cdf"))


def _passage(visits: Visits, traffic: Exchange, shifts: Floats | float = 1) -> Passage:
    counts = visits.counts(traffic.committors.argmax(axis=1))
    n_foldings, n_unfoldings = int(counts[0, 1]), int(counts[1, 0])
    if not (n_foldings and n_unfoldings):
        raise DataError(
            f"the runs hold {n_foldings} folding and {n_unfoldings} unfolding events, and passage "
            "times need some of each; sample longer, or nearer the melting temperature"
        )
    lifetimes = traffic.lifetimes * shifts
    fold, fold_error = waiting_time(lifetimes[:, 0], n_foldings)
    unfold, unfold_error = waiting_time(lifetimes[:, 1], n_unfoldings)
    return Passage(
        fold=fold,
        fold_error=fold_error,
        unfold=unfold,
        unfold_error=unfold_error,
        n_foldings=n_foldings,
        n_unfoldings=n_unfoldings,
    )
