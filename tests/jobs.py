"""Small jobs through the workflow, and ways to compare what they leave."""

import warnings

import pytest
from click.testing import CliRunner

import foldhop
from foldhop.cli import main


def command(*arguments):
    """Run ``foldhop`` in this process."""
    return CliRunner().invoke(
        main, [str(argument) for argument in arguments], catch_exceptions=False
    )


def quietly(function, *arguments, **options):
    with warnings.catch_warnings(action="ignore", category=foldhop.FoldhopWarning):
        return function(*arguments, **options)


def outputs(directory):
    """The content of each file that a user sees, by its path."""
    files = (path for path in directory.rglob("*") if path.is_file())
    return {
        path.relative_to(directory).as_posix(): path.read_bytes()
        for path in files
        if "foldhop-store" not in path.parts
    }


def leaves(tree, name=""):
    """A nested summary as one flat dictionary."""
    if not isinstance(tree, dict | list):
        return {name: tree}
    branches = tree.items() if isinstance(tree, dict) else enumerate(tree)
    return {k: v for key, item in branches for k, v in leaves(item, f"{name}.{key}").items()}


def assert_same_to_rounding(summary, expected):
    assert leaves(summary) == {
        key: pytest.approx(value, rel=1e-6, abs=1e-9) if isinstance(value, float) else value
        for key, value in leaves(expected).items()
    }
