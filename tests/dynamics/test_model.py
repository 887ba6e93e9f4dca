import pickle
from dataclasses import replace

import mdtraj
import numpy as np
import pytest
from scipy.spatial.distance import pdist, squareform

from dynamics.oracle import energy_and_forces, openmm_system
from foldhop import InputError, load_structure
from foldhop.dynamics import GoModel, simulate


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
