"""The Gō model of the structure."""

from foldhop.dynamics import GoModel
from foldhop.structure import Structure
from foldhop.workflow.job import step
from foldhop.workflow.stages import source


@step(source.structure)
def go_model(structure: Structure) -> GoModel:
    return GoModel.from_structure(structure)
