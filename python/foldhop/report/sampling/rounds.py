"""The section on how the sampling went."""

from foldhop.dynamics import Sampling
from foldhop.report.blocks import Block, Note, Section, Table
from foldhop.report.numbers import duration

_UMBRELLAS = (
    "{n} independent walkers began in harmonic windows along Q, half from intermediates of the "
    "folding paths and half from the native structure. They then roamed under one broad umbrella "
    "that cancels the barrier, and MBAR removed it. "
)
_METHODS = {
    "plain": _UMBRELLAS + "The barrier is low, so the rates were counted in plain runs.",
    "shots": _UMBRELLAS + "The rates come from {n_shots:,} shots off the barrier, each run both "
    "ways to an end, of which {n_paths:,} were transition paths.",
    "seeded": "The trajectories are {n:,} short runs, first from the folding intermediates and "
    "then from wherever the error was largest. They are reweighted to equilibrium.",
}


def sampling_section(done: Sampling) -> Section:
    """What was run, why it stopped, and the estimate after each round."""
    clock, paths = done.frames.clock, done.kinetics
    titles = {
        "kind": "kind",
        "n_runs": "new runs",
        "run_time": clock.label("run length"),
        "temperature": "temperature",
        "lag": clock.label("lag"),
        "timescale": clock.label("slowest timescale"),
        "error": clock.label("timescale error"),
        "relative_error": "relative error of the passage times",
    }
    shown = [name for name in titles if any(getattr(one, name) for one in done.rounds)]
    rows = [
        (number, *(getattr(one, name) for name in shown))
        for number, one in enumerate(done.rounds, start=1)
    ]
    method = _METHODS[done.method].format(
        n=len(done.frames),
        n_shots=sum(one.n_runs for one in done.rounds if one.kind == "shots"),
        n_paths=paths.n_foldings + paths.n_unfoldings if paths else 0,
    )
    simulated = duration(clock, done.n_frames_simulated / done.stride)
    blocks: list[Block] = [
        f"{method} All of it took {simulated} of simulation.",
        Note(done.outcome, "good" if done.converged else "caution"),
    ]
    passed = (finding.text() for finding in done.findings if finding.severity == "passed")
    blocks += [Note(f"{text[0].upper()}{text[1:]}.", "good") for text in passed]
    header = ["round", *(titles[name] for name in shown)]
    return Section("Sampling", [*blocks, Table("sampling_rounds", "The rounds.", header, rows)])
