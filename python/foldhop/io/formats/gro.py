"""GROMACS's GRO files, through mdtraj."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from foldhop.io.files import as_file, read_text

_NOT_A_TIME = re.compile(r"t=(?! *\d+\.\d)")


@contextmanager
def open_gro(path: Path) -> Iterator[Any]:
    """mdtraj's file object. It fails on a title with ``t=`` before anything but a time."""
    from mdtraj.formats import GroTrajectoryFile

    with as_file(_NOT_A_TIME.sub("t ", read_text(path))) as copy, GroTrajectoryFile(copy) as file:
        yield file
