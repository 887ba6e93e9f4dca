"""The basis against the inverse distances."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from foldhop.basis import Comparison, compare_with_distances
from foldhop.dataset import Dataset
from foldhop.errors import DataError, LimitError
from foldhop.findings import Reported, Wording
from foldhop.koopman import KoopmanModel
from foldhop.workflow.job import stage
from foldhop.workflow.outputs import Outputs
from foldhop.workflow.stages import frames, modes

if TYPE_CHECKING:
    from foldhop.workflow.results import Run

_NOT_COMPARED = Wording("not-compared", "the basis was not compared with distances, because {why}")


@dataclass(frozen=True, kw_only=True, eq=False)
class Baseline(Reported):
    """The comparison, or why there is none."""

    comparison: Comparison | None = None


@stage(modes.fitted_basis, frames.data, modes.koopman, revision=1)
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


def show(run: "Run", out: Outputs) -> None:
    out.summary["comparison"] = None
    if (found := run.comparison) is None:
        return
    out.rows["Baseline"] = found.verdict
    out.summary["comparison"] = {"verdict": found.verdict, "n_frames": found.n_frames} | {
        side: {
            "n_functions": found.n_functions[index],
            "timescale": found.timescales[index] * run.clock.frame_time,
            "timescale_error": found.timescale_errors[index] * run.clock.frame_time,
            "vamp2": found.scores[index],
            "vamp2_error": found.score_errors[index],
        }
        for index, side in enumerate(("basis", "distances"))
    }
