"""What to call a state, from where it lies and where its traffic goes."""

from typing import Literal, TypeAlias

import numpy as np

from foldhop import markov
from foldhop.arrays import Floats
from foldhop.mechanism.routes import net_flux

Label: TypeAlias = Literal["folded", "unfolded", "intermediate", "trap"]

AT_END = 0.25
"""A state with this share of its frames beyond an end lies at that end."""
OFF_PATHWAY = 0.1


def place_states(places: Floats) -> list[Label]:
    """Name S states from the (S, 4) weight that each has between the ends, at the unfolded end, at
    the folded end and in a false fold.

    Over a low barrier, few frames of any state are beyond an end. The state that holds most of
    them then lies there too.
    """
    shares = places / places.sum(axis=1, keepdims=True)
    at_ends = places[:, 1:3]
    lies = (shares[:, 1:3] >= AT_END) | (at_ends > at_ends.sum(axis=0) / 2)
    # A thin tail does not make an intermediate an end.
    lies &= shares[:, 1:3] >= AT_END**3
    is_folded = lies[:, 1] & (~lies[:, 0] | (at_ends[:, 1] > at_ends[:, 0]))
    kinds = [shares[:, 3] > 0.5, is_folded, lies[:, 0]]
    return np.select(kinds, ["trap", "folded", "unfolded"], "intermediate").tolist()


def mark_traps(labels: list[Label], fluxes: Floats, order: Floats) -> list[Label]:
    """Call those states traps that folding passes by, given the (S, S) equilibrium ``fluxes``.

    ``order`` is the sum of the squared probabilities of each state's contacts. At the unfolded end
    it tells a misfolded state, with lasting contacts, from a mere part of the unfolded chain.
    """
    unfolded, folded = (np.array(labels) == end for end in ("unfolded", "folded"))
    if not (unfolded.any() and folded.any()):
        return labels
    committor = markov.committor(fluxes, unfolded, folded)
    onward = net_flux(fluxes, committor).sum(axis=1)
    is_bypassed = onward < OFF_PATHWAY * np.minimum(onward[unfolded].sum(), fluxes.sum(axis=1))
    gateway = np.where(unfolded, onward, -1).argmax()
    is_ordered = order - order[gateway] > OFF_PATHWAY * abs(order[folded].max() - order[gateway])
    is_trap = is_bypassed & np.where(unfolded, is_ordered, ~folded & (committor < 1 - OFF_PATHWAY))
    return ["trap" if trap else label for label, trap in zip(labels, is_trap, strict=True)]
