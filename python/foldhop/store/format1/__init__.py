"""Results of format 1, brought to today's types as they are read. The files stay as they are.

Each module here holds the migrations of one area. A migration changes the stored fields of one
type, wherever that type occurs, and runs before those of the types inside it.
"""

import functools
import importlib
import pkgutil
from collections.abc import Callable
from typing import Any, TypeAlias

from foldhop.findings import Reported

Json: TypeAlias = dict[str, Any]
"""Stored fields, with arrays in their places. Infinity and NaN are strings, which `float` reads."""
Stages: TypeAlias = Callable[[str], Any]
"""Gives the stored fields of another stage of format 1 in the directory, or ``None``."""
Migration: TypeAlias = Callable[[Json, Stages], Json]

_MIGRATIONS: dict[type, Migration] = {}


def upgrades(kind: type) -> Callable[[Migration], Migration]:
    """Mark the function that turns the old fields of ``kind`` into today's."""
    return lambda migration: _MIGRATIONS.setdefault(kind, migration)


def upgrade(kind: type, fields: Json, stages: Stages) -> Json:
    """Today's fields of ``kind``. Any ``warnings`` that are left become its findings."""
    _import_areas()
    if kind in _MIGRATIONS:
        fields = _MIGRATIONS[kind](fields, stages)
    if issubclass(kind, Reported) and "warnings" in fields:
        fields["findings"] = [*fields.get("findings", ()), *map(finding, fields.pop("warnings"))]
    return fields


def finding(text: str, severity: str = "warning", code: str = "format-1") -> Json:
    """The fields of a finding that was stored as a sentence."""
    return {"code": code, "severity": severity, "template": "{text}", "values": {"text": text}}


@functools.cache
def _import_areas() -> None:
    for module in pkgutil.iter_modules(__path__):
        importlib.import_module(f"{__name__}.{module.name}")
