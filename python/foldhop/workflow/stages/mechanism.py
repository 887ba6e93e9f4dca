"""The states, the kinetic model between them, and the Markov state model."""

from foldhop._base.arrays import Singles
from foldhop._base.structure import Structure
from foldhop.bias import EnsembleStudy, Weighted
from foldhop.dataset import Dataset
from foldhop.koopman import KoopmanModel
from foldhop.mechanism import Folding, Mechanism, analyse_mechanism
from foldhop.native import Ends
from foldhop.workflow.job import stage
from foldhop.workflow.stages import frames, modes, simulated, source, weights


@stage(
    modes.koopman,
    modes.coordinates,
    frames.data,
    source.structure,
    frames.cluster_threshold,
    simulated.sampled_folding,
    weights.ensembles,
    source.references,
    source.stand_in,
    revision=13,
)
def mechanism(
    koopman: KoopmanModel,
    coordinates: modes.Coordinates,
    data: Dataset,
    structure: Structure,
    threshold: float | None,
    sampled: Folding | None,
    study: EnsembleStudy | None,
    references: dict[str, Singles],
    stand_in: source.StandIn | None,
    *,
    ends: str | None,
    n_states: int | None,
    seed: int,
) -> Mechanism:
    return analyse_mechanism(
        koopman,
        [coordinates.values],
        data,
        structure,
        ends=Ends.parse(ends) if ends else None,
        folding=study.folding if study and study.folding.ends else sampled,
        references=references,
        has_fold=stand_in is None or stand_in.is_ordered,
        n_states=n_states,
        threshold=threshold,
        resampling=data.resampling(seed) if isinstance(data, Weighted) else None,
        seed=seed,
    )
