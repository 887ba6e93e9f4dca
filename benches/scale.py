"""The main job at the size of an Anton data set, and against a pipeline of the usual libraries.

``python benches/scale.py [FRAMES]``: 320,000 frames unless told otherwise; the paper has 5700000.
They are Gō runs of the 35-residue WW domain, kept as XTC files in FOLDHOP_BENCH_CACHE. The full
size needs 4 GB of disk. The pipelines get a tenth of the frames, which the usual one holds whole:
13 GB of memory at the full size.
"""

import json
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import pipelines
from foldhop import parallel
from foldhop.dynamics import simulate
from foldhop.io import write_pdb, write_xtc
from reference_runs import CACHE, count_transitions, reference_run
from timing import DATA, print_table, run_command

FOLDHOP = sys.executable, "-m", "foldhop"
NATIVE = DATA / "structures/ww.pdb"
FILES_PER_TENTH = 16
FRAME_NS = 0.2


def trajectory_files(n_frames):
    """160 files of equal length, which 16 replicas write in ten turns."""
    folder = CACHE / f"scale-{n_frames}"
    files = [folder / f"{index:03d}.xtc" for index in range(10 * FILES_PER_TENTH)]
    if not (folder / "topology.pdb").exists():
        folder.mkdir(parents=True, exist_ok=True)
        run = reference_run("ww")
        ca_nm, settings = run.ca_nm, (run.temperature, n_frames // len(files), run.steps_per_frame)
        for turn, batch in enumerate(np.split(np.array(files), 10)):
            ca_nm = simulate(run.model, ca_nm[:, -1], *settings, seed=10 + turn, settle=False).ca_nm
            for file, frames in zip(batch, ca_nm, strict=True):
                write_xtc(file, frames, 1000 * FRAME_NS)
        write_pdb(folder / "topology.pdb", run.structure, run.structure.ca_nm)
    return files, folder / "topology.pdb"


def main_job(files, top):
    """Default settings into a new directory, and then again with another lag."""
    with TemporaryDirectory(dir=CACHE) as output:
        for name, options in ("new directory", ()), ("another lag", ("--lag", "40frames")):
            line = *FOLDHOP, "run", NATIVE, *files, "--top", top, "-o", output, *options
            seconds, peak = run_command(line)
            summary = json.loads(Path(output, "summary.json").read_bytes())
            sizes = f"{summary['data']['n_frames']:,}", summary["basis"]["n_functions"]
            yield name, *sizes, seconds, peak // 10**6, summary["msm"]["timescales"][0] / FRAME_NS


def files_to_timescales(files, top):
    """In the paper's basis, which is made beforehand."""
    with TemporaryDirectory() as folder:
        run_command((*FOLDHOP, "paths", NATIVE, "--metric", "sch", "-o", folder))
        size = json.loads(Path(folder, "summary.json").read_bytes())["basis"]["n_functions"]
        result, usual = Path(folder, "result.json"), None
        for name in pipelines.PIPELINES:
            line = sys.executable, pipelines.__file__, name, folder, result, top, *files
            peak = run_command(line)[1]
            seconds, timescale = json.loads(result.read_bytes())
            usual = usual or (seconds, peak)
            yield name, size, seconds, usual[0] / seconds, peak // 10**6, usual[1] / peak, timescale


if __name__ == "__main__":
    n_frames = int(sys.argv[1]) if len(sys.argv) > 1 else 320_000
    files, top = trajectory_files(n_frames)
    tenth = files[:FILES_PER_TENTH]
    counted = count_transitions(reference_run("ww").q).relaxation_time
    timescale = f"timescale in frames ({counted:.0f} by counting)"

    print(f"XTC files to the report, {parallel.thread_count()} threads")
    header = "run", "frames", "functions", "seconds", "peak MB", timescale
    print_table(header, (row for part in (tenth, files) for row in main_job(part, top)))

    print(f"\nXTC files of {n_frames // 10:,} frames to timescales, one thread")
    header = "pipeline", "functions", "seconds", "ratio", "peak MB", "ratio", timescale
    print_table(header, files_to_timescales(tenth, top))
