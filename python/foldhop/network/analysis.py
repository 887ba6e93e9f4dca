"""The whole analysis of a folding network, step after step."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from itertools import product
from typing import TYPE_CHECKING, Any, Self, get_args

import numpy as np
from numpy.typing import NDArray

from foldhop import parallel, progress
from foldhop.arrays import Floats, Integers
from foldhop.dataset import Dataset
from foldhop.errors import DataError, FoldhopWarning, InputError, warn_all
from foldhop.estimates import draw_frames
from foldhop.findings import Finding, Wording
from foldhop.frames import Frames, take
from foldhop.maps import ContactMaps, native_map
from foldhop.native import Ends, NativeFraction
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
    Between,
    Census,
    MissingPath,
    NetworkAnalysis,
    NetworkSettings,
    States,
)
from foldhop.network.sparse import coarse
from foldhop.network.stream import MAX_MAP_BYTES, AnyFrames, MapFrames
from foldhop.network.transition import (
    Committors,
    calibrated,
    committors,
    of_frames,
    transition_states,
)
from foldhop.structure import Structure
from foldhop.transition import NativeDescriptors, estimate_committor
from foldhop.transition.committor import window_for

if TYPE_CHECKING:
    from distributed import Client

MOST_SEEN_ONCE = 0.5
MOST_NODES = 50_000
"""Past either of these, the states ``"auto"`` are clusters."""
_LONGEST_DRAWN_PATH = 200
_MOST_DRAWN = 3000
_MOST_LEFT_OUT = 0.05
_MAP_SAMPLE = 20_000

_LEFT_OUT = Wording("left-out", "{why}")
_CLUSTERED = Wording(
    "clustered",
    "the {frames:,} frames have {maps:,} distinct maps and were clustered ({states}) into "
    "{nodes:,} nodes; energies and paths are those of the clusters",
)
_ALONE = Wording(
    "lone-frames",
    "{share:.0%} of the frames are alone in their node, so energies and paths mostly retrace the "
    "trajectory; cluster with the states sch",
)
_UNJOINED = Wording(
    "unconnected",
    "{share:.0%} of the frames lie outside the largest set of nodes that transitions join both "
    "ways, and the stationary distributions leave them out",
)
_NARROW = Wording(
    "narrow-q",
    "the nodes' Q spans only {low:.2f} to {high:.2f}, so the ends are not an unfolded and a folded "
    "state",
)
_STAND_IN = Wording(
    "no-native",
    "the first frame and the commonest node do not look unfolded and folded, so the ends are cores "
    "of Q against the compact node {node}; give a native structure, or name the ends",
)


@dataclass(frozen=True, eq=False)
class _Protein:
    """Cα positions, measured against a native structure."""

    structure: Structure
    ca_nm: Dataset
    q: Floats
    ends: Ends
    sides: Integers

    @classmethod
    def of(cls, structure: Structure, ca_nm: Dataset, ends: Ends | None) -> Self:
        found = NativeFraction.of(structure).measure(ca_nm)
        ends = ends or Ends.fitted(found.q, ca_nm.weights)
        return cls(structure, ca_nm, found.q, ends, found.sides(ends))


def analyse_network(
    trajectories: AnyFrames,
    lagtime: int = 1,
    settings: NetworkSettings | None = None,
    *,
    native: Structure | ContactMaps | None = None,
    dssp: Sequence[Frames] | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
) -> NetworkAnalysis:
    """Build a network, clustered if need be, with its energies, paths, committors and layouts.

    ``trajectories`` and ``lagtime`` are as for `build_network`. With positions and the structure
    ``native``, Q, the ends and the committors are those of ``foldhop run``. With one map instead,
    Q is the share of its contacts, and the ends default to `cores`. The states ``"dssp"`` need
    ``dssp``: the (F, N) one-letter codes of each trajectory, as ``mdtraj.compute_dssp`` gives them.
    """
    settings = settings or NetworkSettings()
    if (settings.states == "dssp") != (dssp is not None):
        raise InputError("the states dssp and the argument dssp go together; give both or neither")
    settings.check_native(given=native is not None)
    strings = None if dssp is None else [_join_codes(codes) for codes in Dataset.of(dssp, 1)]
    with parallel.using(threads, client):
        runs, protein, fractions = MapFrames.of(trajectories), None, None
        if isinstance(native, Structure) and runs.has_positions:
            protein = _Protein.of(native, runs, settings.ends)
        elif settings.ends:
            raise InputError("the ends of Q need Cα positions and a native structure, not maps")
        runs, findings = runs.kept_if_small(), [runs.why_untimed] if runs.why_untimed else []
        unique_maps, states, network = _build(runs, lagtime, settings, strings, findings)
        if protein:
            fractions = network.node_means(protein.q, runs.weights)
        elif native is not None:
            reference = native_map(native) if isinstance(native, Structure) else native
            fractions = ends.native_fractions(network, runs, reference)
        stationary, reversible = _equilibria(network, findings)
        passage = None
        with _noting(findings):
            source, target = _choose_ends(network, runs, settings, fractions, protein, findings)
            protein = None if settings.start or settings.end else protein
            passage = _find_paths(network, source, target, protein.ends if protein else None)
            if not network.untimed:
                found = _committors(network, passage, protein, settings.seed)
                window, widened = window_for(
                    found.values if found.of_frames is None else found.of_frames
                )
                findings += [*found.findings, *widened]
                passage = replace(passage, committors=found)
                ensemble = transition_states(network, runs, found, window)
                passage = replace(passage, transition_states=ensemble)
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
            flips=None if network.untimed else count_flips(runs, lagtime),
            mean_map=_mean_map(runs, settings.seed) if network.untimed else None,
            manifold_lengths=manifold_lengths,
            temporal_lengths=temporal_lengths,
            passage=passage,
            drawn=drawn,
            drawings=_draw(network, drawn, settings, findings),
            findings=tuple(findings),
        )
    warn_all(analysis.warnings)
    return analysis


@contextmanager
def _noting(findings: list[Finding]) -> Iterator[None]:
    """Turn what the data cannot support into a finding, so that the other results survive."""
    try:
        with warnings.catch_warnings(action="ignore", category=FoldhopWarning):
            yield
    except DataError as error:
        findings.append(_LEFT_OUT(why=str(error)))


def _mean_map(runs: MapFrames, seed: int) -> Floats:
    """Over all frames, or over a weighted draw of them."""
    if runs.weights is None:
        return runs.mean_map(np.arange(runs.n_frames))
    size = min(_MAP_SAMPLE, MAX_MAP_BYTES // runs.map_bytes)
    frames, shares = draw_frames(runs.weights, size, np.random.default_rng(seed))
    return runs.mean_map(np.repeat(frames, np.rint(shares * size).astype(int)))


def _join_codes(codes: Frames) -> NDArray[np.bytes_]:
    letters = np.ascontiguousarray(codes, "S1")
    if letters.ndim != 2:
        raise InputError(f"DSSP codes need the shape (F, N), not {letters.shape}")
    return letters.view(f"S{letters.shape[1]}")[:, 0]


def _build(
    runs: MapFrames,
    lagtime: int,
    settings: NetworkSettings,
    labels: Sequence[NDArray[Any]] | None,
    findings: list[Finding],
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
        sizes = {"frames": runs.n_frames, "maps": len(graph), "nodes": len(network)}
        findings.append(_CLUSTERED(states=states, **sizes))
    if (seen_once := Census.of(network).seen_once) > MOST_SEEN_ONCE:
        findings.append(_ALONE(share=seen_once))
    return census, states, network


def _equilibria(network: Network, findings: list[Finding]) -> tuple[Floats, Floats]:
    stationary = reversible = np.full(len(network), np.nan)
    if network.untimed:
        return stationary, reversible
    with _noting(findings):
        stationary = populations(network, "stationary")
        reversible = populations(network, "reversible")
        if (left_out := network.populations[np.isnan(reversible)].sum()) > _MOST_LEFT_OUT:
            findings.append(_UNJOINED(share=left_out))
    return stationary, reversible


def _choose_ends(
    network: Network,
    runs: MapFrames,
    settings: NetworkSettings,
    fractions: Floats | None,
    protein: _Protein | None,
    findings: list[Finding],
) -> tuple[End, End]:
    source, target = (
        None if named is None else named.resolve(network, fractions)
        for named in settings.selections()
    )
    if source is None or target is None:
        if protein:
            defaults = ends.protein_ends(network, protein.sides, protein.ends)
        else:
            defaults = _default_ends(network, runs, fractions, findings)
        source, target = source or defaults[0], target or defaults[1]
    if shared := len(np.intersect1d(source.nodes, target.nodes)):
        raise InputError(
            f"the ends ({source.description}; {target.description}) share {shared} nodes; "
            "name two that do not overlap"
        )
    return source, target


def _default_ends(
    network: Network, runs: MapFrames, fractions: Floats | None, findings: list[Finding]
) -> tuple[End, End]:
    if fractions is not None:
        unfolded, folded = ends.cores(network, fractions)
        if fractions.min() > 0.5 or fractions.max() < 0.6:
            findings.append(_NARROW(low=fractions.min(), high=fractions.max()))
        return unfolded, folded
    if not network.untimed and (default := ends.first_and_commonest(network)):
        return default
    node = ends.compact_node(network)
    if not network.maps[node].count()[0]:
        raise DataError("nearly no frame has a contact, so there are no default ends; name them")
    findings.append(_STAND_IN(node=node))
    return ends.cores(network, ends.native_fractions(network, runs, network.maps[node]))


def _find_paths(network: Network, source: End, target: End, of_q: Ends | None) -> Between:
    paths, missing = [], []
    start, goal = source.commonest(network), target.commonest(network)
    wanted = list(product(get_args(EdgeSet), get_args(Cost)))
    with progress.task("Finding paths", len(wanted)) as advance:
        for edges, kind in wanted:
            try:
                paths.append(shortest_path(network, start, goal, kind, edges))
            except DataError as error:
                missing.append(MissingPath(kind=kind, edges=edges, reason=str(error)))
            advance(1)
    return Between(
        source=source,
        target=target,
        path_ends=np.array([start, goal]),
        paths=tuple(paths),
        missing_paths=tuple(missing),
        committors=None,
        transition_states=None,
        ends=of_q,
    )


def _committors(
    network: Network, passage: Between, protein: _Protein | None, seed: int
) -> Committors:
    """Of frames between the protein's ends, or else the chain's, mended if they prove false."""
    if protein:
        describe = NativeDescriptors.of(protein.structure, protein.ends)
        committor = estimate_committor(protein.ca_nm, protein.sides, describe, seed)
        return of_frames(network, committor, protein.ca_nm, protein.sides)
    between = passage.source.nodes, passage.target.nodes
    found = committors(network, *between)
    if found.calibration and found.calibration.judge().severity == "warning":
        with suppress(DataError):  # With nothing to fit to, the warning stands.
            return calibrated(network, found, *between)
    return found


def _choose_drawn(network: Network, passage: Between | None) -> Integers:
    # A report holds the map of each drawn node, so long chains get fewer.
    limit = np.clip(2**21 // coarse(network.maps[0]).words.nbytes, 300, _MOST_DRAWN)
    parts = [network.most_populated(limit)]
    if passage:
        parts.append(passage.path_ends)
        parts += [path.nodes for path in passage.paths if len(path.nodes) <= _LONGEST_DRAWN_PATH]
    return np.unique(np.concatenate(parts))


def _draw(
    network: Network, nodes: Integers, settings: NetworkSettings, findings: list[Finding]
) -> tuple[Drawing, ...]:
    drawings = []
    for method in get_args(Layout):
        if method == "umap" and not settings.umap:
            continue
        with _noting(findings):
            positions = layout(network, method, nodes=nodes, seed=settings.seed)
            drawings.append(Drawing(method=method, positions=positions))
    return tuple(drawings)
