"""The main job at the size of an Anton data set, and against a pipeline of the usual libraries.

``python benches/scale.py [FRAMES]``: 320,000 frames unless told otherwise; the paper has 5700000.
They are Gō runs of the 35-residue WW domain, kept as XTC files in FOLDHOP_BENCH_CACHE. The full
size needs 4 GB of disk, and 4 GB of memory for the usual libraries.
"""

import json
import multiprocessing
import subprocess
import sys
import time
import warnings
from concurrent.futures import ThreadPoolExecutor, wait
from contextlib import suppress
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

import foldhop
from foldhop import parallel
from foldhop.dynamics import simulate
from foldhop.io import open_trajectories, read_ca, write_pdb, write_xtc
from reference_runs import CACHE, count_transitions, native_structure, reference_run
from timing import DATA, best_time, print_table

NATIVE = DATA / "structures/ww.pdb"
FILES_PER_TENTH = 16
FRAME_NS = 0.2
LAG = 20
EPSILON = 1e-6
PAPER_WIDTHS = 0.1, 0.2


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


def with_peak_memory(work):
    """What ``work`` returns, and the most megabytes that its processes held together."""
    peak = 0
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(work)
        while not wait([future], 0.05).done:
            with suppress(psutil.NoSuchProcess):
                children = psutil.Process().children(recursive=True)
                peak = max(peak, sum(child.memory_info().rss for child in children))
    return future.result(), round(peak / 1e6)


def foldhop_command(*arguments):
    subprocess.run([sys.executable, "-m", "foldhop", *arguments], check=True, capture_output=True)


def main_job(files, top):
    """Default settings into a new directory, and then again at another lag."""
    with TemporaryDirectory(dir=CACHE) as output:
        for name, options in ("new directory", ()), ("another lag", ("--lag", f"{LAG * 2}frames")):
            line = "run", NATIVE, *files, "--top", top, "-o", output, *options
            seconds, megabytes = with_peak_memory(
                lambda line=line: best_time(lambda: foldhop_command(*line), 1)
            )
            summary = json.loads(Path(output, "summary.json").read_bytes())
            sizes = summary["data"]["n_frames"], summary["basis"]["n_functions"]
            yield name, *sizes, seconds, megabytes, summary["msm"]["timescales"][0] / FRAME_NS


def usual_libraries(files, top, basis):
    """Features in single precision, file by file, and deeptime's reweighted TICA on them."""
    import mdtraj
    from deeptime.covariance import KoopmanWeightingEstimator
    from deeptime.decomposition import TICA

    from kernels import numba_sch, scipy_hops

    n_residues = basis.centres_nm.shape[1]
    i, j = np.tril_indices(n_residues, -1)

    def hops(ca_nm):
        return np.ascontiguousarray(scipy_hops(ca_nm)[:, i, j], np.float32)

    def gaussians(ca_nm):
        squares = numba_sch(hops(ca_nm), centres, n_residues) ** 2
        return np.hstack([np.exp(squares / (-2 * width**2)) for width in PAPER_WIDTHS])

    centres = hops(basis.centres_nm)
    gaussians(basis.centres_nm[:2])  # Compiling is not counted.
    start = time.perf_counter()
    with threadpool_limits(1):
        features = [
            np.concatenate([gaussians(chunk.xyz) for chunk in mdtraj.iterload(file, 1000, top=top)])
            for file in files
        ]
        weights = KoopmanWeightingEstimator(LAG, epsilon=EPSILON).fit(features).fetch_model()
        model = TICA(LAG, epsilon=EPSILON, scaling=None).fit(features, weights=weights)
    return time.perf_counter() - start, model.fetch_model().timescales(1, LAG)[0]


def foldhop_functions(files, top, basis, options):
    """The steps of ``foldhop run`` as far as the Koopman model."""
    from foldhop.workflow.modes import Features

    warnings.simplefilter("ignore", foldhop.FoldhopWarning)
    with parallel.using(threads=1), TemporaryDirectory(dir=CACHE) as cache:
        start = time.perf_counter()
        frames = read_ca(open_trajectories(files, NATIVE, top=top), cache)
        model = foldhop.fit_koopman(Features(basis, frames.ca_nm).trajectories, LAG, **options)
        return time.perf_counter() - start, model.timescales[0]


def files_to_timescales(files, top, basis):
    def measure(pipeline, *more):
        with multiprocessing.get_context("spawn").Pool(1) as pool:
            return with_peak_memory(lambda: pool.apply(pipeline, (files, top, basis, *more)))

    (baseline, timescale), most = measure(usual_libraries)
    yield "mdtraj + SciPy + numba + deeptime", baseline, 1.0, most, 1.0, timescale
    for name, options in ("same cut-off", {"epsilon": EPSILON}), ("default", {}):
        (seconds, timescale), megabytes = measure(foldhop_functions, options)
        yield (
            f"foldhop, {name}",
            seconds,
            baseline / seconds,
            megabytes,
            most / megabytes,
            timescale,
        )


if __name__ == "__main__":
    n_frames = int(sys.argv[1]) if len(sys.argv) > 1 else 320_000
    files, top = trajectory_files(n_frames)
    tenth = files[:FILES_PER_TENTH]
    counted = count_transitions(reference_run("ww").q).relaxation_time
    print(f"foldhop --help takes {best_time(lambda: foldhop_command('--help'), 5):.2f} s")

    print(f"\nXTC files to the report on {parallel.thread_count()} threads")
    header = (
        "run",
        "frames",
        "functions",
        "seconds",
        "peak MB",
        f"timescale ({counted:.0f} counted)",
    )
    print_table(header, (row for part in (tenth, files) for row in main_job(part, top)))

    basis = foldhop.build_basis(foldhop.sample_paths(native_structure("ww")), metric="sch")
    print(f"\n{n_frames // 10:,} frames to timescales, {basis.n_functions} SCH functions, 1 thread")
    header = "pipeline", "seconds", "times faster", "peak MB", "times less memory", "timescale"
    print_table(header, files_to_timescales(tenth, top, basis))
