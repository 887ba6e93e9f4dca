"""The routes into which the best folding paths fall."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

import numpy as np
import scipy
from scipy.spatial.distance import squareform

from foldhop._base import parallel
from foldhop._base.arrays import Booleans, Floats, Integers
from foldhop._base.display import Shown
from foldhop.dynamics import GoModel
from foldhop.errors import InputError
from foldhop.native.elements import Element, find_elements, native_pairs
from foldhop.paths.ensemble import FoldingPath, PathEnsemble
from foldhop.paths.frechet import frechet_distances
from foldhop.paths.ranking import Ranking, rank_paths

if TYPE_CHECKING:
    from distributed import Client

MAX_KEPT = 200
MAX_ROUTES = 6
_PATHS_PER_ROUTE = 3
_SAME_Q = 0.05


@dataclass(frozen=True, kw_only=True, eq=False)
class Route(Shown):
    """A cluster of similar paths."""

    members: Integers
    """Positions in the ensemble of its paths, best first."""
    share: float
    """Its part of the kept paths. No dynamics stands behind it, so it is not a share of flux."""
    representative: int
    """The position of the member that is nearest to the others."""
    contact_q: Floats
    """(C,) the mean Q at which each native contact forms for good."""
    element_q: Floats
    """(E,) the mean Q at which each element has half of its contacts for good."""
    description: str
    """The elements in their order of formation, with "+" between those that form together."""

    def __repr__(self) -> str:
        return f"<Route of {len(self.members)} paths: {self.description}>"


@dataclass(frozen=True, kw_only=True, eq=False)
class Routes(Shown):
    """The routes of an ensemble of paths, largest first, and what they were found from."""

    routes: tuple[Route, ...]
    ranking: Ranking
    kept: Integers
    """(K,) positions in the ensemble of the best paths, best first."""
    distances: Floats
    """(K, K) their Fréchet distances."""
    silhouette: float | None
    """How distinct the routes are, from −1 to 1; ``None`` for a single route."""
    pairs: Integers
    """(C, 2) residue indices of the native contacts."""
    elements: tuple[Element, ...]

    def __repr__(self) -> str:
        return f"<Routes: {len(self.routes)} among {len(self.kept)} paths>"


def find_routes(
    paths: PathEnsemble,
    model: GoModel | None = None,
    *,
    keep: float = 0.5,
    n_routes: int | None = None,
    threads: int | None = None,
    client: "Client | None" = None,
) -> Routes:
    """Rank ``paths``, and cluster the best by their discrete Fréchet distance under SCH.

    Parameters
    ----------
    model
        The model to rank on, by default the Gō model of the native structure.
    keep
        The share of the paths to keep. At most 200 are.
    n_routes
        By default the number, up to six, with the highest mean silhouette among those at which no
        two routes form their structural elements in the same order.
    """
    if not 0 < keep <= 1:
        raise InputError(f"the share of paths to keep must be above 0 and at most 1, not {keep}")
    n_kept = min(max(round(keep * len(paths)), 1), MAX_KEPT)
    if n_routes is not None and not 1 <= n_routes <= n_kept:
        raise InputError(f"{n_kept} kept paths make from 1 to {n_kept} routes, not {n_routes}")
    with parallel.using(threads, client):
        ranking = rank_paths(paths, model)
        kept = ranking.order[:n_kept]
        distances = frechet_distances([paths[index] for index in kept])
    pairs, elements = native_pairs(paths.structure), find_elements(paths.structure)
    formation = np.array([_formation(paths[index], pairs, elements) for index in kept])

    def make_route(inside: Booleans) -> Route:
        contact_q, element_q = np.split(formation[inside].mean(axis=0), [len(pairs)])
        return Route(
            members=kept[inside],
            share=float(inside.mean()),
            representative=int(kept[inside][distances[inside][:, inside].sum(axis=0).argmin()]),
            contact_q=contact_q,
            element_q=element_q,
            description=_describe(elements, element_q),
        )

    for labels, silhouette in _clusterings(distances, n_routes):  # noqa: B007
        routes = [make_route(labels == label) for label in np.unique(labels)]
        if len({route.description for route in routes}) == len(routes):
            break
    return Routes(
        routes=tuple(sorted(routes, key=lambda route: -route.share)),
        ranking=ranking,
        kept=kept,
        distances=distances,
        silhouette=silhouette,
        pairs=pairs,
        elements=elements,
    )


def _clusterings(distances: Floats, n_routes: int | None) -> list[tuple[Integers, float | None]]:
    """Cuts of Ward's tree with their mean silhouettes, best first. A single cluster comes last."""
    whole = [(np.zeros(len(distances), np.intp), None)]
    most = min(MAX_ROUTES, len(distances) // _PATHS_PER_ROUTE)
    if (n_routes or most) < 2:
        return [*whole]
    counts = [n_routes] if n_routes else range(2, most + 1)
    tree = scipy.cluster.hierarchy.linkage(squareform(distances), "ward")
    cuts = [scipy.cluster.hierarchy.cut_tree(tree, count)[:, 0] for count in counts]
    scored = sorted(((cut, _silhouette(distances, cut)) for cut in cuts), key=lambda cut: -cut[1])
    return [*scored] if n_routes else [*scored, *whole]


def _silhouette(distances: Floats, labels: Integers) -> float:
    from sklearn.metrics import silhouette_score

    is_defined = labels.max() + 1 < len(labels)
    return float(silhouette_score(distances, labels, metric="precomputed")) if is_defined else 0.0


def _formation(path: FoldingPath, pairs: Integers, elements: Sequence[Element]) -> Floats:
    """(C + E,) the Q at which each of ``pairs``, and half of each element, forms for good."""
    dense = path.maps.to_dense()
    halves = [dense[:, *element.pairs.T].mean(axis=1) >= 0.5 for element in elements]
    formed = np.column_stack([dense[:, *pairs.T], *halves])
    return path.q[np.logical_and.accumulate(formed[::-1])[::-1].argmax(axis=0)]


def _describe(elements: Sequence[Element], element_q: Floats) -> str:
    if not elements:
        return "too few contacts to name structural elements"
    order = np.argsort(element_q, kind="stable")
    stages = np.split(order, np.flatnonzero(np.diff(element_q[order]) >= _SAME_Q) + 1)
    names = (" + ".join(f"[{elements[e].name}]" for e in sorted(stage)) for stage in stages)
    return " → ".join(names)
