"""Weighted and unordered frames give coordinates, and never a time."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from foldhop import fit_koopman
from foldhop.dataset import Dataset
from foldhop.errors import DataError
from foldhop.findings import Wording
from foldhop.koopman import cross_validate

pytestmark = pytest.mark.filterwarnings("ignore::foldhop.FoldhopWarning")
UNORDERED = Wording("unordered", "no order")()


@given(st.integers(0, 2**32), st.floats(-700, 700))
def test_a_frame_of_weight_two_equals_that_frame_twice(seed, offset):
    random = np.random.default_rng(seed)
    rows, copies = (
        random.normal(size=(60, 4)) @ random.normal(size=(4, 4)),
        random.integers(0, 4, 60),
    )
    with np.errstate(divide="ignore"):
        weighted = Dataset(segments=(rows[:25], rows[25:]), log_weights=np.log(copies) + offset)
    repeated = np.repeat(rows, copies, axis=0)
    model = fit_koopman(weighted, 3, n_modes=2)
    plain = fit_koopman(Dataset(segments=(repeated,), untimed=UNORDERED), n_modes=2)
    np.testing.assert_allclose(model.transform(rows), plain.transform(rows), atol=1e-7)
    np.testing.assert_allclose(np.cov(model.transform(repeated).T, bias=True), np.eye(2), atol=1e-7)
    assert (model.untimed.code, plain.untimed, model.n_resolved) == ("biased", UNORDERED, 0)
    assert np.isnan(model.timescales).all()


def test_equal_weights_equal_none(relaxing):
    run = relaxing([30, 5], 3000)
    model = fit_koopman(Dataset(segments=(run,), log_weights=np.full(3000, 7.0)))
    assert model.timescales.tolist() == fit_koopman(run).timescales.tolist()


def test_frames_without_times_cannot_be_scored(relaxing):
    with pytest.raises(DataError, match="no order"):
        cross_validate(Dataset(segments=(relaxing([5], 100),), untimed=UNORDERED), 1)
