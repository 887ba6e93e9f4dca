"""Maps, hops and SCH of several chains."""

import numpy as np
import pytest
from scipy.sparse.csgraph import shortest_path

import foldhop
from foldhop import ContactMaps, InputError

APART = 8


def random_maps(seed, n_maps, n, breaks):
    rng = np.random.default_rng(seed)
    pairs = rng.random((n_maps, n * (n - 1) // 2)) < 0.3 * rng.random((n_maps, 1)) ** 6
    return ContactMaps(ContactMaps.from_pairs(pairs, n).words, n, breaks)


def expected_hops(maps):
    chains = np.searchsorted(maps.breaks, np.arange(maps.n_residues), "right")
    is_same = chains == chains[:, None]
    bonds = np.eye(maps.n_residues, k=1, dtype=bool) & is_same
    hops = [shortest_path(one | bonds, directed=False, unweighted=True) for one in maps.to_dense()]
    return np.where(is_same, hops, np.minimum(hops, APART))


@pytest.mark.parametrize(("n", "breaks"), [(3, (1, 2)), (30, (12,)), (140, (1, 64, 65, 100))])
@pytest.mark.parametrize("n_maps", [3, 40])
def test_hops_and_sch_follow_the_chains(n, breaks, n_maps):
    maps = random_maps(n, n_maps, n, breaks)
    hops = expected_hops(maps)
    assert np.array_equal(foldhop.hop_distances(maps), hops)
    assert np.array_equal(foldhop.hop_distances(maps, seidel=True), hops)
    exact = [(abs(hops - one) / np.maximum(hops, one).clip(1)).mean(axis=(1, 2)) for one in hops]
    distances = foldhop.sch(maps, maps)
    assert distances == pytest.approx(np.array(exact), abs=1e-5)
    assert (distances[:, None] <= distances[:, :, None] + distances + 1e-5).all()


def test_the_order_of_the_chains_changes_no_distance():
    frames = np.random.default_rng(0).normal(0, 0.25, (12, 25, 3)).cumsum(axis=1)
    maps = foldhop.contact_maps(frames, breaks=[10])
    swapped = foldhop.contact_maps(np.roll(frames, -10, axis=1), breaks=[15])
    assert foldhop.sch(maps, maps) == pytest.approx(foldhop.sch(swapped, swapped), abs=1e-5)
    assert np.array_equal(maps.count(), swapped.count())


def test_maps_take_the_breaks_of_others_and_refuse_different_ones():
    maps = random_maps(0, 5, 20, (8,))
    bare = ContactMaps(maps.words, 20)
    assert np.array_equal(foldhop.sch(bare, maps), foldhop.sch(maps, maps))
    assert ContactMaps.concatenate([bare, maps])[2:].breaks == (8,)
    with pytest.raises(InputError, match="of the same chains"):
        foldhop.sch(maps, random_maps(0, 5, 20, (9,)))


@pytest.mark.parametrize("breaks", [(0,), (5,), (3, 2), (-1,), (1.5,)])
def test_impossible_breaks_are_refused(breaks):
    with pytest.raises(InputError, match="rise from 1 to below 5"):
        foldhop.contact_maps(np.zeros((5, 3)), breaks=breaks)
