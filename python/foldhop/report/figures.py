"""A figure as PNG, as SVG at a journal's width, and as the numbers that it shows."""

import io

import matplotlib.figure
import matplotlib.style
from matplotlib.backends.backend_agg import FigureCanvasAgg
from matplotlib.collections import Collection, QuadMesh
from PIL import Image

from foldhop.plots.readback import HEADER, read_back
from foldhop.plots.style import STYLE
from foldhop.report.blocks import Figure
from foldhop.report.tables import csv_text

DOTS_PER_INCH = 200
_MOST_VECTOR_MARKS = 1000


def figure_files(figure: Figure) -> dict[str, bytes]:
    """The content for each ending, in foldhop's style whatever the user's settings are."""
    with matplotlib.style.context(["default", STYLE]), io.BytesIO() as png, io.BytesIO() as svg:
        canvas = matplotlib.figure.Figure(
            figure.printed_inches, DOTS_PER_INCH, layout="constrained"
        )
        figure.draw(canvas)
        # savefig would lay the figure out again for each format.
        pixels, size = FigureCanvasAgg(canvas).print_to_buffer()
        opaque = Image.frombytes("RGB", size, pixels, "raw", "RGBX")
        opaque.save(png, "png", compress_level=3, dpi=(DOTS_PER_INCH, DOTS_PER_INCH))
        canvas.set_layout_engine(None)
        for marks in canvas.findobj(Collection):
            many = isinstance(marks, QuadMesh) or len(marks.get_offsets()) > _MOST_VECTOR_MARKS  # type: ignore[arg-type]
            marks.set_rasterized(many)
        canvas.savefig(svg, format="svg", metadata={"Date": None})
        numbers = csv_text([HEADER, *read_back(canvas)])
        return {"png": png.getvalue(), "svg": svg.getvalue(), "csv": numbers.encode()}
