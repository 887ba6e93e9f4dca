import pickle
import re
import zlib

import numpy as np
import pytest
from scipy.spatial.distance import pdist

import foldhop
from all_atom_oracle import assert_sound
from foldhop import progress
from foldhop.allatom import Conditions, OpenMMEngine
from foldhop.dynamics import sample_adaptively
from foldhop.dynamics.engine import Start

IMPLICIT = Conditions(solvent="implicit")


def shape_change_nm(a_nm, b_nm):
    """The largest change of a distance, which a move across the box leaves alone."""
    return np.abs(pdist(a_nm) - pdist(b_nm)).max()


@pytest.mark.parametrize("conditions", [IMPLICIT, Conditions()], ids=str)
def test_a_run_goes_on_from_a_checkpoint(chignolin, conditions):
    engine = OpenMMEngine(structure=chignolin, conditions=conditions, frame_time=2e-5)
    [first] = engine.run([Start(number=0, ca_nm=chignolin.ca_nm)], 8, seed=0)
    assert first.ca_nm.shape == (8, 10, 3)
    assert sorted(first.checkpoints) == [1, 3, 5, 7]
    assert_sound(zlib.decompress(first.checkpoints[7]).decode())
    starts = [
        Start(number=number, ca_nm=first.ca_nm[7], checkpoint=first.checkpoints[7])
        for number in (1, 2)
    ]
    second, third = engine.run(starts, 1, seed=0)
    assert 0 < shape_change_nm(second.ca_nm[0], first.ca_nm[7]) < 0.05
    assert shape_change_nm(second.ca_nm[0], third.ca_nm[0]) > 1e-3
    if engine.single_threaded:
        [again] = pickle.loads(pickle.dumps(engine)).run(starts[:1], 1, seed=0)
        assert np.array_equal(again.ca_nm, second.ca_nm)


def test_frames_are_whole_steps_in_ns(chignolin):
    engine = OpenMMEngine(structure=chignolin)
    assert (engine.frame_time, engine.time_unit, engine.steps_per_frame) == (0.1, "ns", 25_000)
    for wrong in (1e-5, 0, np.nan):
        with pytest.raises(foldhop.InputError, match="whole number of 4 fs steps"):
            OpenMMEngine(structure=chignolin, frame_time=wrong)


def test_implicit_solvent_comes_with_a_warning_about_its_kinetics(chignolin):
    assert OpenMMEngine(structure=chignolin).warnings == ()
    [warning] = OpenMMEngine(structure=chignolin, conditions=IMPLICIT).warnings
    assert "timescales are shorter than real ones" in warning


def test_a_long_job_is_announced_with_its_platform_and_time(chignolin, capsys):
    with progress.show():
        OpenMMEngine(structure=chignolin, conditions=IMPLICIT).announce(20_000)
    pattern = r"up to 2000 ns with amber99sbildn .* OpenMM's \w+ platform, .*: about [\d,]+ \w+"
    assert re.search(pattern, capsys.readouterr().err)


@pytest.mark.filterwarnings("ignore::foldhop.FoldhopWarning")
def test_a_tiny_seeded_sampling_gives_times_in_ns(chignolin, chignolin_paths):
    engine = OpenMMEngine(structure=chignolin, conditions=IMPLICIT, frame_time=4e-5)
    basis = foldhop.build_basis(chignolin_paths, threads=1)
    sampling = sample_adaptively(
        engine, basis.intermediates_nm, basis.transform, max_frames=100, threads=1
    )
    assert sampling.frame_time == 4e-5
    assert 0.003 < sampling.simulated_time <= 0.004 + 1e-12
    steps_nm = np.linalg.norm(np.diff(np.concatenate(sampling.ca_nm), axis=1), axis=2)
    assert steps_nm == pytest.approx(0.385, abs=0.035)
    assert sampling.koopman.timescales[0] > 0
    # Four picoseconds say nothing of folding.
    assert not sampling.converged
