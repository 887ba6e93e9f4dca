"""Every feature through the crate, Python and the command line. Name sizes to run only those."""

import sys
import time
import warnings
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import foldhop
from chains import SIZES, protein, thermal_runs
from foldhop.dynamics import GoModel, simulate
from foldhop.io import open_trajectories, read_ca, write_pdb, write_xtc
from foldhop.mechanism import analyse_mechanism
from foldhop.network import analyse_network
from foldhop.paths import find_routes
from timing import crate_bench, print_table, run_command

N_CENTRES = 200
N_PATHS = 4
FEW_FRAMES = 1600
LAG = 5
DYNAMICS = "--steps 320000 --runs 32 --interval 1000 --temperature 1"


def many_frames(n):
    return min(160_000, 16 * (12_000_000 // n**2 + 150))


def there_and_back(runs, length):
    """Runs of ``length`` that end where they began: a long chain melts and never folds again."""
    rows = np.linspace(0, runs.shape[1] - 1, length).astype(int)
    return np.ascontiguousarray(runs[:, np.r_[rows[::2], rows[1::2][::-1]]])


def timed(times, feature, work):
    """Record the best time of a fifth of a second of repeats, and return the result."""
    work()  # The first call also pays for imports and for fresh pages of memory.
    begun = time.perf_counter()
    while True:
        start = time.perf_counter()
        result = work()
        times[feature] = min(times.get(feature, np.inf), time.perf_counter() - start)
        if time.perf_counter() - begun > 0.2:
            return result


def through_crate(native, centres, frames, n_paths, folder):
    np.concatenate([native.ca_nm[None], centres, frames]).astype("<f4").tofile(folder / "frames")
    return crate_bench("interfaces", folder / "frames", len(native), len(centres), n_paths)


def kernels(centres, frames):
    times, centres = {}, foldhop.contact_maps(centres)
    maps = timed(times, "contact maps", lambda: foldhop.contact_maps(frames))
    timed(times, "hop matrices", lambda: foldhop.hop_distances(maps))
    timed(times, "SCH matrix", lambda: foldhop.sch(maps, centres))
    timed(times, "Hamming matrix", lambda: foldhop.hamming(maps, centres))
    return times


def from_structure(native, times):
    paths = timed(times, "paths", lambda: foldhop.sample_paths(native, N_PATHS))
    timed(times, "routes", lambda: find_routes(paths))
    model, starts = GoModel.from_structure(replace(native, atoms=None)), [native.ca_nm] * 32
    timed(times, "dynamics", lambda: simulate(model, starts, 1.0, 10, 1000, settle=False))
    return timed(times, "building the basis", lambda: foldhop.build_basis(paths))


def from_frames(native, basis, runs, files, top, times):
    timed(times, "reading XTC", lambda: read_ca(open_trajectories(files, top)))
    features = timed(times, "basis functions", lambda: [basis(run) for run in runs])
    model = timed(times, "Koopman model", lambda: foldhop.fit_koopman(features, LAG))
    modes = [model.transform(values) for values in features]
    timed(times, "mechanism", lambda: analyse_mechanism(model, modes, list(runs), native))
    folded = foldhop.contact_maps(native.ca_nm)
    timed(times, "network", lambda: analyse_network(list(runs), native=folded))


def commands(files, top, folder):
    """`run` goes on from `paths`, so its time is that of the trajectories and the report."""
    lines = {
        "`paths`": ["paths", top, "--paths", N_PATHS, "-o", folder / "run"],
        "`run`": ["run", top, *files, "--lag", f"{LAG}frames", "-o", folder / "run"],
        "`report`": ["report", folder / "run"],
        "`network`": ["network", *files, "--top", top, "--native", top, "-o", folder / "network"],
        "`simulate`": ["simulate", top, *DYNAMICS.split(), "-o", folder / "md"],
    }
    return {
        name: run_command([sys.executable, "-m", "foldhop", *line])[0]
        for name, line in lines.items()
    }


def measure(n):
    """Seconds by feature, interface and amount of frames."""
    native, found, basis = protein(n), {}, None
    all_runs = thermal_runs(n, many_frames(n))
    centres = np.concatenate(all_runs)[:: many_frames(n) // N_CENTRES][:N_CENTRES]
    for amount, length in ("one", 1), ("few", FEW_FRAMES // 16), ("many", all_runs.shape[1]):
        runs = there_and_back(all_runs, length)
        frames = np.concatenate(runs)[: 1 if amount == "one" else None]
        with TemporaryDirectory() as name:
            folder, python = Path(name), kernels(centres, frames)
            crate = through_crate(native, centres, frames, 0 if basis else N_PATHS, folder)
            results = {"crate": crate, "Python": python}
            basis = basis or from_structure(native, python)
            if amount == "one":
                timed(python, "basis functions", partial(basis, frames))
            else:
                top, files = folder / "top.pdb", [folder / f"{k}.xtc" for k in range(len(runs))]
                write_pdb(top, native, native.ca_nm)
                for file, run in zip(files, runs, strict=True):
                    write_xtc(file, run, 100.0)
                from_frames(native, basis, runs, files, top, python)
                results["command"] = commands(files, top, folder)
        for interface, times in results.items():
            found |= {(feature, interface, amount): time for feature, time in times.items()}
    return found


def readable(seconds):
    scale, unit = next(u for u in ((1, "s"), (1e-3, "ms"), (0, "µs")) if seconds >= u[0])
    return f"{seconds / (scale or 1e-6):.3g} {unit}"


if __name__ == "__main__":
    warnings.simplefilter("ignore", foldhop.FoldhopWarning)
    sizes = [int(size) for size in sys.argv[1:]] or SIZES
    columns = [measure(n) for n in sizes]
    for amount in "one", "few", "many":
        counts = [{"one": 1, "few": FEW_FRAMES, "many": many_frames(n)}[amount] for n in sizes]
        keys = [key for key in columns[0] if key[2] == amount]
        features = list(dict.fromkeys(key[0] for key in keys))
        rows = [
            (*key[:2], *(readable(column[key]) for column in columns))
            for key in sorted(keys, key=lambda key: features.index(key[0]))
        ]
        header = ["feature", "through", *(f"{n} residues" for n in sizes)]
        print_table(header, [("frames", "", *(f"{count:,}" for count in counts)), *rows])
