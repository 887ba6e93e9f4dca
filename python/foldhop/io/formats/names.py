"""Telling the format of a file, which is called by its usual extension."""

import gzip
from pathlib import Path

_ALIASES = {
    ".pdb": ".ent .pdb1 .pdb2 .pdb3",
    ".cif": ".mmcif .pdbx",
    ".h5": ".hdf5",
    ".nc": ".ncdf .netcdf",
    ".prmtop": ".parm7 .prm7 .parm",
    ".mdcrd": ".crd .crdbox .trj .x",
    ".lammpstrj": ".lammpsdump .dump",
    ".dtr": ".stk",
    ".itp": ".top",
    ".arc": ".txyz",
    ".rst7": ".inpcrd .restrt",
    ".xml": ".hoomdxml",
}
_USUAL = {alias: usual for usual, aliases in _ALIASES.items() for alias in aliases.split()}
_CERTAIN = {".pdb", ".cif", ".gro", ".xtc", ".trr", ".dcd", ".nc", ".h5"}
_SIGNATURES = {
    b"CDF": ".nc",
    b"%VERSION": ".prmtop",
    b"%FLAG": ".prmtop",
    b"PSF": ".psf",
    b"ITEM:": ".lammpstrj",
}
"""Amber, CHARMM and LAMMPS leave the names of their files to the user."""


def format_of(path: Path) -> str:
    """By the extension, without ``.gz`` or a number after it, or else by the first bytes."""
    if (path / "timekeys").is_file():
        return ".dtr"
    words = [word for word in path.name.lower().removesuffix(".gz").split(".") if word]
    extension = "." + next((word for word in reversed(words) if not word.isdigit()), "")
    usual = _USUAL.get(extension, extension)
    if usual in _CERTAIN or not path.is_file():
        return usual
    with (gzip.open if path.suffix.lower() == ".gz" else open)(path, "rb") as file:
        start = file.read(16).removeprefix(b"\xef\xbb\xbf").lstrip()
    if extension == ".crd" and start.startswith(b"*"):
        return ".cor"  # CHARMM's cards begin with a title.
    if usual == ".mdcrd" and start.startswith(b"\x89HDF"):
        return ".nc"
    return next((kind for sign, kind in _SIGNATURES.items() if start.startswith(sign)), usual)
