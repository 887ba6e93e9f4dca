"""Follow the tutorial, and draw the manual's pictures from the files that it leaves.

python benches/manual_figures.py FOLDER
"""

import csv
import shutil
import subprocess
import sys
from pathlib import Path

import matplotlib.pyplot as plt
import mdtraj
import numpy as np

from foldhop.plots.style import COLOURS, INK, STYLE
from foldhop.plots.traces import plot_trace

ROOT = Path(__file__).resolve().parents[1]
IMAGES = ROOT / "docs/images"
NATIVE = ROOT.parent / "shared/data/structures/1PGB.pdb"


def foldhop(folder: Path, *words: str | Path) -> None:
    subprocess.run([sys.executable, "-m", "foldhop", *words], cwd=folder, check=True)


def columns(path: Path, names: str, series: str | None = None) -> np.ndarray:
    with path.open(encoding="utf-8") as file:
        rows = [row for row in csv.DictReader(file) if row.get("series") == series]
    return np.array([[float(row[name] or "nan") for row in rows] for name in names.split()])


def draw_summary(wild: Path) -> None:
    """The four figures of a folding paper, in one row."""
    figure, (profile, phi, chevron, state) = plt.subplots(
        1, 4, figsize=(9, 2.2), layout="constrained", width_ratios=[1, 1.25, 1, 1]
    )
    table = wild / "figures/profile.csv"
    profile.plot(*columns(table, "x y", "free energy"), color=INK)
    profile.fill_between(*columns(table, "x low high", "one error"), color=INK, alpha=0.25, lw=0)
    profile.set(title="barrier", xlabel="Q", ylabel="free energy (kT)", ylim=(-0.1, 3.2))

    residues, values, errors = columns(wild / "tables/phi.csv", "residue phi error")
    phi.bar(residues, values, yerr=errors, error_kw={"linewidth": 0.5})
    phi.set(title="φ values", xlabel="residue", ylabel="φ", ylim=(0, 1))

    for name, colour in zip(("folding", "unfolding"), COLOURS, strict=False):
        chevron.plot(*columns(wild / "figures/chevron.csv", "x y", name), color=colour, label=name)
    chevron.set(title="chevron", xlabel="stability (kT)", ylabel="ln k (reduced units)")
    chevron.invert_xaxis()
    chevron.legend()

    ensemble = mdtraj.load(wild / "states/transition.pdb")
    labels = [str(residue.resSeq) for residue in ensemble.topology.residues]
    coloured = np.full(len(labels), np.nan)
    coloured[[labels.index(f"{residue:.0f}") for residue in residues]] = values
    scale = plot_trace(state, ensemble.xyz[0], labels, coloured)
    figure.colorbar(scale, ax=state, label="φ", shrink=0.8)
    state.set_title("a transition state")
    figure.savefig(IMAGES / "protein-g.png", dpi=160)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    folder.mkdir(exist_ok=True)
    foldhop(folder, "run", NATIVE, "-o", "wild")
    foldhop(folder, "run", NATIVE, "--mutate", "F30A", "-o", "f30a")
    foldhop(folder, "compare", "wild", "f30a", "-o", "difference")
    for name in "profile", "phi", "chevron", "alanine_scan":
        shutil.copy(folder / f"wild/figures/{name}.png", IMAGES)
    shutil.copy(folder / "difference/figures/profiles.png", IMAGES)
    with plt.style.context(STYLE):
        draw_summary(folder / "wild")
