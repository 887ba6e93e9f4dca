"""A folding network: its nodes, and its temporal and manifold edges."""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias, get_args

import numpy as np
from scipy.sparse import csr_array, triu

from foldhop import markov
from foldhop.arrays import Floats, Integers
from foldhop.errors import InputError
from foldhop.frames import locate
from foldhop.maps import ContactMaps
from foldhop.network.stream import MapStream, Run

EdgeSet: TypeAlias = Literal["manifold", "temporal", "union", "intersection"]


def check_choice(name: str, value: str, choices: Any) -> None:
    """Refuse a ``value`` that the Literal type ``choices`` does not hold."""
    if value not in get_args(choices):
        raise InputError(f"{name} must be one of {', '.join(get_args(choices))}, not {value!r}")


@dataclass(frozen=True, kw_only=True, eq=False)
class Graph:
    """The n nodes that trajectories visit, numbered by first visit, and their edges.

    An edge is an unordered pair of distinct nodes. It is *temporal* if a trajectory goes from one
    to the other in one lag, and *manifold* if they hold maps that differ in one contact. Frames
    are numbered through all trajectories, from 0.
    """

    labels: tuple[Integers, ...]
    """The node of each frame, one array for each trajectory."""
    lagtime: int
    """In frames."""
    counts: Integers
    """(n,) frames in each node."""
    first_visits: Integers
    """(n,) the first frame in each node."""
    manifold_edges: Integers
    """(E, 2)"""

    def __len__(self) -> int:
        return len(self.counts)

    @property
    def populations(self) -> Floats:
        """(n,) share of the frames in each node."""
        return self.counts / self.counts.sum()

    @cached_property
    def transitions(self) -> csr_array:
        """(n, n) directed counts at the lag, self-transitions included."""
        return markov.count_matrix(self.labels, len(self), self.lagtime)

    @cached_property
    def connected(self) -> Integers:
        """The nodes of the largest set within which transitions lead both ways."""
        return markov.largest_connected_set(self.transitions)

    @cached_property
    def reversible_flux(self) -> csr_array:
        """(n, n) π_i P_ij of the most likely chain with detailed balance on `connected`."""
        transitions, stationary = markov.reversible_estimate(
            markov.restrict(self.transitions, self.connected)
        )
        flux = (transitions * stationary[:, None]).tocoo()
        nodes = self.connected[flux.row], self.connected[flux.col]
        return csr_array((flux.data, nodes), self.transitions.shape)

    def adjacency(self, edges: EdgeSet) -> csr_array:
        """(n, n) symmetric booleans, false on the diagonal."""
        check_choice("edges", edges, EdgeSet)
        if edges == "union":
            return self.adjacency("temporal") + self.adjacency("manifold")
        if edges == "intersection":
            return self.adjacency("temporal") * self.adjacency("manifold")
        i, j = self.manifold_edges.T if edges == "manifold" else self.transitions.nonzero()
        i, j = i[i != j], j[i != j]
        one_way = csr_array((np.ones(len(i), bool), (i, j)), (len(self), len(self)))
        return one_way + one_way.T

    def edges(self, edges: EdgeSet) -> Integers:
        """(E, 2) sorted edges, the lower node first."""
        return np.column_stack(triu(self.adjacency(edges), format="csr").nonzero())

    def stream_of(self, trajectories: Sequence[Run] | Run) -> MapStream:
        """The maps of ``trajectories``, which must be those that the graph was built from."""
        stream = MapStream(trajectories)
        self.check_frames(stream.runs, "trajectories")
        return stream

    def check_frames(self, runs: Sequence[Sized], name: str) -> None:
        """Refuse ``runs`` unless they have one item for each frame of each trajectory."""
        given, own = ([len(run) for run in each] for each in (runs, self.labels))
        if given != own:
            raise InputError(
                f"the {name} must match the graph's {sum(own)} frames in {len(own)} runs, but "
                f"have {sum(given)} in {len(given)}"
            )

    def frames_in(self, nodes: Integers) -> Integers:
        """The sorted frames that lie in any of ``nodes``."""
        return np.flatnonzero(np.isin(np.concatenate(self.labels), nodes))

    def locate(self, frames: Integers) -> tuple[Integers, Integers]:
        """The trajectory of each of ``frames``, and its position there."""
        return locate(self.labels, frames)

    def most_populated(self, limit: int) -> Integers:
        """At most ``limit`` nodes, sorted. Ties are spread evenly over the trajectories."""
        if len(self) <= limit:
            return np.arange(len(self))
        least = np.partition(self.counts, -limit)[-limit]
        above, tied = np.flatnonzero(self.counts > least), np.flatnonzero(self.counts == least)
        return np.union1d(above, spread(tied, limit - len(above)))


@dataclass(frozen=True, kw_only=True, eq=False)
class Network(Graph):
    """A `Graph` with a contact map for each node."""

    maps: ContactMaps
    """(n,) the whole map of each node's representative frame."""
    representatives: Integers
    """(n,) a typical frame of each node."""

    def flips(self, edges: Integers) -> Integers:
        """(E,) contacts, ``|i − j| ≥ 3``, in which the maps at the ends of (E, 2) edges differ."""
        batches = np.array_split(edges, 1 + len(edges) * self.maps.words.shape[1] // 2**20)
        words, n_residues = self.maps.words, self.maps.n_residues
        changes = (
            ContactMaps(words[part[:, 0]] ^ words[part[:, 1]], n_residues) for part in batches
        )
        return np.concatenate([change.count() for change in changes])


def spread(values: Integers, limit: int) -> Integers:
    """At most ``limit`` of ``values``, evenly spaced."""
    count = min(len(values), limit)
    return values[np.arange(count) * len(values) // max(count, 1)]
