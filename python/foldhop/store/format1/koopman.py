"""The Koopman model."""

from foldhop.koopman import KoopmanModel
from foldhop.store.format1 import Json, Stages, upgrades


@upgrades(KoopmanModel)
def _model(old: Json, stages: Stages) -> Json:
    return old | {"n_resolved": len(old["eigenvalues"])}  # Format 1 showed them all.
