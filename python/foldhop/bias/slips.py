"""Refusing ensembles whose frames contradict what was said of them, with the likely slip."""

from dataclasses import replace

import numpy as np
from scipy.constants import calorie

from foldhop._base.arrays import Floats, Integers
from foldhop.bias.ensembles import Ensembles
from foldhop.bias.restraints import Restraints, wrapped
from foldhop.errors import InputError
from foldhop.findings import Finding, Wording
from foldhop.thermodynamics.consistency import Neighbours, best_slope, find_neighbours

_SURE, _LIKELY = 12, 6
"""Log-likelihood ratios, of about 5 and 3.5 standard errors."""
_REFUSED, _DOUBTED = 1.5, 1.15
"""Factors. Slow sampling alone moves a slope a little, and the usual slips by 2 or more."""

_UNITS = {
    calorie: "the energies seem to be in kcal/mol; give --bias-unit kcal/mol",
    1 / calorie: "the energies seem to be in kJ/mol; give --bias-unit kJ/mol",
}
_SPRINGS = _UNITS | {
    2: "the springs seem to be for k (s − s₀)², as is Amber's rk2; double them",
    1 / 2: "the springs seem to be twice those that acted; halve them",
    2 * calorie: "the springs seem to be Amber's rk2; double them, and give --bias-unit kcal/mol",
    100: "the springs seem to be per Å² and the variable in nm; multiply them by 100",
    1 / 100: "the springs seem to be per nm² and the variable in Å; divide them by 100",
    np.radians(1) ** 2: "the springs seem to be per rad², for degrees; divide them by 3283",
}
_OF_WINDOWS = (
    "check their centres and springs, the temperature, and that each file's second column is the "
    "restrained variable (pullx, not pullf); if all is right, --skip their start or sample longer"
)
_OF_LADDER = (
    "check the temperatures and the order of the files (a shell puts 10 before 2), and --skip "
    "equilibration; if the Hamiltonians differ too, give the unchanged replica alone"
)
_AGREE = Wording("consistency", "neighbouring ensembles agree, at a slope of {slope:.2f}", "passed")
_UNTESTED = Wording("consistency", "too few frames overlap to check the ensembles' energies")
_DISAGREE = Wording(
    "consistency", "{pair} differ {slope:.3g} times as much as their energies demand; {advice}"
)


def check_slopes(ensembles: Ensembles, files: list[str]) -> Finding:
    """It has passed only if the frames rule out another unit. ``files`` names each ensemble's."""
    restraints, temperatures = ensembles.restraints, ensembles.temperatures
    order = np.lexsort([x for x in (ensembles.moments, ensembles.sampled) if x is not None])
    frames = np.split(order, np.cumsum(np.bincount(ensembles.sampled))[:-1])
    # Plain runs beside windows need not be in equilibrium.
    tested = np.flatnonzero(~ensembles.is_free | (restraints is None)).tolist()
    if not (pairs := find_neighbours(ensembles.potentials, {k: frames[k] for k in tested})):
        return _UNTESTED()
    common, own = best_slope(pairs), np.array([best_slope([pair]) for pair in pairs])
    least = [pair.misfit(slope) for pair, slope in zip(pairs, own, strict=True)]

    def conflicts(slope: float) -> Floats:
        return np.subtract([pair.misfit(slope) for pair in pairs], least)

    def name(k: int) -> str:
        if restraints is None:
            return f"the frames at the temperature {temperatures[k]:g}"
        median = np.median(restraints.variables[frames[k], 0])
        return f"{files[k]} (centre {restraints.centres[k, 0]:g}, median {median:.3g})"

    stated, mended = conflicts(1), conflicts(common)
    # Runs that never relax all look too narrow, so their small conflicts must not add up.
    gain = (stated - mended).sum() - sum(not pair.is_relaxed for pair in pairs)
    worst = np.argmax(stated * np.where(_exceeds(own, _REFUSED), _SURE, 1))
    a, b, slope = pairs[worst].first, pairs[worst].second, own[worst]
    # A slip in one ensemble strains its links to both sides. As they share its frames, chance
    # gives their sum up to 1.5 times the conflict of one.
    around = (stated @ [k in (pair.first, pair.second) for pair in pairs] for k in (a, b))
    evidence = max(stated[worst], max(around) / 1.5)
    causes, advice = (
        (_SPRINGS, _OF_WINDOWS) if temperatures[a] == temperatures[b] else (_UNITS, _OF_LADDER)
    )
    who = f"{name(a)} and {name(b)}"
    # One factor is the slip only if it takes away nearly all the conflict.
    if gain > _LIKELY and mended.max() < max(_LIKELY, np.median(stated) / 5):
        who, slope, evidence = f"neighbours such as {who}", common, gain
        factor = min(causes, key=lambda factor: conflicts(factor).sum())
        fits = max(mended.max(), conflicts(factor).sum() - mended.sum()) < _LIKELY / 2
        advice = causes[factor] if fits or not _exceeds(common / factor, _DOUBTED) else advice
    disagreement = _DISAGREE(pair=who, slope=slope, advice=advice)
    if evidence > _SURE and _exceeds(slope, _REFUSED):
        raise InputError(disagreement.text())
    if evidence > _LIKELY and _exceeds(slope, _DOUBTED):
        return disagreement
    is_sharp = min(conflicts(factor).sum() for factor in _UNITS) > stated.sum() + _LIKELY
    return _AGREE(slope=common) if is_sharp and not _exceeds(common, _REFUSED) else _UNTESTED()


