"""From folding paths to a basis."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from foldhop._base import parallel
from foldhop._base.arrays import Singles
from foldhop._base.checks import whole_number
from foldhop._base.maps import contact_maps, sch
from foldhop._base.positions import as_frames
from foldhop._base.structure import Structure
from foldhop.basis.candidates import decoys, short_runs, trade_twins
from foldhop.basis.functions import Basis
from foldhop.basis.kinetic import Projection
from foldhop.basis.metrics import DEFAULT_METRIC, check_metric, fixed_metrics
from foldhop.basis.selection import prune, prune_to_count
from foldhop.dynamics.langevin import relax
from foldhop.dynamics.model import GoModel, rough_folding_temperature
from foldhop.errors import InputError, LimitError, check_seed, warn_all
from foldhop.findings import Finding, Wording
from foldhop.paths.ensemble import PathEnsemble

MAX_FUNCTIONS = 2800
"""With the inverse distances, this still fits a Koopman model."""
_USUAL_FUNCTIONS = 200, 640
_PAPER_RADIUS = 0.1
_PAPER_WIDTHS = 0.1, 0.2
_WIDTH = 0.8
"""Times the root-mean-square distance between candidates."""
_LEAST_RUNS, _N_FRAMES = 256, 24
"""Twice the runs give no longer held-out timescales. Each offers six candidates for centres."""
_CENTRES_DROPPED = Wording(
    "centres-dropped",
    "pruning at SCH {radius} left {n_centres:,} centres, of which the first {n_kept:,} were kept "
    "to stay within {n_functions:,} functions; use fewer paths",
)
_FEW_FUNCTIONS = Wording(
    "few-functions",
    "the basis has only {n_functions} functions where {usual} are usual, so its timescales may be "
    "too short; give more intermediates, or add the distances",
)


def build_basis(
    paths: PathEnsemble,
    *,
    metric: str = DEFAULT_METRIC,
    n_functions: int | None = None,
    intermediates: ArrayLike | None = None,
    with_distances: bool = False,
    model: GoModel | None = None,
    seed: int = 0,
    threads: int | None = None,
) -> Basis:
    """Centre Gaussians on the relaxed and pruned intermediates of ``paths``.

    Parameters
    ----------
    metric
        One of `METRICS`. ``"sch"`` is the basis of doi 10.1021/acs.jcim.6c01905: centres pruned at
        0.1, with widths of 0.1 and 0.2. The others scale both to the protein.
    n_functions
        The most Gaussians. By default one for each Cα pair, from 200 to 640; for ``"sch"``, 2,800.
    intermediates
        (F, N, 3) conformations to choose the centres from as they are, such as back-mapped ones.
    with_distances
        Whether to add `inverse_distances` to the Gaussians.
    model
        In which the intermediates relax; by default the classic model of their structure.
    """
    if not isinstance(paths, PathEnsemble) or not paths:
        raise InputError("a basis needs the result of sample_paths, or a slice of it with a path")
    check_metric(metric)
    check_seed(seed)
    structure, n_residues = paths.structure, len(paths.structure)
    if n_functions is None:
        usual = int(np.clip(n_residues * (n_residues - 1) // 2, *_USUAL_FUNCTIONS))
        n_functions = MAX_FUNCTIONS if metric == "sch" else usual
    n_functions = whole_number(n_functions, "the number of functions", 2)
    if n_functions > MAX_FUNCTIONS:
        raise LimitError(f"{n_functions:,} functions are past the limit of {MAX_FUNCTIONS:,}")
    given = None if intermediates is None else as_frames(intermediates)
    if given is not None and (given.shape[1] != n_residues or len(given) < 2):
        raise InputError(
            f"the intermediates need the shape (2 or more, {n_residues}, 3), not {given.shape}"
        )
    raw = np.concatenate([path.ca_nm for path in paths])
    model = model or GoModel.from_structure(structure)
    with parallel.using(threads):
        if metric != "sch":
            basis = _scaled_basis(structure, model, raw, given, metric, n_functions, seed)
        elif given is None:
            relaxed = relax(model, raw, rough_folding_temperature(model), seed)
            basis = _paper_basis(structure, relaxed, n_functions)
        else:
            basis = _paper_basis(structure, given, n_functions)
    warn_all(basis.warnings)
    return replace(basis, with_distances=with_distances, breaks=structure.breaks)


def _paper_basis(structure: Structure, candidates: Singles, n_functions: int) -> Basis:
    maps = contact_maps(candidates, breaks=structure.breaks)
    count = n_functions // len(_PAPER_WIDTHS)
    kept = prune(lambda a, b: sch(maps[a], maps[b]), len(maps), _PAPER_RADIUS)
    findings: tuple[Finding, ...] = ()
    if len(kept) > count:
        findings = (
            _CENTRES_DROPPED(
                radius=_PAPER_RADIUS, n_centres=len(kept), n_kept=count, n_functions=n_functions
            ),
        )
    centres_nm = candidates[kept[:count]]
    return Basis(metric="sch", centres_nm=centres_nm, widths=_PAPER_WIDTHS, findings=findings)


def _scaled_basis(
    structure: Structure,
    model: GoModel,
    raw: Singles,
    given: Singles | None,
    name: str,
    count: int,
    seed: int,
) -> Basis:
    rng = np.random.default_rng(seed)
    runs = short_runs(model, raw, max(_LEAST_RUNS, -(-count // 3)), _N_FRAMES, rng)
    trade_twins(runs, structure, rng)
    fixed = fixed_metrics(structure.breaks)
    projection = None if name in fixed else Projection.learn(runs, structure, rng)
    metric = projection.metric if projection else fixed[name]
    if given is None:
        pool = np.concatenate(runs[:, 3::4].swapaxes(0, 1))  # Every run comes before any twice.
        pool, n_decoys = pool[: max(len(runs), 2 * count)], count // 3
        split = len(pool) - 2 * n_decoys
        candidates = np.concatenate([pool[:split], decoys(pool[split:], structure, rng)])
    else:
        candidates = given[:: -(-len(given) // (2 * MAX_FUNCTIONS))]
        split, n_decoys = len(candidates), 0
    described = metric.describe(candidates)
    distances = metric.compare(described, described)
    if not distances.any():
        raise InputError(f"the intermediates are all alike under the metric {name}")
    # Decoys lie far apart, and pruned with the rest would crowd it out.
    kept_decoys = split + prune_to_count(distances[split:, split:], n_decoys)
    kept = np.r_[prune_to_count(distances[:split, :split], count - n_decoys), kept_decoys]
    is_small = given is not None and 3 * len(kept) < count
    return Basis(
        metric=name,
        centres_nm=candidates[kept],
        widths=(_WIDTH * float(np.sqrt(np.mean(distances**2, dtype=float))),),
        projection=projection,
        n_decoys=len(kept_decoys),
        findings=(_FEW_FUNCTIONS(n_functions=len(kept), usual=count),) if is_small else (),
    )
