"""The time and memory of a job at each limit that the manual states.

python benches/sizes.py [WORD ...]    only the jobs whose names hold one of the words

The inputs are made first, and kept in FOLDHOP_BENCH_CACHE.
"""

import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.spatial.distance import cdist

import foldhop
from chains import protein
from foldhop.dynamics import GoModel, rough_folding_temperature, simulate
from foldhop.io import write_pdb, write_xtc
from foldhop.koopman import MAX_FUNCTIONS
from foldhop.network import build_network, layout
from foldhop.thermodynamics import combine
from reference_runs import CACHE, reference_run
from scale import FOLDHOP, NATIVE, small_jobs, trajectory_files
from timing import DATA, print_table, run_command

FOLDER = CACHE / "sizes"


def melting_files(name, native, n_frames):
    """A structure, and 16 runs from it on a ladder of temperatures."""
    files = [FOLDER / f"{name}-{run}.xtc" for run in range(16)]
    if not (top := FOLDER / f"{name}.pdb").exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        structure = native()
        model = GoModel.from_structure(structure)
        ladder = rough_folding_temperature(model) * np.linspace(0.95, 1.15, 16)
        runs = simulate(model, [structure.ca_nm] * 16, ladder, n_frames // 16, 100).ca_nm
        for file, run in zip(files, runs, strict=True):
            write_xtc(file, run, 100.0)
        write_pdb(top, structure, structure.ca_nm)
    return top, *files


def octamer():
    """Eight villins on the corners of a box, each touching its neighbours."""
    one = protein(35)
    edges = [
        next(
            x for x in np.arange(3, 0, -0.02) if cdist(one.ca_nm, one.ca_nm + x * axis).min() < 0.55
        )
        for axis in np.eye(3)
    ]
    lines = [
        f"ATOM  {1:5}  CA  ALA {chain}{number:4}    {x:8.3f}{y:8.3f}{z:8.3f}  1.00  0.00\n"
        for corner, chain in zip(np.ndindex(2, 2, 2), "ABCDEFGH", strict=True)
        for number, (x, y, z) in enumerate(10 * (one.ca_nm + np.multiply(corner, edges)), start=1)
    ]
    (file := FOLDER / "box.pdb").write_text("".join(lines))
    return foldhop.load_structure(file, chain=",".join("ABCDEFGH"))


def longest_maps():
    maps = foldhop.contact_maps(protein(4096).ca_nm * np.linspace(1, 1.3, 100)[:, None, None])
    foldhop.sch(maps, maps)


def most_functions():
    walk = np.random.default_rng(0).standard_normal((50_001, MAX_FUNCTIONS), np.float32)
    foldhop.fit_koopman(walk[1:] + walk[:-1], 1)


def most_nodes():
    network = build_network([*reference_run("ww").ca_nm[:4, :5000]])
    layout(network, "force", nodes=network.most_populated(10_000))


def most_energies():
    """500 ensembles of 2,000 frames each."""
    centres, sampled = np.linspace(0, 1, 500), np.repeat(np.arange(500), 2000)
    q = np.random.default_rng(0).normal(centres[sampled], 0.01)
    potentials = np.array([5000 * (q - centre) ** 2 for centre in centres], np.float32)
    combine(potentials, sampled, np.arange(len(q)) % 32)


def network_of(top, *files):
    return "network", *files, "--top", top, "--native", top


def jobs():
    """The arguments of a command, or the function to call in a process of its own."""
    long = melting_files("1000", lambda: protein(1000), 10_000)
    files, top = trajectory_files(570_000)
    many = "network", *files, "--top", top, "--native", NATIVE
    villin = DATA / "structures/2F4K.pdb"
    return {
        "`run`, 1,000 residues and 10,000 frames": ("run", *long),
        "`run`, 500 residues alone": ("run", melting_files("500", lambda: protein(500), 16)[0]),
        "`run`, 8 identical chains of 35 and 10,000 frames": (
            *("run", *melting_files("octamer", octamer, 10_000)),
            *("--chain", "A,B,C,D,E,F,G,H"),
        ),
        "`run`, 2,800 functions and the distances": (
            *("run", *small_jobs()["protein G"], "--functions", 2800, "--with-distances"),
        ),
        "`paths`, 1,000 residues": ("paths", long[0]),
        "`paths`, 100,000 of 10 residues": (
            "paths",
            DATA / "structures/5AWL.pdb",
            "--paths",
            10**5,
        ),
        "`simulate`, 999 runs and 10⁸ steps": ("simulate", villin, "--runs", 999, "--steps", 10**8),
        "`network`, 4,096 residues and 192 frames": network_of(
            *melting_files("4096", lambda: protein(4096), 200)
        ),
        "`network`, 2,000 clusters of 570,000 frames": (*many, "--clusters", 2000),
        "`funnel`, 100,000 paths and 20,000 runs": ("funnel", "--paths", 10**5, "--runs", 20_000),
        "`sch`, 100 × 100 maps of 4,096 residues": longest_maps,
        "`fit_koopman`, 5,000 functions and 50,000 frames": most_functions,
        "`layout`, 10,000 nodes": most_nodes,
        "`combine`, 500 million energies": most_energies,
    }


def row(name, job):
    with TemporaryDirectory(dir=CACHE) as output:
        if callable(job):
            code = f"import sys; sys.path[0] = {str(Path(__file__).parent)!r}; import sizes"
            line = sys.executable, "-c", f"{code}; sizes.{job.__name__}()"
        else:
            line = *FOLDHOP, *job, "-o", output
        seconds, peak = run_command(line)
    return name, f"{seconds:.0f}", f"{peak / 1e9:.1f}"


if __name__ == "__main__":
    words = sys.argv[1:] or [""]
    chosen = (job for job in jobs().items() if any(word in job[0] for word in words))
    print_table(("job", "seconds", "peak GB"), (row(*job) for job in chosen))
