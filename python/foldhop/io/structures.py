"""Loading a native structure."""

from foldhop.errors import warn_all
from foldhop.io.chains import choose_chain, find_chains, select_residues, to_structure
from foldhop.io.systems import Source, System, read_system
from foldhop.structure import Structure


def load_structure(
    path: Source, chain: str | None = None, residues: str | tuple[int, int] | None = None
) -> Structure:
    """Load one unbroken protein chain, whole across any periodic box.

    The first model is taken, with the most occupied of alternate locations. Caps, ligands,
    nucleic acids, ions and water are left out.

    Parameters
    ----------
    path
        A PDB, mmCIF or GRO file, plain or gzipped; a code such as ``"pdb:2HBA"``; (N, 3) Cα
        positions in nm; an mdtraj trajectory; or an MDAnalysis universe or atom group.
    chain
        Needed where the file has different chains. Of identical ones the first is the default.
    residues
        The first and last residue by the file's own numbering: ``"1-39"`` or ``(1, 39)``.
    """
    structure = structure_of(read_system(path), chain, residues)
    warn_all(structure.warnings)
    return structure


def structure_of(
    system: System, chain: str | None, residues: str | tuple[int, int] | None
) -> Structure:
    """The chosen stretch of a system."""
    chosen, warnings = choose_chain(find_chains(system), chain)
    return to_structure(select_residues(chosen, residues), warnings)
