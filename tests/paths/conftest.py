import functools

import pytest

import foldhop


@pytest.fixture(scope="session")
def protein(data):
    """Loads a structure by its name, as one open chain."""

    @functools.cache
    def load(name):
        (file,) = data.glob(f"*/{name}.pdb")
        return foldhop.load_structure(file, chain={"2HBA": "A", "2BEG": "A"}.get(name), reduce=True)

    return load


@pytest.fixture(scope="session")
def default_paths(protein):
    """Samples the paths of a named structure, once."""
    return functools.cache(lambda name: foldhop.sample_paths(protein(name)))
