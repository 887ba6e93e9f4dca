import pickle

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.spatial.transform import Rotation

import foldhop
from core.oracles import LENGTHS, SEEDS, chains, distance_matrices, random_maps, scipy_hops
from foldhop import ContactMaps, InputError
from foldhop.errors import LimitError


@given(SEEDS, LENGTHS, st.floats(0.5, 1.2))
def test_contacts_are_the_pairs_within_the_cutoff(seed, n, cutoff):
    ca_nm = chains(seed, 3, n)
    distances = distance_matrices(ca_nm)
    clear = abs(distances - cutoff) > 1e-6
    assert np.array_equal(
        foldhop.contact_maps(ca_nm, cutoff).to_dense()[clear], (distances < cutoff)[clear]
    )


def test_a_pair_on_the_cutoff_is_no_contact():
    assert not foldhop.contact_maps([[0, 0, 0], [0.5, 0, 0]], 0.5).to_dense()[0, 0, 1]


@given(SEEDS, LENGTHS)
def test_maps_do_not_change_under_rigid_motion(seed, n):
    ca_nm = chains(seed, 1, n)
    moved = Rotation.random(rng=seed).apply(ca_nm[0]) + np.array([3, -7, 11])
    clear = abs(distance_matrices(ca_nm) - 0.8) > 1e-5
    before, after = (foldhop.contact_maps(x).to_dense() for x in (ca_nm, moved))
    assert np.array_equal(before[clear], after[clear])


@given(SEEDS, LENGTHS)
def test_maps_survive_packing_slicing_and_pickling(seed, n):
    dense = random_maps(seed, 5, n)
    maps = pickle.loads(pickle.dumps(ContactMaps.from_dense(dense)))
    assert len(maps) == 5
    assert np.array_equal(maps.to_dense(), dense)
    for index in (slice(None, None, -2), [3, 0], slice(0, 0), np.arange(5) > 2):
        assert np.array_equal(maps[index].to_dense(), dense[index])
    assert maps[-1] == ContactMaps.from_dense(dense[4]) == list(maps)[4]
    assert ContactMaps.concatenate([maps[:2], maps[2:]]) == maps
    assert np.array_equal(maps.count(), np.triu(dense, 3).sum(axis=(1, 2)))


@given(SEEDS, LENGTHS, st.integers(0, 5))
def test_sparse_maps_equal_their_pairs(seed, n, n_maps):
    rng = np.random.default_rng(seed)
    pairs = rng.random((2 * n_maps, n * (n - 1) // 2)) < 0.2
    sparse = ContactMaps.from_pairs(pairs, n)[::2].to_sparse()
    np.testing.assert_array_equal(sparse.toarray(), pairs[::2])


def test_memory_layout_and_type_do_not_matter():
    ca_nm = chains(0, 6, 20)
    maps = foldhop.contact_maps(ca_nm)
    assert foldhop.contact_maps(np.asfortranarray(ca_nm)) == maps
    assert foldhop.contact_maps(ca_nm.astype(">f8")) == maps
    assert foldhop.contact_maps(ca_nm[::2]) == maps[::2]


def test_native_fraction_counts_nonlocal_native_contacts():
    dense = random_maps(3, 20, 30)
    native = np.triu(dense[dense.sum(axis=(1, 2)).argmax()], 3)
    fraction = ContactMaps.from_dense(dense).native_fraction(
        ContactMaps.from_dense(native | native.T)
    )
    assert np.allclose(fraction, dense[:, native].mean(axis=1))


@given(SEEDS, LENGTHS, st.sampled_from([1, 3, 70]), st.booleans())
def test_hops_equal_scipys(seed, n, n_maps, seidel):
    dense = random_maps(seed, n_maps if n < 40 else min(n_maps, 33), n)
    hops = foldhop.hop_distances(ContactMaps.from_dense(dense), seidel=seidel)
    assert np.array_equal(hops[-4:], scipy_hops(dense[-4:]))


@pytest.mark.parametrize("seidel", [False, True])
@pytest.mark.parametrize("n", [255, 256, 257, 600])
def test_hops_pass_255(n, seidel):
    dense = np.zeros((2, n, n), bool)
    dense[1, [5, 40], [40, 5]] = True
    hops = foldhop.hop_distances(ContactMaps.from_dense(dense), seidel=seidel)
    assert hops[0, 0, -1] == n - 1
    assert np.array_equal(hops, scipy_hops(dense))


def test_the_longest_chain_works_and_a_longer_one_is_refused():
    straight = np.arange(4097)[:, None] * [0.38, 0, 0]
    assert foldhop.hop_distances(foldhop.contact_maps(straight[:-1]))[0, 0, -1] == 2048
    with pytest.raises(LimitError, match="limit of 4096"):
        foldhop.contact_maps(straight)


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: foldhop.contact_maps(np.zeros((4, 2))), "shape"),
        (lambda: foldhop.contact_maps(np.zeros((4, 1, 3))), "at least 2"),
        (lambda: foldhop.contact_maps(np.zeros((4, 0, 3))), "at least 2"),
        (lambda: foldhop.contact_maps(chains(0, 3, 5) * [[[1]], [[np.nan]], [[1]]]), "frame 1"),
        (lambda: foldhop.contact_maps(chains(0, 3, 5), -1), "cutoff"),
        (lambda: foldhop.contact_maps(10 * chains(0, 3, 5)), "Å"),
        (lambda: foldhop.contact_maps(chains(0, 3, 5), threads=0), "threads"),
        (lambda: ContactMaps.from_dense(np.triu(np.ones((4, 4)))), "symmetric"),
        (lambda: ContactMaps.from_dense(np.full((4, 4), 0.7)), "0 and 1"),
        (lambda: ContactMaps.from_dense(np.zeros((4, 5))), "shape"),
        (lambda: foldhop.hop_distances(ContactMaps(np.full((1, 1), 8, np.uint64), 3)), "packed"),
        (lambda: foldhop.hop_distances(np.eye(4)), "from_dense"),
        (lambda: foldhop.sch(np.eye(4), np.eye(4)), "from_dense"),
        (
            lambda: foldhop.sch(*(foldhop.contact_maps(chains(0, 1, n)) for n in (5, 6))),
            "one chain",
        ),
    ],
)
def test_bad_input_is_named(call, message):
    with pytest.raises(InputError, match=message):
        call()
