"""Metastable states: what they look like, how long they last, and how they connect."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from scipy.linalg import expm

from foldhop import markov
from foldhop.arrays import Floats, Integers
from foldhop.frames import Frames
from foldhop.maps import MIN_SEPARATION
from foldhop.mechanism.bootstrap import value_and_error, waiting_time
from foldhop.mechanism.contacts import NativeContacts
from foldhop.mechanism.cores import Visits, exchange
from foldhop.mechanism.ensembles import Ensemble, describe_ensemble
from foldhop.mechanism.labels import TRAP_LAGS, Label, label_states
from foldhop.mechanism.metastable import (
    Partition,
    border_shifts,
    choose_partition,
    count_visits,
    redrawn_populations,
    spectral_gap,
)
from foldhop.mechanism.msm import MarkovStateModel, relaxation_times
from foldhop.mechanism.routes import Route, net_flux, split_flux
from foldhop.mechanism.runs import Runs
from foldhop.native.elements import native_pairs

HIGH_MEMBERSHIP = 0.8
MAX_CORE_SPEED_UP = 2.0
_SETTLED_SPEED_UP = 1.25


@dataclass(frozen=True, kw_only=True, eq=False)
class State:
    """A metastable set of microstates. Times are in frames, errors are one standard error."""

    name: str
    """The label's initial, numbered where several states share it: ``F``, ``I1``, ``I2``."""
    label: Label
    population_replicates: Floats
    """(1 + R,) the population, then that of each replicate within its own borders."""
    lifetime: float | None
    """From reaching its core until reaching another's; ``None`` if it is the only state."""
    lifetime_error: float | None
    n_visits: int
    """How many times the trajectories arrive, or leave if that is more."""
    q: float
    tertiary_q: float
    """Of the native contacts with ``|i − j| ≥ 7``."""
    n_nonnative: float
    """Its mean number of contacts that the native structure lacks."""
    ensemble: Ensemble
    """Of its core and its microstates of membership over 0.8, as are the three numbers above."""
    microstates: Integers
    core: Integers
    """The microstates of its deeper half."""
    shortest_visit: int = 1
    """A visit with fewer frames in the core is noise, and does not count."""

    @property
    def population(self) -> float:
        """At equilibrium."""
        return float(self.population_replicates[0])

    @property
    def population_error(self) -> float:
        """One standard error, with that of the state's borders."""
        return float(value_and_error(self.population_replicates)[1])


@dataclass(frozen=True, kw_only=True, eq=False)
class Decomposition:
    """S metastable states, from low Q to high, and the kinetics between them."""

    states: tuple[State, ...]
    memberships: Floats
    """(n, S) PCCA+ memberships of the microstates."""
    spectral_gap: float | None
    """The fastest timescale between the states over the slowest within one."""
    transition_probabilities: Floats
    """(S, S) over one lag."""
    committors: Floats | None
    """(S,) the probability of folding before unfolding; ``None`` without both ends."""
    net_flux: Floats | None
    """(S, S) as shares of the folding flux."""
    routes: tuple[Route, ...]
    """Through the states, by index."""


def find_states(
    msm: MarkovStateModel,
    dtrajs: Sequence[Integers],
    ca_nm: Sequence[Frames],
    contacts: NativeContacts,
    n_states: int | None = None,
    *,
    seed: int = 0,
) -> Decomposition:
    """Labelled PCCA+ states: ``n_states`` of them, or as many as the model holds."""
    runs = Runs.join(dtrajs, msm.clusters)
    weights = runs.weights(msm.stationary_distribution)
    sums = [
        np.bincount(runs.labels + 1, weights * q)[1:] for q in (contacts.q, contacts.tertiary_q)
    ]
    microstate_q = np.transpose(sums / msm.stationary_distribution)
    partition = choose_partition(msm, runs, microstate_q, n_states)
    partition = partition.sorted_by(partition.means(microstate_q)[:, 0])

    cores = partition.cores()
    typical = (partition.memberships > HIGH_MEMBERSHIP) * partition.members
    for index, core in enumerate(cores):
        typical[core, index] = 1
    q = np.array([np.average(microstate_q, 0, partition.stationary * one) for one in typical.T])
    ensembles = [
        describe_ensemble(weights * inside[runs.labels], ca_nm, contacts.structure, seed)
        for inside in typical.T
    ]
    shortest_visit, visits, kinetics = _settle(msm, partition, Visits.of_microstates(runs, cores))

    maps = np.triu([ensemble.contact_map for ensemble in ensembles], MIN_SEPARATION)
    long_lived = kinetics.lifetimes[0] >= TRAP_LAGS * msm.lagtime
    order = np.square(maps).sum(axis=(1, 2))
    pairs = native_pairs(contacts.structure)
    labels = label_states(
        q, order, partition.populations, kinetics.fluxes[0], long_lived, len(pairs)
    )
    maps[:, *pairs.T] = 0

    n_visits = count_visits(visits.counts(partition.sides))
    populations = redrawn_populations(partition, msm)
    lifetimes = kinetics.lifetimes * border_shifts(populations, partition.members, msm)
    states = []
    for index, name in enumerate(_names(labels)):
        lifetime, lifetime_error = (
            waiting_time(lifetimes[:, index], n_visits[index]) if len(labels) > 1 else (None, None)
        )
        states.append(
            State(
                name=name,
                label=labels[index],
                population_replicates=populations[:, index],
                lifetime=lifetime,
                lifetime_error=lifetime_error,
                n_visits=int(n_visits[index]),
                q=float(q[index, 0]),
                tertiary_q=float(q[index, 1]),
                n_nonnative=float(maps[index].sum()),
                ensemble=ensembles[index],
                microstates=np.flatnonzero(partition.members[:, index]),
                core=cores[index],
                shortest_visit=shortest_visit,
            )
        )
    committors, flux, routes = _transition_paths(kinetics.fluxes, labels)
    return Decomposition(
        states=tuple(states),
        memberships=partition.memberships,
        spectral_gap=float(spectral_gap(msm, len(states))) if len(states) > 1 else None,
        transition_probabilities=kinetics.transition_probabilities(msm.lagtime),
        committors=committors,
        net_flux=flux,
        routes=routes,
    )