def check_centres(listed: Restraints, windows: Integers, kt: float) -> None:
    """What no slope names: another unit, a period, and all centres moved alike."""
    held, values = ~listed.is_free, listed.variables[:, 0]
    gaps = wrapped(values - listed.centres[windows, 0], listed.periods)
    if not held.any():
        return
    means = np.bincount(windows, gaps) / np.bincount(windows)
    if np.allclose(gaps, means[windows], rtol=1e-9, atol=0):
        raise InputError("the windows' values are constant; put the variable in the second column")
    offsets, centres = means[held], listed.centres[held, 0]
    lie = f"the windows' means lie {offsets.min():+.2g} to {offsets.max():+.2g} from their centres"
    for factor in (10, 1 / 10) if len(centres) > 1 else ():
        if np.abs(centres * (factor - 1) - offsets).sum() < np.abs(centres + offsets).sum() / 4:
            raise InputError(
                f"{lie}, as if one were in Å and the other in nm; multiply the centres by "
                f"{factor:g}, and give the springs per square of the variable's unit"
            )
    reach = min(np.abs(gaps[held[windows]]).max(), np.ptp(values))
    for period in () if listed.periods.any() else (360, 2 * np.pi):
        if reach > 0.8 * period and np.ptp(values) < 1.001 * period:
            raise InputError(
                f"the variable wraps around as an angle does; give --period {period:.7g}"
            )
    # Windows around a minimum of the free energy are pushed both ways.
    widths = np.sqrt(kt / listed.springs[held, 0])
    pushes = offsets * np.sign(offsets[0])
    is_far = np.median(pushes) > np.ptp(centres) / max(len(centres) - 1, 1) / 2 > 0
    if len(centres) > 2 and held.all() and is_far and (pushes > widths / 2).all():
        raise InputError(
            f"{lie}, all to one side; see whether the centres are a line off or from another "
            "origin, and otherwise add windows on that side, where the free energy is lowest"
        )


def check_plain_runs(listed: Restraints, windows: Integers, kt: float) -> None:
    """They need not be in equilibrium, so only one that fits in as a missing window is refused."""
    centres, held = listed.centres[:, 0], np.flatnonzero(~listed.is_free)

    def link(springs: Floats, *both: int | np.integer) -> list[Neighbours]:
        frames = {int(k): np.flatnonzero(windows == k) for k in both}
        return find_neighbours(lambda own: replace(listed, springs=springs)(own) / kt, frames)

    for k in np.flatnonzero(~np.isin(centres, [0, *centres[held]])) if len(held) else ():
        near = held[np.abs(wrapped(centres[held] - centres[k], listed.periods)).argsort()[:2]]
        guessed, gain, conflict = listed.springs.copy(), 0.0, 0.0
        guessed[k] = guessed[near].mean()
        for j in near:
            for free, bound in zip(link(listed.springs, k, j), link(guessed, k, j), strict=False):
                gain += free.misfit(1) - replace(bound, weight=free.weight).misfit(1)
                conflict += bound.misfit(1) - bound.misfit(best_slope([bound]))
        if gain > _SURE and conflict < _LIKELY / 2:
            raise InputError(
                f"the run with the centre {centres[k]:g} has the spring 0, but its values fit a "
                f"spring of about {guessed[k, 0]:g}; give its own, or the centre 0 if it is plain"
            )


def _exceeds(slopes: Floats | float, factor: float) -> np.ndarray | bool:
    return (slopes > factor) | (slopes < 1 / factor)
