"""Arguments and options that mean the same in every command."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

FILE = click.Path(exists=True, dir_okay=False, path_type=Path)
POSITIVE = click.FloatRange(min=0, min_open=True)
COUNT = click.IntRange(min=1)

directory = click.argument(
    "directory", metavar="DIR", type=click.Path(exists=True, file_okay=False, path_type=Path)
)
output = click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Directory for the results.",
)
top = click.option("--top", type=FILE, help="Topology of the trajectories.")
chain = click.option("--chain", metavar="ID", help="Chain to use, where there are several.")
residues = click.option(
    "--residues", metavar="FIRST-LAST", help="Residues to use, in the file's numbering: 1-39."
)
dt = click.option(
    "--dt", metavar="TIME", help="Time between frames, such as 200ps. [default: the files']"
)
lag = click.option(
    "--lag", metavar="TIME", help="Lag time, such as 100ns or 20frames. [default: from the data]"
)
stride = click.option("--stride", metavar="K", type=COUNT, default=1, help="Use every Kth frame.")
temperature = click.option(
    "--temperature",
    metavar="T",
    type=POSITIVE,
    help="Reduced temperature of the built-in model. [default: the folding temperature]",
)
SEED = click.IntRange(min=0, max=2**32 - 1)
seed = click.option("--seed", metavar="N", type=SEED, default=0, help="Seed of every random step.")

_threads = click.option(
    "--threads", metavar="N", type=COUNT, help="Threads on this machine. [default: all cores]"
)
_scheduler = click.option("--scheduler", metavar="ADDRESS", help="Dask scheduler to send work to.")


def threads(command: Callable[..., None]) -> Callable[..., None]:
    """Add ``--threads``, and run the command under it. The command does not receive it."""

    @functools.wraps(command)
    def limited(threads: int | None, **arguments: Any) -> None:
        from foldhop import parallel

        if threads is not None:
            # Some libraries bring their own OpenMP, which reads this when it is loaded.
            os.environ["OMP_NUM_THREADS"] = str(parallel.thread_count(threads))
        with parallel.using(threads):
            command(**arguments)

    return _threads(limited)


def scheduler(command: Callable[..., None]) -> Callable[..., None]:
    """Add ``--scheduler``, and run the command with its client. The command does not receive it."""

    @functools.wraps(command)
    def connected(scheduler: str | None, **arguments: Any) -> None:
        if scheduler is None:
            return command(**arguments)
        from foldhop import cluster, parallel

        with cluster.connect(scheduler) as client, parallel.using(client=client):
            return command(**arguments)

    return _scheduler(connected)
