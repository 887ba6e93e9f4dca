import mdtraj
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.sparse.csgraph import floyd_warshall
from scipy.spatial.distance import cdist
from scipy.spatial.transform import Rotation

import foldhop
from core.oracles import SEEDS, chains, distance_matrices, sch_formula
from foldhop.basis import METRICS, inverse_distances, prune
from foldhop.basis.candidates import coils, slipped
from foldhop.basis.kinetic import Projection
from foldhop.basis.metrics import fixed_metrics
from foldhop.basis.selection import prune_to_count

SIZES = st.sampled_from([(1, 1), (3, 70), (70, 3), (67, 65)])


def measure(name, a, b):
    metric = fixed_metrics()[name]
    return metric.compare(metric.describe(a), metric.describe(b))


def plain_lengths(ca_nm):
    return np.maximum(distance_matrices(ca_nm), 0.1) * (1 - np.eye(ca_nm.shape[1]))


def soft_hops(ca_nm):
    return np.array(
        [floyd_warshall(np.maximum(1, (r / 0.8) ** 2)) for r in distance_matrices(ca_nm)]
    )


@pytest.mark.parametrize(
    ("name", "lengths"), [("distance", plain_lengths), ("soft-hops", soft_hops)]
)
@given(seed=SEEDS, sizes=SIZES, n=st.integers(2, 20))
def test_continuous_metrics_are_the_sch_formula_on_their_lengths(name, lengths, seed, sizes, n):
    a, b = np.split(chains(seed, sum(sizes), n), [sizes[0]])
    assert measure(name, a, b) == pytest.approx(sch_formula(lengths(a), lengths(b)), abs=1e-5)
    assert not measure(name, a, a).diagonal().any()


@given(seed=SEEDS, sizes=SIZES, n_axes=st.integers(1, 70))
def test_kinetic_metric_is_euclidean_in_projected_log_distances(seed, sizes, n_axes):
    rng = np.random.default_rng(seed)
    i, j = np.tril_indices(12, -2)
    axes = rng.normal(size=(n_axes, len(i))).astype("f4")
    metric = Projection(pairs=np.c_[i, j].astype("u4"), axes=axes).metric
    frames = chains(seed, sum(sizes), 12)
    points = np.log(plain_lengths(frames)[:, i, j]) @ axes.T
    a, b = np.split(metric.describe(frames), [sizes[0]])
    assert metric.compare(a, b) == pytest.approx(cdist(*np.split(points, [sizes[0]])), abs=2e-4)


def test_kinetic_metric_weights_the_slow_motion_above_a_larger_fast_one():
    rng = np.random.default_rng(0)

    def chain(slow, fast):
        x = np.cumsum(np.broadcast_arrays(0, *[slow] * 3, *[fast] * 3), axis=0)
        return np.moveaxis(x[..., None] * [1, 0, 0], 0, -2).astype("f4")

    slow = np.broadcast_to(rng.uniform(0.3, 0.5, (200, 1)), (200, 10))
    runs = chain(slow, rng.uniform(0.25, 0.55, (200, 10)))
    metric = Projection.learn(runs, foldhop.load_structure(runs[0, 0]), rng).metric
    probes = metric.describe(chain(np.array([0.4, 0.45, 0.4]), np.array([0.4, 0.4, 0.45])))
    _, along_slow, along_fast = metric.compare(probes[:1], probes)[0]
    assert along_slow > 1.5 * along_fast


@pytest.mark.parametrize("metric", METRICS)
def test_every_basis_ignores_rigid_motion(paths, runs, metric):
    basis, frames = foldhop.build_basis(paths, metric=metric), runs[0, :20]
    moved = Rotation.random(rng=0).apply(frames.reshape(-1, 3)).reshape(frames.shape) + 1
    assert basis.transform(moved) == pytest.approx(basis.transform(frames), abs=1e-4)


def test_inverse_distances_take_all_pairs_of_a_short_chain_and_a_bounded_number_of_a_long_one():
    frames = chains(0, 5, 30)
    i, j = np.tril_indices(30, -2)
    assert inverse_distances(frames) == pytest.approx(1 / plain_lengths(frames)[:, i, j], rel=1e-5)
    assert inverse_distances(chains(0, 2, 900)).shape == (2, 2080)


@given(seed=SEEDS, n=st.integers(1, 1200), radius=st.floats(0.02, 0.5))
def test_pruning_is_the_plain_greedy_rule(seed, n, radius):
    points = np.random.default_rng(seed).random((n, 2))
    distances, expected = cdist(points, points), [0]
    expected.extend(k for k in range(1, n) if distances[k, expected].min() >= radius)
    assert prune(lambda a, b: distances[np.ix_(a, b)], n, radius).tolist() == expected


def test_pruning_to_a_count_spreads_the_centres_and_drops_copies():
    points = np.random.default_rng(0).random((500, 2))
    distances = cdist(points, points)
    kept = prune_to_count(distances, 30)
    assert len(kept) == 30
    assert np.sort(distances[np.ix_(kept, kept)])[:, 1].min() > 0.12
    copies = np.tile(points[:4], (5, 1))
    assert prune_to_count(cdist(copies, copies), 30).tolist() == [0, 1, 2, 3]


def test_a_slip_moves_the_contacts_along_the_chain():
    frames = chains(1, 2, 20)
    forward, backward = slipped(frames, np.array([2, -1]))
    assert np.array_equal(forward[:-2], frames[0, 2:])
    assert np.array_equal(backward[1:], frames[1, :-1])
    assert np.linalg.norm(np.diff([forward, backward], axis=1), axis=-1) == pytest.approx(
        0.38, 1e-4
    )


def test_coils_have_the_geometry_of_helices_and_strands():
    chains_nm = mdtraj.Trajectory(coils(20, 1000, np.random.default_rng(0)), None)
    runs = np.arange(997)[:, None] + np.arange(4)
    assert mdtraj.compute_distances(chains_nm, runs[:, :2]) == pytest.approx(0.38, 1e-3)
    angles = np.degrees(mdtraj.compute_angles(chains_nm, runs[:, 1:]))
    dihedrals = np.degrees(mdtraj.compute_dihedrals(chains_nm, runs)) % 360
    for is_kind, commonest in (angles < 95, 50), (angles > 115, 220):
        counts, edges = np.histogram(dihedrals[is_kind], np.arange(0, 361, 20))
        assert edges[counts.argmax()] + 10 == pytest.approx(commonest, abs=15)
