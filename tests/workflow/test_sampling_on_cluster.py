from functools import partial

import pytest

from foldhop import load_structure
from foldhop.dynamics import GoEngine, GoModel, sample_folding
from foldhop.store import fingerprint


@pytest.mark.filterwarnings("ignore::foldhop.FoldhopWarning")
def test_workers_make_the_same_runs(data, client):
    structure = load_structure(data / "structures/5AWL.pdb")
    engine = GoEngine.for_model(GoModel.from_structure(structure), temperature=1.0)
    sample = partial(sample_folding, engine, max_frames=4000)
    before = client.run(lambda dask_worker: dask_worker.state.executed_count)
    remote = sample(client=client)
    assert client.run(lambda dask_worker: dask_worker.state.executed_count) != before
    assert fingerprint(remote) == fingerprint(sample())
