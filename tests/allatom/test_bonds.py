"""All-atom disulfides, rings, complexes and missing loops."""

from dataclasses import replace

import gemmi
import numpy as np
import pytest

import foldhop
from all_atom_oracle import cis_bonds, inverted_centres
from foldhop.allatom import Conditions, OpenMMEngine, backmap, solvation
from foldhop.allatom.conditions import MODELS
from foldhop.allatom.molecule import Molecule
from foldhop.allatom.snapshot import Snapshot

pytestmark = pytest.mark.filterwarnings("ignore::foldhop.FoldhopWarning")

IMPLICIT = Conditions(solvent="implicit")


@pytest.fixture(scope="module")
def ring(data):
    return foldhop.load_structure(data / "linked/1SFI.cif", chain="I")


def unfolded(native):
    return foldhop.sample_paths(native, 1, threads=1)[0].ca_nm[1]


def span_angstrom(pdb, *atoms):
    model = gemmi.read_pdb_string(pdb)[0]
    a, b = (model[chain][str(number)][0][name][0].pos for chain, number, name in atoms)
    return a.dist(b)


def test_an_opened_ring_keeps_its_closing_bond_and_its_disulfide(ring):
    pdb = backmap(ring, unfolded(ring), IMPLICIT, time_ns=0.0004).pdb
    assert span_angstrom(pdb, ("I", 1, "N"), ("I", 14, "C")) == pytest.approx(1.34, abs=0.1)
    assert span_angstrom(pdb, ("I", 3, "SG"), ("I", 11, "SG")) == pytest.approx(2.04, abs=0.15)
    assert (inverted_centres(pdb), cis_bonds(pdb)) == ([], [8])
    # SFTI-1 is C₆₇H₁₀₄N₁₈O₁₈S₂, and has one more proton at pH 7.
    elements = [atom.element.symbol for atom in Snapshot.from_pdb(pdb).topology.atoms()]
    assert [elements.count(symbol) for symbol in "CHNOS"] == [67, 105, 18, 18, 2]


@pytest.mark.parametrize(("solvent", "force_field"), MODELS)
def test_every_force_field_bonds_a_ring_read_from_its_file(ring, solvent, force_field):
    conditions, rng = Conditions(solvent=solvent, force_field=force_field), np.random.default_rng(0)
    molecule = Molecule(ring)
    start = Snapshot(molecule.topology, molecule.build(ring.ca_nm, rng))
    if conditions.explicit:
        start = solvation.solvate(start, 2.7 * np.eye(3), conditions, rng)
    system = Snapshot.from_pdb(start.to_pdb()).production_system(conditions)
    index = {(atom.residue.id, atom.name): atom.index for atom in molecule.topology.atoms()}
    bonds = [
        set(force.getBondParameters(bond)[:2])
        for force in system.getForces()
        if force.getName() == "HarmonicBondForce"
        for bond in range(force.getNumBonds())
    ]
    assert {index["1", "N"], index["14", "C"]} in bonds
    assert {index["3", "SG"], index["11", "SG"]} in bonds


@pytest.mark.parametrize(
    ("file", "selection"),
    [
        ("linked/3I40.pdb", {"chain": "A,B"}),
        ("linked/2ZTA.pdb", {"chain": "A,B", "residues": "A:1-12,B:1-12"}),
        ("structures/2F21.pdb", {"residues": "30-56"}),
    ],
)
def test_the_built_file_is_read_as_the_same_molecule(data, tmp_path, file, selection):
    native = foldhop.load_structure(data / file, **selection)
    molecule = Molecule(native)
    xyz_nm = molecule.build(unfolded(native), np.random.default_rng(0))
    (tmp_path / "built.pdb").write_text(Snapshot(molecule.topology, xyz_nm).to_pdb())
    again = foldhop.load_structure(tmp_path / "built.pdb", chain=native.chain)
    assert native.breaks or native.missing
    assert (again.missing, again.d_residues) == ((), ())
    for name in ("labels", "residue_names", "breaks", "links"):
        assert getattr(again, name) == getattr(native, name)


def test_what_cannot_be_built_is_refused_with_its_cause(data, ring, chignolin):
    mirrored = foldhop.load_structure(data / "awkward/typed/d_alanine.pdb")
    with pytest.raises(foldhop.InputError, match="ALA 5 is a D amino acid"):
        backmap(mirrored, mirrored.ca_nm)
    names = ("TYR", "UNK", *chignolin.residue_names[2:])
    with pytest.raises(foldhop.InputError, match="lacks 1 residues from 2 on and does not name"):
        backmap(replace(chignolin, residue_names=names, missing=(1,)), chignolin.ca_nm)
    with pytest.raises(foldhop.InputError, match="are bonded, but"):
        backmap(ring, 0.38 * np.arange(14.0)[:, None] * [1, 0, 0])


def test_the_engine_takes_chains_only_if_they_are_joined(data):
    OpenMMEngine(structure=foldhop.load_structure(data / "linked/3I40.pdb", chain="A,B"))
    with pytest.raises(foldhop.InputError, match="no one concentration"):
        OpenMMEngine(structure=foldhop.load_structure(data / "linked/2ZTA.pdb", chain="A,B"))
