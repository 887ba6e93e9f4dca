"""How contacts flip: how many at once, how fast, and at what cost."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from foldhop import parallel
from foldhop.arrays import Floats, Integers
from foldhop.maps import ContactMaps, pair_indices
from foldhop.network.stream import MapStream, Run, contact_counts, maps_of


@dataclass(frozen=True, kw_only=True, eq=False)
class Flips:
    """Counts over all steps of one lag, for the C pairs ``|i − j| ≥ 3`` that are ever in contact.

    Rates and energies treat each contact as a two-state chain of its own, whose probabilities of
    forming and of breaking in one lag τ are a and b.
    """

    lagtime: int
    """In frames."""
    steps_by_flips: Integers
    """Entry k is the number of steps in which k contacts flip."""
    pairs: Integers
    """(C, 2) positions in the chain from 0, the lower first."""
    present: Integers
    """(C,) steps that begin with the contact."""
    formed: Integers
    """(C,) steps that make it."""
    broken: Integers
    """(C,) steps that break it."""

    @property
    def mean_flips(self) -> float:
        """The mean number of contacts that flip in a step."""
        return float((self.formed + self.broken).sum() / self.steps_by_flips.sum())

    @property
    def cooperative_fraction(self) -> float | None:
        """The share of the steps that change the map in which several contacts flip, if any do."""
        changes = self.steps_by_flips[1:]
        return float(changes[1:].sum() / changes.sum()) if changes.any() else None

    @property
    def forming_rates(self) -> Floats:
        """(C,) −ln(1 − a − b) a / (a + b) / τ, per frame; see `breaking_rates`."""
        return self._rates()[0]

    @property
    def breaking_rates(self) -> Floats:
        """(C,) −ln(1 − a − b) b / (a + b) / τ, per frame.

        Unlike b / τ, this allows for flips that are undone within a lag. It is NaN for a contact
        that was not seen both to form and to break, and for one too fast for the lag: 1 − a − b,
        its memory, must stand three standard errors above 0.
        """
        return self._rates()[1]

    @property
    def formation_energies(self) -> Floats:
        """(C,) ln(b / a), the free energy of forming in kT; NaN unless seen both ways."""
        forming, breaking = self._probabilities()
        return np.log(breaking / forming)

    @property
    def _absent(self) -> Integers:
        return self.steps_by_flips.sum() - self.present

    def _probabilities(self) -> tuple[Floats, Floats]:
        seen = np.where((self.formed > 0) & (self.broken > 0), 1.0, np.nan)
        return seen * self.formed / self._absent, seen * self.broken / self.present

    def _rates(self) -> tuple[Floats, Floats]:
        a, b = self._probabilities()
        memory = 1 - a - b
        error = np.sqrt(a * (1 - a) / self._absent + b * (1 - b) / self.present)
        relaxation = -np.log(np.where(memory > 3 * error, memory, np.nan)) / self.lagtime
        return relaxation * a / (a + b), relaxation * b / (a + b)


def count_flips(
    trajectories: Sequence[Run] | Run, lagtime: int = 1, *, threads: int | None = None
) -> Flips:
    """Compare the map of each frame with the one ``lagtime`` frames later in its trajectory."""
    with parallel.using(threads):
        stream = MapStream(trajectories)
        stream.check_lag(lagtime)
        steps = zip(
            stream.chunks(skip_last=lagtime), stream.chunks(skip_first=lagtime), strict=True
        )
        i, j = pair_indices(stream.n_residues)
        totals = np.zeros((4, len(i) + 1), np.int64)
        for counts in parallel.map_tasks(_count, list(steps), "Counting flips"):
            totals += counts
    present, formed, broken = totals[1:, :-1]
    seen = present + formed > 0
    return Flips(
        lagtime=lagtime,
        steps_by_flips=np.trim_zeros(totals[0], "b"),
        pairs=np.column_stack([j, i])[seen],
        present=present[seen],
        formed=formed[seen],
        broken=broken[seen],
    )


def _count(step: tuple[Run, Run]) -> Integers:
    """(4, P + 1) steps by their flips, and then each pair's steps present, formed and broken."""
    before, after = (maps_of(chunk).nonlocal_only() for chunk in step)
    changed = before.words ^ after.words
    by_pair = [
        np.append(contact_counts(ContactMaps(words, before.n_residues)), 0)
        for words in (before.words, changed & after.words, changed & before.words)
    ]
    flips = ContactMaps(changed, before.n_residues).count()
    return np.array([np.bincount(flips, minlength=len(by_pair[0])), *by_pair])
