"""The section on how folding goes."""

from collections.abc import Sequence
from functools import partial

import matplotlib.figure

from foldhop.mechanism import Decomposition, Folding, Mechanism, State
from foldhop.mechanism.landscape import Landscape
from foldhop.mechanism.order import ContactOrder
from foldhop.mechanism.routes import Route
from foldhop.plots.landscape import plot_committor
from foldhop.plots.order import plot_contact_order, plot_element_progress
from foldhop.plots.states import plot_net_flux
from foldhop.report.blocks import Block, Figure, Note, Section, Table, WithError
from foldhop.structure import Structure
from foldhop.times import Clock


def routes_section(structure: Structure, mechanism: Mechanism, clock: Clock) -> Section:
    folding, decomposition = mechanism.folding, mechanism.decomposition
    if not (folding and decomposition):
        return Section("Folding routes", [])
    blocks: list[Block] = [_passage_table(folding, clock)]
    blocks += _flux_blocks(mechanism.landscape, folding, decomposition)
    if folding.order:
        blocks += _order_blocks(folding.order, structure)
        blocks.append(_contact_table(folding.order, structure, decomposition.states))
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


def _passage_table(folding: Folding, clock: Clock) -> Table:
    low, high = folding.q_cores
    ends = {
        "states": folding.between_states,
        f"Q ≤ {low:.2f} and Q ≥ {high:.2f}": folding.between_q_cores,
    }
    rows = [
        (
            name,
            WithError(*clock.times(passage.fold, passage.fold_error)),
            WithError(*clock.times(passage.unfold, passage.unfold_error)),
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


def _flux_blocks(
    landscape: Landscape, folding: Folding, decomposition: Decomposition
) -> list[Block]:
    states = decomposition.states
    has_choices = len(states) > 2

    def draw(figure: matplotlib.figure.Figure) -> None:
        axes = figure.subplots(1, 1 + has_choices, squeeze=False)[0]
        figure.colorbar(plot_committor(axes[0], landscape, folding.committor), label="committor")
        if has_choices:
            plot_net_flux(axes[1], decomposition)

    caption = "Frames coloured by the committor, the probability of folding before unfolding."
    if not has_choices:
        return [Figure("committor", caption, draw, (5.2, 3.6))]
    rows = [
        (route_in_words(route, states), WithError(route.share, route.share_error))
        for route in decomposition.routes
    ]
    return [
        Figure("committor", f"{caption} Right: the net folding flux between the states.", draw),
        Table(
            "state_routes",
            "Routes through the states, and their shares of the net folding flux.",
            ("route", "share"),
            rows,
        ),
    ]


def _order_blocks(order: ContactOrder, structure: Structure) -> list[Block]:
    figure = Figure(
        "contact_order",
        "Left: how often each native contact is present on transition paths, where bright ones "
        "form early, and below the diagonal the element that it belongs to. Right: the elements as "
        "the chain folds; one above the dotted line leads.",
        partial(_draw_order, order, structure),
        (9, 3.8),
    )
    if not order.routes:
        return [figure]
    rows = [
        (
            " → ".join(" + ".join(f"[{one.name}]" for one in step) for step in order.steps(route)),
            WithError(route.share, route.share_error),
        )
        for route in order.routes
    ]
    caption = "The order in which the elements form. Those joined by + form within the same frame."
    return [figure, Table("element_order", caption, ("order", "share"), rows, max_shown=6)]


def _contact_table(order: ContactOrder, structure: Structure, states: Sequence[State]) -> Table:
    unfolded, folded = (
        max((state for state in states if state.label == end), key=lambda state: state.population)
        for end in ("unfolded", "folded")
    )
    maps = [one.ensemble.contact_map for one in (unfolded, order, folded)]
    labels, names = structure.labels, structure.residue_names
    return Table(
        "contact_order",
        "The probabilities of the native contacts, earliest first.",
        ("residue i", "name i", "residue j", "name j", "unfolded", "on transition paths", "folded"),
        [
            (labels[i], names[i], labels[j], names[j], *(one[i, j] for one in maps))
            for i, j in order.pairs
        ],
        max_shown=6,
    )


def _draw_order(
    order: ContactOrder, structure: Structure, figure: matplotlib.figure.Figure
) -> None:
    left, right = figure.subplots(1, 2)
    image = plot_contact_order(left, order, structure)
    figure.colorbar(image, label="probability on transition paths")
    plot_element_progress(right, order)
