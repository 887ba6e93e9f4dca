from dataclasses import replace

import numpy as np
import pytest

from foldhop import InputError
from foldhop.dynamics import shoot, simulate
from foldhop.native import FOLDED, NEITHER, UNFOLDED, Ends

TEMPERATURE, ENDS, SLAB = 1.26, Ends(), (0.4, 0.55)


@pytest.fixture(scope="module")
def plain(ww):
    runs = simulate(ww, [ww.native_nm] * 32, TEMPERATURE, 4200, 60)
    return runs.ca_nm[:, 200:], runs.q[:, 200:]


@pytest.fixture(scope="module")
def starts(plain):
    ca_nm, q = plain
    return ca_nm[(q >= SLAB[0]) & (q < SLAB[1])][::20]


def fire(model, starts, **changes):
    settings = {"ends": ENDS, "slab": SLAB, "max_steps": 10**6, "steps_per_frame": 60}
    return shoot(model, starts, TEMPERATURE, **settings | changes)


def test_shots_count_as_many_transitions_as_plain_runs(ww, plain, starts):
    shots, q = fire(ww, starts), plain[1]
    in_slab = np.mean((q >= SLAB[0]) & (q < SLAB[1]))
    rate = in_slab * np.mean((shots.sides[:, 0] != shots.sides[:, 1]) / shots.slab_time)
    counted = sum(np.count_nonzero(np.diff(sides[sides != NEITHER])) for sides in ENDS.sides(q))
    assert counted > 400
    assert rate == pytest.approx(counted / (q.size * shots.frame_time), rel=0.25)


def test_frames_agree_with_the_ends_and_the_time_in_the_slab(ww, starts):
    shots = fire(ww, starts[:5], steps_per_frame=1)
    for index, (path, q) in enumerate(zip(shots.ca_nm, shots.q, strict=True)):
        np.testing.assert_array_equal(path[shots.origins[index]], starts[index])
        np.testing.assert_allclose(shots.energy[index][::50], ww.energy(path[::50]), atol=5e-3)
        assert len(q) == shots.n_steps[index].sum() + 1
        wanted = np.where(shots.sides[index] == FOLDED, ENDS.folded, ENDS.unfolded)
        np.testing.assert_allclose(q[[0, -1]], wanted, atol=0.01)
        assert ENDS.unfolded - 1e-3 < q[1:-1].min() < q[1:-1].max() < ENDS.folded + 1e-3
        seen = np.sum((q >= SLAB[0]) & (q < SLAB[1])) * shots.frame_time
        assert shots.slab_time[index] == pytest.approx(seen, rel=0.02, abs=0.02)


def test_the_halves_join_without_a_kink(ww, starts):
    shots = fire(ww, starts[:20], steps_per_frame=1, max_steps=1)
    before, after = np.diff(shots.ca_nm, axis=1).transpose(1, 0, 2, 3).reshape(2, -1)
    assert np.corrcoef(before, after)[0, 1] > 0.7
    assert (shots.sides == NEITHER).all()


def test_a_shot_is_the_same_in_any_lane_and_company(ww, starts):
    together, alone = fire(ww, starts[:40], threads=2), fire(ww, starts[37], first_number=37)
    np.testing.assert_array_equal(alone.ca_nm[0], together.ca_nm[37])
    assert alone.slab_time[0] == together.slab_time[37]
    assert set(together.sides.ravel()) == {UNFOLDED, FOLDED}


def test_a_start_at_an_end_is_a_path_of_one_frame(ww):
    shots = fire(replace(ww, friction=2), ww.native_nm)
    assert (shots.sides.tolist(), len(shots.q[0])) == ([[FOLDED, FOLDED]], 1)


@pytest.mark.parametrize(
    ("changes", "message"), [({"slab": (0.6, 0.4)}, "rising"), ({"max_steps": 0}, "positive")]
)
def test_bad_settings_are_refused(ww, changes, message):
    with pytest.raises(InputError, match=message):
        fire(ww, ww.native_nm, **changes)
