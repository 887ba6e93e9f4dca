import numpy as np
import pytest
from openmm import unit

import foldhop
from all_atom_oracle import assert_sound
from foldhop.allatom import Conditions, backmap, choose_intermediates, protocol
from foldhop.allatom.cost import in_words
from foldhop.allatom.dynamics import Dynamics
from foldhop.allatom.molecule import Molecule
from foldhop.allatom.platforms import fastest_platform
from foldhop.allatom.snapshot import Snapshot
from foldhop.errors import SimulationError

IMPLICIT = Conditions(solvent="implicit")


def distances(a_nm, b_nm):
    return foldhop.sch(foldhop.contact_maps(a_nm), foldhop.contact_maps(b_nm))


def test_chignolin_in_charmm36m_water_and_ions(chignolin, chignolin_paths):
    trace = choose_intermediates(chignolin_paths, 3)[-1]
    made = backmap(chignolin, trace, time_ns=0.001)
    assert_sound(made.pdb)
    system = Snapshot.from_pdb(made.pdb)
    names = [residue.name for residue in system.topology.residues()]
    assert tuple(names[:10]) == chignolin.residue_names
    # Chignolin has a charge of −2, and a litre of water has 55.4 moles.
    assert names.count("NA") == names.count("CL") + 2
    assert names.count("CL") == round(names.count("HOH") * 0.15 / 55.4)
    # TIP3P has about −40 kJ/mol a molecule, and is still warm.
    assert -45 < made.relaxation.energy_kj_mol / names.count("HOH") < -33
    assert made.relaxation.restrained_sch < 0.1
    assert made.relaxation.ca_nm == pytest.approx(system.xyz_nm[system.ca], abs=1e-4)
    assert made.relaxation.drift_sch == distances(made.relaxation.ca_nm, trace).item()


def test_the_restraints_pull_a_chain_to_their_map(chignolin, chignolin_paths):
    molecule, rng = Molecule(chignolin), np.random.default_rng(0)
    start = protocol.prepare(molecule, chignolin.ca_nm, IMPLICIT, rng)
    unfolded = chignolin_paths[0].maps[0]
    assert foldhop.sch(unfolded, foldhop.contact_maps(start.xyz_nm[start.ca])) > 0.15
    made = protocol.relax(molecule, start, unfolded, IMPLICIT, 0.002, rng)
    assert_sound(made.pdb)
    assert made.relaxation.restrained_sch < 0.05


def test_one_seed_gives_one_structure(chignolin):
    if fastest_platform() in ("OpenCL", "HIP"):
        pytest.skip("these may sum forces in varying order")
    first, again, other = (
        backmap(chignolin, chignolin.ca_nm, IMPLICIT, time_ns=0.0002, seed=seed).pdb
        for seed in (1, 1, 2)
    )
    assert first == again != other


def test_the_thermostat_reaches_its_temperature(chignolin):
    molecule, rng = Molecule(chignolin), np.random.default_rng(0)
    start = protocol.prepare(molecule, chignolin.ca_nm, IMPLICIT, rng)
    system = start.production_system(IMPLICIT)
    dynamics = Dynamics(system, start.xyz_nm, rng)
    dynamics.ease()
    dynamics.start(400)
    dynamics.advance(1000)
    kinetic = []
    for _ in range(40):
        dynamics.advance(25)
        kinetic.append(dynamics.context.getState(energy=True).getKineticEnergy())
    freedoms = 3 * system.getNumParticles() - system.getNumConstraints() - 3
    measured = 2 * unit.sum(kinetic) / len(kinetic) / freedoms / unit.MOLAR_GAS_CONSTANT_R
    assert measured.value_in_unit(unit.kelvin) == pytest.approx(400, rel=0.1)
    # Time is what the engine takes it to be. The thirty easing steps count too.
    assert dynamics.context.getTime().value_in_unit(unit.picosecond) == pytest.approx(2030 * 0.004)


def test_an_unsound_result_is_made_again_and_then_refused(chignolin, monkeypatch):
    ends = []

    def mirrored(system, xyz_nm, *_):
        ends.append(xyz_nm)
        return -xyz_nm

    monkeypatch.setattr(protocol, "_heat_and_cool", mirrored)
    with pytest.raises(SimulationError, match="the relaxed structure has an inverted CA in TYR 1"):
        backmap(chignolin, chignolin.ca_nm, IMPLICIT, time_ns=1e-5)
    assert len(ends) == 2
    assert not np.allclose(*ends)


def test_bad_traces_and_times_are_refused(chignolin):
    with pytest.raises(foldhop.InputError, match=r"needs the shape \(10, 3\), not \(9, 3\)"):
        backmap(chignolin, chignolin.ca_nm[1:])
    for wrong in (10, np.nan):
        with pytest.raises(foldhop.InputError, match="give a whole chain, in nm"):
            backmap(chignolin, wrong * chignolin.ca_nm)
    with pytest.raises(foldhop.InputError, match="positive and finite, not 0 ns"):
        backmap(chignolin, chignolin.ca_nm, time_ns=0)


def test_chosen_intermediates_cover_the_paths_and_extend_one_another(data):
    paths = foldhop.sample_paths(foldhop.load_structure(data / "structures/ww.pdb"), 3, threads=1)
    everything = np.concatenate([path.ca_nm for path in paths])
    chosen = choose_intermediates(paths)
    assert distances(everything, chosen).min(axis=1).max() <= 0.1
    assert distances(chosen, chosen)[np.triu_indices(len(chosen), 1)].min() > 0.08
    assert np.array_equal(chosen[0], paths.structure.ca_nm)
    assert np.array_equal(choose_intermediates(paths, 4), chosen[:4])
    distinct = np.unique(foldhop.contact_maps(everything).to_dense(), axis=0)
    assert len(choose_intermediates(paths, 1000)) == len(distinct)


@pytest.mark.parametrize(
    ("seconds", "words"), [(100, "100 seconds"), (5400, "90 minutes"), (3e5, "3 days")]
)
def test_estimates_are_in_a_handy_unit(seconds, words):
    assert in_words(seconds) == words
