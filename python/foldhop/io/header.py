"""What a structure or topology file says besides its atoms."""

from dataclasses import dataclass
from typing import Literal, TypeAlias

Place: TypeAlias = tuple[str, str]
"""The chain and the label of a residue."""


@dataclass(frozen=True, kw_only=True)
class Header:
    sequences: tuple[tuple[str, ...], ...] = ()
    """The names of the residues of each polymer, with those that have no atoms."""
    links: tuple[tuple[Place, Place], ...] = ()
    origin: Literal["experiment", "prediction"] | None = None
    box_degrees: float = 90.0
    """Amber's topologies hold the angle of the box, which its text trajectories leave out."""
    is_cut_off: bool = False
    """Whether the file has an archive's header, and stops among the atoms of its first model."""
