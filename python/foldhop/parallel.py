"""Where work runs: on how many threads, and whether on a Dask cluster."""

import functools
import importlib
import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, closing, contextmanager
from contextvars import Context, ContextVar
from typing import TYPE_CHECKING, TypeVar

from threadpoolctl import threadpool_limits

from foldhop import progress
from foldhop.errors import InputError

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_client: ContextVar["Client | None"] = ContextVar("client", default=None)


def thread_count(threads: int | None = None) -> int:
    """``threads`` if given, else what `using` set, else the cores that this process may use."""
    if threads is None:
        return _threads.get() or len(os.sched_getaffinity(0))
    if threads < 1:
        raise InputError(f"the number of threads must be at least 1, not {threads}")
    return threads


@contextmanager
def using(threads: int | None = None, client: "Client | None" = None) -> Iterator[None]:
    """Set the threads and the Dask client of everything inside. ``None`` keeps the outer choice."""
    with ExitStack() as stack:
        if client is not None:
            stack.callback(_client.reset, _client.set(client))
        if threads is not None and threads != _threads.get():
            stack.callback(_threads.reset, _threads.set(thread_count(threads)))
            # A limit reaches only the libraries that are loaded, and SciPy has a BLAS of its own.
            importlib.import_module("scipy.linalg")
            stack.enter_context(threadpool_limits(threads))
        yield


def map_tasks(
    function: Callable[[Item], Result], items: Sequence[Item], description: str
) -> Iterator[Result]:
    """Yield ``function(item)`` in order, computed here or on the cluster, with a progress bar.

    Locally the tasks run one after another, so each should keep all threads busy. On a cluster
    each runs on one thread. The function and the items must pickle, and a task must give the same
    result when it is run again.
    """
    if (client := _client.get()) is None:
        results = (function(item) for item in items)
    else:
        from foldhop.cluster import map_remote

        results = map_remote(client, functools.partial(_run_alone, function), items)
    with closing(results), progress.task(description, len(items)) as advance:
        for result in results:
            advance(1)
            yield result


def _run_alone(function: Callable[[Item], Result], item: Item) -> Result:
    """Run a task on one thread and with no client, so that it submits no tasks of its own."""

    def run() -> Result:
        with using(threads=1):
            return function(item)

    return Context().run(run)
