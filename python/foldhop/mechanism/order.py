"""The order in which native contacts and structural elements form on the way to the fold."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop.arrays import Floats, Integers
from foldhop.frames import Frames
from foldhop.mechanism.bootstrap import Blocks
from foldhop.mechanism.contacts import NativeContacts
from foldhop.mechanism.cores import Exchange, Visits, reactive_weights
from foldhop.mechanism.ensembles import Ensemble, describe_ensemble
from foldhop.mechanism.msm import MarkovStateModel
from foldhop.mechanism.routes import Route, split_flux
from foldhop.native.elements import MAX_ELEMENTS, Element, native_pairs

MIN_CHANGE = 0.25
N_Q_BINS = 12
_NEGLIGIBLE = 1e-9


@dataclass(frozen=True, kw_only=True, eq=False)
class ContactOrder:
    """What happens on transition paths. Unfolding paths count too, read backwards."""

    pairs: Integers
    """(C, 2) residue indices of the native contacts, earliest first."""
    ensemble: Ensemble
    """The transition paths. An early contact has a high probability in it."""
    elements: tuple[Element, ...]
    """The E ≤ 4 elements that gain most contacts on folding, each a quarter of its own or more."""
    routes: tuple[Route, ...]
    """Orders of the elements. A node has bit e set once element e is past half of its rise."""
    openings: tuple[Route, ...]
    """The first step of those routes alone."""
    q: Floats
    """(B,) the mean Q in each bin of Q that the paths cross."""
    element_q: Floats
    """(E, B) the mean Q of each element in those bins."""

    def steps(self, route: Route) -> list[list[Element]]:
        """The elements that each step of a route adds: several if they form in the same frame."""
        added = np.diff(route.nodes)
        return [[one for e, one in enumerate(self.elements) if step >> e & 1] for step in added]


def contact_order(
    msm: MarkovStateModel,
    visits: Visits,
    traffic: Exchange,
    ca_nm: Sequence[Frames],
    contacts: NativeContacts,
    seed: int,
) -> ContactOrder | None:
    """Follow the paths between cores 0, unfolded, and 1, folded; ``None`` if no frame is on one."""
    folding, unfolding = reactive_weights(msm, visits, traffic)
    on_path = (folding + unfolding) * (visits.core < 0)
    if on_path.sum() < _NEGLIGIBLE * traffic.fluxes[0, 0, 1]:
        return None
    ensemble = describe_ensemble(on_path, ca_nm, contacts.structure, seed)
    pairs = native_pairs(contacts.structure)

    weights = visits.runs.weights(msm.stationary_distribution)
    before, after = (
        np.array(
            [np.average(q, weights=weights * (visits.core == end)) for q in contacts.element_q]
        )
        for end in (0, 1)
    )
    gains = (after - before) * [len(element.pairs) for element in contacts.elements]
    rising = np.flatnonzero(after - before >= MIN_CHANGE)
    changing = np.sort(rising[np.argsort(-gains[rising], kind="stable")[:MAX_ELEMENTS]])
    formed = np.zeros(len(weights), np.int8)
    for bit, element in enumerate(changing):
        past_half = contacts.element_q[element] > (before[element] + after[element]) / 2
        formed[np.where(visits.core < 0, past_half, visits.core == 1)] += 1 << bit

    bins = (contacts.q * N_Q_BINS).astype(np.int8)
    totals = np.bincount(bins, on_path)
    crossed = totals > 0.01 * totals.sum()
    profiles = [contacts.q, *(contacts.element_q[element] for element in changing)]
    means = np.array([np.bincount(bins, on_path * q)[crossed] / totals[crossed] for q in profiles])
    flux = _net_flux(formed, len(changing), folding - unfolding, Blocks(visits.runs, msm.bootstrap))
    nodes = np.arange(flux.shape[1])
    ordered = len(changing) > 1
    return ContactOrder(
        pairs=pairs[np.argsort(-ensemble.contact_map[*pairs.T], kind="stable")],
        ensemble=ensemble,
        elements=tuple(contacts.elements[element] for element in changing),
        routes=split_flux(flux, nodes == 0, nodes == nodes[-1]) if ordered else (),
        openings=split_flux(flux, nodes == 0, nodes > 0) if ordered else (),
        q=means[0],
        element_q=means[1:],
    )


def _net_flux(formed: Integers, n_elements: int, forward: Floats, blocks: Blocks) -> Floats:
    """(1 + R, 2ᴱ, 2ᴱ) from each set of formed elements to larger ones. False starts cancel."""
    nodes = np.arange(1 << n_elements)
    frames = np.flatnonzero(np.diff(formed))
    steps = formed[frames], formed[frames + 1]
    fluxes = blocks.tally(frames, steps, (len(nodes), len(nodes)), forward[frames])
    adds = (nodes[:, None] & nodes) == nodes[:, None]
    return (fluxes - fluxes.mT).clip(0) * adds
