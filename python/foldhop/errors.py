"""Exceptions and warnings. A message gives the value, the expectation and the remedy."""

import warnings
from collections.abc import Iterable
from numbers import Integral


class FoldhopError(Exception):
    """The base of every error that foldhop raises on purpose."""


class InputError(FoldhopError, ValueError):
    """A file, array or setting cannot be used as given."""


class LimitError(InputError):
    """The input is well formed but past a stated limit of size."""


class DataError(FoldhopError):
    """The trajectories cannot support the estimate that was asked for."""


class SimulationError(FoldhopError):
    """A simulation blew up or could not be set up."""


class StoreError(FoldhopError):
    """A run directory cannot be read or written."""


class FoldhopWarning(UserWarning):
    """A result stands, with a caveat that belongs beside its numbers."""


def warn_all(messages: Iterable[str]) -> None:
    """Raise a result's ``warnings`` at the caller of the public function that made it."""
    for message in messages:
        warnings.warn(message, FoldhopWarning, stacklevel=3)


def check_seed(seed: int) -> None:
    """Refuse a seed that the core's generators cannot take."""
    if not (isinstance(seed, Integral) and 0 <= seed < 2**64):
        raise InputError(f"the seed must be an integer from 0 to 2**64 − 1, not {seed}")
