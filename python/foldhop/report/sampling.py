"""The section on seeded sampling."""

from foldhop.dynamics import Sampling
from foldhop.report.blocks import Note, Section, Table
from foldhop.report.numbers import duration
from foldhop.report.run.answer import sentence
from foldhop.times import Clock


def sampling_section(sampling: Sampling, clock: Clock) -> Section:
    """Why the sampling stopped, and the estimate after each round."""
    header = ["round", "new runs"]
    header += map(clock.label, ("run length", "lag", "slowest timescale", "timescale error"))
    rows = [
        (number, done.n_runs, done.run_time, done.lag, done.timescale, done.error)
        for number, done in enumerate(sampling.rounds, start=1)
    ]
    simulated = duration(clock, sampling.n_frames_simulated / sampling.stride)
    return Section(
        "Sampling",
        [
            f"The trajectories are {len(sampling.ca_nm):,} short runs, first from the folding "
            "intermediates and then from wherever the error was largest. They are reweighted to "
            f"equilibrium, and took {simulated} of simulation.",
            Note(sentence(sampling.outcome), "good" if sampling.converged else "caution"),
            Table("sampling_rounds", "The rough estimate that steers the sampling.", header, rows),
        ],
    )
