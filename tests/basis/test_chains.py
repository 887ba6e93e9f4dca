"""The basis of a dimer."""

import numpy as np
import pytest

import foldhop
from foldhop.basis import check_coverage


@pytest.fixture(scope="module")
def dimer(data):
    native = foldhop.load_structure(data / "linked/2ZTA.pdb", chain="A,B", residues="A:1-14,B:1-14")
    return foldhop.sample_paths(native, 8)


def test_parted_chains_are_covered_at_any_distance(dimer):
    basis = foldhop.build_basis(dimer)
    frames = np.concatenate([path.ca_nm[1:] for path in dimer])
    near, far = frames.copy(), frames.copy()
    near[:, 14:] += 12
    far[:, 14:] -= 30
    assert basis(near) == pytest.approx(basis(far), abs=1e-3)
    assert check_coverage(basis, [far]).far_fraction == 0
    assert check_coverage(basis, [np.roll(frames, 14, axis=1)]).far_fraction == 0


def test_the_papers_basis_counts_no_hop_across_the_break(dimer):
    basis = foldhop.build_basis(dimer, metric="sch")
    centres = foldhop.contact_maps(basis.centres_nm, breaks=[14])
    assert basis.distances(dimer[0].ca_nm) == pytest.approx(foldhop.sch(dimer[0].maps, centres))