@dataclass(frozen=True, eq=False)
class _Kinetics:
    """Axis 0 holds the estimate and then its replicates."""

    lifetimes: Floats
    fluxes: Floats

    def transition_probabilities(self, lagtime: int) -> Floats:
        leaving = self.fluxes[0].sum(axis=1, keepdims=True)
        jumps = self.fluxes[0] / np.where(leaving > 0, leaving, 1)
        return expm(lagtime * (jumps - np.eye(len(jumps))) / self.lifetimes[0, :, None])

    def speed_up(self, msm: MarkovStateModel) -> float:
        return core_speed_up(msm, self.transition_probabilities(msm.lagtime))


def core_speed_up(msm: MarkovStateModel, transition_probabilities: Floats) -> float:
    """The largest ratio of a timescale of the model to the same one of the moves between cores."""
    values = np.sort(np.linalg.eigvals(transition_probabilities).real)[-2::-1]
    between_cores = relaxation_times(values, msm.lagtime).clip(1)
    return float(np.max(msm.timescales[: len(values)] / between_cores))


def _settle(
    msm: MarkovStateModel, partition: Partition, visits: Visits
) -> tuple[int, Visits, _Kinetics]:
    """The shortest visit that counts, the visits of that length, and their kinetics.

    Noise in the slow modes throws single frames into another core. The Markov model looks past
    that, so brief visits are left out until the moves between cores relax as slowly as it does.
    """
    kinetics = _kinetics(msm, partition, visits)
    settled = 1, visits, kinetics
    if len(partition) == 1 or kinetics.speed_up(msm) <= MAX_CORE_SPEED_UP:
        return settled
    for length in (1 << power for power in range(1, int(msm.lagtime).bit_length())):
        longer = visits.lasting(length)
        crossings = longer.counts(partition.sides)
        if not (crossings.any(axis=0) & crossings.any(axis=1)).all():
            break
        kinetics = _kinetics(msm, partition, longer)
        if (speed_up := kinetics.speed_up(msm)) <= MAX_CORE_SPEED_UP:
            settled = length, longer, kinetics
        if speed_up <= _SETTLED_SPEED_UP:
            break
    return settled


def _kinetics(msm: MarkovStateModel, partition: Partition, visits: Visits) -> _Kinetics:
    if len(partition) == 1:
        return _Kinetics(np.full((1, 1), np.inf), np.zeros((1, 1, 1)))
    traffic = exchange(msm, visits)
    return _Kinetics(traffic.lifetimes, traffic.fluxes)


def _names(labels: Sequence[Label]) -> list[str]:
    return [
        label[0].upper()
        + (str(labels[: index + 1].count(label)) if labels.count(label) > 1 else "")
        for index, label in enumerate(labels)
    ]


def _transition_paths(
    fluxes: Floats, labels: Sequence[Label]
) -> tuple[Floats | None, Floats | None, tuple[Route, ...]]:
    unfolded, folded = (np.array(labels) == end for end in ("unfolded", "folded"))
    if not (unfolded.any() and folded.any()):
        return None, None, ()
    committors = [markov.committor(replicate, unfolded, folded) for replicate in fluxes]
    net = np.array([net_flux(*pair) for pair in zip(fluxes, committors, strict=True)])
    return committors[0], net[0] / net[0, unfolded].sum(), split_flux(net, unfolded, folded)
