import pytest

from foldhop import load_structure
from foldhop.dynamics import GoModel


@pytest.fixture(scope="session")
def ww(data):
    return GoModel.from_structure(load_structure(data / "structures/ww.pdb"))


@pytest.fixture(scope="session")
def chignolin(data):
    return GoModel.from_structure(load_structure(data / "structures/5AWL.pdb"))
