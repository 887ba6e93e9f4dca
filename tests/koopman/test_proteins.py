"""A real trajectory that is far too short for its features."""

import mdtraj
import numpy as np
import pytest
from scipy.spatial.distance import pdist

from foldhop import fit_koopman


@pytest.mark.filterwarnings("ignore::foldhop.FoldhopWarning")
def test_distances_of_ci2_give_the_counted_timescale(data):
    folder = data / "trajectories/ci2"
    ca_nm = mdtraj.load(next(folder.glob("*.dcd")), top=folder / "native.gro").xyz[:, ::2]
    distances = np.array([pdist(frame) for frame in ca_nm])
    model = fit_koopman(1 / distances, 5)
    assert 30 < model.timescales[0] < 60  # 44 by counting
    assert fit_koopman(1 / distances, 5, epsilon=1e-6).timescales[0] > 100

    native = pdist(mdtraj.load(folder / "native.gro").xyz[0, ::2])
    q = np.mean(distances[:, native < 1] < 1.2 * native[native < 1], axis=1)
    assert abs(np.corrcoef(model.transform(1 / distances)[:, 0], q)[0, 1]) > 0.95
