"""From a `Report` to the contents of its files."""

import base64

import jinja2
import numpy as np

from foldhop import progress
from foldhop._base import parallel
from foldhop._base.numbers import rounded, with_error
from foldhop.report.blocks import Figure, Report, Table, Widget, WithError
from foldhop.report.tables import to_csv


def render(report: Report) -> dict[str, str | bytes]:
    """The contents of ``report.html``, ``figures/*`` and ``tables/*.csv``, by relative path."""
    from foldhop.report.figures import figure_files

    blocks = [block for section in report.sections for block in section.blocks]
    figures, drawn = [block for block in blocks if isinstance(block, Figure)], {}
    with progress.task("Drawing the report", len(figures)) as advance:
        for figure, files in zip(figures, parallel.map_forked(figure_files, figures), strict=True):
            drawn[figure.name] = files
            advance(1)
    tables = [block for block in blocks if isinstance(block, Table) and block.name]
    page = _templates().get_template("page.html")
    return {
        "report.html": page.render(
            report=report,
            images={name: base64.b64encode(files["png"]).decode() for name, files in drawn.items()},
            scripts=sorted({block.name for block in blocks if isinstance(block, Widget)}),
        ),
        **{f"figures/{name}.{end}": file for name in drawn for end, file in drawn[name].items()},
        **{f"tables/{table.name}.csv": to_csv(table) for table in tables},
    }


def _columns(table: Table) -> list[tuple[str, bool, list[str]]]:
    """Those of the page: the heading, whether it holds text, and the cells."""
    order = np.arange(len(table.rows))
    if table.importance is not None:
        order = np.argsort(-np.asarray(table.importance, float), kind="stable")
    rows = [table.rows[index] for index in order[: table.max_shown]]
    return [
        (title, any(isinstance(x, str) for x in cells), [_shown(x, table.decimals) for x in cells])
        for name, *cells in zip(table.header, *rows, strict=True)
        if (title := table.titles.get(name, name)) and any(map(_is_known, cells))
    ]


def _is_known(cell: object) -> bool:
    return _shown(cell, None) != rounded(None)


def _shown(cell: object, decimals: int | None) -> str:
    if isinstance(cell, WithError):
        return rounded(None) if cell.value is None else with_error(cell.value, cell.error)
    if decimals is not None and isinstance(cell, float | np.floating) and abs(float(cell)) < 10:
        return f"{cell:z.{decimals}f}"
    return rounded(cell)


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("foldhop.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["columns"] = _columns
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.policies["json.dumps_kwargs"] = {
        "default": lambda array: np.asarray(array).tolist(),
        "separators": (",", ":"),
    }
    return environment
