import pytest

import foldhop


@pytest.fixture(scope="session")
def chignolin(data):
    return foldhop.load_structure(data / "structures/5AWL.pdb")


@pytest.fixture(scope="session")
def chignolin_paths(chignolin):
    return foldhop.sample_paths(chignolin, 4, threads=1)
