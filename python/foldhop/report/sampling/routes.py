"""The section on the free energy where routes part."""

from typing import TYPE_CHECKING

from foldhop.dynamics.headline import RouteSurface
from foldhop.plots.common import plot_free_energy
from foldhop.report.blocks import Figure, Section

if TYPE_CHECKING:
    import matplotlib.figure


def routes_section(surface: RouteSurface) -> Section:
    """The free energy over Q and the lead of one element over another."""

    def draw(figure: "matplotlib.figure.Figure") -> None:
        ax = figure.subplots()
        mesh = plot_free_energy(ax, surface.shares, surface.q_edges, surface.lead_edges)
        ax.set(xlabel="Q", ylabel="Q of the first element − Q of the second")
        figure.colorbar(mesh, label="free energy (kT)")

    caption = (
        f"The two main routes part. Folding begins with {surface.first} in the upper half, and "
        f"with {surface.second} in the lower."
    )
    return Section("Where the routes part", [Figure("route_surface", caption, draw, (5.5, 3.6))])
