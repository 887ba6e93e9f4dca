"""Folding and unfolding: passage times, committors, and the order of events."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.errors import DataError, InputError
from foldhop.frames import Frames
from foldhop.mechanism.contacts import NativeContacts
from foldhop.mechanism.cores import Exchange, Visits, exchange
from foldhop.mechanism.msm import MarkovStateModel
from foldhop.mechanism.order import ContactOrder, contact_order
from foldhop.mechanism.runs import Runs, value_and_error
from foldhop.mechanism.states import State


@dataclass(frozen=True, kw_only=True)
class Passage:
    """Mean first passage times in frames, from arriving in one core to arriving in the other."""

    fold: float
    fold_error: float
    unfold: float
    unfold_error: float
    n_foldings: int
    """Whole passages that some trajectory holds."""
    n_unfoldings: int


@dataclass(frozen=True, kw_only=True, eq=False)
class Folding:
    """The kinetics between all unfolded and all folded states. Errors are one standard error."""

    folded_population: float
    folded_population_error: float
    between_states: Passage
    between_q_cores: Passage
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
            f"the model holds no folding event: its states have Q = {span}, and none is "
            f"{'folded' if ends[0] else 'unfolded'}, so there is no folding time or route; "
            "sample longer, or nearer the melting temperature"
        )
    runs = Runs.join(dtrajs, msm.clusters)
    cores = [np.concatenate([state.core for state in end]) for end in ends]
    visits = Visits.of_microstates(runs, cores)
    traffic = exchange(msm, visits, seed)
    folded = np.concatenate([state.microstates for state in ends[1]])
    population, error = value_and_error(traffic.stationary[:, folded].sum(axis=1))
    committor = traffic.committors[:, 1].copy()
    committor[cores[0]], committor[cores[1]] = 0, 1

    # The median Q of each end lies at the bottom of its basin, from where nothing recrosses.
    weights = runs.weights(msm.stationary_distribution)
    low, high = (_median(contacts.q, weights * (visits.core == end)) for end in (0, 1))
    return Folding(
        folded_population=float(population),
        folded_population_error=float(error),
        between_states=_passage(visits, traffic),
        between_q_cores=passage_times(msm, dtrajs, contacts.q, (low, high), seed=seed),
        q_cores=(low, high),
        committor=committor,
        order=contact_order(visits, traffic, ca_nm, contacts, seed),
    )


def passage_times(
    msm: MarkovStateModel,
    dtrajs: Sequence[Integers],
    q: Floats,
    q_cores: tuple[float, float],
    *,
    seed: int = 0,
) -> Passage:
    """The passage times between ``q ≤ q_cores[0]`` and ``q ≥ q_cores[1]``.

    ``q`` is any order parameter of every frame, trajectories end to end.
    """
    low, high = q_cores
    runs = Runs.join(dtrajs, msm.clusters)
    if not low < high:
        raise InputError(f"the first core must end below the second, but they are {q_cores}")
    core = np.select([q <= low, q >= high], [np.int8(0), np.int8(1)], np.int8(-1))
    if not np.isin((0, 1), core[runs.labels >= 0]).all():
        raise DataError(f"the model does not reach both Q ≤ {low} and Q ≥ {high}; widen the cores")
    visits = Visits(runs, core, 2)
    return _passage(visits, exchange(msm, visits, seed))


def _median(values: Floats, weights: Floats) -> float:
    inside = weights > 0
    return float(np.quantile(values[inside], 0.5, weights=weights[inside], method="inverted_cdf"))


def _passage(visits: Visits, traffic: Exchange) -> Passage:
    times, errors = value_and_error(traffic.lifetimes)
    counts = visits.counts()
    return Passage(
        fold=float(times[0]),
        fold_error=float(errors[0]),
        unfold=float(times[1]),
        unfold_error=float(errors[1]),
        n_foldings=int(counts[0, 1]),
        n_unfoldings=int(counts[1, 0]),
    )
