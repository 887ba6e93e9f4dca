"""The whole analysis of a folding network, step after step."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import product
from typing import TYPE_CHECKING, Any, get_args

import numpy as np
from numpy.typing import NDArray

from foldhop import parallel
from foldhop.arrays import Floats, Integers
from foldhop.errors import DataError, FoldhopWarning, InputError, warn_all
from foldhop.frames import Frames, take
from foldhop.maps import ContactMaps
from foldhop.network import ends
from foldhop.network.build import add_maps, build_graph, merge_nodes
from foldhop.network.clustering import cluster_by_density, cluster_by_sch
from foldhop.network.ends import End
from foldhop.network.energies import populations
from foldhop.network.flips import count_flips
from foldhop.network.graph import EdgeSet, Network
from foldhop.network.layouts import Drawing, Layout, edge_lengths, layout
from foldhop.network.paths import Cost, shortest_path
from foldhop.network.results import (
    Census,
    MissingPath,
    NetworkAnalysis,
    NetworkSettings,
    Passage,
    States,
)
from foldhop.network.stream import MapStream, Run
from foldhop.network.transition import committors, transition_states

if TYPE_CHECKING:
    from distributed import Client

MOST_SEEN_ONCE = 0.5
MOST_NODES = 50_000
"""Past either of these, the states ``"auto"`` are clusters."""
_LONGEST_DRAWN_PATH = 200
_MOST_DRAWN = 3000
_MOST_LEFT_OUT = 0.05
_MANY_CROSSINGS = 50
_MOST_MISPREDICTED = 0.15


def analyse_network(
    trajectories: Sequence[Run] | Run,
    lagtime: int = 1,
    settings: NetworkSettings | None = None,
    *,
    native: ContactMaps | None = None,
    dssp: Sequence[Frames] | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
) -> NetworkAnalysis:
    """Build a network, clustered if need be, with its energies, paths, committors and layouts.

    ``trajectories`` and ``lagtime`` are as for `build_network`. With the one map ``native``, the
    ends default to Q cores. The states ``"dssp"`` need ``dssp``: the (F, N) one-letter codes of
    each trajectory, as ``mdtraj.compute_dssp`` gives them.
    """
    settings = settings or NetworkSettings()
    if (settings.states == "dssp") != (dssp is not None):
        raise InputError("the states dssp and the argument dssp go together; give both or neither")
    settings.check_native(given=native is not None)
    strings = None if dssp is None else [_join_codes(codes) for codes in dssp]
    caveats: list[str] = []
    with parallel.using(threads, client):
        runs = MapStream(trajectories).kept_if_small().runs
        unique_maps, states, network = _build(runs, lagtime, settings, strings, caveats)
        fractions = None if native is None else ends.native_fractions(network, runs, native)
        stationary, reversible = _equilibria(network, caveats)
        passage = None
        with _noting(caveats):
            source, target = _choose_ends(network, runs, settings, fractions, caveats)
            passage = _explore(network, runs, source, target, caveats)
        drawn = _choose_drawn(network, passage)
        manifold_lengths, temporal_lengths = edge_lengths(network)
        analysis = NetworkAnalysis(
            settings=settings,
            unique_maps=unique_maps,
            states=states,
            network=network,
            dssp=None if strings is None else take(strings, network.first_visits),
            stationary=stationary,
            reversible=reversible,
            native_fractions=fractions,
            flips=count_flips(runs, lagtime),
            manifold_lengths=manifold_lengths,
            temporal_lengths=temporal_lengths,
            passage=passage,
            drawn=drawn,
            drawings=_draw(network, drawn, settings, caveats),
            warnings=tuple(caveats),
        )
    warn_all(analysis.warnings)
    return analysis


@contextmanager
def _noting(caveats: list[str]) -> Iterator[None]:
    """Turn what the data cannot support into a caveat, so that the other results survive."""
    try:
        yield
    except DataError as error:
        caveats.append(str(error))


def _join_codes(codes: Frames) -> NDArray[np.bytes_]:
    letters = np.ascontiguousarray(codes, "S1")
    if letters.ndim != 2:
        raise InputError(f"DSSP codes need the shape (F, N), not {letters.shape}")
    return letters.view(f"S{letters.shape[1]}")[:, 0]


def _build(
    runs: list[Run],
    lagtime: int,
    settings: NetworkSettings,
    labels: Sequence[NDArray[Any]] | None,
    caveats: list[str],
) -> tuple[Census, States, Network]:
    graph = build_graph(runs, lagtime)
    census, states = Census.of(graph), settings.states
    if states == "auto":
        too_many = census.seen_once > MOST_SEEN_ONCE or census.n_nodes > MOST_NODES
        states = "sch" if too_many or settings.n_clusters is not None else "maps"
    if states == "sch":
        labels = cluster_by_sch(runs, settings.n_clusters, seed=settings.seed)
    elif states == "hdbscan":
        labels = cluster_by_density(runs, seed=settings.seed)
    network = add_maps(graph, runs) if labels is None else merge_nodes(graph, runs, labels)
    if states in ("sch", "hdbscan"):
        caveats.append(
            f"the {graph.counts.sum():,} frames have {len(graph):,} distinct maps and were "
            f"clustered ({states}) into {len(network):,} nodes; energies, paths and committors "
            "are those of the clusters"
        )
    if (seen_once := Census.of(network).seen_once) > MOST_SEEN_ONCE:
        caveats.append(
            f"{seen_once:.0%} of the frames are alone in their node, so energies, paths and "
            "committors mostly retrace the trajectory; cluster with the states sch"
        )
    return census, states, network


def _equilibria(network: Network, caveats: list[str]) -> tuple[Floats, Floats]:
    stationary = reversible = np.full(len(network), np.nan)
    with _noting(caveats):
        stationary = populations(network, "stationary")
        reversible = populations(network, "reversible")
        if (left_out := network.populations[np.isnan(reversible)].sum()) > _MOST_LEFT_OUT:
            caveats.append(
                f"{left_out:.0%} of the frames lie outside the largest set of nodes that "
                "transitions join both ways, and the stationary distributions leave them out"
            )
    return stationary, reversible


def _choose_ends(
    network: Network,
    runs: list[Run],
    settings: NetworkSettings,
    fractions: Floats | None,
    caveats: list[str],
) -> tuple[End, End]:
    source, target = (
        None if named is None else named.resolve(network, fractions)
        for named in settings.selections()
    )
    if source is None or target is None:
        defaults = _default_ends(network, runs, fractions, caveats)
        source, target = source or defaults[0], target or defaults[1]
    if shared := len(np.intersect1d(source.nodes, target.nodes)):
        raise InputError(
            f"the ends ({source.description}; {target.description}) share {shared} nodes; "
            "name two that do not overlap"
        )
    return source, target


def _default_ends(
    network: Network, runs: list[Run], fractions: Floats | None, caveats: list[str]
) -> tuple[End, End]:
    if fractions is not None:
        unfolded, folded = ends.cores(network, fractions)
        if fractions.min() > 0.5 or fractions.max() < 0.6:
            caveats.append(
                f"the nodes' Q spans only {fractions.min():.2f} to {fractions.max():.2f}, so the "
                "ends are not an unfolded and a folded state"
            )
        return unfolded, folded
    if default := ends.first_and_commonest(network):
        return default
    node = ends.compact_node(network)
    if not network.maps[node].count()[0]:
        raise DataError("nearly no frame has a contact, so there are no default ends; name them")
    caveats.append(
        "the first frame and the commonest node do not look unfolded and folded, so the ends are "
        f"cores of Q against the compact node {node}; give a native structure, or name the ends"
    )
    return ends.cores(network, ends.native_fractions(network, runs, network.maps[node]))


def _explore(
    network: Network, runs: list[Run], source: End, target: End, caveats: list[str]
) -> Passage:
    paths, missing = [], []
    start, goal = source.commonest(network), target.commonest(network)
    for edges, kind in product(get_args(EdgeSet), get_args(Cost)):
        try:
            paths.append(shortest_path(network, start, goal, kind, edges))
        except DataError as error:
            missing.append(MissingPath(kind=kind, edges=edges, reason=str(error)))
    committor = ensemble = None
    with _noting(caveats), warnings.catch_warnings(action="ignore", category=FoldhopWarning):
        committor = committors(network, source.nodes, target.nodes)
        caveats += committor.warnings
        ensemble = transition_states(network, runs, committor)
        observed = committor.observed(ensemble.nodes)
        if committor.crossings >= _MANY_CROSSINGS and abs(observed - 0.5) > _MOST_MISPREDICTED:
            caveats.append(
                f"{observed:.0%} of the transition-state frames went on to the end first, and not "
                "about half: the nodes hide slow motions, so their committors are only a ranking"
            )
    return Passage(
        source=source,
        target=target,
        path_ends=np.array([start, goal]),
        paths=tuple(paths),
        missing_paths=tuple(missing),
        committors=committor,
        transition_states=ensemble,
    )


def _choose_drawn(network: Network, passage: Passage | None) -> Integers:
    # A report holds the map of each drawn node, so long chains get fewer.
    limit = np.clip(2**21 // network.maps.words[0].nbytes, 300, _MOST_DRAWN)
    parts = [network.most_populated(limit)]
    if passage:
        parts.append(passage.path_ends)
        parts += [path.nodes for path in passage.paths if len(path.nodes) <= _LONGEST_DRAWN_PATH]
    return np.unique(np.concatenate(parts))


def _draw(
    network: Network, nodes: Integers, settings: NetworkSettings, caveats: list[str]
) -> tuple[Drawing, ...]:
    drawings = []
    for method in get_args(Layout):
        if method == "umap" and not settings.umap:
            continue
        with _noting(caveats):
            positions = layout(network, method, nodes=nodes, seed=settings.seed)
            drawings.append(Drawing(method=method, positions=positions))
    return tuple(drawings)
