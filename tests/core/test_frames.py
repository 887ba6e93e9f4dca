import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from foldhop._base.frames import Transformed, locate, take
from foldhop.io.trajectories.cache import StoredFrames

ROWS = np.arange(6000).reshape(-1, 2)
RUNS = np.split(ROWS, [1, 1, 2500])


@given(st.lists(st.integers(0, len(ROWS) - 1), min_size=1).map(sorted).map(np.array))
def test_frames_are_found_and_taken_across_trajectories(frames):
    found = [RUNS[run][place] for run, place in zip(*locate(RUNS, frames), strict=True)]
    np.testing.assert_array_equal(found, ROWS[frames])
    lazy = [Transformed(run, np.negative) for run in RUNS]
    np.testing.assert_array_equal(take(lazy, frames), -ROWS[frames])


@given(
    st.slices(3000),
    st.lists(st.integers(0, 2999), min_size=1, max_size=200),
    st.sampled_from([1, 40, 900]),
)
def test_stored_frames_give_the_rows_of_their_array(tmp_path_factory, part, wanted, width):
    rows = np.arange(3000 * width, dtype="<f4").reshape(3000, width)
    if not (path := tmp_path_factory.getbasetemp() / f"rows-{width}").exists():
        rows.tofile(path)
    stored = StoredFrames(path=path, digest="", dtype="<f4", row_shape=(width,), rows=range(3000))
    assert np.array_equal(stored[part], rows[part])
    runs, whole = [stored[:7], stored[part]], np.concatenate([rows[:7], rows[part]])
    frames = np.sort(np.array(wanted) % len(whole))
    assert np.array_equal(take(runs, frames), whole[frames])
