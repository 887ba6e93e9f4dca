"""Store a small run in the current format, for every later version to open.

Run this once, when the format's number rises, and never replace an older archive. The protein is
an ideal hairpin and the dynamics is foldhop's own.
"""

import tempfile
import warnings
import zipfile
from pathlib import Path

import numpy as np

import foldhop
from foldhop.store import FORMAT
from foldhop.workflow.network import run_network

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


def store(directory):
    foldhop.explore_paths(hairpin(), output=directory, n_paths=6, n_functions=16)
    simulation = foldhop.SimulationSettings(budget="1500frames")
    run = foldhop.run(hairpin(), output=directory, simulation=simulation)
    run_network(list(run.sampling.ca_nm[:20]), directory, native=hairpin().ca_nm)
    foldhop.run(hairpin(), output=directory, simulation=simulation)  # Its summary then leads.


if __name__ == "__main__":
    warnings.simplefilter("ignore", foldhop.FoldhopWarning)
    target = Path(__file__).with_name(f"format-{FORMAT}.zip")
    with tempfile.TemporaryDirectory() as folder:
        directory = Path(folder)
        store(directory)
        patterns = "summary.json", "*/manifest.json", "*/*/result.json", "*/*/arrays.npz"
        with zipfile.ZipFile(target, "x", zipfile.ZIP_DEFLATED) as archive:
            for path in sorted(path for pattern in patterns for path in directory.glob(pattern)):
                archive.write(path, path.relative_to(directory))
