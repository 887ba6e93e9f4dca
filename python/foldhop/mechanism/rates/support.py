"""Which times the data supports, and the sentences that say why."""

from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from foldhop._base.arrays import Booleans, Floats, Integers
from foldhop.estimates import ROUGH_ERROR, Estimate
from foldhop.findings import Finding, Wording, outcomes_of
from foldhop.markov import Visits
from foldhop.mechanism.rates import chain
from foldhop.mechanism.rates.exchange import MIN_EVENTS, Exchange, lengthening
from foldhop.mechanism.rates.waits import Survival, Waits

MAX_ERROR = 0.7
DENSE, SPARSE = 0.125, 0.15
"""Spacings of the frames, in relaxation times, between which the correction is phased in."""
MAX_CORRECTION = 0.3
"""Larger ones come of a chain that grazes the ends, and leave the times too long."""
MAX_GROWTH = 2**0.5 - 1
"""Missed visits add a time that goes as the root of the spacing. If the relaxation time grows by
more than this when the spacing doubles, it is all theirs."""
_LEAST_CORRECTION = 0.02
_GRAZING = 0.2

_MORE = "sample longer, or under conditions in which both happen often"
_FEW = Wording(
    "few-events",
    "the runs hold {count:,} {event} event(s) in {waited:time} on the {place} side, too few for "
    f"the {{event}} time or the populations; {_MORE}",
)
_CAUGHT = Wording(
    "few-events",
    "some runs reach a further state and never leave it, so the {event} time and the populations "
    "are not known; sample longer, or start runs from that state",
)
VAGUE = Wording(
    "few-events",
    "the {event} time has an error nearly as large as itself, so it and the populations are left "
    f"out; {_MORE}",
)
_spacing = outcomes_of("frame spacing", "resolution")
_TOO_SPARSE = _spacing(
    "frames {spacing:time} apart miss too many visits to the core sets to give {process} times; "
    "use frames saved more often, or a smaller stride"
)
_CORRECTED = _spacing(
    "some visits to a core set fall between the frames, so the {process} times are up to "
    "{change:.0%} shorter than counted, by their trend with the spacing; frames saved more often "
    "would be surer"
)
_GRAZED = _spacing(
    "the chain often touches a core set for a frame or two, so the {process} times depend on the "
    "spacing of the frames: with every second one they would be up to {change:.0%} longer",
    "note",
)
_RESOLVED = _spacing(
    "with every second frame the {process} times would grow by up to {change:.0%}", "passed"
)
_RESTS = "the {event} time rests on {count:,} events, and has an error of {error:.0%}"
_events = outcomes_of("number of events", "sampling")
_SAMPLED = _events(_RESTS, "passed")
_ROUGH = _events(f"{_RESTS}, so it is rough; sample longer to come under {ROUGH_ERROR:.0%}")
_EXTRAPOLATED = _events(
    "only {share:.0%} of the dwell times before {event} end before their runs do, so its time "
    "assumes that the rest would go on at the same rate; longer runs would test that"
)
_PIECED = Wording(
    "pieced",
    "the runs are short, so the {process} times join them at the equilibrium of a Markov model",
    "note",
)
_BRIEF = Wording(
    "pieced",
    "most runs end before they could cross from one core set to the other, so the {process} times "
    "lean on the Markov model that joins them, and may be too short; use longer runs",
)
_METHOD = partial(Wording, "estimator", severity="method")
_BY_COUNTS = _METHOD(
    "for the {process} times, the rate from a core to another is the number of such moves over the "
    "time spent, unfinished visits included; passages by way of other states were counted too "
    "where the runs went back and forth, and otherwise follow from the rates"
)
_BY_WINDOWS = _METHOD(
    "where the runs were shorter than the dwell times, the rates for the {process} times are the "
    "reactive flux in windows of the runs, weighted to equilibrium by a Markov model [@prinz]"
)
_BY_SURVIVAL = _METHOD(
    "as a rate changed with the age of the runs, that dwell time follows the Kaplan-Meier curve "
    "[@kaplan] up to the median event, and is extrapolated from there at the later rate"
)
_BY_THINNING = _METHOD(
    "to correct for visits that fell between frames, the {process} times were shortened by up to "
    "{change:.0%}, by their trend from every second frame to every frame"
)


