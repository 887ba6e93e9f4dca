"""The basis."""

from foldhop.basis import Basis
from foldhop.store.format1 import Json, Stages, finding, upgrades


@upgrades(Basis)
def _basis(old: Json, stages: Stages) -> Json:
    old["findings"] = [finding(text) for text in old.pop("warnings", ())]
    return old
