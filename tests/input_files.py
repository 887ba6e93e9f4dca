"""Chains, and files of them as other programs write them, for the tests of reading."""

import functools
import warnings
from typing import NamedTuple

import gemmi
import mdtraj
import numpy as np

from foldhop import FoldhopWarning, load_structure
from foldhop.io import example_path, open_trajectories, read_ca

UBIQUITIN = "MQIFVKTLTGKTITLEVEPSDTIENVKAKIQDKEGIPPDQQRLIFAGKQLEDGRTLSDYNIQKESTLHLVLRLRGG"
PROTEIN_G = "MTYKLILNGKTLKGETTTEAVDAATAEKVFKQYANDNGVDGEWTYDDATKTFTVTE"


class Row(NamedTuple):
    """One ATOM record, in nm."""

    name: str
    residue: str
    number: object
    xyz: object
    chain: str = "A"
    segment: str = ""
    code: str = ""
    location: str = ""
    occupancy: float = 1.0
    record: str = "ATOM"

    def line(self, serial):
        x, y, z = 10 * np.asarray(self.xyz, float)
        return (
            f"{self.record:6}{serial:>5} {self.name:^4}{self.location:1}{self.residue:4}"
            f"{self.chain:1}{self.number:>4}{self.code:1}   {x:8.3f}{y:8.3f}{z:8.3f}"
            f"{self.occupancy:6.2f}  0.00      {self.segment}"
        )


def pdb_lines(rows):
    """Records without an element column. A string stands for itself."""
    return [row if isinstance(row, str) else row.line(i + 1) for i, row in enumerate(rows)]


def save(path, rows):
    path.write_text("\n".join(pdb_lines(rows)) + "\n", encoding="utf-8")
    return path


def cryst1(a, b, c, angles=(90, 90, 90), group="P 1"):
    lengths = "".join(f"{10 * length:9.3f}" for length in (a, b, c))
    return f"CRYST1{lengths}{''.join(f'{angle:7.2f}' for angle in angles)} {group:11}   1"


def helix(n):
    turn = np.radians(100) * np.arange(n)
    return np.column_stack([0.23 * np.cos(turn), 0.23 * np.sin(turn), 0.15 * np.arange(n)])


def beads(sequence, first=1, origin=(0, 0, 0), **fields):
    """The Cα records of a helix."""
    names = gemmi.expand_one_letter_sequence(sequence, gemmi.ResidueKind.AA)
    positions = helix(len(names)) + origin
    return [
        Row("CA", name, first + i, xyz, **fields)
        for i, (name, xyz) in enumerate(zip(names, positions, strict=True))
    ]


def ca_of(rows):
    return np.array([row.xyz for row in rows if row.name == "CA"])


@functools.cache
def villin():
    """The 35 residues and 582 atoms of the example, as mdtraj reads them, in a box."""
    solvated = mdtraj.load(example_path("villin"))
    return solvated.atom_slice(solvated.topology.select("protein"))


def villin_rows():
    return [
        Row(atom.name, atom.residue.name, atom.residue.resSeq, xyz)
        for atom, xyz in zip(villin().topology.atoms, villin().xyz[0], strict=True)
    ]


def villin_run(n_frames, step_ps=200.0, seed=0):
    """Frames that differ by a shift and a little noise."""
    rng = np.random.default_rng(seed)
    first = villin()
    xyz = first.xyz + rng.normal(0, 0.1, (n_frames, 1, 3))
    return mdtraj.Trajectory(
        xyz + rng.normal(0, 0.002, xyz.shape),
        first.topology,
        time=step_ps * np.arange(n_frames),
        unitcell_lengths=first.unitcell_lengths.repeat(n_frames, axis=0),
        unitcell_angles=first.unitcell_angles.repeat(n_frames, axis=0),
    )


def ca_in(trajectory):
    return trajectory.xyz[:, trajectory.topology.select("name CA and element C")]


def wrap(xyz, box):
    """Each atom in the cell whose vectors are the rows of `box`."""
    return xyz - np.floor(xyz @ np.linalg.inv(box)) @ box


def load(*arguments, **options):
    with warnings.catch_warnings(action="ignore", category=FoldhopWarning):
        return load_structure(*arguments, **options)


def read(sources, native=None, cache=None, dssp=False, threads=1, **options):
    with warnings.catch_warnings(action="ignore", category=FoldhopWarning):
        opened = open_trajectories(sources, native, **options)
        return read_ca(opened, cache, dssp=dssp, threads=threads)


def assert_close(actual, expected, tolerance=1e-4):
    np.testing.assert_allclose(np.asarray(actual), expected, atol=tolerance, rtol=0)


def assert_same_shape(actual, expected, tolerance=1e-4):
    """Equal positions, but for a translation."""
    actual = np.asarray(actual)
    assert_close(actual - actual[..., :1, :], expected - expected[..., :1, :], tolerance)
