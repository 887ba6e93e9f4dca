import pickle
from dataclasses import replace

import mdtraj
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from dynamics.oracle import energy_and_forces, openmm_system
from foldhop import InputError, load_structure
from foldhop.dynamics import GoModel, simulate
from foldhop.native import NativeFraction


def melting(model):
    """Frames from the native state to a coil."""
    runs = simulate(model, [model.native_nm] * 4, np.array([0.5, 1.2, 1.6, 2.5]), 5, 1500)
    return np.concatenate(runs.ca_nm), runs.energy.ravel(), runs.q.ravel()


def assert_matches_openmm(model, frames, **options):
    energies, forces = energy_and_forces(openmm_system(model, **options), frames)
    ours = model.energy_and_forces(frames)
    assert np.abs(ours[0] - energies).max() < 1e-4 * np.abs(energies).mean()
    misses = np.linalg.norm(ours[1] - forces, axis=(1, 2)) / np.linalg.norm(forces, axis=(1, 2))
    assert misses.max() < 1e-4


@pytest.mark.parametrize("name", ["5AWL", "ww", "1PGB"])
def test_energies_and_forces_match_openmm(data, name):
    model = GoModel.from_structure(load_structure(data / f"structures/{name}.pdb"))
    frames, _, q = melting(model)
    assert q.min() < 0.25 < 0.85 < q.max()
    assert_matches_openmm(model, frames)


LINKED = {
    "disulfides": ("linked/5PTI.pdb", None),
    "ring": ("linked/1SFI.cif", "I"),
    "joined chains": ("linked/3I40.pdb", "A,B"),
    "dimer": ("linked/2ZTA.pdb", "A,B"),
    "missing loop": ("structures/2F21.pdb", None),
}


@pytest.mark.parametrize("kind", LINKED)
def test_links_chains_and_loops_match_openmm_and_hold(data, kind):
    structure = load_structure(data / LINKED[kind][0], LINKED[kind][1])
    model = GoModel.from_structure(structure, concentration_molar=0.2)
    assert (model.container_nm is not None) == (kind == "dimer")
    frames = melting(model)[0]
    assert_matches_openmm(model, frames)
    lengths = np.linalg.norm(np.diff(frames[:, structure.bonds], axis=2), axis=3)
    assert np.abs(lengths - lengths[0]).max() < 0.06


def test_unbound_chains_fill_the_volume_of_their_concentration(data):
    dimer = load_structure(data / "linked/2ZTA.pdb", "A,B").select(np.r_[10:14, 41:45])
    model = GoModel.from_structure(dimer, concentration_molar=0.01)
    model = replace(model, contacts=np.empty((0, 2), int), strengths=np.ones(0), friction=0.2)
    starts = model.unbound_starts(64)
    assert model.native_fraction(starts).max() < 0.05
    frames = simulate(model, starts, 1.1, 200, 900).ca_nm
    apart = np.linalg.norm(frames[..., :4, :].mean(-2) - frames[..., 4:, :].mean(-2), axis=-1)
    # In a shell that is clear of both the other chain and the wall, the density is 1 / V.
    density = np.mean((apart > 1.8) & (apart < 3)) / (4 / 3 * np.pi * (3**3 - 1.8**3))
    assert density / 0.6022 == pytest.approx(0.01, rel=0.05)


def test_a_concentration_that_leaves_no_room_is_refused(data):
    dimer = load_structure(data / "linked/1YCR.pdb", "A,B")
    with pytest.raises(InputError, match="lower the concentration"):
        GoModel.from_structure(dimer, concentration_molar=1)


def test_the_core_measures_the_one_q(data, ww):
    frames, q = melting(ww)[0], NativeFraction.of(load_structure(data / "structures/ww.pdb"))
    weakened = ww.with_strengths({tuple(q.pairs[0].tolist()): 0})
    np.testing.assert_allclose(weakened.native_fraction(frames), q(frames), atol=1e-5)


def test_contact_energies_are_the_slopes_of_the_energy(ww):
    frames, changes = melting(ww)[0], np.random.default_rng(0).random(len(ww.contacts))
    rise = replace(ww, strengths=1 + changes).energy(frames) - ww.energy(frames)
    np.testing.assert_allclose(ww.contact_energies(frames) @ changes, rise, atol=1e-3)


def test_the_textbook_dihedrals_hold_away_from_straight_angles(ww):
    frames = melting(ww)[0]
    triples = np.arange(frames.shape[1] - 2)[:, None] + np.arange(3)
    widest = mdtraj.compute_angles(mdtraj.Trajectory(frames, None), triples).max(axis=1)
    bent = frames[widest < np.radians(169)]
    assert len(bent) >= 10
    assert_matches_openmm(ww, bent, fade=False)


def test_the_integrator_sees_the_same_energy_in_single_precision(ww):
    frames, energies, q = melting(ww)
    np.testing.assert_allclose(energies, ww.energy(frames), atol=5e-3)
    np.testing.assert_allclose(q, ww.native_fraction(frames), atol=1e-5)


def test_strengths_are_set_pair_by_pair(ww):
    first, second = map(tuple, ww.contacts[:2].tolist())
    model = ww.with_strengths({first[::-1]: 2.5, second: 0, (0, 20): 0.5})
    table = dict(zip(map(tuple, model.contacts.tolist()), model.strengths, strict=True))
    assert (table[first], table[0, 20], second in table) == (2.5, 0.5, False)
    assert model.strengths.sum() == len(ww.contacts) + 1.5 - 1 + 0.5
    assert_matches_openmm(pickle.loads(pickle.dumps(model)), melting(ww)[0])


def test_contacts_come_from_heavy_atoms_or_else_from_the_trace(data):
    structure = load_structure(data / "structures/1PGB.pdb")
    pairs = np.transpose(np.triu_indices(len(structure), 4))
    protein = mdtraj.load(data / "structures/1PGB.pdb")
    nearest = mdtraj.compute_contacts(protein, pairs, "closest-heavy", periodic=False)[0][0]
    assert GoModel.from_structure(structure).contacts.tolist() == pairs[nearest < 0.6].tolist()
    apart = squareform(pdist(structure.ca_nm))[tuple(pairs.T)]
    trace = GoModel.from_structure(replace(structure, atoms=None))
    assert trace.contacts.tolist() == pairs[apart < 0.8].tolist()


@pytest.mark.parametrize(
    ("strengths", "message"),
    [
        ({(3, 5): 1}, "at least 4 apart"),
        ({(0, 35): 1}, "two of the 35 residues"),
        ({(-1, 9): 1}, "positions from 0"),
        ({(0, 9): -1}, "must be positive"),
        ({(0, 9): np.nan}, "must be positive"),
    ],
)
def test_bad_contacts_are_refused(ww, strengths, message):
    with pytest.raises(InputError, match=message):
        ww.with_strengths(strengths)


def test_bad_positions_are_refused(ww):
    with pytest.raises(InputError, match=r"shape \(\.\.\., 35, 3\)"):
        ww.energy(ww.native_nm[1:])
    with pytest.raises(InputError, match="NaN"):
        ww.forces(ww.native_nm * np.nan)
