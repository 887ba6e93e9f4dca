"""From folding paths to a basis."""

from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from foldhop import parallel
from foldhop.arrays import Singles
from foldhop.basis.candidates import decoys, short_runs
from foldhop.basis.functions import Basis
from foldhop.basis.kinetic import Projection
from foldhop.basis.metrics import DEFAULT_METRIC, FIXED_METRICS, check_metric
from foldhop.basis.selection import prune, prune_to_count
from foldhop.dynamics.langevin import relax
from foldhop.dynamics.model import GoModel
from foldhop.dynamics.temperature import rough_folding_temperature
from foldhop.errors import InputError, LimitError, check_seed, warn_all
from foldhop.maps import as_frames, contact_maps, sch
from foldhop.paths.ensemble import PathEnsemble

MAX_FUNCTIONS = 2800
"""With the inverse distances, this still fits a Koopman model."""
_USUAL_FUNCTIONS = 200, 640
_PAPER_RADIUS = 0.1
_PAPER_WIDTHS = 0.1, 0.2
_WIDTH = 0.8
"""Times the root-mean-square distance between candidates."""
_N_FRAMES = 24
_CANDIDATE_FRAMES = 3, 13, 23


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
    n_residues = len(paths.structure)
    if n_functions is None:
        usual = int(np.clip(n_residues * (n_residues - 1) // 2, *_USUAL_FUNCTIONS))
        n_functions = MAX_FUNCTIONS if metric == "sch" else usual
    if n_functions < 2:
        raise InputError(f"a basis needs 2 functions or more, not {n_functions}")
    if n_functions > MAX_FUNCTIONS:
        raise LimitError(f"{n_functions:,} functions are past the limit of {MAX_FUNCTIONS:,}")
    given = None if intermediates is None else as_frames(intermediates)
    if given is not None and (given.shape[1] != n_residues or len(given) < 2):
        raise InputError(
            f"the intermediates need the shape (2 or more, {n_residues}, 3), not {given.shape}"
        )
    raw = np.concatenate([path.ca_nm for path in paths])
    model = model or GoModel.from_structure(paths.structure)
    with parallel.using(threads):
        if metric != "sch":
            basis = _scaled_basis(model, raw, given, metric, n_functions, seed)
        elif given is None:
            relaxed = relax(model, raw, rough_folding_temperature(model), seed)
            basis = _paper_basis(relaxed, n_functions)
        else:
            basis = _paper_basis(given, n_functions)
    warn_all(basis.warnings)
    return replace(basis, with_distances=with_distances)


def _paper_basis(candidates: Singles, n_functions: int) -> Basis:
    maps, count = contact_maps(candidates), n_functions // len(_PAPER_WIDTHS)
    kept = prune(lambda a, b: sch(maps[a], maps[b]), len(maps), _PAPER_RADIUS)
    warnings: tuple[str, ...] = ()
    if len(kept) > count:
        warnings = (
            f"pruning at SCH {_PAPER_RADIUS} left {len(kept):,} centres, of which the first "
            f"{count:,} were kept to stay within {n_functions:,} functions; use fewer paths",
        )
    centres_nm = candidates[kept[:count]]
    return Basis(metric="sch", centres_nm=centres_nm, widths=_PAPER_WIDTHS, warnings=warnings)


def _scaled_basis(
    model: GoModel, raw: Singles, given: Singles | None, name: str, count: int, seed: int
) -> Basis:
    rng = np.random.default_rng(seed)
    runs = short_runs(model, raw, _N_FRAMES, rng)
    projection = None if name in FIXED_METRICS else Projection.learn(runs, model.native_nm, rng)
    metric = projection.metric if projection else FIXED_METRICS[name]
    if given is None:
        pool = np.concatenate([runs[:, frame] for frame in _CANDIDATE_FRAMES])
        pool, n_decoys = pool[: max(len(runs), 2 * count)], count // 3
        split = len(pool) - 2 * n_decoys
        candidates = np.concatenate([pool[:split], decoys(pool[split:], rng)])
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
    warnings: tuple[str, ...] = ()
    if given is not None and 3 * len(kept) < count:
        warnings = (
            f"the basis has only {len(kept)} functions where {count} are usual, so its timescales "
            "may be too short; give more intermediates, or add the distances",
        )
    return Basis(
        metric=name,
        centres_nm=candidates[kept],
        widths=(_WIDTH * float(np.sqrt(np.mean(distances**2, dtype=float))),),
        projection=projection,
        n_decoys=len(kept_decoys),
        warnings=warnings,
    )
