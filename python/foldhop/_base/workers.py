"""Tasks in other processes on this machine."""

import multiprocessing
import os
import signal
import threading
import time
from collections.abc import Callable, Generator, Sequence
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from typing import Any, TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
Result = TypeVar("Result")

_IDLE_WORKER_S = 2
"""Each holds over 100 MB, which the stages after reading need."""
_inherited = threading.local()


def map_in_processes(
    function: Callable[[Item], Result], items: Sequence[Item], count: int
) -> Generator[Result, None, None]:
    """In new interpreters, which take a second to start."""
    from joblib import Parallel, delayed

    pool = Parallel(
        count,
        return_as="generator",
        batch_size=1,
        initializer=_end_with,
        initargs=(os.getpid(),),
        idle_worker_timeout=_IDLE_WORKER_S,
    )
    return pool(delayed(function)(item) for item in items)


def map_in_forks(
    function: Callable[[Item], Result], items: Sequence[Item], count: int
) -> Generator[Result, None, None]:
    """In copies of this process, which start at once. Only the results must pickle."""
    context, task = multiprocessing.get_context("fork"), lambda index: function(items[index])
    pool = ProcessPoolExecutor(count, context, initializer=_inherit, initargs=(task, os.getpid()))
    try:
        # A copy that is made while a bar is being drawn would wait for standard error forever.
        with tqdm.get_lock():  # type: ignore[no-untyped-call]
            results = pool.map(_run_inherited, range(len(items)))
        yield from results
    except BrokenProcessPool as error:
        raise OSError(
            "a worker process was killed; free some memory, or give --threads 1"
        ) from error
    finally:
        pool.shutdown(cancel_futures=True)


def _inherit(task: Callable[[int], Any], parent: int) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent answers Ctrl-C.
    _end_with(parent)
    _inherited.task = task


def _run_inherited(index: int) -> Any:
    return _inherited.task(index)


def _end_with(parent: int) -> None:
    """Make a worker process end when its parent is killed, not hours later with its task."""

    def watch() -> None:
        while os.getppid() == parent:
            time.sleep(0.1)
        os._exit(1)

    if os.name == "posix":  # Windows keeps reporting a dead parent, or a launcher.
        threading.Thread(target=watch, daemon=True).start()
