"""Committors of nodes, and the transition-state ensemble."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from foldhop import markov
from foldhop.arrays import Booleans, Floats, Integers
from foldhop.errors import DataError, InputError, warn_all
from foldhop.network.graph import Graph
from foldhop.network.stream import Run

WINDOW = (0.4, 0.6)
"""The committors of the transition-state ensemble."""
_FEW_CROSSINGS = 10


@dataclass(frozen=True, kw_only=True, eq=False)
class Committors:
    """The chance of reaching the target before the source, from each node."""

    values: Floats
    """(n,) NaN for a node that the chain does not connect with the ends."""
    outcomes: Integers
    """(n, 2) frames of each node that went on to the source first, and to the target first."""
    reversible: bool
    """Whether the conductances are the reversible estimate's, or else symmetrised counts."""
    crossings: int
    """How often a trajectory went from one end to the other."""
    warnings: tuple[str, ...] = ()

    @property
    def disconnected(self) -> Integers:
        """The nodes without a committor."""
        return np.flatnonzero(np.isnan(self.values))

    def observed(self, nodes: Integers) -> float:
        """The share of the frames in ``nodes`` that did reach the target first; NaN if unknown.

        It differs from their committor as far as the nodes are not a Markov chain.
        """
        failed, reached = self.outcomes[nodes].sum(axis=0).tolist()
        return reached / (failed + reached) if failed + reached else np.nan

    def profile(self, populations: Floats, n_bins: int = 10) -> tuple[Floats, Floats]:
        """The probability in each of ``n_bins`` equal ranges of committor, and their edges."""
        known = np.isfinite(self.values + populations)
        return np.histogram(self.values[known], n_bins, (0, 1), weights=populations[known])


@dataclass(frozen=True, kw_only=True, eq=False)
class TransitionStates:
    """The nodes that are about as likely to reach one end first as the other."""

    nodes: Integers
    frames: Integers
    """Their frames, numbered through all trajectories; see `Graph.locate`."""
    mean_map: Floats
    """(N, N) share of those frames in which each pair is in contact."""


def committors(graph: Graph, source: ArrayLike, target: ArrayLike) -> Committors:
    """Solve (L q)_i = 0 with q = 0 on the nodes ``source`` and q = 1 on the nodes ``target``.

    The conductances are π_i P_ij of the reversible estimate. Where there is none that holds both
    ends, as after a single folding event, they are C_ij + C_ji, with a warning. Raises `DataError`
    if no temporal edges join the ends at all.
    """
    in_source, in_target = markov.as_mask(source, len(graph)), markov.as_mask(target, len(graph))
    reversible = _has_reversible_chain(graph, in_source, in_target)
    conductances = graph.reversible_flux if reversible else graph.transitions + graph.transitions.T
    values = markov.committor(conductances, in_source, in_target)
    if not (conductances @ np.nan_to_num(values))[in_source].any():
        raise DataError(
            "no temporal edges join the two ends, so there is no committor; "
            "choose other ends, or add trajectories that link them"
        )
    outcomes, crossings = _follow_trajectories(graph, in_source, in_target)
    warnings = tuple(_caveats(graph, values, reversible, crossings))
    warn_all(warnings)
    return Committors(
        values=values,
        outcomes=outcomes,
        reversible=reversible,
        crossings=crossings,
        warnings=warnings,
    )


def transition_states(
    graph: Graph,
    trajectories: Sequence[Run] | Run,
    committor: Committors,
    window: tuple[float, float] = WINDOW,
) -> TransitionStates:
    """The nodes whose committor lies in ``window``. Raises `DataError` if there is none."""
    low, high = window
    if not 0 <= low <= high <= 1:
        raise InputError(f"the window must be a range within 0 to 1, not {window}")
    nodes = np.flatnonzero((low <= committor.values) & (committor.values <= high))
    if not len(nodes):
        nearest = committor.values[np.nanargmin(abs(committor.values - (low + high) / 2))]
        raise DataError(
            f"no node has a committor from {low} to {high} (the nearest has {nearest:.2f}), so "
            "there is no transition-state ensemble; use more nodes or more closely spaced frames"
        )
    frames = graph.frames_in(nodes)
    mean_map = graph.stream_of(trajectories).mean_map(frames)
    return TransitionStates(nodes=nodes, frames=frames, mean_map=mean_map)


def _has_reversible_chain(graph: Graph, *ends: Booleans) -> bool:
    try:
        return all(graph.reversible_flux.sum(axis=1)[end].any() for end in ends)
    except DataError:
        return False


def _follow_trajectories(
    graph: Graph, in_source: Booleans, in_target: Booleans
) -> tuple[Integers, int]:
    """The `Committors.outcomes`, and the crossings."""
    at_an_end, codes, crossings = in_source | in_target, [], 0
    for run in graph.labels:
        arrivals = np.flatnonzero(at_an_end[run])
        sides = in_target[run[arrivals]]
        fates = np.repeat(sides, np.diff(arrivals, prepend=-1))
        codes.append(2 * run[: len(fates)] + fates)
        crossings += int(np.count_nonzero(np.diff(sides)))
    return np.bincount(np.concatenate(codes), minlength=2 * len(graph)).reshape(-1, 2), crossings


def _caveats(graph: Graph, values: Floats, reversible: bool, crossings: int) -> list[str]:
    caveats = []
    if not reversible:
        caveats.append(
            "the transitions give no chain with detailed balance that holds both ends, so the "
            "committors count each transition as if it had also been seen in reverse"
        )
    if (cut_off := np.isnan(values)).any():
        caveats.append(
            f"{cut_off.sum():,} of {len(graph):,} nodes, with "
            f"{graph.populations[cut_off].sum():.2%} of the frames, are disconnected from the "
            "ends and have no committor"
        )
    if crossings < _FEW_CROSSINGS:
        caveats.append(
            f"whole crossings between the ends number only {crossings}, so the committors and "
            "the transition states are poorly sampled"
        )
    return caveats
