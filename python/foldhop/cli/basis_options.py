"""What ``foldhop paths`` and ``foldhop run`` share: the native structure and the basis."""

import functools
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import click

from foldhop.cli import options

_NATIVE = [
    click.argument("native", metavar="NATIVE", required=False),
    click.option("--example", metavar="NAME", help="Use an example in place of NATIVE: villin."),
    options.chain,
    options.residues,
]
_BASIS = [
    click.option(
        "--paths", "n_paths", metavar="N", type=options.COUNT, help="Folding paths. [default: 100]"
    ),
    click.option(
        "--preset",
        type=click.Choice(["default", "paper"]),
        help="paper: the published objective and constants, and --metric sch.",
    ),
    click.option(
        "--max-hop",
        metavar="SCH",
        type=options.POSITIVE,
        help="Longest step along a path. [default: 0.15]",
    ),
    click.option(
        "--metric",
        metavar="NAME",
        help="kinetic, distance, soft-hops, sch (the paper's) or hamming. [default: kinetic]",
    ),
    click.option(
        "--functions",
        "n_functions",
        metavar="N",
        type=int,
        help="The most Gaussians. [default: one for each Cα pair, 200 to 640]",
    ),
    click.option(
        "--with-distances/--without-distances",
        default=None,
        help="Add the inverse Cα distances to the basis. [default: without]",
    ),
    click.option(
        "--seed", metavar="N", type=options.SEED, help="Seed of every random step. [default: 0]"
    ),
]


def native(command: Callable[..., None]) -> Callable[..., None]:
    """Add NATIVE, ``--chain`` and ``--residues``, and ``--example``, which replaces all three."""

    @functools.wraps(command)
    def resolved(example: str | None, **arguments: Any) -> None:
        if (example is None) == (arguments["native"] is None):
            raise click.UsageError("give either a native structure or --example villin")
        if example is not None:
            from foldhop.io import example_path, load_structure

            selection = arguments.pop("chain"), arguments.pop("residues")
            structure = load_structure(example_path(example), *selection)
            arguments["native"] = replace(structure, name=example)
        command(**arguments)

    return _apply(_NATIVE, resolved)


def basis(command: Callable[..., None]) -> Callable[..., None]:
    """Add the options of the paths and the basis. One that is not given is ``None``."""
    return _apply(_BASIS, command)


def describe_basis(summary: dict[str, Any]) -> tuple[str, str]:
    """The basis, as a row of a command's result."""
    basis, n_paths = summary["basis"], summary["paths"]["n_paths"]
    return "Basis", (
        f"{basis['n_functions']:,} functions on {basis['n_centres']:,} centres from "
        f"{n_paths:,} paths (metric: {basis['metric']})"
    )


def _apply(decorators: list[Any], command: Callable[..., None]) -> Callable[..., None]:
    return functools.reduce(lambda inner, decorate: decorate(inner), reversed(decorators), command)
