"""A back-mapped structure in the formats from which other programs start a simulation."""

from collections.abc import Callable
from pathlib import Path

import mdtraj
import numpy as np
import openmm
from openmm import unit

from foldhop.allatom.conditions import Conditions
from foldhop.allatom.snapshot import Snapshot
from foldhop.paths.openmm_restraint import bare_system


def write_gro(path: Path, snapshot: Snapshot, _: Conditions) -> None:
    """Positions and box for GROMACS."""
    topology = mdtraj.Topology.from_openmm(snapshot.topology)
    box = snapshot.topology.getPeriodicBoxVectors()
    box_nm = box and np.array([box.value_in_unit(unit.nanometer)])
    with mdtraj.formats.GroTrajectoryFile(str(path), "w") as file:
        file.write(snapshot.xyz_nm[None], topology, unitcell_vectors=box_nm)


def write_system(path: Path, snapshot: Snapshot, conditions: Conditions) -> None:
    """The unbiased OpenMM system, with every parameter of the force field."""
    path.write_text(openmm.XmlSerializer.serialize(snapshot.production_system(conditions)))


def write_state(path: Path, snapshot: Snapshot, _: Conditions) -> None:
    """The positions and the box, as `openmm.app.Simulation.loadState` reads them."""
    system = bare_system(len(snapshot.xyz_nm))
    if box := snapshot.topology.getPeriodicBoxVectors():
        system.setDefaultPeriodicBoxVectors(*box)
    reference = openmm.Platform.getPlatformByName("Reference")
    context = openmm.Context(system, openmm.VerletIntegrator(1), reference)
    context.setPositions(snapshot.xyz_nm)
    path.write_text(openmm.XmlSerializer.serialize(context.getState(positions=True)))


WRITERS: dict[str, dict[str, Callable[[Path, Snapshot, Conditions], None]]] = {
    "gro": {".gro": write_gro},
    "xml": {".system.xml": write_system, ".state.xml": write_state},
}
"""For each format, the endings of its files and the functions that write them."""
