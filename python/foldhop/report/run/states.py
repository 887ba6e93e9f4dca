"""The states, and the routes through them."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from functools import partial
from itertools import permutations
from typing import Any

import numpy as np

from foldhop import plots
from foldhop._base.structure import Structure
from foldhop._base.times import Clock
from foldhop.io import pdb_text
from foldhop.mechanism import Decomposition, Mechanism, Profile, State
from foldhop.mechanism.routes import FluxRoute
from foldhop.native.contacts import TERTIARY_SEPARATION
from foldhop.report.blocks import Block, Canvas, Figure, Table, WithError
from foldhop.report.outputs import Outputs
from foldhop.report.quantities import Quantity, columns, entries
from foldhop.report.structures import structure_viewer
from foldhop.report.words import listed, sentence

_MAPS = (
    "A state's mean contacts (grey), and below the diagonal their difference from the native "
    "structure: gained in red, and lost in blue."
)


def show(out: Outputs, structure: Structure, mechanism: Mechanism) -> None:
    found, states = mechanism.decomposition, mechanism.states
    out.summary["states"] = [_summary(state, found, out.clock) for state in states]
    out.summary["routes"] = [
        {"states": [states[node].name for node in route.nodes], **_share(route).entries}
        for route in found.routes
    ]
    for state in states:
        out.files[f"states/{state.name}.pdb"] = partial(pdb_text, structure, state.ensemble.ca_nm)
    if ends := mechanism.headline.ends:
        out.settings["boundaries of the core sets in Q"] = str(ends)
    out.rows |= _rows(mechanism, out.clock)
    out.describe("States", *_methods(mechanism))
    if states:
        out.sections["States"] = _section(structure, mechanism, out.clock)
        out.diagnostics["Network of the states"] = _kinetics(structure, mechanism, out.clock)


def _methods(mechanism: Mechanism) -> Iterator[str]:
    found, folding = mechanism.decomposition, mechanism.headline
    if ends := folding.ends:
        yield (
            "The fraction of native contacts Q is the mean of 1 / (1 + (r / 1.3 r₀)¹²) over those "
            f"that are {TERTIARY_SEPARATION} or more residues apart (or all in a lone helix), "
            "scaled to 1 at the native structure. The unfolded core set is Q < "
            f"{ends.unfolded:.3g}, and the folded one Q > {ends.folded:.3g} with the native "
            "chirality."
        )
    else:
        yield "No state ordered half of the chain, so there was no Q and no folded state."
    names = [state.name for state in _further(found.states)]
    yield (
        "Further core sets were sought from k-means clusters of all Cα contacts, each taken as "
        "1 / (1 + (r / 0.75 nm)⁶). A candidate needed lasting contacts of its own and, unless the "
        "number of states or its structure was given, a free-energy barrier around it. "
        f"The analysis has {listed(names) if names else 'none'} besides U{' and F' * bool(ends)}."
    )
    if found.rates is not None and len(found.states) > 1:
        yield "A frame belongs to the core that its run touched last [@milestoning]."
    if folding.population and not (folding.fold or folding.unfold):
        yield (
            "With no dwell times, frames in no further state were divided between U and F by their "
            "committor for diffusion along Q, and the error allows for that approximation."
        )
    if found.routes and len(found.states) > 2:
        yield "Routes through the states divide the net flux of transition path theory [@tpt]."


def _summary(state: State, found: Decomposition, clock: Clock) -> dict[str, Any]:
    times = {name: time.cell for name, time in _passages(state, found, clock).items()}
    described = state.description
    return {
        "name": state.name,
        "label": state.label,
        **entries([_population(state), _lifetime(state, clock), *_sizes(state)]),
        "q": state.q,
        "n_visits": state.n_visits,
        "description": described and described.text,
        "motifs": [asdict(motif) for motif in described.motifs] if described else [],
        "mfpt_to": {name: time.value for name, time in times.items()},
        "mfpt_to_error": {name: time.error for name, time in times.items()},
    }


def _passages(state: State, found: Decomposition, clock: Clock) -> dict[str, Quantity]:
    """By the names of the other states."""
    names = (other.name for other in found.states if other is not state)
    return {
        to: Quantity(None, f"to {to}", found.passage_time(state.name, to), clock) for to in names
    }


def _population(state: State) -> Quantity:
    is_known = state.population_replicates is not None
    estimate = WithError(state.population, state.population_error) if is_known else None
    return Quantity("population", "population", estimate, "share")


def _lifetime(state: State, clock: Clock) -> Quantity:
    return Quantity("lifetime", "lifetime", WithError(state.lifetime, state.lifetime_error), clock)


def _sizes(state: State) -> list[Quantity]:
    return [
        Quantity("radius_of_gyration", "radius of gyration", state.radius_of_gyration_nm, "nm"),
        Quantity("end_to_end", "end-to-end distance", state.end_to_end_nm, "nm"),
    ]


def _share(route: FluxRoute) -> Quantity:
    return Quantity("share", "share", WithError(route.share, route.share_error), "share")


def _rows(mechanism: Mechanism, clock: Clock) -> dict[str, str]:
    """For the terminal: the named states, the largest further one, and then the rest."""
    named = [_in_brief(one) for one in mechanism.states if one.is_reference]
    named += [f"{a} → {b} {time}" for a, b, time in _between_references(mechanism, clock)]
    rows, further = {"Named states": ", ".join(named)}, _further(mechanism.states)
    for one in further[:1]:
        lifetime = _lifetime(one, clock).text
        numbers = ", ".join(filter(None, (_population(one).text, lifetime and f"lasts {lifetime}")))
        rows[f"{one.label.capitalize()} {one.name}"] = f"{numbers}: {_made_of(one)}".lstrip(": ")
    rows["Other states"] = ", ".join(f"{one.label} {_in_brief(one)}" for one in further[1:])
    return {label: text for label, text in rows.items() if text}


def _in_brief(state: State) -> str:
    return f"{state.name} {_population(state).text}".strip()


def overview(mechanism: Mechanism, clock: Clock) -> Table:
    """Every state, for the first screen."""
    states = mechanism.states
    table = {
        "state": [f"{one.name}, {one.label}" for one in states],
        "population": [_population(one).text or None for one in states],
        "lifetime": [_lifetime(one, clock).text or None for one in states],
        "structure": [_made_of(one) for one in states],
    }
    return Table.of("", "", table)


def leading_map(structure: Structure, mechanism: Mechanism) -> Figure | None:
    """That of the largest trap or intermediate, if there is one."""
    if not (further := _further(mechanism.states)):
        return None

    def draw(figure: Canvas) -> None:
        plots.states.plot_state_map(ax := figure.subplots(), further[0], structure)
        ax.set(xlabel="residue", ylabel="residue")

    return Figure("main_state", _MAPS, draw, (4.0, 3.6), is_aside=True)


def profile_figure(profile: Profile, *, is_aside: bool = False) -> Figure:
    caption = (
        "The free-energy profile along Q, the fraction of native contacts, with its error."
        if profile.at_equilibrium
        else "The frames along Q as they were sampled, which is not a free energy."
    )
    caption += " The unfolded and folded core sets are shaded." if profile.ends else ""

    def draw(figure: Canvas) -> None:
        plots.folding.plot_profile(figure.subplots(), profile)

    return Figure("profile", caption, draw, (4.3, 3.0), is_aside)


def references_in_words(mechanism: Mechanism, clock: Clock) -> str:
    """The populations of the states that the user has named, and the times between them."""
    named = ((one.name, _population(one).text) for one in mechanism.states if one.is_reference)
    shares = [f"{name} holds {share}" for name, share in named if share]
    times = [f"from {a} to {b} in {time}" for a, b, time in _between_references(mechanism, clock)]
    held = [f"Of the population, {listed(shares)}."] if shares else []
    return " ".join([*held, f"The chain passes {listed(times)} on average."] if times else held)


def _between_references(mechanism: Mechanism, clock: Clock) -> Iterator[tuple[str, str, str]]:
    for one, other in permutations((state for state in mechanism.states if state.is_reference), 2):
        if text := _passages(one, mechanism.decomposition, clock)[other.name].text:
            yield one.name, other.name, text


def states_in_words(mechanism: Mechanism, clock: Clock) -> str:
    """The intermediates and traps, if there are any."""
    states, routes = mechanism.states, mechanism.decomposition.routes
    parts = [_state_in_words(state, clock) for state in _further(states)]
    parts += [sentence(mechanism.rival.text(clock))] if mechanism.rival else []
    if routes and any(state.label == "intermediate" for state in states):
        name, share = _route_in_words(routes[0], states), _share(routes[0]).text
        parts.append(f"The main route, {name}, carries {share} of folding.")
    return " ".join(parts)


def _further(states: Sequence[State]) -> list[State]:
    """The most populated first."""
    further = (state for state in states if state.label not in ("unfolded", "folded"))
    return sorted(further, key=lambda state: -np.nan_to_num(state.population))


def _made_of(state: State) -> str:
    return state.description.text if state.description else f"Q = {state.q:.2f}"


def _state_in_words(state: State, clock: Clock) -> str:
    facts = []
    if share := _population(state).text:
        facts.append(f"holds {share} of the population")
    if lifetime := _lifetime(state, clock).text:
        facts.append(f"lasts {lifetime}")
    kind = {"intermediate": "An intermediate", "trap": "A trap"}.get(state.label, "A state")
    return f"{kind}, {state.name}, {listed(facts or ['is seen'])}."


def _route_in_words(route: FluxRoute, states: Sequence[State]) -> str:
    return " → ".join(states[node].name for node in route.nodes)


def _section(structure: Structure, mechanism: Mechanism, clock: Clock) -> Iterator[Block]:
    folding, states = mechanism.headline, mechanism.states
    in_core = Quantity(None, "", folding.folded_end_share, "share").text
    if ends := folding.ends:
        rest = (
            f" That core holds {in_core} of the time, and excursions from it count as folded too."
        )
        yield (
            "With Q the fraction of tertiary native contacts, the core set of U is Q < "
            f"{ends.unfolded:g}, and that of F is Q > {ends.folded:g}.{rest if in_core else ''}"
        )
    if _further(states) and mechanism.landscape:
        yield Figure(
            "basins",
            "A sample of the frames over the two slowest modes, with each state's contact map.",
            lambda figure: plots.states.plot_basins(figure, mechanism, structure),
            (9, 0.3 + 2.3 * max(-(-len(states) // 2), 2)),
        )
    yield _state_table(mechanism.decomposition, clock)
    listing = [*_further(states), *(x for x in states if x not in _further(states))]
    if described := [(x.name, x.description.contacts) for x in listing if x.description]:
        tables = [changes.table(structure) for _, changes in described]
        contacts = {key: np.concatenate([table[key] for table in tables]) for key in tables[0]}
        names = np.array([name for name, changes in described for _ in changes.pairs], str)
        is_telling = (contacts["change"] == "gained") & (names == listing[0].name)
        yield Table.of(
            "state_contacts",
            "The lasting contacts that each state has gained, and the native ones it has lost.",
            {"state": names.tolist()} | contacts,
            max_shown=6 if _further(states) else 0,
            titles={
                "residue_i": "residue",
                "residue_j": "with",
                "native_nm": "native distance (nm)",
            },
            importance=is_telling * contacts["probability"],
            decimals=2,
        )
    models = {f"{state.name}: {state.label}": state.ensemble.ca_nm for state in states}
    yield structure_viewer(
        "Frames of each state, from the N terminus (purple) to the C terminus (yellow), as in "
        "states/NAME.pdb. Drag to turn, point for a residue's number, Ctrl-scroll to zoom.",
        structure,
        models | {"native structure": structure.ca_nm[None]},
    )


def _kinetics(structure: Structure, mechanism: Mechanism, clock: Clock) -> Iterator[Block]:
    found, states, profile = mechanism.decomposition, mechanism.states, mechanism.headline.profile
    if _further(states) and profile:
        yield "A further state can lie at any Q, so the barrier leaves out the frames in any trap."
        yield profile_figure(profile)
    arrows = f" Arrows give the inverse rates of the direct moves, in {clock.unit}."
    yield Figure(
        "states",
        _MAPS + ("" if found.rates is None else arrows),
        lambda figure: plots.states.plot_state_diagram(figure.subplots(), found, structure, clock),
        (9, 3.3 if len(states) <= 2 else min(4.4 + 0.6 * len(states), 8)),
    )
    if found.mfpt and len(states) > 2:
        cells = [_passages(state, found, clock) for state in states]
        yield Table.of(
            "state_passage_times",
            "Mean first passage times from the state of each row.",
            {"from": [state.name for state in states]}
            | {
                clock.label(f"to {to.name}"): [
                    row[to.name].cell if to.name in row else None for row in cells
                ]
                for to in states
            },
        )
    if found.rates is not None and len(states) > 1:
        yield Table(
            "transitions",
            f"The rates of the direct moves from the state of each row, in 1/{clock.unit}.",
            ("from", *(f"to {state.name}" for state in states)),
            [(x.name, *row / clock.frame_time) for x, row in zip(states, found.rates, strict=True)],
            max_shown=0,
        )
    if found.routes and len(states) > 2:
        yield Figure(
            "net_flux",
            "The net folding flux between the states.",
            lambda figure: plots.states.plot_net_flux(figure.subplots(), found),
            (5.2, 3.0),
        )
        yield Table(
            "state_routes",
            "Routes through the states, and their fractions of the net folding flux.",
            ("route", "fraction"),
            [(_route_in_words(route, states), _share(route).cell) for route in found.routes],
        )


def _state_table(found: Decomposition, clock: Clock) -> Table:
    states = found.states
    table: dict[str, Any] = {"state": [s.name for s in states], "label": [s.label for s in states]}
    if _population(states[0]).text:
        table |= columns([_population(state)] for state in states)
    caption = "Q and the contacts are those of each state's core."
    if found.rates is not None and len(states) > 1:
        table |= columns([_lifetime(state, clock)] for state in states)
        table["visits"] = [state.n_visits for state in states]
        caption += " The committor is the probability of folding before unfolding."
    if found.committors is not None:
        table["committor"] = found.committors
    table["Q"] = [state.q for state in states]
    table["non-native contacts"] = [state.n_nonnative for state in states]
    if any(state.end_to_end_nm for state in states):
        table |= columns(map(_sizes, states))
        caption += " The sizes are those of a chain's Cα atoms, over the whole state."
    table["description"] = [_made_of(state) for state in states]
    in_overview = "label", "population", clock.label("lifetime"), "description"
    return Table.of("states", caption, table, titles=dict.fromkeys(in_overview), decimals=2)
