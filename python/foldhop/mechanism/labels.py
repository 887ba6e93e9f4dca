"""The rule that calls a state folded, unfolded, an intermediate or a trap."""

from typing import Literal, TypeAlias

import numpy as np

from foldhop import markov
from foldhop.arrays import Booleans, Floats
from foldhop.mechanism.routes import net_flux

Label: TypeAlias = Literal["folded", "unfolded", "intermediate", "trap"]

MIN_FOLDED = np.array([0.5, 0.3])
"""Q and tertiary Q of a folded state."""
MIN_LOOSELY_FOLDED = np.array([0.65, 0.2])
LOOSE_CONTRAST = 5
"""The few tertiary contacts of a mini-protein fray when it is folded, but vanish when it is not."""
MAX_UNFOLDED = np.array([0.7, 0.6])
"""Q or tertiary Q of an unfolded state, as shares of those of the most native state."""
MIN_SHARE = 0.1
FOLDED_Q_MARGIN = 0.1
FOLDED_CONTACT_MARGIN = 1.5
"""In a short peptide, one frayed contact is more than a tenth of Q."""
UNFOLDED_ORDER_MARGIN = 0.05
OFF_PATHWAY = 0.1
DEAD_END = 0.02
TRAP_LAGS = 2


def spans_folding(nativeness: Floats) -> bool:
    """Whether states of (S, 2) mean Q and tertiary Q include a folded and an unfolded one."""
    return _holds_fold(nativeness) and bool(_has_melted(nativeness).any())


def label_states(
    nativeness: Floats,
    order: Floats,
    populations: Floats,
    fluxes: Floats,
    long_lived: Booleans,
    n_contacts: int,
) -> list[Label]:
    """Name S states from their structure and the (S, S) equilibrium ``fluxes`` between them.

    ``order`` is the sum of the squared contact probabilities. It counts lasting contacts, native or
    not, so that a misfolded state is not taken for the unfolded one however low its Q.
    """
    q = nativeness[:, 0]
    if not spans_folding(nativeness):
        return ["folded" if _holds_fold(nativeness) else "unfolded"] * len(q)
    low = _has_melted(nativeness)
    native = int(np.argmax(np.where(_sizeable(populations, ~low), q, -np.inf)))
    least_order = order[_sizeable(populations, low)].min()
    margin = UNFOLDED_ORDER_MARGIN * abs(order[native] - least_order)
    unfolded = low & (order <= least_order + margin)

    committor = markov.committor(fluxes, unfolded, native)
    near_native = q >= q[native] - max(FOLDED_Q_MARGIN, FOLDED_CONTACT_MARGIN / n_contacts)
    folded = ~low & near_native & (committor > 0.5)
    through = net_flux(fluxes, committor).sum(axis=0)
    bypassed = through < OFF_PATHWAY * through[native]
    behind_unfolded = bypassed & (committor < OFF_PATHWAY)
    dead_end = bypassed & (through < DEAD_END * fluxes.sum(axis=0)) & (committor < 1 - OFF_PATHWAY)
    labels = np.select(
        [folded, unfolded, (behind_unfolded | dead_end) & long_lived, behind_unfolded],
        ["folded", "unfolded", "trap", "unfolded"],
        "intermediate",
    )
    return labels.tolist()


def _holds_fold(nativeness: Floats) -> bool:
    best = nativeness[nativeness[:, 0].argmax()]
    stands_out = best[1] >= LOOSE_CONTRAST * nativeness[:, 1].min()
    return bool((best >= MIN_FOLDED).all() or (stands_out and (best >= MIN_LOOSELY_FOLDED).all()))


def _has_melted(nativeness: Floats) -> Booleans:
    """Tertiary Q tells where helices, and with them most contacts, outlast the fold."""
    return (nativeness <= MAX_UNFOLDED * nativeness[nativeness[:, 0].argmax()]).any(axis=1)


def _sizeable(populations: Floats, group: Booleans) -> Booleans:
    """The states that hold a tenth of their group, so that a rare one does not define an end."""
    return group & (populations >= MIN_SHARE * populations[group].sum())
