"""What back-mapping gives."""

from dataclasses import dataclass

from foldhop.arrays import Floats


@dataclass(frozen=True, kw_only=True, eq=False)
class Relaxation:
    """How one intermediate fared in all-atom dynamics."""

    ca_nm: Floats
    """(N, 3) the Cα atoms at the end."""
    restrained_sch: float
    """SCH from the target's contact map at the end of the restrained stages."""
    drift_sch: float
    """SCH from the target's contact map at the end of the free stage."""
    energy_kj_mol: float
    """The final potential energy, solvent included."""
    n_atoms: int
    platform: str
    """The OpenMM platform that ran it."""


@dataclass(frozen=True, kw_only=True, eq=False)
class Backmapped:
    """A relaxed all-atom structure."""

    pdb: str
    """The text of a PDB file of the chain, with any water, ions and box."""
    relaxation: Relaxation
    warnings: tuple[str, ...] = ()
    """How the chain differs from the molecule in the native file."""
