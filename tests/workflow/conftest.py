import pytest


@pytest.fixture(scope="session")
def client():
    """A real scheduler with two worker processes on loopback."""
    distributed = pytest.importorskip("distributed")
    with (
        distributed.LocalCluster(
            n_workers=2,
            threads_per_worker=1,
            host="127.0.0.1",
            dashboard_address=None,
            scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
            # Dask would cap BLAS itself, and hide whether foldhop does.
            env={"OPENBLAS_NUM_THREADS": "2", "OMP_NUM_THREADS": "2"},
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client
