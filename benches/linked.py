"""Proteins with links, gaps and several chains, from the structure alone.

python benches/linked.py bonds     each runs at a small budget, and its bonds stay bonds
python benches/linked.py zipper    2ZTA's binding against counting in plain runs, by concentration
"""

import sys
import tempfile
import warnings

import numpy as np

import foldhop
from foldhop.dynamics import GoEngine, GoModel, sample_folding, simulate
from foldhop.mechanism.binding import analyse_binding
from foldhop.native import NativeFraction, native_contacts
from foldhop.workflow import load_frames
from timing import DATA

PROTEINS = {
    "linked/1SFI.cif": "I",
    "linked/3I40.pdb": None,
    "linked/5PTI.pdb": None,
    "linked/2ZTA.pdb": "A,B",
    "linked/1YCR.pdb": "A,B",
    "linked/1ARR.pdb": "A,B",
    "linked/1J85.pdb": None,
    "structures/2F21.pdb": None,
    "awkward/1BHL.pdb": None,
}
TEMPERATURE = 1.124
"""Of the zipper's midpoint at 1 mM."""
N_RUNS, N_FRAMES, STEPS_PER_FRAME = 32, 6000, 400


def bonds():
    print("protein  residues  frames  bonds (nm)  links (nm)  least Q")
    for name, chain in PROTEINS.items():
        structure = foldhop.load_structure(DATA / name, chain)
        with tempfile.TemporaryDirectory() as folder:
            options = {"budget": "600frames", "n_paths": 2, "n_functions": 30}
            foldhop.run(DATA / name, output=folder, chain=chain, **options)
            ca_nm = np.concatenate([np.asarray(segment) for segment in load_frames(folder)])
        lengths = np.linalg.norm(np.diff(ca_nm[:, structure.bonds], axis=2)[:, :, 0], axis=2)
        parts = np.split(lengths, [len(structure) - len(structure.chains)], axis=1)
        spans = [f"{part.min():.2f}-{part.max():.2f}" if part.size else "-" for part in parts]
        least = NativeFraction.of(structure)(ca_nm).min()
        sizes = f"{structure.name:8} {len(structure):8} {len(ca_nm):7}"
        print(f"{sizes}  {spans[0]:11} {spans[1]:11} {least:.2f}", flush=True)


def counted(q, low, high):
    """The two mean waits in frames, the bound share and the number of events, from (R, F) Q."""
    times, events = np.zeros(2), np.zeros(2)
    for run in q:
        side = None
        for value in run:
            now = 0 if value < low else 1 if value > high else side
            if side is not None:
                times[side] += 1
                events[side] += now != side
            side = now
    return *(times / events), times[1] / times.sum(), events.sum()


def q_between(ca_nm, structure):
    """Of two identical chains, in whichever order fits better."""
    half, contacts = len(structure) // 2, native_contacts(structure)
    i, j = contacts[(contacts[:, 0] < half) & (contacts[:, 1] >= half)].T
    native = np.linalg.norm(structure.ca_nm[i] - structure.ca_nm[j], axis=1)
    each = []
    for beads in (ca_nm, np.roll(ca_nm, half, axis=2)):
        lengths = np.linalg.norm(beads[:, :, i] - beads[:, :, j], axis=3).astype(float)
        each.append(np.mean((1 + 1.3**-12) / (1 + (lengths / (1.3 * native)) ** 12), axis=2))
    return np.maximum(*each)


def zipper():
    structure = foldhop.load_structure(DATA / "linked/2ZTA.pdb", "A,B")
    print("mM    what     bind (counted)      unbind (counted)    bound (counted)   events")
    for millimolar in (0.25, 1, 4):
        model = GoModel.from_structure(structure, concentration_molar=millimolar / 1000)
        done = sample_folding(GoEngine.for_model(model, TEMPERATURE), seed=0)
        binding, scale = analyse_binding(done.frames, structure), done.frames.clock.frame_time
        starts, pieces = [structure.ca_nm] * N_RUNS, []
        for seed in range(N_FRAMES // 500 + 1):
            runs = simulate(model, starts, TEMPERATURE, 500, STEPS_PER_FRAME, seed=100 + seed)
            starts = runs.ca_nm[:, -1]
            pieces.append([runs.q, q_between(runs.ca_nm, structure)])
        both_q, step = np.concatenate(pieces[1:], axis=2), runs.frame_time
        kinetics, found = done.kinetics, done.equilibrium
        rows = {
            "folding": (found.ends, kinetics.fold, kinetics.unfold, 1, found.population),
            "binding": (binding.ends, binding.bind, binding.unbind, scale, binding.population),
        }
        for q, (what, (ends, on, off, unit, share)) in zip(both_q, rows.items(), strict=True):
            *waits, bound, events = counted(q, ends.unfolded, ends.folded)
            times = [
                f"{ours.value * unit:5.0f} ± {ours.error * unit:3.0f} ({wait * step:5.0f})"
                if ours
                else f"{'-':11} ({wait * step:5.0f})"
                for ours, wait in zip((on, off), waits, strict=True)
            ]
            shares = f"{share.value:.2f} ± {share.error:.2f}" if share else "-"
            print(f"{millimolar:<5} {what} ", *times, shares, f"({bound:.2f}) {events:.0f}")


if __name__ == "__main__":
    warnings.simplefilter("ignore", foldhop.FoldhopWarning)
    {"bonds": bonds, "zipper": zipper}[sys.argv[1]]()
