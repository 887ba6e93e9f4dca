"""Where work runs: on how many threads, and whether on a Dask cluster."""

import functools
import getpass
import hashlib
import itertools
import os
import socket
import sys
import tempfile
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import CancelledError, Future
from contextlib import ExitStack, closing, contextmanager, suppress
from contextvars import Context, ContextVar
from pathlib import Path
from typing import TYPE_CHECKING, TypeVar

import filelock
from threadpoolctl import threadpool_limits

from foldhop import _core, progress
from foldhop._base import blas, workers
from foldhop._base.checks import whole_number

if TYPE_CHECKING:
    from distributed import Client

Item = TypeVar("Item")
Result = TypeVar("Result")

_threads: ContextVar[int | None] = ContextVar("threads", default=None)
_client: ContextVar["Client | None"] = ContextVar("client", default=None)
_in_worker: ContextVar[bool] = ContextVar("in_worker", default=False)
_in_large_products: ContextVar[bool] = ContextVar("in_large_products", default=False)
_may_fork: ContextVar[bool] = ContextVar("may_fork", default=False)
_abandoned: ContextVar[threading.Event | None] = ContextVar("abandoned", default=None)
_seat = threading.local()
_cores = functools.cache(_core.cores)
_MOST_THREADS_A_CORE = 4
MOST_THREADED_TASKS = 16
"""More would queue for the GIL and hold memory. Each gets its share of the other threads."""
_LARGE_MATRIX = 1500
_DEVICE_GROUPS = ("CUDA_VISIBLE_DEVICES", "HIP_VISIBLE_DEVICES", "SLURM_JOB_ID", "PBS_JOBID")
"""Workers that differ in one of these may mean other devices by the same numbers."""


def thread_count(threads: int | None = None) -> int:
    """``threads`` if given, else what `using` set, else the cores that this process may use."""
    if threads is None:
        return _threads.get() or _cores()
    threads = whole_number(threads, "the number of threads")
    # More would change no result, and thousands would stall the machine.
    return min(threads, _MOST_THREADS_A_CORE * _cores())


def on_cluster() -> bool:
    """Whether `map_tasks` sends its tasks to a Dask cluster."""
    return _client.get() is not None


def worker_count(*, processes: bool = False) -> int:
    """How many tasks `map_tasks` runs side by side, given the same ``processes``."""
    if (client := _client.get()) is not None:
        from foldhop._base.cluster import count_threads

        return max(count_threads(client), 1)
    return thread_count() if processes else 1


def own_device(devices: Sequence[Item]) -> Item | None:
    """The one of a node's ``devices`` that falls to this worker, or ``None`` outside a worker.

    Each worker holds the lowest free number among those that see the same devices, by a lock that
    its death releases. So none shares a device while another is idle, even after a restart.
    """
    if not _in_worker.get() or len(devices) < 2:
        return None
    if not hasattr(_seat, "lock"):
        group = [socket.gethostname(), getpass.getuser(), *map(os.environ.get, _DEVICE_GROUPS)]
        stem = f"foldhop-{hashlib.sha256(repr(group).encode()).hexdigest()[:16]}"
        for number in itertools.count():
            lock = filelock.FileLock(Path(tempfile.gettempdir(), f"{stem}-{number}.lock"))
            with suppress(filelock.Timeout):
                lock.acquire(blocking=False)
                _seat.number, _seat.lock = number, lock
                break
    return devices[_seat.number % len(devices)]


@contextmanager
def using(threads: int | None = None, client: "Client | None" = None) -> Iterator[None]:
    """Set the threads and the Dask client of everything inside. ``None`` keeps the outer choice."""
    with ExitStack() as stack:
        if client is not None:
            stack.callback(_client.reset, _client.set(client))
        if threads is not None and threads != _threads.get():
            stack.callback(_threads.reset, _threads.set(thread_count(threads)))
            stack.enter_context(threadpool_limits(thread_count(), user_api="openmp"))
        stack.enter_context(blas.using())
        yield


