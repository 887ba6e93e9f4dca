import pickle
from dataclasses import replace

import numpy as np
import pytest
from deeptime.decomposition import TICA
from sklearn.decomposition import PCA
from sklearn.linear_model import Ridge
from sklearn.model_selection import cross_val_score
from sklearn.pipeline import make_pipeline

import foldhop
from core.oracles import chains
from foldhop.basis import check_coverage, compare_with_distances, inverse_distances
from foldhop.basis.baseline import score_distances
from foldhop.basis.distances import free_pairs
from foldhop.basis.kinetic import Projection
from foldhop.errors import InputError, LimitError
from foldhop.koopman import cross_validate
from remarks import warning


def test_default_is_gaussians_of_one_width(basis, runs):
    assert (basis.metric, basis.n_functions, basis.n_centres) == ("kinetic", 200, 200)
    (width,) = basis.widths
    expected = np.exp(-0.5 * (basis.distances(runs[0]) / width) ** 2)
    assert basis.transform(runs[0]) == pytest.approx(expected, abs=1e-6)
    assert np.all(basis.transform(basis.centres_nm).diagonal() == 1)


def test_sch_basis_is_the_published_one(paths, runs):
    basis = foldhop.build_basis(paths, metric="sch")
    centres = foldhop.contact_maps(basis.centres_nm)
    between = foldhop.sch(centres, centres)
    assert between[~np.eye(len(centres), dtype=bool)].min() >= 0.1
    squares = foldhop.sch(foldhop.contact_maps(runs[0]), centres) ** 2
    expected = np.hstack([np.exp(-squares / (2 * width**2)) for width in (0.1, 0.2)])
    assert basis.transform(runs[0]) == pytest.approx(expected, abs=1e-6)


def test_intermediates_are_sound_chains_that_cover_the_dynamics(basis, runs):
    chains_nm = basis.intermediates_nm
    assert np.linalg.norm(np.diff(chains_nm, axis=1), axis=-1) == pytest.approx(0.38, abs=0.05)
    assert inverse_distances(chains_nm).max() < 1 / 0.25
    assert len(chains_nm) == 134
    nearest = basis.distances(np.concatenate(runs))[:, : len(chains_nm)].min(axis=1)
    assert np.quantile(nearest, 0.99) < basis.widths[0]


def test_one_seed_gives_one_basis_at_any_thread_count(paths, basis, runs):
    values = [foldhop.build_basis(paths, threads=n).transform(runs[0]) for n in (1, 3)]
    assert np.array_equal(values, [basis.transform(runs[0])] * 2)
    assert not np.array_equal(foldhop.build_basis(paths, seed=1).centres_nm, basis.centres_nm)


def test_a_frame_has_the_same_values_alone_flat_in_bulk_and_after_pickling(basis, runs):
    frames = np.concatenate(runs[:3])
    values = basis.transform(frames)
    assert np.array_equal(basis.transform(frames[2500]), values[2500:2501])
    assert np.array_equal(basis(frames.reshape(len(frames), -1).astype(float)), values)
    assert np.array_equal(pickle.loads(pickle.dumps(basis)).transform(frames), values)
    assert basis.transform(frames[:0]).shape == (0, basis.n_functions)


def test_union_appends_the_inverse_distances(paths, basis, runs):
    union = foldhop.build_basis(paths, with_distances=True)
    expected = np.hstack([basis.transform(runs[0]), inverse_distances(runs[0])])
    assert np.array_equal(union.transform(runs[0]), expected)
    assert union.n_functions == expected.shape[1]


def test_given_intermediates_are_the_centres_and_too_few_are_reported(paths, runs):
    with pytest.warns(foldhop.FoldhopWarning):
        basis = foldhop.build_basis(paths, intermediates=runs[:, 0])
    assert np.array_equal(basis.intermediates_nm, runs[:, 0])
    assert warning(basis, "few-functions", n_functions=16, usual=200)


def test_sch_basis_past_its_limit_says_what_was_dropped(paths):
    with pytest.warns(foldhop.FoldhopWarning):
        basis = foldhop.build_basis(paths, metric="sch", n_functions=6)
    assert basis.n_functions == 6 and warning(basis, "centres-dropped", n_kept=3)


def test_a_third_of_the_functions_beats_inverse_distances(paths, runs):
    result = compare_with_distances(foldhop.build_basis(paths, n_functions=63), list(runs), 4)
    assert result.n_functions == (63, 171)
    assert result.timescales[0] > result.timescales[1]
    assert "is better than" in result.verdict


def test_a_poor_basis_is_called_worse(basis, runs):
    poor = replace(basis, centres_nm=basis.centres_nm[:2], widths=(basis.widths[0] / 10,))
    assert "is worse than" in compare_with_distances(poor, list(runs), 4).verdict


def test_no_verdict_rests_on_a_few_frames(basis, runs):
    assert "too little data" in compare_with_distances(basis, [runs[0, :200]], 4).verdict


