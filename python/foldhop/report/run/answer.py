"""The opening section: the result in plain words, and whether the data supports it."""

from collections.abc import Sequence

from foldhop.koopman import KoopmanModel
from foldhop.mechanism import Decomposition, Mechanism, State
from foldhop.mechanism.checks import DEFINITIONS, HANDEDNESS
from foldhop.mechanism.metastable import MIN_GAP
from foldhop.mechanism.order import ContactOrder
from foldhop.native.elements import Element
from foldhop.numbers import percentage
from foldhop.report.blocks import Block, Facts, Note, Section
from foldhop.report.numbers import duration
from foldhop.report.run.routes import route_in_words
from foldhop.times import Clock, TimeUnit

_MOST_FAILURES = 2
_LARGEST_ERROR = 0.7
_UNIT_NOTES = {
    "reduced": "Times are in the reduced units of a coarse-grained Gō model. They compare with "
    "each other, and do not convert to seconds.",
    "frames": "Times are in frames, because the trajectories carry no time step; --dt gives one.",
}


def headline(mechanism: Mechanism, frame_time: float, time_unit: TimeUnit) -> dict[str, str]:
    """The main numbers that could be estimated, each with its error and unit."""
    clock, facts = Clock(frame_time, time_unit), {}
    if folding := mechanism.folding:
        times = folding.between_states
        facts["Folding time"] = duration(clock, times.fold, times.fold_error)
        facts["Unfolding time"] = duration(clock, times.unfold, times.unfold_error)
        facts["Folded"] = percentage(folding.folded_population, folding.folded_population_error)
    if (msm := mechanism.msm) and len(mechanism.states) > 1:
        facts["Slowest relaxation"] = duration(clock, msm.timescales[0], msm.timescale_errors[0])
    return facts


def answer_section(
    koopman: KoopmanModel,
    mechanism: Mechanism,
    clock: Clock,
    warnings: Sequence[str],
) -> Section:
    facts = headline(mechanism, clock.frame_time, clock.time_unit)
    caveats = dict.fromkeys((*mechanism.warnings, *koopman.warnings, *warnings))
    caveats.pop(mechanism.limitation or "", None)
    blocks: list[Block] = []
    if mechanism.folding and mechanism.decomposition:
        order = mechanism.folding.order
        blocks += [
            f"The protein folds in {facts['Folding time']} on average, unfolds in "
            f"{facts['Unfolding time']}, and is folded for {facts['Folded']} of the time.",
            _states_in_words(mechanism.decomposition, clock),
            *([_order_in_words(order)] if order and order.elements else []),
        ]
    else:
        relaxation = " The relaxation below is not a folding time." if facts else ""
        blocks.append(f"This data does not show how the protein folds.{relaxation}")
    if facts:
        blocks.append(Facts(facts))
    blocks += [_verdict(mechanism, koopman), *(Note(sentence(text)) for text in caveats)]
    blocks.append(f"Errors are one standard error. {_UNIT_NOTES.get(clock.time_unit, '')}".strip())
    return Section("The answer", blocks)


def sentence(message: str) -> str:
    """A warning with a capital and a full stop."""
    return f"{message[:1].upper()}{message[1:].rstrip('.')}."


def _verdict(mechanism: Mechanism, koopman: KoopmanModel) -> Note:
    if mechanism.limitation:
        return Note(sentence(mechanism.limitation), "bad")
    if any(check.topic == HANDEDNESS and not check.passed for check in mechanism.checks):
        return Note("The data does not support these numbers: they count a mirror image.", "bad")
    n_checks = len(mechanism.checks)
    if failed := [check.topic.lower() for check in mechanism.checks if not check.passed]:
        if failed == [DEFINITIONS.lower()]:
            return Note(
                "The data supports the model, but the passage times depend on where the two ends "
                "are drawn."
            )
        fails = f"The model fails {len(failed)} of its {n_checks} checks: {', '.join(failed)}."
        error = mechanism.folding.between_states.relative_error if mechanism.folding else 0
        if len(failed) > _MOST_FAILURES or error > _LARGEST_ERROR:
            return Note(f"The data does not support these numbers. {fails}", "bad")
        return Note(f"The data supports this only in part. {fails}")
    if koopman.warnings:
        return Note(
            f"The data supports this with care. The Markov model passes all {n_checks} checks, "
            "but the Koopman model under it has the caveats that follow."
        )
    return Note(f"The data supports this: the model passes all {n_checks} checks.", "good")


def _states_in_words(decomposition: Decomposition, clock: Clock) -> str:
    states = decomposition.states
    others = [state for state in states if state.label in ("intermediate", "trap")]
    if not others:
        is_sharp = (decomposition.spectral_gap or 0) >= MIN_GAP
        kind = "two-state" if is_sharp else "gradual, with no sharp barrier"
        return (
            f"Folding is {kind}, from Q = {states[0].q:.2f} to {states[-1].q:.2f}, where Q is the "
            "fraction of native contacts. No intermediate or trap is resolved at this lag."
        )
    main = decomposition.routes[0]
    return " ".join(
        [
            f"There are {len(states)} metastable states.",
            *(_state_in_words(state, clock) for state in others),
            f"The main route, {route_in_words(main, states)}, carries "
            f"{percentage(main.share, main.share_error)} of the folding.",
        ]
    )


def _state_in_words(state: State, clock: Clock) -> str:
    kind = "a trap, which has to unfold before it can fold" if state.label == "trap" else None
    return (
        f"State {state.name} is {kind or 'an intermediate'}: it has Q = {state.q:.2f}, holds "
        f"{percentage(state.population, state.population_error)} of the population and lasts "
        f"{duration(clock, state.lifetime or 0, state.lifetime_error)}."
    )


def _order_in_words(order: ContactOrder) -> str:
    text = f"Folding forms {_listed([_named(element) for element in order.elements])}."
    if not order.openings:
        return text
    alone = [route for route in order.openings if len(order.steps(route)[0]) == 1]
    if sum(route.share for route in alone) < 0.5:
        return f"{text} Usually more than one forms in the same frame, so none leads clearly."
    firsts = [
        f"{_named(order.steps(route)[0][0])} in {percentage(route.share, route.share_error)}"
        for route in alone
    ]
    ties = (
        "; in the rest, several form within one frame" if len(alone) < len(order.openings) else ""
    )
    return f"{text} The first to form is {_listed(firsts)} of the foldings{ties}."


def _named(element: Element) -> str:
    return element.name if element.name[0].isalpha() else f"the contacts of {element.name}"


def _listed(items: Sequence[str]) -> str:
    return " and ".join(filter(None, (", ".join(items[:-1]), items[-1])))
