"""The opening section: the result in plain words, and whether the data supports it."""

from collections.abc import Sequence

from foldhop.koopman import KoopmanModel
from foldhop.mechanism import Decomposition, Folding, Mechanism, State
from foldhop.plots.clock import Clock
from foldhop.report.blocks import Block, Facts, Note, Section
from foldhop.report.numbers import duration, percentage
from foldhop.report.run.routes import order_in_words, route_in_words
from foldhop.structure import Structure
from foldhop.times import TimeUnit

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
    if (msm := mechanism.msm) and len(msm.timescales):
        facts["Slowest relaxation"] = duration(clock, msm.timescales[0], msm.timescale_errors[0])
    return facts


def answer_section(
    structure: Structure,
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
        blocks += [
            f"{structure.name} folds in {facts['Folding time']} on average, unfolds in "
            f"{facts['Unfolding time']}, and is folded for {facts['Folded']} of the time.",
            " ".join(_mechanism_in_words(mechanism.decomposition, mechanism.folding, clock)),
        ]
    else:
        slowest = duration(clock, koopman.timescales[0], koopman.timescale_errors[0])
        blocks.append(
            f"This data does not show how {structure.name} folds. The slowest motion that the "
            f"Koopman model finds in it takes {slowest}, which is not a folding time."
        )
    if facts:
        blocks.append(Facts(facts))
    blocks += [_verdict(mechanism, len(caveats)), *(Note(sentence(text)) for text in caveats)]
    blocks.append(f"Errors are one standard error. {_UNIT_NOTES.get(clock.time_unit, '')}".strip())
    return Section("The answer", blocks)


def sentence(message: str) -> str:
    """A warning with a capital and a full stop."""
    return f"{message[:1].upper()}{message[1:].rstrip('.')}."


def _verdict(mechanism: Mechanism, n_caveats: int) -> Note:
    if mechanism.limitation:
        return Note(f"What cannot be concluded: {mechanism.limitation}.", "bad")
    n_checks = len(mechanism.checks)
    if failed := [check.topic.lower() for check in mechanism.checks if not check.passed]:
        return Note(
            f"The data supports this only in part. The model fails {len(failed)} of its "
            f"{n_checks} checks: {', '.join(failed)}.",
            "bad" if len(failed) > 2 else "caution",
        )
    text = f"The data supports this: the model passes all {n_checks} checks under Validation."
    return Note(f"{text} Mind the notes that follow." if n_caveats else text, "good")


def _mechanism_in_words(decomposition: Decomposition, folding: Folding, clock: Clock) -> list[str]:
    states = decomposition.states
    others = [state for state in states if state.label in ("intermediate", "trap")]
    if others:
        sentences = [f"There are {len(states)} metastable states."]
        sentences += [_state_in_words(state, clock) for state in others]
        main = decomposition.routes[0]
        share = percentage(main.share, main.share_error)
        sentences.append(f"The main route, {route_in_words(main, states)}, carries {share}.")
    else:
        sentences = ["Folding is two-state: no intermediate or trap is resolved at this lag."]
    if folding.order and folding.order.routes:
        first = folding.order.routes[0]
        sentences.append(
            f"The commonest order of events, in {percentage(first.share, first.share_error)} of "
            f"foldings, is {order_in_words(first, folding.order)}."
        )
    return sentences


def _state_in_words(state: State, clock: Clock) -> str:
    kind = "a trap, which has to unfold before it can fold" if state.label == "trap" else None
    return (
        f"{state.name} is {kind or 'an intermediate'}: it has Q = {state.q:.2f}, holds "
        f"{percentage(state.population, state.population_error)} and lasts "
        f"{duration(clock, state.lifetime or 0, state.lifetime_error)}."
    )
