"""Progress of long steps. Stages announce it here, and only a caller who asks sees it."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

_shown = ContextVar("shown", default=False)


@contextmanager
def show() -> Iterator[None]:
    """Draw progress bars on standard error, where that is a terminal, and print notes there."""
    token = _shown.set(True)
    try:
        yield
    finally:
        _shown.reset(token)


@contextmanager
def task(description: str, total: float | None) -> Iterator[Callable[[float], object]]:
    """Announce a step, and yield the function that adds to its finished amount."""
    with tqdm(
        desc=description,
        total=total,
        disable=None if _shown.get() else True,
        leave=False,
        delay=0.3,
        bar_format="{l_bar}{bar}| {elapsed}<{remaining}" if total else "{desc}: {n_fmt} {elapsed}",
    ) as bar:
        yield bar.update


def note(message: str) -> None:
    """Tell a watching user something that cannot wait for the result, such as a time estimate."""
    if _shown.get():
        tqdm.write(message, file=sys.stderr)
