"""The threads of the BLAS libraries, which are one setting for the whole process.

NumPy and SciPy each bring a pool whose idle threads spin. On the small products that fill most of
an analysis the two starve each other, so foldhop holds both at one thread and shares out tasks.
"""

import functools
import importlib
import threading
from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, contextmanager
from typing import Any

from threadpoolctl import ThreadpoolController


class _Hold:
    """The first to come sets the limit and the last to leave lifts it, in whichever threads."""

    def __init__(self) -> None:
        self._lock, self._count, self._limit = threading.Lock(), 0, ExitStack()

    @contextmanager
    def __call__(self) -> Iterator[None]:
        with self._lock:
            if not self._count:
                self._limit.enter_context(limited_to(1))
            self._count += 1
        try:
            yield
        finally:
            with self._lock:
                self._count -= 1
                if not self._count:
                    self._limit.close()


one_thread = _Hold()


def limited_to(threads: int) -> AbstractContextManager[Any]:
    """Use it only inside `one_thread`, which puts the user's setting back."""
    return _libraries().limit(limits=threads)


@functools.cache
def _libraries() -> Any:
    importlib.import_module("scipy.linalg")  # Only loaded libraries are found.
    return ThreadpoolController().select(user_api="blas")
