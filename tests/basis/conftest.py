import numpy as np
import pytest

import foldhop
from foldhop.dynamics import GoModel, rough_folding_temperature, simulate


@pytest.fixture(scope="session")
def paths(data):
    return foldhop.sample_paths(foldhop.load_structure(data / "structures/1L2Y.pdb"), 12)


@pytest.fixture(scope="session")
def basis(paths):
    return foldhop.build_basis(paths)


@pytest.fixture(scope="session")
def runs(paths):
    """(16, 1000, N, 3) plain dynamics near the folding temperature."""
    model = GoModel.from_structure(paths.structure)
    starts = np.repeat(model.native_nm[None], 16, axis=0)
    return simulate(model, starts, rough_folding_temperature(model), 1100, 50, 5).ca_nm[:, 100:]
