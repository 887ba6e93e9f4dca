import pytest

from input_files import villin


@pytest.fixture(scope="session")
def native(tmp_path_factory):
    """Villin with all its atoms: the native structure and the topology of `villin_run`."""
    path = tmp_path_factory.mktemp("native") / "villin.pdb"
    villin().save(path)
    return path
