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

    bonds = openmm.HarmonicBondForce()
    for i in range(n - 1):
        bonds.addBond(i, i + 1, np.linalg.norm(native[i + 1] - native[i]), 2 * 100 / 0.1**2)

    angles = openmm.HarmonicAngleForce()
    triples = np.arange(n - 2)[:, None] + np.arange(3)
    for triple, angle in zip(triples, mdtraj.compute_angles(trace, triples)[0], strict=True):
        angles.addAngle(*triple.tolist(), float(angle), 2 * 20)

    quadruples = np.arange(n - 3)[:, None] + np.arange(4)
    twists = zip(quadruples.tolist(), mdtraj.compute_dihedrals(trace, quadruples)[0], strict=True)
    dihedrals = _faded_dihedrals(twists) if fade else _plain_dihedrals(twists)

    wells = openmm.CustomBondForce("strength * (5 * (r0 / r)^12 - 6 * (r0 / r)^10)")
    wells.addPerBondParameter("strength")
    wells.addPerBondParameter("r0")
    for (i, j), strength in zip(model.contacts.tolist(), model.strengths, strict=True):
        wells.addBond(i, j, [strength, np.linalg.norm(native[i] - native[j])])

    repulsion = openmm.CustomNonbondedForce("(0.4 / r)^12")
    for _ in range(n):
        repulsion.addParticle([])
    repulsion.createExclusionsFromBonds([(i, i + 1) for i in range(n - 1)], 3)
    for i, j in model.contacts.tolist():
        repulsion.addExclusion(i, j)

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
