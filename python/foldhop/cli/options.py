"""Arguments and options that mean the same in every command."""

import functools
import os
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeAlias

import click

from foldhop.workflow.settings import COUNT, Settings

TRAJECTORY = click.Path(exists=True)
"""A DTR trajectory is a folder."""
FOLDER = click.Path(exists=True, file_okay=False, path_type=Path)

Command: TypeAlias = Callable[..., None]

directory = click.argument("directory", metavar="DIR", type=FOLDER)
output = click.option(
    "-o",
    "--output",
    metavar="DIR",
    type=click.Path(file_okay=False, path_type=Path),
    required=True,
    help="Directory for the results.",
)


def command(name: str) -> Callable[[Command], click.Command]:
    """A command with ``--threads`` and its `Settings`. It receives those that were given."""
    known = Settings.options(name)

    def decorate(function: Command) -> click.Command:
        @functools.wraps(function)
        def given(threads: int | None, **arguments: Any) -> None:
            from foldhop._base import parallel

            if threads is not None:
                # Some libraries bring their own OpenMP, which reads this when it is loaded.
                os.environ["OMP_NUM_THREADS"] = str(parallel.thread_count(threads))
            unset = [key for key in known if arguments[key] in (None, ())]
            with parallel.using(threads), parallel.forking():
                function(**{key: value for key, value in arguments.items() if key not in unset})

        made = click.command(name)(given)
        for key, field in known.items():
            about = field.metadata
            parsing = {"help": about["commands"][name], **about["click"]}
            default = {} if parsing.get("required") else {"default": None}
            click.option(about["flag"], key, **default, **parsing)(made)
        threads = "Threads on this machine. [default: all cores]"
        return click.option("--threads", metavar="N", type=COUNT, help=threads)(made)

    return decorate


def native(command: Command) -> Command:
    """Add NATIVE, and ``--example`` in its place."""

    @click.argument("native", metavar="NATIVE", required=False)
    @click.option("--example", metavar="NAME", help="In place of NATIVE: hairpin or villin.")
    @functools.wraps(command)
    def resolved(example: str | None, **arguments: Any) -> None:
        if (example is None) == (arguments["native"] is None):
            raise click.UsageError("give either a native structure or --example hairpin")
        if example is not None:
            arguments["native"] = f"example:{example}"
        command(**arguments)

    return resolved


def scheduler(command: Command) -> Command:
    """Add ``--scheduler``, and run the command with its client. The command does not receive it."""

    @click.option("--scheduler", metavar="ADDRESS", help="Dask scheduler to send work to.")
    @functools.wraps(command)
    def connected(scheduler: str | None, **arguments: Any) -> None:
        if scheduler is None:
            return command(**arguments)
        from foldhop._base import cluster, parallel

        with cluster.connect(scheduler) as client, parallel.using(client=client):
            return command(**arguments)

    return connected
