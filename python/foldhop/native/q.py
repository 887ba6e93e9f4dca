"""Q, the one measure of how folded a conformation is."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.sparse import csr_array

from foldhop import _core, progress
from foldhop._base import parallel
from foldhop._base.arrays import Booleans, Floats, Integers, Singles
from foldhop._base.display import Shown
from foldhop._base.frames import Frames, joined
from foldhop._base.frames import groups as grouped
from foldhop._base.positions import as_frames
from foldhop._base.structure import Structure, chain_numbers
from foldhop.dataset import Dataset
from foldhop.errors import InputError
from foldhop.native.chains import chain_arrangements
from foldhop.native.contacts import native_contacts, tertiary_contacts
from foldhop.native.ends import FOLDED, INNERMOST, NEITHER, Ends

REACH = 1.3
"""A contact is half formed at this multiple of its native length."""
MIRROR_HAND = -0.2
"""Below it a frame is a mirror image. Folded peptides stray below 0, but hardly this far."""
APART_Q = 0.2
"""A chain that keeps less of its contacts with the other chains has left them."""
_VALUES_PER_CHUNK = 1_000_000


@dataclass(frozen=True, kw_only=True, eq=False)
class Nativeness(Shown):
    """How like the native structure each of T frames is, segments end to end."""

    q: Singles
    """(T,)"""
    mirrored: Booleans
    """(T,) whether it has the other hand. A frame of low Q has no hand."""
    apart: Booleans
    """(T,) whether a chain has left the others."""
    group_q: Singles
    """(G, T) the Q of each group of pairs that was asked for."""
    hand: Floats | None = None
    """(T,) the value of `NativeFraction.hand` behind `mirrored`."""

    @property
    def false_fold(self) -> Booleans:
        """(T,) the frames that are not folded, however high their Q."""
        return self.mirrored | self.apart

    def sides(self, ends: Ends) -> Integers:
        """(T,) `UNFOLDED`, `FOLDED` or `NEITHER`."""
        sides = ends.sides(self.q)
        sides[(sides == FOLDED) & self.false_fold] = NEITHER
        return sides

    def __repr__(self) -> str:
        return f"<Nativeness of {len(self.q):,} frames>"


@dataclass(frozen=True, kw_only=True, eq=False)
class NativeFraction(Shown):
    """Q: the mean of 1 / (1 + (r / 1.3 r₀)¹²) over ``pairs``, scaled to 1 at ``native_nm``.

    Identical chains are put in whichever places give a frame its highest Q.
    """

    native_nm: Singles
    """(N, 3)"""
    pairs: Integers
    """(C, 2)"""
    breaks: tuple[int, ...] = ()
    arrangements: Integers = field(default_factory=lambda: np.zeros((1, 1), int))
    """(A, K) which chain takes each place, in each way that the chains can trade them."""
    lengths_nm: Singles | None = None
    """(N, N) the values of r₀, where they are means over models and not those of ``native_nm``."""

    @classmethod
    def of(cls, structure: Structure) -> Self:
        """The Q of ``structure``, over its tertiary contacts."""
        pairs = tertiary_contacts(native_contacts(structure), structure.breaks)
        if not len(pairs):
            raise InputError(
                f"{structure.name} has no contact between residues 4 or more apart, so nothing "
                "folds; give a folded structure"
            )
        return cls(
            native_nm=structure.ca_nm,
            pairs=pairs,
            breaks=structure.breaks,
            arrangements=chain_arrangements(structure),
            lengths_nm=structure.consensus.lengths_nm if structure.consensus else None,
        )

    def __call__(self, ca_nm: ArrayLike) -> Singles:
        """(F,) Q of (F, N, 3) positions."""
        return self.by_group(ca_nm, [self.pairs])[:, 0]

    def lengths(self, pairs: Integers) -> Singles:
        """(C,) r₀ of any (C, 2) pairs, in nm."""
        if self.lengths_nm is not None:
            return self.lengths_nm[*pairs.T]
        return np.linalg.norm(np.diff(self.native_nm[pairs], axis=1)[:, 0], axis=1)

    def formed(self, ca_nm: ArrayLike) -> Singles:
        """(F, C) how far each contact is formed."""
        return self.by_group(ca_nm, list(self.pairs[:, None]))

    def by_group(self, ca_nm: ArrayLike, groups: Sequence[Integers]) -> Singles:
        """(F, G) the Q of each of ``groups``, any (n, 2) pairs. That of an empty one is NaN."""
        return self._fractions(self.arranged(ca_nm), groups, groups)

    def hand(self, ca_nm: ArrayLike) -> Singles:
        """(F,) from 1 for the native structure to −1 for its mirror image; 0 if both fit alike."""
        return self._hands(self.arranged(ca_nm))

    def sides(self, ca_nm: ArrayLike, ends: Ends) -> Integers:
        """(F,) `UNFOLDED`, `FOLDED` or `NEITHER`. A mirror image is not folded."""
        return Nativeness(**self._measure(ca_nm, ())).sides(ends)

    def measure(self, frames: Sequence[Frames], groups: Sequence[Integers] = ()) -> Nativeness:
        """Read the (T, N, 3) positions of each segment once, in chunks."""
        frames = Dataset.of(frames, row_ndim=2)
        n_frames = frames.n_frames
        empty = self._measure(self.native_nm[None][:0], groups)
        whole = {name: np.empty((*x.shape[:-1], n_frames), x.dtype) for name, x in empty.items()}
        chunks, done = [*grouped(frames, _VALUES_PER_CHUNK // len(self.native_nm))], 0
        apply = parallel.map_in_threads if frames.is_thread_safe else map
        with progress.task("Native contacts", n_frames) as advance:
            for part in apply(lambda pieces: self._measure(joined(pieces), groups), chunks):
                count = len(part["q"])
                for name, values in part.items():
                    whole[name][..., done : done + count] = values
                done += count
                advance(count)
        return Nativeness(**whole)

    def arranged(self, ca_nm: ArrayLike) -> Singles:
        """(F, N, 3) the positions, with identical chains in the places where they fit best."""
        frames = as_frames(ca_nm, len(self.native_nm))
        if len(self.arrangements) == 1 or not len(frames):
            return frames
        moved, originals, shares = self._placings
        fractions = self._fractions(frames, moved, originals)
        parts = np.array_split(fractions, len(frames) * shares.shape[1] // _VALUES_PER_CHUNK + 1)
        best = np.concatenate([(part @ shares).argmax(axis=1) for part in parts])
        residues = self._residues(self.arrangements[best])
        return frames[np.arange(len(frames))[:, None], residues]

    def __repr__(self) -> str:
        return f"<NativeFraction: {len(self.pairs):,} contacts of {len(self.native_nm)} residues>"

    def _measure(self, ca_nm: ArrayLike, groups: Sequence[Integers]) -> dict[str, np.ndarray]:
        frames, chains = self.arranged(ca_nm), self._chain_of[self.pairs]
        between = chains[:, 0] != chains[:, 1]
        interfaces = [
            self.pairs[between & (chains == chain).any(axis=1)]
            for chain in np.unique(chains[between])
        ]
        wanted = [self.pairs, *groups, *interfaces]
        fractions = self._fractions(frames, wanted, wanted).T
        has_hand, hand = fractions[0] > INNERMOST.unfolded, np.zeros(len(frames), np.float16)
        hand[has_hand] = self._hands(frames[has_hand])
        return {
            "q": fractions[0],
            "hand": hand,
            "mirrored": hand < MIRROR_HAND,
            "apart": (fractions[1 + len(groups) :] < APART_Q).any(axis=0),
            "group_q": fractions[1 : 1 + len(groups)],
        }

    def _fractions(
        self, frames: Singles, groups: Sequence[Integers], originals: Sequence[Integers]
    ) -> Singles:
        """(F, G) of ``groups``, whose native lengths are those of ``originals``."""
        table = []
        for pairs, native in zip(groups, originals, strict=True):
            lengths = self.lengths(np.asarray(native, int).reshape(-1, 2))
            table.append(list(zip(np.asarray(pairs).tolist(), lengths.tolist(), strict=True)))
        return _core.native.fractions(frames, table, parallel.thread_count())

    def _hands(self, frames: Singles) -> Singles:
        # Loose tails make no contacts, and so have no say.
        weights = np.zeros(len(self.native_nm))
        weights[self.pairs.min() : self.pairs.max() + 1] = 1
        native_nm = np.ascontiguousarray(self.native_nm, np.float32)
        return _core.native.hands(frames, native_nm, weights.tolist(), parallel.thread_count())

    @property
    def _chain_of(self) -> Integers:
        return chain_numbers(np.arange(len(self.native_nm)), self.breaks)

    def _residues(self, arrangements: Integers) -> Integers:
        """(..., N) which residue takes each place."""
        firsts, chains = np.array([0, *self.breaks]), self._chain_of
        return np.arange(len(chains)) + firsts[arrangements[..., chains]] - firsts[chains]

    @cached_property
    def _placings(self) -> tuple[list[Integers], list[Integers], csr_array]:
        """The contacts between two places as made by any two chains, and what each adds to a Q."""
        firsts, places = np.array([0, *self.breaks]), self._chain_of[self.pairs]
        moved: list[Integers] = []
        originals, rows = [], []
        for two in np.unique(places, axis=0):
            pairs = self.pairs[(places == two).all(axis=1)]
            takers, which = np.unique(self.arrangements[:, two], axis=0, return_inverse=True)
            rows.append(len(moved) + which.ravel())
            moved += [pairs + firsts[chains] - firsts[two] for chains in takers]
            originals += [pairs] * len(takers)
        sizes, cells = np.array([len(pairs) for pairs in moved]), np.concatenate(rows)
        columns = np.tile(np.arange(len(self.arrangements)), len(rows))
        return moved, originals, csr_array((sizes[cells], (cells, columns)))
