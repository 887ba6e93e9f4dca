"""Reports: one offline HTML page, with its figures as PNG and its tables as CSV."""

from foldhop.report.blocks import Estimate, Facts, Figure, Note, Report, Section, Table, Widget
from foldhop.report.page import render

__all__ = ["Estimate", "Facts", "Figure", "Note", "Report", "Section", "Table", "Widget", "render"]
