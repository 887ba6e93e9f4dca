"""What the weights of biased trajectories leave, and what several ensembles show."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from foldhop.bias import Weighted
from foldhop.io import Trajectories
from foldhop.workflow.job import stage
from foldhop.workflow.outputs import Outputs
from foldhop.workflow.stages import frames

if TYPE_CHECKING:
    from foldhop.workflow.results import Run


@dataclass(frozen=True, kw_only=True)
class Weighting:
    n_frames: int
    effective_frames: float
    temperature: float | None


@stage(frames.checked, revision=1, when=lambda settings: settings.is_weighted)
def weighting(data: Trajectories) -> Weighting | None:
    if not isinstance(data, Weighted) or data.log_weights is None:
        return None
    return Weighting(
        n_frames=data.n_frames, effective_frames=data.effective_frames, temperature=data.temperature
    )


def show(run: "Run", out: Outputs) -> None:
    if (found := run.get(weighting)) is None:
        return
    out.summary["data"] |= {"effective_frames": found.effective_frames}
    out.summary["temperature"] = found.temperature
    effective = f"{found.effective_frames:,.0f} of {found.n_frames:,}"
    out.rows["Effective frames"] = out.settings["effective frames"] = effective
    if found.temperature:
        out.settings["temperature"] = f"{found.temperature:g}"
