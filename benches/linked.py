"""Proteins with links, gaps and several chains, from the structure alone.

python benches/linked.py bonds     each runs at a small budget, and its bonds stay bonds
python benches/linked.py zipper    2ZTA's binding against counting in plain runs, by concentration
"""

import sys
import tempfile
import warnings

import numpy as np
from scipy.spatial.distance import cdist

import foldhop
from foldhop.dynamics import GoEngine, GoModel, sample_folding
from foldhop.dynamics.headline import headline
from foldhop.dynamics.plain import PlainRuns
from foldhop.mechanism.binding import analyse_binding
from foldhop.native import NativeFraction, native_contacts
from foldhop.workflow import load_frames
from reference_runs import CACHE, count_transitions
from timing import DATA, print_table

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
N_RUNS, SETTLING, N_FRAMES, STEPS_PER_FRAME = 16, 1000, 30_000, 400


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


def counted(apart, bound):
    """The two mean waits in frames, the bound share and the number of events, from (R, F) masks."""
    found = count_transitions(np.where(apart, 0, np.where(bound, 1, 0.5)), (0, 1))
    return found.mfpt_fold, found.mfpt_unfold, found.folded_population, found.n_transitions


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


def plain_runs(model, millimolar):
    """(R, F, N, 3), made on first use."""
    path = CACHE / f"2ZTA-{millimolar}mM.npy"
    if not path.exists():
        plan = PlainRuns(
            n_runs=N_RUNS, n_frames=SETTLING + N_FRAMES, steps_per_frame=STEPS_PER_FRAME
        )
        ca_nm = np.empty((N_RUNS, plan.n_frames, *model.native_nm.shape), np.float32)
        for run, frame, part in plan.stream(model, TEMPERATURE, seed=100):
            ca_nm[run : run + len(part.ca_nm), frame : frame + part.ca_nm.shape[1]] = part.ca_nm
        path.parent.mkdir(parents=True, exist_ok=True)
        np.save(path, ca_nm[:, SETTLING:])
    return np.load(path)


def cells(times, unit, share):
    waits = [f"{one.value * unit:.0f} ± {one.error * unit:.0f}" if one else "-" for one in times]
    return *waits, f"{share.value:.2f} ± {share.error:.2f}" if share else "-"


def zipper_rows(structure, millimolar):
    model = GoModel.from_structure(structure, concentration_molar=millimolar / 1000)
    runs, step = plain_runs(model, millimolar), STEPS_PER_FRAME * model.time_step
    half = len(structure) // 2
    gaps = np.array([[cdist(ca[:half], ca[half:]).min() for ca in run] for run in runs])
    q = np.array([q_between(run[None], structure)[0] for run in runs])
    *waits, share, events = counted(gaps > 2, q > 0.5)
    yield "binding", "counted", *(f"{wait * step:.0f}" for wait in waits), f"{share:.2f}", events
    done = sample_folding(GoEngine.for_model(model, TEMPERATURE), seed=0)
    sets = {f"every {k}th frame": (list(runs[:, ::k]), k * step) for k in (4, 16)}
    for name, (frames, unit) in (sets | {done.method: (done.frames, done.frame_time)}).items():
        found = analyse_binding(frames, structure)
        numbers = cells((found.bind, found.unbind), unit, found.population)
        yield "binding", name, *numbers, found.n_bindings + found.n_unbindings
    q, ends = np.array([NativeFraction.of(structure)(run) for run in runs]), done.equilibrium.ends
    *waits, share, events = counted(q < ends.unfolded, q > ends.folded)
    yield "folding", "counted", *(f"{wait * step:.0f}" for wait in waits), f"{share:.2f}", events
    found = headline(done, structure)
    numbers = cells((found.fold, found.unfold), done.frame_time, found.population)
    yield "folding", done.method, *numbers, found.n_foldings + found.n_unfoldings


def zipper():
    structure = foldhop.load_structure(DATA / "linked/2ZTA.pdb", "A,B")
    rows = ((mm, *row) for mm in (0.25, 1, 4) for row in zipper_rows(structure, mm))
    print_table(("mM", "what", "from", "on", "off", "population", "events"), rows)


if __name__ == "__main__":
    warnings.simplefilter("ignore", foldhop.FoldhopWarning)
    {"bonds": bonds, "zipper": zipper}[sys.argv[1]]()