@dataclass(frozen=True, kw_only=True)
class Process:
    """What the passages between cores 0 and 1 are."""

    name: str = "passage"
    events: tuple[str, str] = "folding", "unfolding"
    places: tuple[str, str] = "unfolded", "folded"
    has_brief_waits: bool = False
    """If many waits are known to be brief, the times are corrected at any spacing of the frames."""


@dataclass(frozen=True, kw_only=True, eq=False)
class SupportedRates:
    """The numbers of K cores that stand, in frames. The others are NaN."""

    mfpt: Estimate
    """(K, K)"""
    lifetimes: Estimate
    """(K,)"""
    rates: Floats | None
    """(K, K); ``None`` if the frames are too sparse."""
    populations: Floats | None
    """(1 + R, K)"""
    n_events: Integers
    """(2,) the passages from each end to the other."""
    survivals: dict[int, Survival]
    cause: Finding | None
    findings: tuple[Finding, ...]
    """Besides the cause and the checks."""
    checks: tuple[Finding, ...]


def is_precise(time: Estimate) -> bool:
    """Whether a time, or each of several, is worth quoting."""
    return time.error <= MAX_ERROR * time.value


def folded_share(fold: Estimate, unfold: Estimate) -> Estimate:
    """The folded population of a two-state protein with these passage times."""
    return Estimate(unfold.replicates / (fold.replicates + unfold.replicates))


def judge_exchange(exchange: Exchange, visits: Visits, process: Process) -> SupportedRates:
    """Each time stands or falls alone, and the populations need both between the ends."""
    ends = visits.between(0, 1)
    waits, rates = [Waits.of(ends, end) for end in (0, 1)], exchange.rates
    n_events, support = ends.counts()[[0, 1], [1, 0]], chain.narrowest_counts(exchange.counts)
    support[[0, 1], [1, 0]] = np.maximum(n_events, support[[0, 1], [1, 0]])
    mfpt = exchange.mfpt
    stands = (support >= MIN_EVENTS) & is_precise(mfpt)

    times, causes = {}, []
    for end, event in enumerate(process.events):
        time, count = mfpt[end, 1 - end], support[end, 1 - end]
        if stands[end, 1 - end]:
            times[end] = time
        elif count < MIN_EVENTS or not rates[0, end].any():
            waited = waits[end].durations.sum()
            causes.append(_FEW(count=count, event=event, waited=waited, place=process.places[end]))
        else:
            causes.append((_CAUGHT if np.isnan(time.value) else VAGUE)(event=event))
    populations = _populations(rates, stands, visits)
    findings = [_PIECED(process=process.name)] if exchange.is_pieced.any() else []
    if len(times) == 2 and exchange.is_pieced.all():
        expected = 2 * len(visits.core) / (times[0].value + times[1].value)
        findings += [_BRIEF(process=process.name)] * bool(exchange.counts.sum() < expected / 3)

    checks, factors = [], np.ones((len(rates), visits.n_cores))
    if times:
        shrinkages, resolution = _resolution(times, ends, exchange, process)
        checks.append(resolution)
        if shrinkages is None:
            times, factors, causes = {}, factors * np.nan, [*causes, resolution]
        elif shrinkages:
            factors[:] = np.mean(list(shrinkages.values()), axis=0)[:, None]
            factors[:, list(shrinkages)] = np.transpose(list(shrinkages.values()))
    mfpt = mfpt.map(lambda values: values * factors[..., None])
    stands &= is_precise(mfpt)  # The correction has an error of its own.
    for end in [end for end in times if not stands[end, 1 - end]]:
        del times[end]
        populations, causes = None, [*causes, VAGUE(event=process.events[end])]
    if stands.any():
        findings += _methods(exchange, 1 - factors[0].min(), process)
    survivals = {}
    for end in times:
        event, time = process.events[end], mfpt[end, 1 - end]
        error = round(time.error / time.value, 2)  # As it is printed.
        wording = _ROUGH if error > ROUGH_ERROR else _SAMPLED
        checks.append(wording(event=event, count=support[end, 1 - end], error=error))
        if not exchange.is_pieced.any() and waits[end].n_ended:
            survivals[end] = waits[end].survival(exchange.resampling)
            if populations is None and (ended := waits[end].ended.mean()) < 0.5:
                checks.append(_EXTRAPOLATED(share=ended, event=event))

    rates = rates / factors[..., None]
    lifetimes, is_seen = _lifetimes(rates, exchange.counts)
    return SupportedRates(
        mfpt=Estimate(np.where(stands & is_seen, mfpt.replicates, np.nan)),
        lifetimes=lifetimes,
        rates=rates[0] if np.isfinite(factors).all() else None,
        populations=populations,
        n_events=n_events,
        survivals=survivals,
        cause=next(iter(causes), None),
        findings=(*causes[1:], *findings),
        checks=tuple(checks),
    )


