"""Reading and writing structures and trajectories."""

from foldhop.io.locations import example_path, structure_path
from foldhop.io.structures import load_structure
from foldhop.io.writers import pdb_text, write_pdb, write_xtc

__all__ = ["example_path", "load_structure", "pdb_text", "structure_path", "write_pdb", "write_xtc"]
