"""The basis against the inverse distances."""

from dataclasses import dataclass

from foldhop.basis import Comparison, compare_with_distances
from foldhop.dataset import Dataset
from foldhop.errors import DataError, LimitError
from foldhop.findings import Reported, Wording
from foldhop.koopman import KoopmanModel
from foldhop.workflow.job import stage
from foldhop.workflow.stages import frames, modes

_NOT_COMPARED = Wording("not-compared", "the basis was not compared with distances, because {why}")


@dataclass(frozen=True, kw_only=True, eq=False)
class Baseline(Reported):
    """The comparison, or why there is none."""

    comparison: Comparison | None = None


@stage(
    modes.fitted_basis,
    frames.data,
    modes.koopman,
    revision=1,
    when=lambda settings: settings.compare_distances,
)
def baseline(fitted: modes.FittedBasis, data: Dataset, koopman: KoopmanModel) -> Baseline:
    if not koopman.n_resolved:
        return Baseline()  # The comparison is one of timescales.
    known = None if koopman.reweighting else koopman.cross_validation
    try:
        return Baseline(
            comparison=compare_with_distances(fitted.basis, data, koopman.lagtime, known=known)
        )
    except (DataError, LimitError) as error:
        return Baseline(findings=(_NOT_COMPARED(why=str(error)),))
