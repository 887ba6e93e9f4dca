"""Store small directories in the current format, for every later version to open.

Run this once, when the format's number rises. It never replaces an archive. The protein is an
ideal hairpin and the dynamics is foldhop's own.
"""

import contextlib
import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np

import foldhop
from foldhop.io import write_pdb
from foldhop.store import FORMAT
from foldhop.workflow import run_backmap, run_funnel, run_network, run_simulation

STRAND = 7


def hairpin():
    out = [(0.33 * k, 0, 0.1 * (-1) ** k) for k in range(STRAND)]
    back = [(x, 0.48, z) for x, _, z in reversed(out)]
    turn = [(0.33 * STRAND - 0.05, 0.24, 0.2)]
    ca_nm = np.array(out + turn + back, np.float32)
    return foldhop.Structure(
        name="hairpin",
        chain="A",
        labels=tuple(str(number) for number in range(1, len(ca_nm) + 1)),
        residue_names=("ALA",) * len(ca_nm),
        ca_nm=ca_nm,
    )


def seeded(directory):
    """A run from the structure alone."""
    foldhop.explore_paths(hairpin(), output=directory, n_paths=6, n_functions=16)
    simulation = foldhop.SimulationSettings(budget="1500frames")
    run = foldhop.run(hairpin(), output=directory, simulation=simulation)
    run_network(list(run.sampling.ca_nm[:20]), directory, native=hairpin().ca_nm)
    foldhop.run(hairpin(), output=directory, simulation=simulation)  # Its summary then leads.


def every_command(directory):
    """All seven commands, with a run on given trajectories and back-mapped centres."""
    write_pdb("native.pdb", hairpin(), hairpin().ca_nm)
    foldhop.explore_paths("native.pdb", output=directory, n_paths=4, n_functions=16, seed=3)
    run_backmap(directory, limit=4, solvent="implicit", time="0.1ps", export=["gro"])
    run_simulation("native.pdb", output=directory, steps=400_000, n_runs=2, steps_per_frame=500)
    files = sorted(directory.glob("trajectories/*.xtc"))
    run_funnel(directory, n_paths=20, n_runs=100)
    run_network(files, directory, native="native.pdb", stride=2)
    foldhop.run("native.pdb", files, output=directory, relaxed=True, with_distances=True)


KEPT = ["summary.json", "*/manifest.json", "*/*/result.json", "*/*/arrays.npz"]
KEPT += ["native.pdb", "topology.pdb", "trajectories/*", "backmapped/*", "seeds/*"]

if __name__ == "__main__":
    warnings.simplefilter("ignore", foldhop.FoldhopWarning)
    for store, suffix in (seeded, ""), (every_command, "-all"):
        target = Path(__file__).resolve().with_name(f"format-{FORMAT}{suffix}.zip")
        if target.exists():
            continue
        with tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
            store(Path())
            with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as archive:
                for path in sorted(path for pattern in KEPT for path in Path().glob(pattern)):
                    archive.write(path)
