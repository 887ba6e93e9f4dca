"""How the budget is shared among umbrellas, plain runs and shots."""

import numpy as np

from foldhop.dynamics.transitions import Counting, RateEstimator, Shooting
from foldhop.dynamics.umbrellas import LEAST_PASSAGES, TRUSTED_PASSAGES, Umbrellas

_UMBRELLA_BUDGETS = 0.5, 0.75
"""Before the first transitions, and the same while the walkers have hardly passed. Shots must be
given far more room than they take, so they come early, and the umbrellas get what they leave."""
_UMBRELLA_ERROR = 0.8
"""The umbrellas' part of the wanted error. They cost more than shots, so they get the larger."""
_MIDPOINT_ERROR = 1.5
"""Of the stability, where plain runs are to be at the midpoint; a multiple of the wanted error."""
_BREAK_EVEN, _WORTH_PLAIN = 2.5, 4
"""Umbrellas and shots cost as much as plain runs whose passages take this many times as long as
under the umbrella. Up to the second, plain runs are worth it for their Markov model."""
_WANTED_PATHS = 50
"""For the transition state and the order of events, whatever the rates need."""
_SHOT_ROUND = 64, 512
_LONGEST_HALF = 2000
_ROOM_PER_SHOT, _FIRST_SHOT_FRAMES = 10, 60
"""A half may take this many times the mean, so that the budget cuts off no slow kind of path."""


def measure_transitions(umbrellas: Umbrellas, target: float) -> RateEstimator:
    """Go on until the passage times have the relative error ``target``, or the budget ends."""

    def excess() -> float:
        if _is_plain_cheaper(umbrellas, target):
            return umbrellas.seeks_midpoint * umbrellas.stability_error / (_MIDPOINT_ERROR * target)
        return umbrellas.error / (_UMBRELLA_ERROR * target)

    for share in _UMBRELLA_BUDGETS:
        umbrellas.refine(excess, share * umbrellas.dispatcher.budget, surcharge=1.6)
        if umbrellas.n_passages >= LEAST_PASSAGES:
            break
    if _is_plain_cheaper(umbrellas, target):
        return _count(Counting(umbrellas), target)
    return Shooting(umbrellas) if umbrellas.lacks_an_end else _shoot(Shooting(umbrellas), target)


def _is_plain_cheaper(umbrellas: Umbrellas, target: float) -> bool:
    if umbrellas.n_passages < LEAST_PASSAGES:
        return False
    is_affordable = _plain_frames(umbrellas, target) < umbrellas.dispatcher.left
    # Shots stop before chains part, so only plain runs time their binding.
    if is_affordable and umbrellas.dispatcher.engine.q.breaks:
        return True
    return umbrellas.barrier_cost < (_WORTH_PLAIN if is_affordable else _BREAK_EVEN)


def _plain_frames(umbrellas: Umbrellas, target: float) -> float:
    """What plain runs would take: n transitions give each time the relative error √(2 / n)."""
    return 2 / target**2 * umbrellas.barrier_cost * umbrellas.held / umbrellas.n_passages


def _count(rates: Counting, target: float) -> Counting:
    umbrellas, dispatcher = rates.umbrellas, rates.umbrellas.dispatcher
    n_walkers, needed = len(umbrellas.walkers), _plain_frames(umbrellas, target)
    wanted = 0.6 * needed
    while True:
        dispatcher.expected = dispatcher.spent + needed - rates.spent
        least = 4 * umbrellas.walkers.stride
        rates.extend(min(max(int(wanted / n_walkers), least), dispatcher.left // n_walkers))
        excess = max((rates.error / target) ** 2, _WANTED_PATHS / max(rates.n_events.sum(), 1))
        if excess <= 1 or dispatcher.left < n_walkers:
            break
        needed = rates.spent * min(excess, 4)
        wanted = rates.spent * np.clip(excess - 1, 0.15, 1)
    umbrellas.review()
    return rates


def _shoot(rates: Shooting, target: float) -> Shooting:
    umbrellas, dispatcher = rates.umbrellas, rates.umbrellas.dispatcher
    n_walkers = len(umbrellas.walkers)
    while True:
        n_paths = rates.n_events.sum()
        is_split = not umbrellas.starts_agree or umbrellas.n_passages < TRUSTED_PASSAGES
        if n_paths >= _WANTED_PATHS and rates.error <= target and not is_split:
            break
        cost = rates.spent / rates.n_shots if rates.n_shots else _FIRST_SHOT_FRAMES
        excess = min(max((rates.error / target) ** 2, _WANTED_PATHS / max(n_paths, 1)), 4)
        dispatcher.expected = dispatcher.spent + (excess - 1) * (rates.spent + umbrellas.held / 2)
        # A frame is best spent where it takes most off the variance.
        by_umbrella = (rates.error**2 - rates.own_error**2) / umbrellas.held if n_paths else 0
        by_shots = rates.own_error**2 / rates.spent if n_paths else 0
        affordable = int(dispatcher.left / min(_ROOM_PER_SHOT * cost, 2 * _LONGEST_HALF))
        has_no_room = rates.n_shots and affordable < n_walkers / 2
        if has_no_room or (n_paths >= _WANTED_PATHS and (is_split or by_umbrella > by_shots)):
            wanted = umbrellas.held * np.clip(excess - 1, 0.12, 0.5)
            n_frames = int(min(wanted, dispatcher.left)) // n_walkers
            if n_frames < umbrellas.walkers.stride:
                break
            umbrellas.extend(n_frames)
            continue
        wanted = np.clip(rates.n_shots * min(excess - 1, 1), *_SHOT_ROUND)
        # Runs that share a thread take no longer than one, so a few long shots would waste time.
        fewest = max(min(dispatcher.engine.runs_per_thread, dispatcher.left) // 2, 1)
        n_shots = max(min(int(wanted), affordable), fewest)
        rates.extend(n_shots, min(dispatcher.left // (2 * n_shots), _LONGEST_HALF))
        if not rates.spent:  # No walker stopped between the ends, so there is nothing to shoot.
            break
    return rates
