"""Simulated time of the Gō model for each second of CPU, against the foldhop of another Python.

python benches/go_time.py PYTHON

Both run 16 replicas of the same frames on one thread, in turns, through `simulate`.
"""

import subprocess
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import foldhop
from dynamics import thermal_frames
from foldhop import _core
from foldhop.dynamics import GoModel, rough_folding_temperature
from timing import DATA, print_table

PROTEINS = "ww", "1UBQ", "1O1Z"
N_TURNS = 15
WORKER = """
import sys, time, numpy, foldhop
from foldhop.dynamics import GoModel, simulate
model, starts = GoModel.from_structure(foldhop.load_structure(sys.argv[1])), numpy.load(sys.argv[2])
n_steps = 600 * (1000 // starts.shape[1])
for line in sys.stdin:
    began = time.process_time()
    simulate(model, starts, float(line), 1, n_steps, settle=False, threads=1)
    print(len(starts) * n_steps * model.time_step / (time.process_time() - began), flush=True)
"""


def row(name, baseline, folder):
    file, starts = DATA / "structures" / f"{name}.pdb", Path(folder, "starts.npy")
    model = GoModel.from_structure(foldhop.load_structure(file))
    np.save(starts, thermal_frames(model))
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    # With -E, a PYTHONPATH that points to this checkout does not reach the baseline.
    with (
        subprocess.Popen([sys.executable, "-c", WORKER, file, starts], **pipes) as ours,
        subprocess.Popen([baseline, "-E", "-c", WORKER, file, starts], **pipes) as theirs,
    ):

        def rate(worker):
            print(rough_folding_temperature(model), file=worker.stdin, flush=True)
            return float(worker.stdout.readline())

        rates = np.median([[rate(ours), rate(theirs)] for _ in range(N_TURNS)], axis=0)
    return name, len(model.native_nm), *rates, rates[0] / rates[1]


if __name__ == "__main__":
    if len(sys.argv) != 2:
        raise SystemExit(__doc__)
    print(f"Reduced time for each second of CPU, with {_core.SIMD}")
    with TemporaryDirectory() as folder:
        header = "protein", "residues", "this one", "baseline", "ratio"
        print_table(header, (row(name, sys.argv[1], folder) for name in PROTEINS))
