"""The Gō model as an OpenMM system, written from its equations."""

import mdtraj
import numpy as np
import openmm


def openmm_system(model, fade=True):
    native = model.native_nm.astype(float)
    n = len(native)
    trace = mdtraj.Trajectory(native[None], None)
    system = openmm.System()
    for _ in range(n):
        system.addParticle(1.0)

    def stretches(length):
        """Every so many residues in a row along a backbone."""
        found = []
        for number, chain in enumerate(np.split(np.arange(n), model.breaks)):
            count = len(chain) if number in model.rings else len(chain) - length + 1
            found += [np.roll(chain, -first)[:length].tolist() for first in range(count)]
        return found

    def is_native(residues):
        return set(residues).isdisjoint(model.disordered)

    bonds = openmm.HarmonicBondForce()
    for i, j in [*stretches(2), *model.disulfides]:
        is_usual = not is_native((i, j)) and (i, j) not in model.disulfides
        length = 0.38 if is_usual else np.linalg.norm(native[j] - native[i])
        bonds.addBond(i, j, length, 2 * 100 / 0.1**2)

    angles, triples = openmm.HarmonicAngleForce(), stretches(3)
    for triple, angle in zip(triples, mdtraj.compute_angles(trace, triples)[0], strict=True):
        shape = (float(angle), 2 * 20) if is_native(triple) else (np.radians(110), 2 * 6)
        angles.addAngle(*triple, *shape)

    quadruples = list(filter(is_native, stretches(4)))
    twists = zip(quadruples, mdtraj.compute_dihedrals(trace, quadruples)[0], strict=True)
    dihedrals = _faded_dihedrals(twists) if fade else _plain_dihedrals(twists)

    wells = openmm.CustomBondForce("strength * (5 * (r0 / r)^12 - 6 * (r0 / r)^10)")
    wells.addPerBondParameter("strength")
    wells.addPerBondParameter("r0")
    for (i, j), strength in zip(model.contacts.tolist(), model.strengths, strict=True):
        wells.addBond(i, j, [strength, np.linalg.norm(native[i] - native[j])])

    repulsion = openmm.CustomNonbondedForce("(0.4 / r)^12")
    for _ in range(n):
        repulsion.addParticle([])
    bonded = [(some[0], some[-1]) for length in (2, 3, 4) for some in stretches(length)]
    for pair in {
        frozenset(pair) for pair in [*bonded, *model.disulfides, *model.contacts.tolist()]
    }:
        repulsion.addExclusion(*pair)

    if model.container_nm:
        wall = f"200 * max(0, distance(g1, g2) - {model.container_nm})^2"
        container = openmm.CustomCentroidBondForce(2, wall)
        for residues in model.molecules:
            if group := container.addGroup(residues.tolist()):
                container.addBond([0, group])
        system.addForce(container)

    for force in (bonds, angles, dihedrals, wells, repulsion):
        system.addForce(force)
    return system


def _plain_dihedrals(twists):
    force = openmm.PeriodicTorsionForce()
    for quadruple, twist in twists:
        force.addTorsion(*quadruple, 1, float(twist) + np.pi, 1.0)
        force.addTorsion(*quadruple, 3, 3 * float(twist) + np.pi, 0.5)
    return force


def _faded_dihedrals(twists):
    force = openmm.CustomCompoundBondForce(
        4,
        "1.5 - (1 - a^2) * (1 - b^2) * (cos(d) + 0.5 * cos(3 * d));"
        "a = max(0, 1 - sin(angle(p1, p2, p3))^2 / 0.03);"
        "b = max(0, 1 - sin(angle(p2, p3, p4))^2 / 0.03);"
        "d = dihedral(p1, p2, p3, p4) - twist",
    )
    force.addPerBondParameter("twist")
    for quadruple, twist in twists:
        force.addBond(quadruple, [float(twist)])
    return force


def energy_and_forces(system, frames):
    platform = openmm.Platform.getPlatformByName("Reference")
    context = openmm.Context(system, openmm.VerletIntegrator(0.001), platform)
    energies, forces = [], []
    for frame in frames:
        context.setPositions(np.asarray(frame, float))
        state = context.getState(energy=True, forces=True)
        energies.append(state.getPotentialEnergy()._value)
        forces.append(state.getForces(asNumpy=True)._value)
    return np.array(energies), np.array(forces)
