"""What every reader does with a file: tell its format, unpack it, and explain a failure."""

import gzip
import os
import threading
import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TypeVar

from foldhop.errors import FoldhopError, InputError, LimitError

MAX_TEXT_BYTES = 256 * 2**20
"""Text formats are parsed whole, in several times their size of memory."""

Reader = TypeVar("Reader")

_PLACES = {
    "structure": "before any trajectory",
    "topology": "with --top",
    "trajectory": "apart from its topology, which goes with --top",
}
_library_lock = threading.RLock()


def extension(path: Path) -> str:
    """The extension in lower case, without any ``.gz``."""
    return Path(path.name.lower().removesuffix(".gz")).suffix


def reader_for(path: Path, readers: Mapping[str, Reader], role: str) -> Reader:
    """The entry of ``readers`` for the extension of ``path``, which must be a file with content."""
    if not path.is_file():
        raise InputError(f"{path} is not a file; check the path of the {role}")
    if extension(path) not in readers:
        raise InputError(
            f"{path} is not a {role} format; use one of {' '.join(readers)}, "
            f"and give the {role} {_PLACES[role]}"
        )
    if path.stat().st_size == 0:
        raise InputError(f"{path} is empty; copy or write it again")
    return readers[extension(path)]


@contextmanager
def reading(name: str | os.PathLike[str]) -> Iterator[None]:
    """Silence a library's warnings, and turn whatever it raises into one line about the file.

    One thread is admitted at a time, as the HDF5 library and the warnings filter require.
    """
    try:
        with _library_lock, warnings.catch_warnings(action="ignore"):
            yield
    except (FoldhopError, MemoryError):
        raise
    except Exception as error:
        reason = " ".join(str(error).split())[:160] or type(error).__name__
        raise InputError(
            f"cannot read {name} ({reason}); check that it is not truncated or damaged, "
            "and that its extension names its format"
        ) from error


def read_text(path: Path) -> str:
    """The text of a plain or gzipped file, in the ASCII that its format and parsers require."""
    opener = gzip.open if path.suffix.lower() == ".gz" else open
    with opener(path, "rt", encoding="utf-8-sig", errors="replace") as file:
        text = file.read(MAX_TEXT_BYTES + 1) if path.stat().st_size <= MAX_TEXT_BYTES else None
    if text is None or len(text) > MAX_TEXT_BYTES:
        raise LimitError(
            f"{path} is past the limit of {MAX_TEXT_BYTES >> 20} MiB for a text format; "
            "remove the solvent, or convert a trajectory to XTC"
        )
    if "\0" in text:
        raise InputError(
            f"{path} is not plain text; save it as UTF-8 if it is UTF-16, "
            "or end its name in .gz if it is gzipped"
        )
    return text.replace("\N{NO-BREAK SPACE}", " ").encode("ascii", "replace").decode()


@contextmanager
def as_file(text: str) -> Iterator[str]:
    """A temporary file of ``text``, for libraries that take nothing but such a path."""
    with TemporaryDirectory(prefix="foldhop-") as folder:
        copy = Path(folder) / "copy"
        copy.write_text(text.rstrip() + "\n", encoding="ascii")
        yield str(copy)
