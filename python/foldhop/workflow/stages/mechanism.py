"""The Markov model, its states, and folding between them."""

from typing import TYPE_CHECKING, Any

from foldhop.dataset import Dataset
from foldhop.io import pdb_text
from foldhop.koopman import KoopmanModel
from foldhop.mechanism import Folding, Mechanism, Passage, State, analyse_mechanism
from foldhop.structure import Structure
from foldhop.workflow.job import stage
from foldhop.workflow.outputs import Outputs
from foldhop.workflow.stages import frames, modes, source

if TYPE_CHECKING:
    from foldhop.workflow.results import Run


@stage(
    modes.koopman,
    modes.coordinates,
    frames.data,
    source.structure,
    frames.cluster_threshold,
    revision=1,
)
def mechanism(
    koopman: KoopmanModel,
    coordinates: modes.Coordinates,
    data: Dataset,
    structure: Structure,
    threshold: float | None,
    *,
    n_states: int | None,
    seed: int,
) -> Mechanism:
    return analyse_mechanism(
        koopman,
        coordinates.by_trajectory(),
        data,
        structure,
        n_states=n_states,
        threshold=threshold,
        seed=seed,
    )


def show(run: "Run", out: Outputs) -> None:
    from foldhop.report.run import headline

    assert run.structure
    found, frame_time = run[mechanism], run.clock.frame_time
    msm = found.msm
    out.summary |= {
        "koopman": {"q_correlations": found.landscape.q_correlations},
        "msm": {
            "timescales": msm.timescales * frame_time if msm else [],
            "timescale_errors": msm.timescale_errors * frame_time if msm else [],
            "n_microstates": len(msm.clusters) if msm else 0,
            "connected_fraction": msm.connected_fraction if msm else 0.0,
        },
        "folding": _of_folding(found.folding, frame_time),
        "states": [_of_state(state, frame_time) for state in found.states],
        "routes": _of_state_routes(found),
        "checks": found.checks,
        "limitation": found.limitation,
    }
    out.rows |= headline(found, frame_time, run.clock.time_unit)
    out.rows["States"] = ", ".join(f"{s.label} {s.population:.0%}" for s in found.states) or "none"
    for state in found.states:
        out.files[f"states/{state.name}.pdb"] = pdb_text(run.structure, state.ensemble.ca_nm)


def _of_folding(folding: Folding | None, frame_time: float) -> dict[str, Any]:
    if folding is None:
        return dict.fromkeys(("folded_population", "mfpt_fold", "mfpt_unfold"))
    order = folding.order
    return {
        "folded_population": folding.folded_population,
        "folded_population_error": folding.folded_population_error,
        **_of_passage(folding.between_states, frame_time),
        "q_cores": {"limits": folding.q_cores, **_of_passage(folding.between_q_cores, frame_time)},
        "orders": [
            {
                "steps": [[element.name for element in step] for step in order.steps(route)],
                "share": route.share,
                "share_error": route.share_error,
            }
            for route in order.routes
        ]
        if order
        else [],
    }


def _of_passage(passage: Passage | None, frame_time: float) -> dict[str, Any]:
    if passage is None:
        return {}
    return {
        "mfpt_fold": passage.fold * frame_time,
        "mfpt_fold_error": passage.fold_error * frame_time,
        "mfpt_unfold": passage.unfold * frame_time,
        "mfpt_unfold_error": passage.unfold_error * frame_time,
        "n_foldings": passage.n_foldings,
        "n_unfoldings": passage.n_unfoldings,
    }


def _of_state(state: State, frame_time: float) -> dict[str, Any]:
    return {
        "name": state.name,
        "label": state.label,
        "population": state.population,
        "population_error": state.population_error,
        "lifetime": state.lifetime and state.lifetime * frame_time,
        "lifetime_error": state.lifetime_error and state.lifetime_error * frame_time,
        "q": state.q,
        "n_visits": state.n_visits,
    }


def _of_state_routes(mechanism: Mechanism) -> list[dict[str, Any]]:
    return [
        {
            "states": [mechanism.states[node].name for node in route.nodes],
            "share": route.share,
            "share_error": route.share_error,
        }
        for route in (mechanism.decomposition.routes if mechanism.decomposition else ())
    ]
