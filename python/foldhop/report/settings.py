"""The last section of a report: what is needed to repeat it."""

import platform
from collections.abc import Mapping
from importlib.metadata import version

from foldhop import _core
from foldhop.report.blocks import Section, Table

LIBRARIES = ("numpy", "scipy", "deeptime", "mdtraj", "matplotlib")


def settings_section(settings: Mapping[str, object], name: str = "settings") -> Section:
    """A table of ``settings`` and of the versions in use, exported as ``tables/<name>.csv``."""
    versions = {"foldhop": _core.VERSION, "Python": platform.python_version()}
    versions |= {library: version(library) for library in LIBRARIES}
    rows = [(label, "–" if value is None else str(value)) for label, value in settings.items()]
    rows += [(f"version of {program}", number) for program, number in versions.items()]
    table = Table(name, "Settings and versions.", ("setting", "value"), rows, max_shown=len(rows))
    return Section("Settings", [table])
