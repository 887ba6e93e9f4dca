from dataclasses import replace

import numpy as np
import pytest
from openmm import unit

import foldhop
from foldhop.paths import PAPER_RESTRAINT, Restraint, restraint_energy
from foldhop.paths.openmm_restraint import chain_context


@pytest.mark.parametrize("with_native", [True, False])
@pytest.mark.parametrize(
    "restraint", [Restraint(), PAPER_RESTRAINT, replace(Restraint(), cutoff_nm=1.0, core_nm=0.5)]
)
@pytest.mark.parametrize(
    ("file", "chain"),
    [("structures/2F4K.pdb", None), ("linked/1SFI.cif", "I"), ("linked/3I40.pdb", "A,B")],
)
def test_openmm_and_rust_agree_on_energy_and_forces(data, file, chain, restraint, with_native):
    structure = foldhop.load_structure(data / file, chain=chain)
    native = structure if with_native else None
    path = foldhop.sample_paths(structure, 1)[0]
    rng = np.random.default_rng(0)
    # Mirrored, squeezed and shaken chains under other chains' maps strain every term.
    chains = rng.permutation(path.ca_nm) * rng.choice([-1, -0.6, 1], (len(path), 1, 1))
    chains += rng.normal(0, 0.05, chains.shape)
    energies, gradients = restraint_energy(path.maps, chains, native, restraint)

    context, potential = chain_context(path.maps[0], native, restraint)
    for target, chain, energy, gradient in zip(path.maps, chains, energies, gradients, strict=True):
        potential.aim(target, context)
        context.setPositions(chain)
        state = context.getState(energy=True, forces=True)
        found = state.getPotentialEnergy().value_in_unit(unit.kilojoule_per_mole)
        assert found == pytest.approx(energy, rel=1e-6)
        forces = np.asarray(state.getForces(asNumpy=True))
        assert np.abs(forces + gradient).max() < 1e-6 * np.abs(gradient).max()
