"""An umbrella on Q for an OpenMM system."""

import numpy as np
import openmm

from foldhop.arrays import Floats
from foldhop.dynamics.langevin import UMBRELLA_Q
from foldhop.native import NativeFraction
from foldhop.native.q import REACH


def add_umbrella(
    system: openmm.System, ca: list[int], q: NativeFraction, umbrella_kj_mol: Floats
) -> None:
    """Bias the Q of the atoms ``ca`` by the energies at `UMBRELLA_Q`, with lines between them."""
    scale = (1 + REACH**-12) / len(q.pairs)
    fraction = openmm.CustomBondForce(f"{scale!r} / (1 + min(r / reach, 10)^12)")
    fraction.addPerBondParameter("reach")
    for i, j in q.pairs.tolist():
        length_nm = float(np.linalg.norm(q.native_nm[i] - q.native_nm[j]))
        fraction.addBond(ca[i], ca[j], [REACH * length_nm])
    last = len(UMBRELLA_Q) - 1
    bias = openmm.CustomCVForce(
        "table(cell) + (place - cell) * (table(cell + 1) - table(cell));"
        f"cell = min(floor(place), {last - 1}); place = min(q / {UMBRELLA_Q[1]}, {last})"
    )
    bias.addCollectiveVariable("q", fraction)
    bias.addTabulatedFunction("table", openmm.Discrete1DFunction(umbrella_kj_mol.tolist()))
    system.addForce(bias)
