"""The order in which contacts form."""

import numpy as np
from matplotlib.axes import Axes
from matplotlib.image import AxesImage
from matplotlib.patches import Rectangle

from foldhop.mechanism.order import ContactOrder
from foldhop.plots.common import plot_contact_map
from foldhop.plots.style import GREY, colour, literal
from foldhop.structure import Structure


def plot_contact_order(ax: Axes, order: ContactOrder, structure: Structure) -> AxesImage:
    """The probability of each native contact on transition paths, with the elements framed."""
    values = np.full(order.ensemble.contact_map.shape, np.nan)
    i, j = order.pairs.T
    values[i, j] = values[j, i] = order.ensemble.contact_map[i, j]
    image = plot_contact_map(ax, values, structure.labels, cmap="viridis")
    for index, element in enumerate(order.elements):
        corner, size = element.pairs.min(axis=0) - 0.5, np.ptp(element.pairs, axis=0) + 1
        ax.add_patch(Rectangle(corner, *size, fill=False, color=colour(index), linewidth=1.5))
    ax.set(xlabel="residue", ylabel="residue")
    return image


def plot_element_progress(ax: Axes, order: ContactOrder) -> None:
    """The Q of each element against that of the whole chain, on transition paths."""
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    for index, (element, q) in enumerate(zip(order.elements, order.element_q, strict=True)):
        ax.plot(order.q, q, "o-", color=colour(index), label=literal(element.name))
    ax.set(xlabel="Q of the chain", ylabel="Q of the element", xlim=(0, 1), ylim=(0, 1.02))
    if order.elements:
        ax.legend(loc="lower right")
