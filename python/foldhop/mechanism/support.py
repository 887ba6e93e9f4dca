"""Which of the headline's numbers the data supports, and the sentences that say why."""

from dataclasses import replace

import numpy as np

from foldhop.estimates import Estimate, waiting_time
from foldhop.findings import Finding, Wording
from foldhop.markov import Visits
from foldhop.mechanism.folding import Folding
from foldhop.mechanism.passages import Passages, lengthening
from foldhop.mechanism.waits import Waits

ROUGH_ERROR = 0.3
MAX_ERROR = 0.8
DENSE, SPARSE = 0.1, 0.2
"""Spacings of the frames, in relaxation times, between which the correction is phased in."""
MAX_CORRECTION = 0.4
_GRAZING = 0.2

_EVENTS, _PLACES = ("folding", "unfolding"), ("unfolded", "folded")
_FEW = Wording(
    "few-events",
    "the runs hold {count:,} {event} event(s) in {waited:time} on the {place} side, too few for "
    "the {event} time or the folded population; sample longer, or nearer the melting temperature",
)
_VAGUE = Wording(
    "few-events",
    "the {event} time has an error nearly as large as itself, so it and the folded population are "
    "left out; sample longer, or nearer the melting temperature",
)
_TOO_SPARSE = Wording(
    "resolution",
    "the frames are {spacing:time} apart, so far that many visits to an end fall between them, and "
    "the {event} time is left out; use frames saved more often, or a smaller stride",
)
_CORRECTED = Wording(
    "resolution",
    "some visits to an end fall between the frames, so the {event} time is {change:.0%} shorter "
    "than counted, by its trend with their spacing; frames saved more often would be surer",
)
_GRAZED = Wording(
    "resolution",
    "the chain often touches an end for a frame or two, so the times depend on the spacing of the "
    "frames: with every second one they would be up to {change:.0%} longer",
    "note",
)
_RESOLVED = Wording(
    "resolution", "with every second frame the times would change by up to {change:.0%}", "passed"
)
_RESTS = "the {event} time rests on {count:,} events, and has an error of {error:.0%}"
_SAMPLED = Wording("sampling", _RESTS, "passed")
_ROUGH = Wording(
    "sampling", f"{_RESTS}, so it is rough; sample longer to come under {ROUGH_ERROR:.0%}"
)
_EXTRAPOLATED = Wording(
    "sampling",
    "only {share:.0%} of the waits for {event} end before their runs do, so its time assumes that "
    "the rest would go on at the same rate; longer runs would test that",
)
_PIECED = Wording(
    "pieced",
    "the runs are short, so the times join them at the equilibrium of a Markov model",
    "note",
)
_BRIEF = Wording(
    "pieced",
    "most runs end before they could cross from one end to the other, so the times lean on the "
    "Markov model that joins them, and may be a quarter too short; use longer runs",
)


def judge_passages(folding: Folding, passages: Passages, visits: Visits, seed: int) -> Folding:
    """``folding`` with those times of ``passages`` that stand, and what follows from them."""
    findings: list[Finding] = [_PIECED()] if passages.is_pieced else []
    causes: list[Finding] = []
    times: list[Estimate | None] = [None, None]
    waits = Waits.at_both(visits)
    for end, (mean, count) in enumerate(zip(passages.times, passages.n_events, strict=True)):
        if mean is None:
            waited = waits[end].durations.sum()
            causes.append(_FEW(count=count, event=_EVENTS[end], waited=waited, place=_PLACES[end]))
            continue
        # Short runs are many and independent, so their replicates miss no scatter.
        time = mean if passages.is_pieced else waiting_time(mean, count, seed + end)
        if not time.error <= MAX_ERROR * time.value:
            causes.append(_VAGUE(event=_EVENTS[end]))
        else:
            times[end] = time
    fold, unfold = times
    if passages.is_pieced and fold and unfold:
        expected = 2 * len(visits.core) / (fold.value + unfold.value)
        findings += [_BRIEF()] if sum(passages.n_events) < expected / 3 else []
    # Visits that the frames miss cost both sides alike, so this needs no correction.
    population = unfold.map(lambda u, f: u / (u + f), fold) if fold and unfold else None

    spacing = sum(1 / time.value for time in times if time)
    share, changes = float(np.clip((spacing - DENSE) / (SPARSE - DENSE), 0, 1)), []
    for end, counted in enumerate(times):
        if counted is None:
            continue
        event, count = _EVENTS[end], passages.n_events[end]
        growth = lengthening(visits, end, passages.resampling)
        if share and (growth is None or share * growth.value > MAX_CORRECTION):
            times[end] = None
            causes.append(_TOO_SPARSE(spacing=1, event=event))
            continue
        if growth and share * growth.value >= 0.01:
            times[end] = counted = counted.map(lambda t, g: t * (1 - share * g), growth)
            findings.append(_CORRECTED(event=event, change=share * growth.value))
        elif growth:
            changes.append(abs(growth.value))
        error = counted.error / counted.value
        findings.append(
            (_ROUGH if error > ROUGH_ERROR else _SAMPLED)(event=event, count=count, error=error)
        )
        if not population and (ended := waits[end].ended.mean()) < 0.5:
            findings.append(_EXTRAPOLATED(share=ended, event=event))
    if changes:
        findings.append((_GRAZED if max(changes) > _GRAZING else _RESOLVED)(change=max(changes)))

    curves = [
        one.survival(passages.resampling) if time and not passages.is_pieced else None
        for one, time in zip(waits, times, strict=True)
    ]
    return replace(
        folding,
        fold=times[0],
        unfold=times[1],
        population=population,
        n_foldings=passages.n_events[0],
        n_unfoldings=passages.n_events[1],
        fold_survival=curves[0],
        unfold_survival=curves[1],
        cause=folding.cause or next(iter(causes), None),
        findings=(*folding.findings, *(() if folding.cause else causes), *findings),
    )
