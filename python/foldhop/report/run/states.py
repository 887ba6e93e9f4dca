"""The section on the metastable states."""

from foldhop.mechanism import Decomposition, Mechanism
from foldhop.plots.states import plot_state_diagram
from foldhop.report.blocks import Block, Figure, Section, Table, WithError
from foldhop.report.numbers import duration
from foldhop.report.structures import structure_viewer
from foldhop.structure import Structure
from foldhop.times import Clock


def states_section(structure: Structure, mechanism: Mechanism, clock: Clock) -> Section:
    decomposition, states = mechanism.decomposition, mechanism.states
    if not (decomposition and mechanism.msm):
        return Section("States", [])
    lag = duration(clock, mechanism.msm.lagtime)
    models = {f"{state.name}: {state.label}": state.ensemble.ca_nm for state in states}
    blocks: list[Block] = [
        Figure(
            "states",
            "Each state with its population and its mean contact map (blue), opposite the native "
            f"map (grey). Arrows give the probability of moving within {lag}; faint links are in "
            "the table only.",
            lambda figure: plot_state_diagram(figure.subplots(), decomposition, structure),
            (9, 3.3 if len(states) <= 2 else min(4.4 + 0.6 * len(states), 8)),
        ),
        _state_table(decomposition, clock),
    ]
    if len(states) > 1:
        blocks.append(_transition_table(decomposition, lag))
    blocks.append(
        structure_viewer(
            "Frames of each state, the most typical first, from the N terminus (purple) to the C "
            "terminus (yellow). Drag to turn, point to read a residue's number, Ctrl-scroll to zoom. "
            "A run directory holds them as states/NAME.pdb.",
            structure.labels,
            models | {"native structure": structure.ca_nm[None]},
        )
    )
    return Section("States", blocks)


def _state_table(decomposition: Decomposition, clock: Clock) -> Table:
    header = ("state", "label", "population", clock.label("lifetime"), "visits", "committor")
    rows = [
        (
            state.name,
            state.label,
            WithError(state.population, state.population_error),
            WithError(*clock.times(state.lifetime, state.lifetime_error)),
            state.n_visits,
            None if decomposition.committors is None else decomposition.committors[index],
            state.q,
            state.tertiary_q,
            state.n_nonnative,
        )
        for index, state in enumerate(decomposition.states)
    ]
    return Table(
        "states",
        "A lifetime runs from reaching the core of a state until reaching that of another. "
        "Tertiary Q leaves out the contacts within helices and turns.",
        (*header, "Q", "tertiary Q", "non-native contacts"),
        rows,
    )


def _transition_table(decomposition: Decomposition, lag: str) -> Table:
    names = [state.name for state in decomposition.states]
    rows = zip(names, decomposition.transition_probabilities, strict=True)
    return Table(
        "transitions",
        f"The probability of each state {lag} after the state of the row.",
        ("from", *(f"to {name}" for name in names)),
        [(name, *row) for name, row in rows],
    )
