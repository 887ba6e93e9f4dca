"""Rotatable Cα traces."""

from collections.abc import Mapping, Sequence

import numpy as np

from foldhop.arrays import Floats
from foldhop.report.blocks import Widget


def structure_viewer(caption: str, labels: Sequence[str], models: Mapping[str, Floats]) -> Widget:
    """A panel for each title of ``models``, with a slider through its (M, N, 3) structures in nm.

    The panels turn together, and start with the widest face of the very last structure in view.
    """
    centred = {title: xyz - xyz.mean(axis=1, keepdims=True) for title, xyz in models.items()}
    view = np.linalg.svd(list(centred.values())[-1][-1], full_matrices=False).Vh
    view[2] = np.cross(view[0], view[1])  # A reflection would show the mirror image.
    panels = [
        {"title": title, "models": np.rint(100 * xyz @ view.T).astype(int)}
        for title, xyz in centred.items()
    ]
    return Widget("structures", caption, {"labels": labels, "unitsPerNm": 100, "panels": panels})
