"""Reading and writing structures and trajectories."""

from foldhop.dataset import Origin
from foldhop.io.locations import example_path, structure_path
from foldhop.io.results import Trajectories
from foldhop.io.structures import load_structure
from foldhop.io.trajectories import read_ca
from foldhop.io.trajectory_set import TrajectorySet, open_trajectories
from foldhop.io.writers import native_pdb_text, pdb_text, write_pdb, write_xtc

__all__ = [
    "Origin",
    "Trajectories",
    "TrajectorySet",
    "example_path",
    "load_structure",
    "native_pdb_text",
    "open_trajectories",
    "pdb_text",
    "read_ca",
    "structure_path",
    "write_pdb",
    "write_xtc",
]
