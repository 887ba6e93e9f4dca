"""Where work runs: on how many threads, and whether on a Dask cluster."""

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from contextvars import ContextVar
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
    threads_token = _threads.set(thread_count(threads))
    client_token = _client.set(client or _client.get())
    try:
        if threads is None:
            yield
        else:
            with threadpool_limits(threads):
                yield
    finally:
        _threads.reset(threads_token)
        _client.reset(client_token)


def map_tasks(
    function: Callable[[Item], Result], items: Sequence[Item], description: str
) -> Iterator[Result]:
    """Yield ``function(item)`` in order, computed here or on the cluster, with a progress bar.

    Locally the tasks run one after another, so each should keep all threads busy. The function
    and the items must pickle, and a task must give the same result when it is run again.
    """
    with progress.task(description, len(items)) as advance:
        for item in items:
            yield function(item)
            advance(1)


@contextmanager
def connect(address: str | None) -> Iterator["Client | None"]:
    """A client of the Dask scheduler at ``address``, or ``None`` where there is no address."""
    if address is None:
        yield None
        return
    from distributed import Client

    with Client(address, set_as_default=False) as client:
        yield client
