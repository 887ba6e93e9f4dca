"""What a report is made of. Every string in here is text, never markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    import matplotlib.figure


@dataclass(frozen=True)
class Note:
    """A statement set off from the text, coloured by how far the result can be trusted."""

    text: str
    tone: Literal["good", "caution", "bad"] = "caution"


@dataclass(frozen=True)
class Facts:
    """A row of headline numbers, as ``{label: value with its unit}``."""

    values: Mapping[str, str]


@dataclass(frozen=True)
class Figure:
    """A picture in the page and in ``figures/<name>.png``. ``draw`` fills an empty figure."""

    name: str
    caption: str
    draw: Callable[["matplotlib.figure.Figure"], object]
    size_inches: tuple[float, float] = (9.0, 3.6)


@dataclass(frozen=True)
class Estimate:
    """A table cell: ``value ± error`` in the page, and two columns in the CSV file."""

    value: float | None
    error: float | None


@dataclass(frozen=True)
class Table:
    """Strings, numbers, estimates or ``None``, rounded in the page and exact in its CSV file."""

    name: str
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[object]]
    max_shown: int = 30
    """The page shows this many rows; the CSV file has them all."""


@dataclass(frozen=True)
class Widget:
    """An interactive view, by the trusted files ``assets/<name>.html`` and ``assets/<name>.js``.

    The script sets ``widgets.<name> = (element, data) => {...}``. ``data`` is anything that JSON
    holds, NumPy arrays included; the script must put its strings in the page as text.
    """

    name: str
    caption: str
    data: object


Block: TypeAlias = str | Note | Facts | Figure | Table | Widget
"""A plain string is a paragraph."""


@dataclass(frozen=True)
class Section:
    """A titled part of a report."""

    title: str
    blocks: Sequence[Block]


@dataclass(frozen=True)
class Report:
    """A whole page."""

    title: str
    subtitle: str
    sections: Sequence[Section]
