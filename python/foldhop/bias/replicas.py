"""Following replicas through the files of an exchange run."""

from dataclasses import dataclass

import numpy as np

from foldhop.arrays import Booleans, Floats, Integers
from foldhop.bias.formats.exchange import Swaps
from foldhop.bias.series import frame_numbers
from foldhop.errors import InputError
from foldhop.io import Trajectories

_CHECKED_SWAPS = 200
_CLEARLY_NEARER = 0.8


@dataclass(frozen=True, kw_only=True, eq=False)
class Followed:
    """For each of T frames."""

    rungs: Integers
    replicas: Integers
    swapped: Booleans
    """Whether a swap lies between the frame and the one before it in its file."""


def follow(swaps: Swaps, frames: Trajectories) -> Followed:
    """Place each frame on the ladder, and check against the coordinates that the table fits."""
    files, numbers = frame_numbers(frames)
    by_file = [swaps.periods_of(file, frames.stride) for file in frames.files]
    firsts = np.cumsum([0, *map(len, by_file)])
    periods = np.concatenate(by_file)[firsts[files] + numbers // frames.stride]
    replicas_by_rung = np.argsort(swaps.rungs)
    guests, hosts = swaps.rungs, replicas_by_rung
    if not swaps.files_are_replicas:
        guests, hosts = hosts, guests
    guest = guests[periods, files]
    n_swaps = np.cumsum(np.diff(guests, axis=0, prepend=guests[:1]) != 0, axis=0)[periods, files]

    arrivals = 1 + np.flatnonzero((np.diff(guest) != 0) & (np.diff(files) == 0))
    arrivals = arrivals[:: len(arrivals) // _CHECKED_SWAPS + 1]
    span = numbers.max() + 1
    codes = files * span + numbers
    wanted = hosts[periods[arrivals - 1], guest[arrivals]] * span + numbers[arrivals - 1]
    elsewhere = np.searchsorted(codes, wanted).clip(max=len(codes) - 1)
    is_there = codes[elsewhere] == wanted
    _check_layout(swaps, frames, arrivals[is_there], elsewhere[is_there])
    return Followed(
        rungs=guest if swaps.files_are_replicas else files,
        replicas=files if swaps.files_are_replicas else guest,
        swapped=np.diff(n_swaps, prepend=0) > 0,
    )


def _check_layout(
    swaps: Swaps, frames: Trajectories, arrivals: Integers, elsewhere: Integers
) -> None:
    """After a swap, a frame must be no less like its replica's last than like the other's."""
    if len(arrivals) < 10:
        return

    def shapes(numbers: Integers) -> Floats:
        distinct, places = np.unique(numbers, return_inverse=True)
        ca_nm = frames.take(distinct)[places][:, :: len(frames.structure) // 20 + 1]
        return np.linalg.norm(ca_nm[:, :, None] - ca_nm[:, None], axis=-1)

    now = shapes(arrivals)
    staying, moving = (
        np.median(np.abs(now - shapes(before)).mean(axis=(1, 2)))
        for before in (arrivals - 1, elsewhere)
    )
    if swaps.files_are_replicas and moving < _CLEARLY_NEARER * staying:
        raise InputError(
            f"the trajectories jump at the swaps of {swaps.name}, so they were sorted by "
            "temperature; give those that the run wrote, or leave out --exchange"
        )
    if not swaps.files_are_replicas and staying < _CLEARLY_NEARER * moving:
        raise InputError(
            f"the trajectories do not jump at the swaps of {swaps.name}, so they follow replicas; "
            "give those that the run wrote, under their own names and in its order"
        )
