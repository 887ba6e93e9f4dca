"""The rule that calls a state folded, unfolded, an intermediate or a trap."""

from typing import Literal, TypeAlias

import numpy as np

from foldhop import markov
from foldhop.arrays import Booleans, Floats
from foldhop.mechanism.routes import net_flux

Label: TypeAlias = Literal["folded", "unfolded", "intermediate", "trap"]

MIN_FOLDED_Q = 0.5
MAX_UNFOLDED_Q = 0.7
"""As a share of the highest Q."""
MIN_SHARE = 0.1
FOLDED_Q_MARGIN = 0.1
UNFOLDED_ORDER_MARGIN = 0.05
OFF_PATHWAY = 0.1
TRAP_LAGS = 2


def spans_folding(q: Floats) -> bool:
    """Whether states with these mean Q include both a folded and an unfolded one."""
    return bool(q.max() >= MIN_FOLDED_Q and q.min() <= MAX_UNFOLDED_Q * q.max())


def label_states(
    q: Floats, order: Floats, populations: Floats, fluxes: Floats, long_lived: Booleans
) -> list[Label]:
    """Name S states from their structure and the (S, S) equilibrium ``fluxes`` between them.

    ``order`` is the sum of the squared contact probabilities. It counts lasting contacts, native or
    not, so that a misfolded state is not taken for the unfolded one however low its Q.
    """
    if not spans_folding(q):
        return ["folded" if q.max() >= MIN_FOLDED_Q else "unfolded"] * len(q)
    low = q <= MAX_UNFOLDED_Q * q.max()
    native = int(np.argmax(np.where(_sizeable(populations, ~low), q, -np.inf)))
    least_order = order[_sizeable(populations, low)].min()
    margin = UNFOLDED_ORDER_MARGIN * abs(order[native] - least_order)
    unfolded = low & (order <= least_order + margin)

    committor = markov.committor(fluxes, unfolded, native)
    folded = (q >= q[native] - FOLDED_Q_MARGIN) & (committor > 0.5)
    through = net_flux(fluxes, committor).sum(axis=0)
    off_pathway = (committor < OFF_PATHWAY) & (through < OFF_PATHWAY * through[native])
    labels = np.select(
        [folded, unfolded, off_pathway & long_lived, off_pathway],
        ["folded", "unfolded", "trap", "unfolded"],
        "intermediate",
    )
    return labels.tolist()


def _sizeable(populations: Floats, group: Booleans) -> Booleans:
    """The states that hold a tenth of their group, so that a rare one does not define an end."""
    return group & (populations >= MIN_SHARE * populations[group].sum())
