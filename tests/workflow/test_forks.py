import os
import signal
import subprocess
import sys

import pytest

from foldhop._base import parallel
from foldhop.errors import InputError, StoreError
from foldhop.store import RunDirectory
from jobs import outputs

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")

WAITING = """
import os, time
from foldhop._base import parallel
def task(_):
    os.write(1, b"begun\\n")
    time.sleep(0.3)
try:
    with parallel.using(threads=2), parallel.forking():
        list(parallel.map_forked(task, range(10_000)))
except KeyboardInterrupt:
    pass
"""


def forked(function, items):
    with parallel.using(threads=2), parallel.forking():
        return list(parallel.map_forked(function, items))


def test_closures_run_in_order_in_other_processes_on_one_thread_each():
    items = [lambda value=value: value for value in range(30)]
    done = forked(lambda item: (item(), os.getpid(), parallel.thread_count()), items)
    order, workers, threads = zip(*done, strict=True)
    assert order == tuple(range(30))
    assert os.getpid() not in workers
    assert set(threads) == {1}


def test_a_users_program_is_never_forked():
    with parallel.using(threads=2):
        assert set(parallel.map_forked(lambda _: os.getpid(), range(4))) == {os.getpid()}


def test_an_error_or_a_killed_worker_reaches_the_caller():
    with pytest.raises(InputError, match="from 1 up"):
        forked(parallel.thread_count, [1, 0])
    with pytest.raises(OSError, match="was killed"):
        forked(lambda _: os.kill(os.getpid(), signal.SIGKILL), range(4))


def test_the_directory_stays_locked_after_the_workers_have_gone(tmp_path):
    with RunDirectory.locked(tmp_path):
        forked(abs, range(4))
        with pytest.raises(StoreError, match="another foldhop"), RunDirectory.locked(tmp_path):
            pass


@pytest.mark.parametrize(
    ("send", "number"), [("killpg", "SIGINT"), ("kill", "SIGKILL")], ids=["Ctrl-C", "kill"]
)
def test_workers_end_quietly_with_their_parent(send, number):
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "start_new_session": True}
    with subprocess.Popen([sys.executable, "-c", WAITING], **pipes) as parent:
        for _ in range(4):
            parent.stdout.readline()
        getattr(os, send)(parent.pid, getattr(signal, number))
        # The pipes close only when the last worker has ended.
        assert b"Traceback" not in parent.communicate(timeout=120)[1]


def test_the_command_writes_the_same_bytes_on_one_thread_and_on_several(data, tmp_path):
    folder = data / "trajectories/glu7"
    line = sys.executable, "-m", "foldhop", "run", folder / "helix.pdb", folder / "run.xtc"
    for threads in "1", "3":
        options = "--stride", "4", "--threads", threads, "-o", tmp_path / threads
        subprocess.run([*line, *options], check=True, capture_output=True)
    alone, several = outputs(tmp_path / "1"), outputs(tmp_path / "3")
    assert sum(name.endswith(".svg") for name in alone) > 5
    assert [name for name in alone | several if alone.get(name) != several.get(name)] == []
