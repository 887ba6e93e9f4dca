"""What a report is made of. Every string in here is text, never markup."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Literal, TypeAlias

if TYPE_CHECKING:
    import matplotlib.figure

COLUMNS_MM = 85, 114, 178
"""One column, one and a half, and two."""
_PRINTED_MM_PER_INCH = 21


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
    """A picture in the page and in ``figures/<name>.*``. ``draw`` fills an empty figure."""

    name: str
    caption: str
    draw: Callable[["matplotlib.figure.Figure"], object]
    size_inches: tuple[float, float] = (9.0, 3.6)
    """On a screen, at 100 pixels an inch."""

    @property
    def printed_inches(self) -> tuple[float, float]:
        """The same shape, in the column of a journal that keeps its text nearest to that size."""
        width, height = self.size_inches
        column = min(COLUMNS_MM, key=lambda mm: abs(mm - _PRINTED_MM_PER_INCH * width)) / 25.4
        return column, column * height / width


@dataclass(frozen=True)
class Command:
    """A line to copy into a shell."""

    text: str


@dataclass(frozen=True)
class WithError:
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


Block: TypeAlias = str | Note | Command | Facts | Figure | Table | Widget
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
