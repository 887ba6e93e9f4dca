"""Writing Cα structures and trajectories."""

import os
import shutil
from pathlib import Path
from tempfile import TemporaryDirectory

import gemmi
import numpy as np
from numpy.typing import ArrayLike

from foldhop.errors import InputError
from foldhop.io.formats.xdr import REDUCED_MARK, open_xdr
from foldhop.io.residues import split_label
from foldhop.maps import as_frames
from foldhop.structure import Structure


def pdb_text(structure: Structure, ca_nm: ArrayLike, b_factors: ArrayLike | None = None) -> str:
    """A PDB file of (F, N, 3) Cα positions, one model a frame, in the structure's numbering.

    ``b_factors`` are (N,) values to colour the residues by. NaN is written as 0.
    """
    frames = as_frames(ca_nm)
    if frames.shape[1] != len(structure):
        raise InputError(f"{structure.name} has {len(structure)} residues, not {frames.shape[1]}")
    models = gemmi.Structure()
    chain = _bead_chain(structure, _per_residue(b_factors, len(structure)))
    for number, frame in enumerate(frames, start=1):
        for residue, position in zip(chain, (10 * frame).tolist(), strict=True):
            residue[0].pos = gemmi.Position(*position)
        model = gemmi.Model(number)
        model.add_chain(chain)
        models.add_model(model)
    models.setup_entities()
    return models.make_pdb_string(
        gemmi.PdbWriteOptions(minimal=True, cryst1_record=False, end_record=True)
    )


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
    steps = np.full_like(numbers, REDUCED_MARK) if reduced else numbers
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


def _bead_chain(structure: Structure, b_factors: list[float]) -> gemmi.Chain:
    atom = gemmi.Atom()
    atom.name, atom.element, atom.occ = "CA", gemmi.Element("C"), 1
    chain = gemmi.Chain(structure.chain[:1] or "A")
    for name, label, atom.b_iso in zip(
        structure.residue_names, structure.labels, b_factors, strict=True
    ):
        residue = gemmi.Residue()
        number, code = split_label(label)
        residue.name, residue.het_flag = name[:3], "A"
        residue.seqid = gemmi.SeqId(number, code or " ")
        residue.add_atom(atom)
        chain.add_residue(residue)
    return chain
