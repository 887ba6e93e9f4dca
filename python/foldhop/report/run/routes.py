"""The section on how folding goes."""

from collections.abc import Sequence
from functools import partial

import matplotlib.figure

from foldhop.mechanism import Decomposition, Folding, Mechanism, State
from foldhop.mechanism.landscape import Landscape
from foldhop.mechanism.order import ContactOrder
from foldhop.mechanism.routes import Route
from foldhop.plots.clock import Clock
from foldhop.plots.landscape import plot_committor
from foldhop.plots.order import plot_contact_order, plot_element_progress
from foldhop.plots.states import plot_net_flux
from foldhop.report.blocks import Block, Estimate, Figure, Note, Section, Table
from foldhop.structure import Structure


def routes_section(structure: Structure, mechanism: Mechanism, clock: Clock) -> Section:
    folding, decomposition = mechanism.folding, mechanism.decomposition
    if not (folding and decomposition):
        return Section("Folding routes", [])
    blocks: list[Block] = [
        _passage_table(folding, clock),
        Figure(
            "flux",
            "The committor is the probability of folding before unfolding. Left: frames coloured "
            "by it. Right: the states, and the share of the net folding flux between them.",
            partial(_draw_flux, mechanism.landscape, folding, decomposition),
        ),
        Table(
            "state_routes",
            "Routes through the states, and their shares of the net folding flux.",
            ("route", "share"),
            [
                (route_in_words(route, mechanism.states), Estimate(route.share, route.share_error))
                for route in decomposition.routes
            ],
        ),
    ]
    if folding.order:
        blocks += _order_blocks(folding.order, structure)
    else:
        blocks.append(
            Note(
                "No frame catches the chain on its way between the two ends, so the order in which "
                "contacts form cannot be concluded. Save frames more often."
            )
        )
    return Section("Folding routes", blocks)


def route_in_words(route: Route, states: Sequence[State]) -> str:
    return " → ".join(states[node].name for node in route.nodes)


def order_in_words(route: Route, order: ContactOrder) -> str:
    steps = (" + ".join(element.name for element in step) for step in order.steps(route))
    return " → ".join(steps)


def _passage_table(folding: Folding, clock: Clock) -> Table:
    low, high = folding.q_cores
    ends = {
        "states": folding.between_states,
        f"Q ≤ {low:.2f} and Q ≥ {high:.2f}": folding.between_q_cores,
    }
    rows = [
        (
            name,
            Estimate(*clock.times(passage.fold, passage.fold_error)),
            Estimate(*clock.times(passage.unfold, passage.unfold_error)),
            passage.n_foldings,
            passage.n_unfoldings,
        )
        for name, passage in ends.items()
        if passage
    ]
    return Table(
        "passage_times",
        "Mean first passage times by two definitions of the ends, and the events behind them. "
        "The first row is the one quoted above.",
        ("between", clock.label("folding"), clock.label("unfolding"), "foldings", "unfoldings"),
        rows,
    )


def _order_blocks(order: ContactOrder, structure: Structure) -> list[Block]:
    blocks: list[Block] = [
        Figure(
            "contact_order",
            "Left: how often each native contact is present on transition paths; bright ones form "
            "early. Right: the framed elements as the chain folds; one above the diagonal leads.",
            partial(_draw_order, order, structure),
            (9, 3.8),
        )
    ]
    if order.routes:
        blocks.append(
            Table(
                "element_order",
                "The order in which the elements form, named by their residues. Those joined by + "
                "form within the same frame.",
                ("order", "share"),
                [
                    (order_in_words(r, order), Estimate(r.share, r.share_error))
                    for r in order.routes
                ],
                max_shown=8,
            )
        )
    labels, names = structure.labels, structure.residue_names
    probabilities = order.ensemble.contact_map
    contacts = Table(
        "contact_order",
        "Native contacts, earliest first.",
        ("residue i", "name i", "residue j", "name j", "probability on transition paths"),
        [(labels[i], names[i], labels[j], names[j], probabilities[i, j]) for i, j in order.pairs],
        max_shown=6,
    )
    return [*blocks, contacts]


def _draw_flux(
    landscape: Landscape,
    folding: Folding,
    decomposition: Decomposition,
    figure: matplotlib.figure.Figure,
) -> None:
    left, right = figure.subplots(1, 2)
    figure.colorbar(plot_committor(left, landscape, folding.committor), label="committor")
    plot_net_flux(right, decomposition)


def _draw_order(
    order: ContactOrder, structure: Structure, figure: matplotlib.figure.Figure
) -> None:
    left, right = figure.subplots(1, 2)
    image = plot_contact_order(left, order, structure)
    figure.colorbar(image, label="probability on transition paths")
    plot_element_progress(right, order)
