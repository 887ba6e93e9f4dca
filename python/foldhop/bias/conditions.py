"""The temperature, the ensemble and the replica in which each frame was drawn."""

from dataclasses import replace
from itertools import combinations

import numpy as np
from scipy.spatial.distance import cdist

from foldhop._base.arrays import Floats, Integers
from foldhop.bias.ensembles import Ensembles
from foldhop.bias.formats.exchange import Swaps
from foldhop.bias.pairing import frame_numbers, shapes_of
from foldhop.bias.plumed import Bias
from foldhop.errors import InputError
from foldhop.estimates import SURE_SIGMAS
from foldhop.io import Trajectories

_LEAST_FRAMES = 5
"""At one temperature. Fewer are a ramp, which is not at equilibrium."""
_CHECKED_SWAPS, _SHIFTS = 400, 8


def temperatures_of(
    frames: Trajectories, ladder: Floats, swaps: Swaps | None, otherwise: float | None
) -> Floats:
    """(T,) from the ``ladder`` of the files or rungs, or else from what Amber recorded."""
    files, own = frame_numbers(frames)[0], _recorded(frames)
    if len(ladder) and swaps and swaps.files_are_replicas:
        return ladder[swaps.rungs[swaps.periods_of(frames), files]]
    # A replica's file has no one temperature that could be given for it.
    if len(ladder) and (swaps or own is None or not np.diff(own)[np.diff(files) == 0].any()):
        return ladder[files]
    if own is None and otherwise is None:
        raise InputError(
            "the weights depend on the temperature of the simulation; give it in kelvin with "
            "--temperature, or with --temperatures where there are --energies"
        )
    if own is not None and np.median(np.unique(own, return_counts=True)[1]) < _LEAST_FRAMES:
        raise InputError(
            f"the temperature of {frames.files[0].name} changes from frame to frame, so no weights "
            "bring it to equilibrium; leave out heating with --skip"
        )
    return np.full(len(files), otherwise) if own is None else own


def _recorded(frames: Trajectories) -> Floats | None:
    records = [file.recorded for file in frames.files]
    if all("temp0" in one for one in records):
        return frames.pick([one["temp0"] for one in records]).astype(float)
    if not all(np.array_equal(one.get("remd_dimtype", [0])[0], [1]) for one in records):
        return None
    # An exchange in temperature alone. Its values lag by one exchange, and its indices do not.
    ladder = np.unique(np.concatenate([one["remd_values"] for one in records]))
    indices = [one["remd_indices"].ravel() - 1 for one in records]
    if not np.array_equal(np.unique(np.concatenate(indices)), range(len(ladder))):
        raise InputError("the trajectories lack some replicas of their exchange; give them all")
    return np.asarray(ladder[frames.pick(indices)])


def ensembles_of(
    files: Integers, temperatures: Floats, bias: Bias, energy: Floats | None, boltzmann: float
) -> Ensembles:
    """One for each temperature and window. The runs without a restraint share a window."""
    ladder, rungs = np.unique(temperatures, return_inverse=True)
    restraints, windows = bias.restraints, np.zeros_like(files)
    if restraints is not None:
        numbers = np.arange(len(restraints.is_free))
        merged = np.where(restraints.is_free, restraints.is_free.argmax(), numbers)
        windows = merged[np.unique(files, return_inverse=True)[1]]
    codes, sampled = np.unique(windows * len(ladder) + rungs, return_inverse=True)
    window, rung = np.divmod(codes, len(ladder))
    if len(codes) > 1 and not bias.is_uniform:
        raise InputError(
            "a bias that grows, or that each run has of its own, cannot be joined across windows "
            "or temperatures; give the trajectories of one ensemble alone"
        )
    if restraints is not None:
        restraints = replace(
            restraints, centres=restraints.centres[window], springs=restraints.springs[window]
        )
    return Ensembles(
        sampled=sampled,
        temperatures=ladder[rung],
        boltzmann=boltzmann,
        energy=energy,
        restraints=restraints,
        shared_bias=bias.shared if bias.shared.any() else None,
    )


