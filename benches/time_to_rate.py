"""From a structure to both passage times with an error of 20%, against plain runs in OpenMM.

python benches/time_to_rate.py [PROTEIN ...]

foldhop's cost is the CPU time of the whole command, from the search for the folding temperature to
the report. OpenMM is given that temperature. Its cost is its measured step, on its faster processor
platform, times the steps of the 25 foldings and 25 unfoldings that an error of 20% needs.
"""

import sys

import numpy as np

import foldhop
from dynamics import openmm_step, thermal_frames
from foldhop import _core
from foldhop.dynamics import GoModel
from slow_folders import structure_file
from timing import print_table, run_job

ERROR = 0.2
SEEDS = range(3)


def sampled(file, seed):
    """The CPU seconds, the time of a folding and an unfolding together, and the larger error."""
    line = "run", file, "--target-error", ERROR, "--seed", seed
    summary, _, seconds, _ = run_job((sys.executable, "-m", "foldhop", *line))
    found = summary["folding"]
    times, errors = (
        [found[f"mfpt_{way}{end}"] for way in ("fold", "unfold")] for end in ("", "_error")
    )
    return seconds, sum(times), max(np.divide(errors, times))


def row(name):
    file = structure_file(name)
    seconds, cycle, error = np.mean([sampled(file, seed) for seed in SEEDS], axis=0)
    model = GoModel.from_structure(foldhop.load_structure(file))
    # A folded and an unfolded frame, since the runs spend as long in each.
    starts = thermal_frames(model)[[0, -1]]
    step = min(
        np.mean([openmm_step(model, start, platform) for start in starts])
        for platform in ("Reference", "CPU")
    )
    theirs = step * cycle / model.time_step / ERROR**2
    return name, seconds, f"{error:.0%}", 1e6 * step, theirs / 3600, f"{theirs / seconds:,.0f}"


if __name__ == "__main__":
    print(f"Means of {len(SEEDS)} seeds, with {_core.SIMD}")
    header = "protein", "CPU seconds", "error", "OpenMM's step (µs)", "OpenMM (hours)", "ratio"
    print_table(header, map(row, sys.argv[1:] or ("1UBQ", "1APS")))
