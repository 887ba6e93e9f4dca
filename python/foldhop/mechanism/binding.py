"""Binding of several chains, and whether each folds before it binds."""

from dataclasses import dataclass, replace
from typing import Literal

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.dataset import Dataset
from foldhop.display import Shown
from foldhop.errors import InputError
from foldhop.estimates import Estimate, Resampling
from foldhop.findings import Reported, Wording
from foldhop.markov import Visits
from foldhop.mechanism.headline import time_folding
from foldhop.native import Ends, NativeFraction, native_contacts, tertiary_contacts
from foldhop.native.ends import FOLDED, NEITHER, UNFOLDED
from foldhop.structure import Structure

Q_EDGES = np.linspace(0, 1, 26)
_UNBOUND_Q = 0.02
"""Parted chains keep no contact. At the usual end of 0.2 they are still on the barrier, where the
number of crossings depends on the time between frames."""
_FOLDED_SHARE = 0.75
"""A chain is folded with this much of the Q that it has when it is bound."""
_LEAST_EVENTS = 5

_NO_INTERFACE = Wording(
    "no-interface",
    "the chains {chains} of {name} do not touch, so nothing binds; give the structure of the "
    "complex, or analyse one chain",
)
_UNTIMED = Wording(
    "untimed-binding",
    "these frames are biased or in no time order, so binding is not timed from them",
    severity="inconclusive",
)
_FEW_EVENTS = Wording(
    "few-bindings",
    "the chains bind {bindings} and part {unbindings} time(s), too few for both binding times; "
    "that takes longer runs, or conditions in which both states are common",
    severity="inconclusive",
)


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class ChainFolding(Shown):
    """One chain's Q, over the contacts within it, at three stages of binding."""

    name: str
    """Identical chains cannot be told apart, and are pooled: ``"A/B"``."""
    unbound: Estimate | None
    at_encounter: Estimate | None
    """In the last unbound frame before a binding, and the first after a parting. Frames in no time
    order have no such events, and those that are less than half bound stand in."""
    bound: Estimate | None
    folded_first: Estimate | None
    """The share of the encounters in which the chain is folded already."""
    surface: Floats
    """The share of the frames in each bin of Q between the chains, and then of this chain's Q."""

    @property
    def order(self) -> Literal["before", "after", "either"] | None:
        """When the chain folds, against its binding."""
        if self.folded_first is None:
            return None
        share, error = self.folded_first.value, self.folded_first.error
        if abs(share - 0.5) < max(2 * error, 1 / 6):
            return "either"
        return "before" if share > 0.5 else "after"

    def __repr__(self) -> str:
        return f"<ChainFolding of {self.name}: {self.order}>"


@dataclass(frozen=True, kw_only=True, eq=False, repr=False)
class Binding(Reported):
    """Times are in frames, and each number is ``None`` where the data cannot support it."""

    ends: Ends | None = None
    """Unbound and bound, in Q over the contacts between chains."""
    bind: Estimate | None = None
    unbind: Estimate | None = None
    population: Estimate | None = None
    """Of the bound state."""
    n_bindings: int = 0
    n_unbindings: int = 0
    chains: tuple[ChainFolding, ...] = ()
    """Those with contacts of their own."""

    def __repr__(self) -> str:
        return f"<Binding: {self.n_bindings} bindings and {self.n_unbindings} unbindings>"


def analyse_binding(data: Dataset, structure: Structure, *, seed: int = 0) -> Binding:
    """Time the binding of the chains in ``data``, of (F, N, 3) positions, as folding is timed.

    Bound means that every chain is in its native place, however identical ones have traded them.
    """
    if not structure.breaks:
        raise InputError(f"{structure.name} is one chain; load several, as with --chain A,B")
    data, contacts = Dataset.of(data), native_contacts(structure)
    owners = structure.chain_of[contacts]
    between = contacts[owners[:, 0] != owners[:, 1]]
    if not len(between):
        return Binding(findings=(_NO_INTERFACE(chains=structure.chain, name=structure.name),))
    within = {
        number: tertiary_contacts(own)
        for number in range(len(structure.chains))
        if len(own := contacts[(owners == number).all(axis=1)])
    }
    measured = NativeFraction.of(structure).measure(data, [between, *within.values()])
    interface = replace(measured, q=measured.group_q[0])
    ends = replace(Ends.fitted(interface.q, data.weights), unfolded=_UNBOUND_Q)
    timed = time_folding(interface, data, ends, seed=seed)
    sides = interface.sides(ends)
    encounters, are_events = _encounters(data, sides, interface.q, ends)
    resampling = Resampling.of(data, seed=seed)

    def mean(values: Floats, frames: Integers) -> Estimate | None:
        return resampling.mean(values[frames], frames) if len(frames) >= _LEAST_EVENTS else None

    def describe(twins: list[int]) -> ChainFolding:
        each = np.array([q_of[number] for number in twins])
        q = each.mean(axis=0)
        bound = mean(q, np.flatnonzero(sides == FOLDED))
        share = bound and mean((each > _FOLDED_SHARE * bound.value).mean(axis=0), encounters)
        across, bins = interface.q.clip(0, 1), [Q_EDGES, Q_EDGES]
        surface = np.sum(
            [np.histogram2d(across, one.clip(0, 1), bins, weights=data.weights)[0] for one in each],
            axis=0,
        )
        return ChainFolding(
            name="/".join(structure.chain_names[number] for number in twins),
            unbound=mean(q, np.flatnonzero(sides == UNFOLDED)),
            at_encounter=mean(q, encounters),
            bound=bound,
            folded_first=share,
            surface=surface / surface.sum(),
        )

    q_of = dict(zip(within, measured.group_q[1:], strict=True))
    lone = [[number] for number in within if not any(number in twins for twins in structure.twins)]
    kinds = sorted(lone + [[n for n in twins if n in within] for twins in structure.twins])
    counts = {"bindings": timed.n_foldings, "unbindings": timed.n_unfoldings}
    cause = _FEW_EVENTS(**counts) if are_events else _UNTIMED()
    return Binding(
        ends=ends,
        bind=timed.fold,
        unbind=timed.unfold,
        population=timed.population,
        n_bindings=timed.n_foldings,
        n_unbindings=timed.n_unfoldings,
        chains=tuple(describe(twins) for twins in kinds if twins),
        findings=() if timed.fold and timed.unfold else (cause,),
    )


def _encounters(data: Dataset, sides: Integers, q: Floats, ends: Ends) -> tuple[Integers, bool]:
    """The frames at which binding begins, and whether they come from events in time."""
    if data.why_untimed:
        return np.flatnonzero((sides == NEITHER) & (q < (ends.unfolded + ends.folded) / 2)), False
    left, reached = Visits(core=sides, lengths=data.lengths).crossings()
    return np.where(sides[left] == UNFOLDED, left, reached), True
