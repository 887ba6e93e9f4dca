"""OpenMM systems for a topology."""

from functools import cache

import openmm
from openmm import app, unit

from foldhop.allatom import charmm
from foldhop.allatom.conditions import Conditions

# The mass, taken from heavy atoms, slows the fastest motions enough for steps of 4 fs.
_HYDROGENS = {"constraints": app.HBonds, "hydrogenMass": 3 * unit.amu}


@cache
def load_force_field(*files: str) -> app.ForceField:
    """The force field in OpenMM's files of these names, read once in a process."""
    return app.ForceField(*(charmm.protein_part() if f == charmm.FILE else f for f in files))


def create_system(topology: app.Topology, conditions: Conditions) -> openmm.System:
    """The unbiased system of a chain, with its water if the solvent is explicit. No barostat."""
    create = load_force_field(*conditions.model.files).createSystem
    if not conditions.explicit:
        return create(topology, **_HYDROGENS)
    if not conditions.model.is_charmm:
        return create(topology, app.PME, **_HYDROGENS)
    system = create(charmm.with_caps_merged(topology), app.PME, **_HYDROGENS, **charmm.OPTIONS)
    charmm.split_lennard_jones(system)
    return system


def add_barostat(system: openmm.System, conditions: Conditions) -> None:
    """Hold explicit solvent at 1 bar."""
    if conditions.explicit:
        system.addForce(openmm.MonteCarloBarostat(1 * unit.bar, conditions.temperature_k))