def test_large_data_is_compared_on_a_sample_in_the_same_unit(basis, runs, monkeypatch):
    whole = compare_with_distances(basis, list(runs), 4)
    monkeypatch.setattr("foldhop.basis.checks._COMPARED_FRAMES", 8000)
    thinned = compare_with_distances(basis, list(runs), 4)
    assert (whole.n_frames, thinned.n_frames) == (16_000, 8000)
    assert thinned.timescales == pytest.approx(whole.timescales, rel=0.1)


def test_coverage_counts_the_frames_far_from_every_centre(basis, runs):
    assert check_coverage(basis, list(runs)).warnings == ()
    coverage = check_coverage(basis, [runs[0], 30 * runs[1]])
    assert coverage.far_fraction == pytest.approx(0.5, abs=0.02)
    assert warning(coverage, "far-frames")


def test_it_is_a_deeptime_transformer(basis, runs):
    flat = [run.reshape(len(run), -1) for run in runs]
    inside = TICA(lagtime=4, dim=1, observable_transform=basis).fit_fetch(flat)
    outside = TICA(lagtime=4, dim=1).fit_fetch([basis(run) for run in runs])
    assert inside.timescales(1) == pytest.approx(outside.timescales(1))


def test_it_is_a_step_of_a_scikit_learn_pipeline(paths, basis, runs):
    frames = np.concatenate(runs[:4])
    q = foldhop.contact_maps(frames).native_fraction(paths[0].maps[-1])
    assert cross_val_score(make_pipeline(basis, Ridge(0.01)), frames, q, cv=2).min() > 0.8
    assert make_pipeline(basis, PCA(2)).fit(frames).transform(frames).shape == (len(frames), 2)
    assert np.array_equal(make_pipeline(basis).fit(frames).transform(frames), basis(frames))


@pytest.mark.parametrize(
    ("arguments", "error", "text"),
    [
        ({"metric": "SCH"}, InputError, "choose one of kinetic"),
        ({"n_functions": 0}, InputError, "from 2 up"),
        ({"n_functions": 10**6}, LimitError, "limit of 2,800"),
        ({"intermediates": chains(0, 5, 21)}, InputError, r"shape \(2 or more, 20, 3\)"),
        ({"intermediates": chains(0, 1, 20).repeat(3, 0)}, InputError, "all alike"),
    ],
)
def test_bad_settings_are_refused(paths, arguments, error, text):
    with pytest.raises(error, match=text):
        foldhop.build_basis(paths, **arguments)


def test_anything_but_sampled_paths_is_refused(paths):
    for mistake in paths.structure, paths[0], paths[:0]:
        with pytest.raises(InputError, match="needs the result of sample_paths"):
            foldhop.build_basis(mistake)
    with pytest.raises(InputError, match="use load_structure"):
        foldhop.sample_paths("native.pdb")


def test_bad_frames_are_refused(basis, runs):
    with pytest.raises(InputError, match="has 20 residues, but the frames have 21"):
        basis.transform(chains(0, 2, 21))
    with pytest.raises(InputError, match="are in Å"):
        basis.transform(10 * runs[0])
    damaged = np.concatenate(runs[:3])
    damaged[2500, 3] = np.nan
    with pytest.raises(InputError, match="frame 2500 has a NaN"):
        basis.transform(damaged)


def test_a_long_chain_gets_a_bounded_basis_that_orders_its_path(data):
    paths = foldhop.sample_paths(foldhop.load_structure(data / "structures/1UBQ.pdb"), 1)
    basis = foldhop.build_basis(paths)
    assert basis.n_functions == 640
    assert basis.projection.axes.shape == (64, 15 * 76)
    slowest = basis.projection.embed(paths[0].ca_nm)[:, 0]
    assert abs(np.corrcoef(slowest, paths[0].q)[0, 1]) > 0.8


def test_the_baseline_scores_as_all_the_distances_do(runs):

    few = list(runs[:4, :60])
    quick, whole = score_distances(few, 2), cross_validate([inverse_distances(x) for x in few], 2)
    assert quick.rank == whole.rank
    assert quick.timescale == pytest.approx(whole.timescale, abs=whole.timescale_error / 2)


@pytest.mark.parametrize("n_axes", [(4, 8), (5, 3), (1, 1), (0, 6)])
def test_joined_projections_are_sums_of_logarithms_whichever_weights_are_0(n_axes):
    rng = np.random.default_rng(0)
    frames, pairs = rng.normal(size=(70, 9, 3)).astype("f4"), free_pairs(9)
    first, second = (
        Projection(pairs=pairs, axes=rng.normal(size=(count, len(pairs))).astype("f4"))
        for count in n_axes
    )
    logs = np.log(np.linalg.norm(frames[:, pairs[:, 0]] - frames[:, pairs[:, 1]], axis=2))
    for scale in 2, 0:
        expected = logs @ np.vstack([first.axes, scale * second.axes]).T
        assert first.joined(second, scale).embed(frames) == pytest.approx(expected, abs=1e-4)
