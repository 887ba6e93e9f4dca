"""The section on seeded sampling."""

from foldhop.dynamics import Sampling
from foldhop.plots.clock import Clock
from foldhop.report.blocks import Note, Section, Table
from foldhop.report.numbers import duration
from foldhop.report.run.answer import sentence


def sampling_section(sampling: Sampling, clock: Clock) -> Section:
    """Why the sampling stopped, and the estimate after each round."""
    header = ["round", "new runs", "new frames"]
    header += map(clock.label, ("lag", "slowest timescale", "timescale error"))
    rows = [
        (
            number,
            done.n_runs,
            done.n_frames,
            *(frames * clock.frame_time for frames in (done.lagtime, done.timescale, done.error)),
        )
        for number, done in enumerate(sampling.rounds, start=1)
    ]
    return Section(
        "Sampling",
        [
            f"The trajectories are {len(sampling.ca_nm):,} short runs, first from the folding "
            "intermediates and then from wherever the error was largest. They are reweighted to "
            f"equilibrium, and took {duration(clock, sampling.n_frames_simulated)} of simulation.",
            Note(sentence(sampling.outcome), "good" if sampling.converged else "caution"),
            Table("sampling_rounds", "The estimate from all runs so far.", header, rows),
        ],
    )
