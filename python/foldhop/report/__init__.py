"""Reports: one offline HTML page, with its figures as PNG and SVG and its tables as CSV."""

from foldhop.report.blocks import (
    Command,
    Facts,
    Figure,
    Note,
    Report,
    Section,
    Table,
    Widget,
    WithError,
)
from foldhop.report.page import render

__all__ = [
    "Command",
    "Facts",
    "Figure",
    "Note",
    "Report",
    "Section",
    "Table",
    "Widget",
    "WithError",
    "render",
]
