"""How much faster ``foldhop run`` is on two cores and would be on 16, and its memory there.

python benches/cores.py [FRAMES]     by default a million frames of the WW domain, made by scale.py
python benches/cores.py 1PGB         from that structure alone

One run on one thread gives the CPU time of each task, of the Rust kernels outside tasks, and of the
serial rest. The tasks of each pass are then dealt to the cores in their order, and the kernels are
shared evenly, but for the dynamics, which has a task for each vector of runs. That leaves out waits
for memory, the disk and the GIL, so it is only an estimate.

The run is then timed on one core and on two. Virtual cores may share their vector units, so two
separate runs at once, one on each, show the most that the machine gives. A last run, on 16 threads
however few the cores, gives the memory and must give the same summary.
"""

import heapq
import json
import math
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import redirect_stdout, suppress
from pathlib import Path
from tempfile import TemporaryDirectory

from timing import DATA, print_table, run_job

CORES = 1, 2, 16
LANES = {"avx512": 16, "avx2": 8, "neon": 4}
ON_16_THREADS = """
from foldhop._base import parallel
from foldhop.cli import main
parallel._cores = lambda: 16
main()
"""


class Ledger:
    """Seconds by stage. Each is booked once, to the innermost stage that is running."""

    def __init__(self):
        self.serial, self.kernels, self.passes = Counter(), Counter(), defaultdict(list)
        self.stage, self.in_task, self.own, self.total = "imports and report", False, 0, 0

    def lap(self):
        """The seconds of this thread and of the kernels' threads since the last lap."""
        own, total = self.own, self.total
        self.own, self.total = time.thread_time(), time.process_time()
        return self.own - own, self.total - total - (self.own - own)

    def book(self):
        serial, kernels = self.lap()
        self.serial[self.stage] += serial
        self.kernels[self.stage] += kernels

    def do(self, work, job, stage):
        self.book()
        outer, self.stage = self.stage, stage.name
        result = work(job, stage)
        self.book()
        self.stage = outer
        return result

    def map(self, function, items):
        """In place of `map_in_threads` and `map_forked`."""
        if self.in_task:
            yield from map(function, items)
            return
        self.passes[self.stage].append(tasks := [])
        for item in items:
            self.book()
            self.in_task = True
            result = function(item)
            self.in_task = False
            tasks.append(sum(self.lap()))
            yield result

    def in_vectors(self, dispatch, lanes):
        """In place of `Dispatcher._map`. A shot takes two of a vector's ``lanes``."""

        def call(dispatcher, work, starts, depth, name):
            self.book()
            result = dispatch(dispatcher, work, starts, depth, name)
            serial, kernel = self.lap()
            count = math.ceil(len(starts) * (2 if name == "Shots" else 1) / lanes)
            self.serial[self.stage] += serial
            self.passes[self.stage].append([kernel / count] * count)
            return result

        return call

    def row(self, stage):
        """Its serial seconds, its longest task, and its seconds on each number of cores."""
        serial, kernels, passes = self.serial[stage], self.kernels[stage], self.passes[stage]
        seconds = (serial + kernels / n + sum(span(tasks, n) for tasks in passes) for n in CORES)
        return serial, max((task for tasks in passes for task in tasks), default=0.0), *seconds


def span(tasks, n_cores):
    """When the last task ends, if each goes to the first core that is free."""
    ends = [0.0] * n_cores
    for seconds in tasks:
        heapq.heapreplace(ends, ends[0] + seconds)
    return max(ends)


def project(output, arguments):
    """Run the command in this process, which has yet to import foldhop."""
    ledger = Ledger()
    from foldhop import _core
    from foldhop._base import parallel
    from foldhop.cli import main
    from foldhop.dynamics.dispatch import Dispatcher
    from foldhop.workflow.job import Job

    parallel.map_in_threads = parallel.map_forked = ledger.map
    lanes, work = LANES.get(_core.SIMD, 1), Job._do
    Dispatcher._map = ledger.in_vectors(Dispatcher._map, lanes)
    Job._do = lambda job, stage: ledger.do(work, job, stage)
    with redirect_stdout(sys.stderr), suppress(SystemExit):
        main(["run", *arguments, "--threads", "1", "-o", output])
    ledger.book()
    return {stage: ledger.row(stage) for stage in ledger.serial}


def arguments_of(job):
    if not job.isdecimal():
        return [str(DATA / f"structures/{job}.pdb")]
    # Another process makes the files, so that this one's time is that of the run alone.
    listing = f"import scale; print(*scale.ww_job({job}), sep='\\n')"
    line = sys.executable, "-c", listing
    return subprocess.check_output(line, cwd=Path(__file__).parent, text=True).splitlines()


def wall_seconds(arguments, *core_lists):
    """The mean over runs that start together, one on each list of cores."""

    def timed(cores):
        line = "taskset", "-c", cores, sys.executable, "-m", "foldhop", "run", *arguments
        return run_job(line)[1]

    with ThreadPoolExecutor() as pool:
        return sum(pool.map(timed, core_lists)) / len(core_lists)


if __name__ == "__main__":
    arguments = arguments_of(sys.argv[1] if sys.argv[1:] else "1000000")
    with TemporaryDirectory() as output:
        rows = project(output, arguments)
        alone = json.loads(Path(output, "summary.json").read_bytes())
    serial, _, *seconds = map(sum, zip(*rows.values(), strict=True))
    header = "stage", "serial s", "longest task", *(f"seconds on {n}" for n in CORES)
    shown = [(stage, *(round(x, 2) for x in row)) for stage, row in rows.items() if row[2] > 0.1]
    speedups = (round(seconds[0] / one, 2) for one in seconds)
    print_table(header, [*shown, ("all", serial, "", *seconds), ("speed-up", "", "", *speedups)])
    placings = ["0"], ["0,1"], ["0", "1"]
    turns = [[wall_seconds(arguments, *cores) for cores in placings] for _ in range(2)]
    one, two, apart = map(min, zip(*turns, strict=True))
    header = "seconds on 1", "on 2", "speed-up", "that of two separate runs"
    print_table(header, [(one, two, one / two, 2 * one / apart)])
    summary, _, cpu, peak = run_job((sys.executable, "-c", ON_16_THREADS, "run", *arguments))
    same = "the same" if summary == alone else "ANOTHER"
    print(f"\n16 threads: {cpu:.1f} CPU seconds, a peak of {peak / 1e9:.2f} GB, and {same} summary")
