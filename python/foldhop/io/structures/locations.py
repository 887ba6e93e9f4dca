"""Structures that are named and not given as files: examples and Protein Data Bank entries."""

import os
import re
from importlib.util import find_spec
from pathlib import Path

import gemmi

from foldhop._base.checks import one_of
from foldhop.errors import InputError

EXAMPLES = {
    "villin": ("openmm", "app/data/test.pdb"),
    "hairpin": ("foldhop", "io/structures/hairpin.pdb"),
}
"""The package that ships each example, and the file in it."""
EXAMPLE_PREFIX = "example:"
PDB_URL = "https://files.rcsb.org/download"
_CODE = re.compile(r"[0-9][0-9A-Za-z]{3}|pdb_[0-9A-Za-z]{8}")


def example_path(name: str) -> Path:
    """The file of ``"villin"``, the headpiece that OpenMM ships, or of an ideal ``"hairpin"``."""
    one_of(name, EXAMPLES, "example")
    package, file = EXAMPLES[name]
    return Path(getattr(find_spec(package), "origin", package)).parent / file


def structure_path(location: str | os.PathLike[str]) -> Path:
    """The file that ``location`` names, which may be ``example:villin`` or ``pdb:2HBA``.

    An entry is downloaded once.
    ``FOLDHOP_PDB_URL`` names a mirror, and ``FOLDHOP_CACHE`` the folder for the downloads.
    """
    text = os.fspath(location)
    if text.startswith(EXAMPLE_PREFIX):
        return example_path(text.removeprefix(EXAMPLE_PREFIX))
    if _CODE.fullmatch(text) and not Path(text).is_file():
        raise InputError(f"{text} is not a file; to download that entry, write pdb:{text}")
    return _fetch_entry(text[4:]) if text.lower().startswith("pdb:") else Path(text)


def _fetch_entry(code: str) -> Path:
    import pooch

    if not _CODE.fullmatch(code):
        raise InputError(f"{code!r} is not a PDB code; write four characters, as in pdb:2HBA")
    name = f"{code.upper() if len(code) == 4 else code.lower()}.cif"
    url = f"{os.environ.get('FOLDHOP_PDB_URL', PDB_URL).rstrip('/')}/{name}"
    folder = os.environ.get("FOLDHOP_CACHE") or pooch.os_cache("foldhop")
    pooch.get_logger().setLevel("WARNING")

    def download(address: str, draft: str, _: object) -> None:
        """Keep a proxy's login page or a broken transfer out of the cache."""
        pooch.HTTPDownloader()(address, draft, None)
        if not gemmi.cif.read_string(Path(draft).read_bytes()):
            raise ValueError("the answer is empty")

    try:
        return Path(pooch.retrieve(url, None, fname=name, path=folder, downloader=download))
    except (OSError, ValueError) as error:
        why, suspect = str(error), "code"
        if getattr(error, "response", "") is None:  # The text would be urllib3's whole history.
            why, suspect = f"no answer: {type(error).__name__}", "network"
        raise InputError(
            f"cannot download {url} ({why}); check the {suspect}, or give a file in its place"
        ) from error
