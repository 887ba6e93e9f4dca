"""Tables as CSV text in which nothing is a formula."""

import csv
import functools
import io
from collections.abc import Iterable

from foldhop.report.blocks import Table, WithError

FORMULA_STARTS = ("=", "+", "-", "@")


def to_csv(table: Table) -> str:
    """A table at full precision, with a column of its own for each error."""
    columns: list[list[object]] = []
    for title, *cells in zip(table.header, *table.rows, strict=True):
        if any(isinstance(cell, WithError) for cell in cells):
            columns.append([title, *(getattr(cell, "value", cell) for cell in cells)])
            columns.append([f"error of {title}", *(getattr(cell, "error", None) for cell in cells)])
        else:
            columns.append([title, *cells])
    return csv_text(zip(*columns, strict=True))


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """Text that a spreadsheet would evaluate gets an apostrophe."""
    with io.StringIO() as file:
        # A figure's table repeats a few texts in thousands of rows.
        text = functools.cache(inert)
        csv.writer(file).writerows(
            [text(cell) if isinstance(cell, str) else cell for cell in row] for row in rows
        )
        return file.getvalue()


def inert(cell: object) -> object:
    """``cell``, or the same text in a form that no spreadsheet evaluates."""
    if not isinstance(cell, str) or cell.removeprefix("-").isdecimal():  # residue -3 stays -3
        return cell
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell
