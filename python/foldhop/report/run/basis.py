"""The basis: what it is made of, its rank, and how it does against the inverse distances."""

from collections.abc import Iterator

import numpy as np

from foldhop import plots
from foldhop.basis import Comparison
from foldhop.koopman import KoopmanModel
from foldhop.paths import PathEnsemble
from foldhop.report.blocks import Block, Figure, Table, WithError
from foldhop.report.outputs import Outputs
from foldhop.report.paths import show_basis
from foldhop.report.quantities import Quantity, columns, duration, entries
from foldhop.workflow.provenance import Provenance
from foldhop.workflow.stages.baseline import Baseline
from foldhop.workflow.stages.intermediates import describe_basis
from foldhop.workflow.stages.modes import FittedBasis


def show(
    out: Outputs,
    koopman: KoopmanModel,
    paths: PathEnsemble | None = None,
    fitted_basis: FittedBasis | None = None,
    provenance: Provenance | None = None,
    baseline: Baseline | None = None,
) -> None:
    if paths and fitted_basis and provenance:
        about = describe_basis(fitted_basis.basis)
        about["n_centres"] = fitted_basis.n_centres or about["n_centres"]
        show_basis(out, paths, about, provenance.settings)
        is_asked = provenance.settings.with_distances
        out.summary["coverage"] = {
            "far_fraction": fitted_basis.far_fraction,
            "distances_added": fitted_basis.basis.with_distances and not is_asked,
        }
    if provenance and (drift := provenance.drift_sch):
        out.summary["relaxed"] = {
            "n_structures": len(drift),
            "mean_drift_sch": np.mean(drift),
            "max_drift_sch": max(drift),
        }
        out.settings["all-atom relaxed intermediates"] = (
            f"{len(drift)}, which drifted by SCH {np.mean(drift):.3f} on average "
            f"and {max(drift):.3f} at most"
        )
    out.summary["comparison"] = None
    blocks = _compare(out, baseline.comparison) if baseline and baseline.comparison else []
    heldout = koopman.cross_validation
    estimate = WithError(heldout.score, heldout.score_error) if heldout else None
    score = Quantity("koopman.heldout_vamp2", "held-out VAMP-2 score", estimate)
    out.record(score.entries)
    if heldout:
        blocks.append(
            Figure(
                "rank",
                f"Cross-validation on blocks of time chose rank {heldout.rank} (dotted), with a "
                f"{score.label} of {score.text}. Where the two curves part, the model fits noise.",
                lambda f: plots.validation.plot_rank_choice(f.subplots(), heldout, out.clock),
                (5.5, 3.2),
            )
        )
    out.diagnostics["Basis"] = blocks
    out.describe("Slow modes", *_methods(out, koopman))


def _methods(out: Outputs, koopman: KoopmanModel) -> Iterator[str]:
    if basis := out.summary.get("basis"):
        yield (
            f"The features were {basis['n_functions']:,} functions (metric: {basis['metric']}) "
            f"centred on the intermediates of {out.summary['paths']['n_paths']} graph-driven "
            "folding paths [@gds]."
        )
        if basis["metric"] == "kinetic" or not (
            basis["metric"] == "sch" or "relaxed" in out.summary
        ):
            yield "That basis was adapted to a sample of the frames, regardless of their order."
    else:
        yield "The features were of our own choice."
    if koopman.untimed:
        yield "As the frames gave no times, the modes are their principal components."
    else:
        weights = "without" if koopman.reweighting is None else "with"
        yield (
            "The slow modes are those of a Koopman model [@koopman] at a lag of "
            f"{duration(out.clock, koopman.lagtime)}, of rank {koopman.rank} and {weights} "
            "Koopman reweighting."
        )


def _compare(out: Outputs, found: Comparison) -> list[Block]:
    timescales = map(WithError, found.timescales, found.timescale_errors)
    scores = map(WithError, found.scores, found.score_errors)
    sides = [
        (Quantity("timescale", "slowest timescale", t, out.clock), Quantity("vamp2", "VAMP-2", s))
        for t, s in zip(timescales, scores, strict=True)
    ]
    out.rows["Basis"] = found.verdict
    out.summary["comparison"] = {"verdict": found.verdict, "n_frames": found.n_frames} | {
        name: {"n_functions": found.n_functions[index], **entries(sides[index])}
        for index, name in enumerate(("basis", "distances"))
    }
    names = "folding intermediates", "inverse Cα distances"
    table = Table.of(
        "basis_comparison",
        f"Both bases on held-out blocks of the same {found.n_frames:,} frames, at a lag of "
        f"{duration(out.clock, found.lagtime)}. Higher is better.",
        {"basis": names, "functions": found.n_functions, **columns(sides)},
    )
    return [found.verdict, table]
