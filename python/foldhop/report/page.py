"""From a `Report` to the contents of its files."""

import base64
import csv
import io

import jinja2
import matplotlib.figure
import matplotlib.style
import numpy as np
from matplotlib.backends.backend_agg import FigureCanvasAgg

from foldhop import progress
from foldhop.numbers import rounded, with_error
from foldhop.plots.style import STYLE
from foldhop.report.blocks import Estimate, Figure, Report, Table, Widget

DOTS_PER_INCH = 150
FORMULA_STARTS = ("=", "+", "-", "@")


def render(report: Report) -> dict[str, str | bytes]:
    """The contents of ``report.html``, ``figures/*.png`` and ``tables/*.csv``, by relative path."""
    blocks = [block for section in report.sections for block in section.blocks]
    figures, images = [block for block in blocks if isinstance(block, Figure)], {}
    with progress.task("Drawing the report", len(figures)) as advance:
        for figure in figures:
            images[figure.name] = to_png(figure)
            advance(1)
    page = _templates().get_template("page.html")
    return {
        "report.html": page.render(
            report=report,
            images={name: base64.b64encode(png).decode() for name, png in images.items()},
            scripts=sorted({block.name for block in blocks if isinstance(block, Widget)}),
        ),
        **{f"figures/{name}.png": png for name, png in images.items()},
        **{f"tables/{item.name}.csv": to_csv(item) for item in blocks if isinstance(item, Table)},
    }


def to_png(figure: Figure) -> bytes:
    """Draw a figure in foldhop's style, whatever the user's matplotlib settings are."""
    with matplotlib.style.context(["default", STYLE]), io.BytesIO() as file:
        canvas = matplotlib.figure.Figure(figure.size_inches, DOTS_PER_INCH, layout="constrained")
        figure.draw(canvas)
        FigureCanvasAgg(canvas).print_png(file)  # savefig would draw everything twice
        return file.getvalue()


def to_csv(table: Table) -> str:
    """A table at full precision. Text that a spreadsheet would evaluate gets an apostrophe."""
    columns: list[list[object]] = []
    for title, *cells in zip(table.header, *table.rows, strict=True):
        if estimates := [cell for cell in cells if isinstance(cell, Estimate)]:
            columns.append([title, *(cell.value for cell in estimates)])
            columns.append([f"error of {title}", *(cell.error for cell in estimates)])
        else:
            columns.append([title, *cells])
    with io.StringIO() as file:
        csv.writer(file).writerows(map(_inert, row) for row in zip(*columns, strict=True))
        return file.getvalue()


def _inert(cell: object) -> object:
    if not isinstance(cell, str) or cell.removeprefix("-").isdecimal():  # residue -3 stays -3
        return cell
    return f"'{cell}" if cell.lstrip().startswith(FORMULA_STARTS) else cell


def _shown(cell: object) -> str:
    if not isinstance(cell, Estimate):
        return rounded(cell)
    return rounded(None) if cell.value is None else with_error(cell.value, cell.error)


def _templates() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("foldhop.report", "assets"),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters["shown"] = _shown
    environment.filters["kind"] = lambda block: type(block).__name__
    environment.policies["json.dumps_kwargs"] = {
        "default": lambda array: np.asarray(array).tolist(),
        "separators": (",", ":"),
    }
    return environment
