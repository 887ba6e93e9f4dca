"""Writing Cα structures and trajectories."""

import os
import shutil
from itertools import cycle, islice
from pathlib import Path
from string import ascii_lowercase, ascii_uppercase, digits
from tempfile import TemporaryDirectory

import gemmi
import numpy as np
from numpy.typing import ArrayLike

from foldhop.errors import InputError
from foldhop.io.formats.xdr import REDUCED_MARK, TIMED_MARK, open_xdr
from foldhop.io.residues import split_label
from foldhop.maps import as_frames
from foldhop.structure import Structure


def pdb_text(structure: Structure, ca_nm: ArrayLike, b_factors: ArrayLike | None = None) -> str:
    """A PDB file of (F, N, 3) Cα positions, one model a frame, in the structure's numbering.

    It has the chains, and the bonds between beads. Added residues have an occupancy of 0.
    ``b_factors`` are (N,) values to colour the residues by. NaN is written as 0.
    """
    frames = as_frames(ca_nm)
    if frames.shape[1] != len(structure):
        raise InputError(f"{structure.name} has {len(structure)} residues, not {frames.shape[1]}")
    chains = _bead_chains(structure, _per_residue(b_factors, len(structure)))
    beads = [residue[0] for chain in chains for residue in chain]
    models = gemmi.Structure()
    for number, frame in enumerate(frames, start=1):
        for bead, position in zip(beads, (10 * frame).tolist(), strict=True):
            bead.pos = gemmi.Position(*position)
        model = gemmi.Model(number)
        for chain in chains:
            model.add_chain(chain)
        models.add_model(model)
    models.setup_entities()
    serials = np.arange(len(structure)) + structure.chain_of + 1  # Each TER takes a number.
    for first, second in serials[structure.bonds].tolist():
        models.add_conect(first, second, 1)
    options = gemmi.PdbWriteOptions(
        minimal=True, cryst1_record=False, conect_records=True, end_record=True
    )
    return _link_records(structure) + models.make_pdb_string(options)


def write_pdb(
    path: str | os.PathLike[str],
    structure: Structure,
    ca_nm: ArrayLike,
    b_factors: ArrayLike | None = None,
) -> None:
    """Write `pdb_text`."""
    Path(path).write_text(pdb_text(structure, ca_nm, b_factors), encoding="utf-8")


def write_xtc(
    path: str | os.PathLike[str],
    ca_nm: ArrayLike,
    frame_time: float = 1.0,
    *,
    reduced: bool = False,
    after: int = 0,
) -> None:
    """Write (F, N, 3) Cα positions, to 0.001 nm and with no box, as frames ``frame_time`` ps apart.

    With ``reduced`` the time is in reduced units, and the file is marked to be read back so.
    If the file holds ``after`` frames already, these follow them.
    """
    from mdtraj.formats import XTCTrajectoryFile

    frames = as_frames(ca_nm)
    numbers = np.arange(after, after + len(frames), dtype=np.int32)
    mark = REDUCED_MARK if reduced else TIMED_MARK
    steps = np.full_like(numbers, mark) if reduced or frame_time != 1 else numbers
    # mdtraj takes no accents in a path and ignores a full disk, so it writes a copy to be checked.
    with TemporaryDirectory(prefix="foldhop-") as folder:
        copy = Path(folder) / "copy.xtc"
        with XTCTrajectoryFile(str(copy), "w") as file:
            file.write(frames, time=(frame_time * numbers).astype(np.float32), step=steps)
        open_xdr(copy)
        with copy.open("rb") as source, Path(path).open("ab" if after else "wb") as target:
            shutil.copyfileobj(source, target)


def _per_residue(b_factors: ArrayLike | None, n_residues: int) -> list[float]:
    values = np.zeros(n_residues) if b_factors is None else np.asarray(b_factors, float)
    if values.shape != (n_residues,):
        raise InputError(f"{n_residues} residues need as many B-factors, not {values.shape}")
    return np.nan_to_num(values).clip(-99.99, 999.99).tolist()  # The column is six wide.


def _chain_letters(structure: Structure) -> list[str]:
    """The format has one column for the name of a chain."""
    letters = [name[:1] or "A" for name in structure.chain_names]
    if len(set(letters)) == len(letters):
        return letters
    return list(islice(cycle(ascii_uppercase + ascii_lowercase + digits), len(letters)))


def _bead_chains(structure: Structure, b_factors: list[float]) -> list[gemmi.Chain]:
    atom = gemmi.Atom()
    atom.name, atom.element = "CA", gemmi.Element("C")
    chains = [gemmi.Chain(name) for name in _chain_letters(structure)]
    for i, (label, owner) in enumerate(zip(structure.numbers, structure.chain_of, strict=True)):
        residue = gemmi.Residue()
        number, code = split_label(label)
        residue.name, residue.het_flag = structure.residue_names[i][:3], "A"
        residue.seqid = gemmi.SeqId(number, code or " ")
        atom.occ, atom.b_iso = float(i not in structure.missing), b_factors[i]
        residue.add_atom(atom)
        chains[owner].add_residue(residue)
    return chains


def _link_records(structure: Structure) -> str:
    """gemmi writes none for atoms that a file of beads does not hold."""
    letters, owners, numbers = _chain_letters(structure), structure.chain_of, structure.numbers

    def place(i: int, gap: str = "") -> str:
        number, code = split_label(numbers[i])
        return f"{structure.residue_names[i]:>3.3} {letters[owners[i]]}{gap}{number:4}{code:1}"

    bridges = [
        f"SSBOND{k:4} {place(i, ' ')}   {place(j, ' ')}\n"
        for k, (i, j) in enumerate(structure.disulfides, start=1)
    ]
    rings = [f"{'LINK':13}C   {place(j)}{'':16}N   {place(i)}\n" for i, j in structure.rings]
    return "".join(bridges + rings)
