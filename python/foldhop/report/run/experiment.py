"""How far the model agrees with experiment, and what it predicts of mutants and the real rate."""

import math
from collections.abc import Iterator

import numpy as np

from foldhop import plots
from foldhop._base.numbers import rounded
from foldhop._base.structure import Structure
from foldhop.differences import Change
from foldhop.dynamics.model import GO_MODEL_LIMITS
from foldhop.dynamics.scan import MutationScan
from foldhop.measured import Refinement
from foldhop.prediction import CONTACT_ORDER_MISS, N_RATES, RATE_MISS, Prediction
from foldhop.report.blocks import Block, Figure, Note, Table
from foldhop.report.outputs import Outputs
from foldhop.report.quantities import Quantity, entries
from foldhop.report.run.measured import own_agreement
from foldhop.report.words import N_NAMED, notes, sentence
from foldhop.workflow.provenance import Provenance


def show(
    out: Outputs,
    structure: Structure,
    provenance: Provenance,
    prediction: Prediction,
    mutant_effect: Change | None = None,
    alanine_scan: MutationScan | None = None,
) -> None:
    out.summary["prediction"] = {
        "ln_kf": prediction.ln_kf,
        "ln_kf_error": prediction.ln_kf_error,
        "fold_class": prediction.fold_class,
    }
    if mutant_effect:
        out.summary["mutation"] = {"name": mutant_effect.name, **entries(_changes(mutant_effect))}
        out.rows[f"Mutant {mutant_effect.name}"] = _effect_in_brief(mutant_effect)
    if provenance.settings.engine == "go":
        out.summary["prediction"]["agreement"] = prediction.agreement
        out.summary["model"] = out.settings["model"] = provenance.settings.model
        out.rows.setdefault("Against experiment", _agreement_in_brief(prediction))
    if rate := _rate_in_brief(prediction):
        out.rows["Real protein"] = rate
    if alanine_scan and alanine_scan.mutations:
        subject = "mutant" if mutant_effect else "wild type"
        out.sections["Alanine scan"] = _scan_section(structure, alanine_scan, subject)


def model_in_words(
    found: Prediction, effect: Change | None, is_go: bool, refinement: Refinement | None
) -> Iterator[Block]:
    """The part of the answer that convergence has no bearing on."""
    text = "foldhop has not compared this force field with measurements."
    own = refinement and own_agreement(refinement)
    if is_go:
        text = sentence(own or _agreement_in_brief(found))
    if is_go and not own and (known := found.agreement):
        text += (
            f" Its φ is off by {known.phi_miss:.2f} on average, where one constant for all "
            f"residues is off by {known.constant_phi_miss:.2f}."
        )
    yield Note(
        f"Does the model agree with experiment? {text} Take the route and the transition state "
        "as hypotheses, however small their errors."
        + f" {sentence(GO_MODEL_LIMITS().text())}"
        * is_go
    )
    if effect:
        yield (
            f"This is the mutant {effect.name}, at the wild type's temperature and between its "
            f"ends. Against the wild type, {_effect_in_brief(effect)}. A positive ΔΔG destabilises."
        )
    if rate := _rate_in_brief(found):
        source = "only the mutant's simulated change enters" if effect else "no simulation enters"
        yield (
            f"The real protein is predicted to fold with {rate}; {source}. On {N_RATES} measured "
            f"rates, with each family held out, its mean error in ln kf is {RATE_MISS}, and that "
            f"of contact order alone is {CONTACT_ORDER_MISS}, which is the same within its error."
        )
    yield from notes(found.findings)


def _agreement_in_brief(found: Prediction) -> str:
    if (known := found.agreement) is None:
        return "the model has not been compared with measurements on complexes or bare backbones"
    return (
        f"in {known.n_proteins} {found.fold_class} proteins, the model's φ correlates with the "
        f"measured one at r = {known.phi_r:.2f} ± {known.phi_r_error:.2f}, and its ΔΔG at "
        f"r = {known.ddg_r:.2f}"
    )


def _rate_in_brief(found: Prediction) -> str:
    if found.ln_kf is None:
        return ""
    return (
        f"ln kf = {found.ln_kf:.1f} ± {found.ln_kf_error:.1f} (about "
        f"{rounded(float(f'{math.exp(found.ln_kf):.0e}'))} per second) in water at 25 °C, by a "
        "regression on contact order, length and helix content"
    )


def _changes(effect: Change) -> list[Quantity]:
    return [
        Quantity("ddg_kt", "ΔΔG", effect.ddg_kt, "kT"),
        Quantity("mfpt_fold_ratio", "folding", effect.fold_ratio),
        Quantity("mfpt_unfold_ratio", "unfolding", effect.unfold_ratio),
    ]


def _effect_in_brief(effect: Change) -> str:
    parts = [
        f"{one.label} is {one.text}" if one.unit else f"{one.label} takes {one.text} times as long"
        for one in _changes(effect)
        if one.text
    ]
    return ", ".join(parts) or "the sampling was too short to compare it with the wild type"


def _scan_section(structure: Structure, scan: MutationScan, subject: str) -> Iterator[Block]:
    known = np.flatnonzero(np.isfinite(scan.ddg_kt.value))
    largest = known[np.argsort(-scan.ddg_kt.value[known])[:N_NAMED]]
    named = ", ".join(scan.mutations[index].name for index in largest) or "none"
    yield (
        f"Each residue of the {subject} in turn loses its side chain beyond Cβ, and the unfolded, "
        "transition and folded ensembles are reweighted. The rates change as the barrier does, at "
        "this temperature. Measured losses are larger by 1.7 kT on average, so go by the ranking. "
        f"The largest losses of stability are those of {named}."
    )
    yield from notes(scan.findings)
    yield Figure(
        "alanine_scan",
        "What each change to alanine costs, with its statistical error. ΔΔG is between the core "
        "sets, and exceeds that of --mutate where a mutant frays.",
        lambda figure: plots.scan.plot_scan(figure.subplots(), scan, structure.labels),
    )
    columns = {
        "residue": [structure.labels[scan.mutations[index].residue] for index in known],
        "mutation": [scan.mutations[index].name for index in known],
        "ddg_kt": scan.ddg_kt[known],
        "ln_kf_change": scan.ln_fold_ratio[known],
        "ln_ku_change": scan.ln_unfold_ratio[known],
    }
    yield Table.of(
        "alanine_scan",
        "Mutant less wild type, the most destabilising first.",
        columns,
        max_shown=N_NAMED,
        titles={
            "residue": None,
            "ddg_kt": "ΔΔG between core sets (kT)",
            "ln_kf_change": "Δ ln kf",
            "ln_ku_change": "Δ ln ku",
        },
        importance=scan.ddg_kt.value[known],
    )