def with_replicas(given: Ensembles, frames: Trajectories, swaps: Swaps | None) -> Ensembles:
    """Without a table, only files that show no sign of a swap count as plain runs."""
    files, numbers = frame_numbers(frames)
    if swaps:
        guests = swaps.rungs if swaps.files_are_replicas else np.argsort(swaps.rungs)
        places = swaps.periods_of(frames), files
        n_swaps = np.cumsum(np.diff(guests, axis=0, prepend=guests[:1]) != 0, axis=0)[places]
        own = files if swaps.files_are_replicas else guests[places]
        return replace(
            given, replicas=own, moments=numbers, swapped=np.diff(n_swaps, prepend=0) > 0
        )
    if (np.diff(given.sampled)[np.diff(files) == 0] != 0).any():
        return replace(given, replicas=files, moments=numbers)
    is_plain = not (frames.untimed or frames.had_joins)
    return replace(given, swapped=np.zeros(frames.n_frames, bool) if is_plain else None)


def check_layout(swaps: Swaps, frames: Trajectories) -> None:
    """A frame resembles its replica's last one, so no other reading of the files may fit better."""
    (files, numbers), own = frame_numbers(frames), np.arange(len(frames.files))
    table = np.full((numbers.max() // frames.stride + 1, len(own)), -1)
    table[numbers // frames.stride, files] = np.arange(len(files))
    rungs = swaps.rungs[swaps.periods_of(frames)[table[:, 0]]]
    sources = np.take_along_axis(rungs[:-1], np.argsort(rungs[1:]), axis=1)
    compared = np.stack([table[1:], table[:-1]], axis=1)
    is_swap = (sources != own).any(axis=1) & (compared >= 0).all(axis=(1, 2))
    if not len(steps := np.flatnonzero(is_swap)[:: is_swap.sum() // _CHECKED_SWAPS + 1]):
        return
    distinct, places = np.unique(compared[steps], return_inverse=True)
    now, before = shapes_of(frames, distinct)[places].swapaxes(0, 1)
    gaps, *unrelated = (
        np.array([cdist(a, b, "cityblock") for a, b in zip(now, shifted, strict=True)])
        for shifted in (np.roll(before, k * len(steps) // _SHIFTS, axis=0) for k in range(_SHIFTS))
    )
    # Frames of one temperature are alike even at other times, which says nothing of the replicas.
    gaps -= np.mean(unrelated, axis=(0, 1))

    def jumps(order: Integers) -> Floats:
        """At each step, if the files in this ``order`` are the rungs."""
        return gaps[np.arange(len(steps))[:, None], order, order[sources[steps]]].sum(axis=1)

    stated, others = gaps[:, own, own].sum(axis=1), {"are sorted by temperature": jumps(own)}
    if not swaps.files_are_replicas:
        stated, others = jumps(own), {"follow replicas": stated}
        others["are in reverse order"] = jumps(own[::-1])
        for a, b in combinations(own, 2):
            slip = f"{frames.files[a].name} and {frames.files[b].name} are out of order"
            others[slip] = jumps(np.select([own == a, own == b], [b, a], own))
    # Frames that are too far apart to tell give scores near 0. The best of many must be higher.
    gains = stated - np.array(list(others.values()))
    scores = gains.sum(axis=1) / np.linalg.norm(gains, axis=1).clip(1e-30)
    if scores.max() > np.sqrt(SURE_SIGMAS**2 + 2 * np.log(len(scores))):
        raise InputError(
            f"the coordinates at the swaps of {swaps.name} show that the trajectories "
            f"{list(others)[scores.argmax()]}; give those that the run wrote, under their own "
            "names and in its order (a shell puts 10 before 2)"
        )