@contextmanager
def forking() -> Iterator[None]:
    """Allow `map_forked` its forks. Only a program that knows all its threads can do that."""
    token = _may_fork.set(sys.platform == "linux")  # The system's libraries on macOS forbid it.
    try:
        yield
    finally:
        _may_fork.reset(token)


@contextmanager
def matrices_of(size: int) -> Iterator[None]:
    """Large matrices give BLAS all threads, and tasks then take turns, so that few are held."""
    with ExitStack() as stack:
        if size >= _LARGE_MATRIX:
            stack.enter_context(blas.using(thread_count()))
            stack.callback(_in_large_products.reset, _in_large_products.set(True))
        yield


def map_tasks(
    function: Callable[[Item], Result],
    items: Sequence[Item],
    description: str,
    *,
    threads: bool = False,
    processes: bool = False,
) -> Iterator[Result]:
    """Yield ``function(item)`` in order, computed here or on the cluster, with a progress bar.

    Locally the tasks run one after another, so each should keep all threads busy. Those that cannot
    run side by side instead: in ``threads`` if they are safe there and leave the GIL free, or else
    in ``processes``. In a process, as on a cluster, each has one thread. The function and the items
    must pickle, and a task must give the same result when it is run again.
    """
    alone = functools.partial(_run_alone, function)
    if (client := _client.get()) is not None:
        from foldhop._base.cluster import map_remote

        results = map_remote(client, alone, items)
    elif processes and (count := min(thread_count(), len(items))) > 1:
        results = workers.map_in_processes(alone, items, count)
    elif threads:
        results = map_in_threads(function, items)
    else:
        results = (function(item) for item in items)
    with closing(results), progress.task(description, len(items)) as advance:
        for result in results:
            advance(1)
            yield result


def map_in_threads(
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Generator[Result, None, None]:
    """Yield ``function(item)`` in order, computed in this process and only a few items ahead."""
    count = min(thread_count(), len(items), MOST_THREADED_TASKS)
    if count < 2 or _in_large_products.get():
        yield from map(function, items)
        return
    share, turns, abandoned = thread_count() // count, threading.Semaphore(count), threading.Event()

    def run(item: Item, future: Future[Result]) -> None:
        _threads.set(share)
        _abandoned.set(abandoned)
        try:
            with turns, blas.using():
                stop_if_abandoned()
                future.set_result(function(item))
        except BaseException as error:
            future.set_exception(error)

    # ThreadPoolExecutor refuses work once the main thread has ended, though the caller's runs on.
    pending: deque[Future[Result]] = deque()
    threads: deque[threading.Thread] = deque(maxlen=4 * count)
    with blas.using():
        try:
            for item in items:
                pending.append(Future())
                threads.append(
                    threading.Thread(target=Context().run, args=(run, item, pending[-1]))
                )
                threads[-1].start()
                if len(pending) > 2 * count:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            abandoned.set()
            for thread in filter(threading.Thread.is_alive, threads):
                thread.join()


def map_forked(
    function: Callable[[Item], Result], items: Sequence[Item]
) -> Generator[Result, None, None]:
    """Yield ``function(item)`` in order, for short tasks that hold the GIL and change nothing."""
    count = min(thread_count(), len(items), MOST_THREADED_TASKS)
    if count < 2 or not _may_fork.get() or _in_large_products.get() or on_cluster():
        return (function(item) for item in items)

    def run(item: Item) -> Result:
        _threads.set(1)
        return function(item)

    return workers.map_in_forks(run, items, count)


def stop_if_abandoned() -> None:
    """Ctrl-C reaches only the main thread, so a long task in another asks now and then."""
    if (abandoned := _abandoned.get()) and abandoned.is_set():
        raise CancelledError


def _run_alone(function: Callable[[Item], Result], item: Item) -> Result:
    """Run a task on one thread and with no client, so that it submits no tasks of its own."""

    def run() -> Result:
        _in_worker.set(True)
        with using(threads=1):
            return function(item)

    return Context().run(run)
