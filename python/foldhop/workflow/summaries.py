"""The keys of ``summary.json`` for ``foldhop paths`` and ``foldhop run``.

The models count frames. Every time in here has been multiplied by the frame time.
"""

from dataclasses import asdict
from typing import Any

import numpy as np

from foldhop.basis import Basis, Comparison
from foldhop.dynamics import Sampling
from foldhop.koopman import KoopmanModel
from foldhop.mechanism import Folding, Mechanism, Passage, State
from foldhop.paths import PathEnsemble, Routes
from foldhop.workflow.results import Provenance
from foldhop.workflow.settings import BasisSettings


def of_paths(paths: PathEnsemble, settings: BasisSettings) -> dict[str, Any]:
    structure = paths.structure
    return {
        "n_residues": len(structure),
        "structure": {
            "name": structure.name,
            "chain": structure.chain,
            "first_residue": structure.labels[0],
            "last_residue": structure.labels[-1],
        },
        "seed": settings.seed,
        "paths": {
            "n_paths": len(paths),
            "preset": paths.preset,
            "max_hop": paths.max_hop,
            "longest_hop": paths.longest_hop,
        },
    }


def of_basis(basis: Basis) -> dict[str, Any]:
    return {"metric": basis.metric, "n_centres": basis.n_centres, "n_functions": basis.n_functions}


def of_routes(routes: Routes) -> list[dict[str, Any]]:
    return [
        {"share": route.share, "order": route.description, "paths": route.members}
        for route in routes.routes
    ]


def basis_settings(
    settings: BasisSettings, paths: PathEnsemble, basis: dict[str, Any]
) -> dict[str, object]:
    """The same, as rows of a report's table of settings."""
    return {
        "seed": settings.seed,
        "folding paths": len(paths),
        "preset of the paths": paths.preset,
        "limit on SCH hops": paths.max_hop,
        "metric": basis["metric"],
        "centres": basis["n_centres"],
        "basis functions": basis["n_functions"],
        "inverse distances asked for": "yes" if settings.with_distances else "no",
    }


def of_data(
    provenance: Provenance, mechanism: Mechanism, sampling: Sampling | None
) -> dict[str, Any]:
    simulation, drift = provenance.simulation, provenance.drift_sch
    summary: dict[str, Any] = {
        "time_unit": provenance.time_unit,
        "frame_time": provenance.frame_time,
        "temperature": simulation.temperature if simulation and simulation.engine == "go" else None,
        "data": {
            "n_frames": mechanism.landscape.n_frames,
            "n_trajectories": mechanism.landscape.n_trajectories,
            "stride": provenance.stride,
            "files": list(dict.fromkeys(origin.name for origin in provenance.origins)),
        },
    }
    if simulation and sampling:
        summary["sampling"] = asdict(simulation) | {
            "converged": sampling.converged,
            "outcome": sampling.outcome,
            "relative_error": sampling.relative_error,
            "n_rounds": len(sampling.rounds),
            "simulated_time": sampling.simulated_time,
        }
    if drift:
        summary["relaxed"] = {
            "n_structures": len(drift),
            "mean_drift_sch": np.mean(drift),
            "max_drift_sch": max(drift),
        }
    return summary


def of_models(
    koopman: KoopmanModel, mechanism: Mechanism, comparison: Comparison | None, frame_time: float
) -> dict[str, Any]:
    msm, heldout = mechanism.msm, koopman.cross_validation
    return {
        "lag": float(f"{koopman.lagtime * frame_time:.12g}"),
        "koopman": {
            "timescales": koopman.timescales * frame_time,
            "timescale_errors": koopman.timescale_errors * frame_time,
            "eigenvalues": koopman.eigenvalues,
            "rank": koopman.rank,
            "reweighted": koopman.reweighting is not None,
            "heldout_vamp2": heldout and heldout.score,
            "heldout_vamp2_error": heldout and heldout.score_error,
            "heldout_timescales": heldout and heldout.timescales * frame_time,
            "q_correlations": mechanism.landscape.q_correlations,
        },
        "msm": {
            "timescales": msm.timescales * frame_time if msm else [],
            "timescale_errors": msm.timescale_errors * frame_time if msm else [],
            "n_microstates": len(msm.clusters) if msm else 0,
            "connected_fraction": msm.connected_fraction if msm else 0.0,
        },
        "folding": _of_folding(mechanism.folding, frame_time),
        "states": [_of_state(state, frame_time) for state in mechanism.states],
        "routes": _of_state_routes(mechanism),
        "checks": mechanism.checks,
        "limitation": mechanism.limitation,
        "comparison": comparison and _of_comparison(comparison, frame_time),
    }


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


def _of_comparison(comparison: Comparison, frame_time: float) -> dict[str, Any]:
    sides = {
        side: {
            "n_functions": comparison.n_functions[index],
            "timescale": comparison.timescales[index] * frame_time,
            "timescale_error": comparison.timescale_errors[index] * frame_time,
            "vamp2": comparison.scores[index],
            "vamp2_error": comparison.score_errors[index],
        }
        for index, side in enumerate(("basis", "distances"))
    }
    return {"verdict": comparison.verdict, "n_frames": comparison.n_frames, **sides}