def _populations(rates: Floats, stands: Booleans, visits: Visits) -> Floats | None:
    """(1 + R, K), given which of the (K, K) passage times stand."""
    if stands[0, 1] and stands[1, 0]:
        return chain.populations(rates)
    held = np.flatnonzero(np.bincount(visits.core + 1, minlength=2)[1:])
    if 1 in held or len(held) < 2 or not (stands & stands.T)[held[0], held[1:]].all():
        return None
    populations = np.zeros(rates.shape[:2])  # The fold is never reached, and is no state here.
    populations[:, held] = chain.populations(rates[:, held[:, None], held])
    return populations


def _lifetimes(rates: Floats, counts: Integers) -> tuple[Estimate, Booleans]:
    """(K,) NaN where they do not stand, and whether the frames see the visits to each core."""
    times = Estimate(1 / np.where(rates.any(axis=2), rates.sum(axis=2), np.nan))
    # The ends have been judged by their trend with the spacing. A further state is just too brief.
    is_seen = (np.arange(len(counts)) < 2) | ~(times.value * SPARSE < 1)
    stands = (counts.sum(axis=1) >= MIN_EVENTS) & is_precise(times)
    if len(counts) > 2:
        # That trend does not show stays that are too brief, or that an unseen return has joined.
        returns = np.vecdot(rates[0] * times.value[:, None], rates[0].T)
        stands &= np.fmax(returns, 1 / times.value) <= SPARSE
    return Estimate(np.where(stands, times.replicates, np.nan)), is_seen


def _methods(exchange: Exchange, shortening: float, process: Process) -> list[Finding]:
    used = {
        _BY_COUNTS: (exchange.counts.any(axis=1) & ~exchange.is_pieced).any(),
        _BY_WINDOWS: exchange.is_pieced.any(),
        _BY_SURVIVAL: exchange.is_aging,
        _BY_THINNING: shortening > 0,
    }
    return [say(process=process.name, change=shortening) for say in used if used[say]]


def _resolution(
    times: dict[int, Estimate], ends: Visits, exchange: Exchange, process: Process
) -> tuple[dict[int, Floats] | None, Finding]:
    """The factors by which denser frames would shorten the times; ``None`` if that is too much."""
    # Beside a trap, a visit to an end is much briefer than the wait for the other end.
    spacing = sum(max(1 / time.value, exchange.rates[0, end].sum()) for end, time in times.items())
    share = 1 if process.has_brief_waits else np.clip((spacing - DENSE) / (SPARSE - DENSE), 0, 1)
    growths = {end: lengthening(ends, end, exchange.resampling) for end in times}
    # Short runs can pass from end to end by way of another state, with no run that does it all.
    unseen = 1 if ends.counts().any() else 0
    most = max(growth.value if growth else unseen for growth in growths.values())
    if share * most > MAX_CORRECTION or _is_all_spacing(times, growths):
        return None, _TOO_SPARSE(spacing=1, process=process.name)
    if share * most < _LEAST_CORRECTION:
        wording = _GRAZED if most > _GRAZING else _RESOLVED
        finding = wording(change=max(most, 0), process=process.name)
        return {}, replace(finding, severity="warning") if most > MAX_GROWTH else finding
    finding = _CORRECTED(change=share * most, process=process.name)
    is_slight = spacing < DENSE and most < _GRAZING
    factors = {end: 1 - share * growth.replicates for end, growth in growths.items() if growth}
    return factors, replace(finding, severity="note") if is_slight else finding


def _is_all_spacing(times: dict[int, Estimate], growths: dict[int, Estimate | None]) -> bool:
    """Whether the relaxation time grows past `MAX_GROWTH`, and not by the chance of few events."""
    rates = np.array([1 / time.value for time in times.values()])
    factors = [1 + growth.replicates for growth in growths.values() if growth]
    if len(factors) < len(times):
        return False
    grown = Estimate(rates.sum() / (rates @ np.reciprocal(factors)) - 1)
    return bool(grown.value > max(MAX_GROWTH, 3 * grown.error))
