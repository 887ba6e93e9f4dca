"""Reading trajectories once, into compact Cα positions that are then read lazily."""

import os
import secrets
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from foldhop import parallel
from foldhop.dataset import Origin
from foldhop.errors import InputError, LimitError, warn_all
from foldhop.frames import Frames
from foldhop.io import cache
from foldhop.io.extraction import Extract, Selection, extract, has_backbone
from foldhop.io.formats.binary import BinaryFile
from foldhop.io.stamps import choose_frame_time, measure_spacing
from foldhop.io.trajectory_set import TrajectorySet
from foldhop.store import fingerprint
from foldhop.structure import Structure
from foldhop.times import Duration, TimeUnit

if TYPE_CHECKING:
    from distributed import Client

MAX_BYTES_IN_MEMORY = 4 * 2**30
_SECONDS_WORTH_PROCESSES = 2
_CACHE_FORMAT = 1
_HASHED_BYTES = 2**20


@dataclass(frozen=True, kw_only=True, eq=False)
class Trajectories:
    """Cα trajectories of one chain, whole and in the order of the structure's residues."""

    structure: Structure
    ca_nm: Sequence[Frames]
    """Each (F, N, 3) in single precision. A file whose times jump gives one for each stretch."""
    dssp: Sequence[Frames] | None
    """Each (F, N) one-byte codes, where they were asked for and the files have a backbone."""
    origins: tuple[Origin, ...]
    frame_time: float
    """The time between these frames, in ``time_unit``: the files' own times the stride."""
    time_unit: TimeUnit
    stride: int
    digest: str
    """Equal for equal positions that are divided into equal trajectories."""
    warnings: tuple[str, ...]

    def lag_frames(self, lag: str | Duration) -> int:
        """A lag such as ``"100ns"`` in these frames. Some trajectory must be longer than it."""
        duration = Duration.parse(lag, "--lag")
        frames = duration.to_frames(self.frame_time, self.time_unit, self.stride)
        length, name = max(
            (len(ca), o.name) for ca, o in zip(self.ca_nm, self.origins, strict=True)
        )
        if length <= frames:
            raise InputError(
                f"--lag {lag} is {frames} frames, and the longest trajectory, {name}, "
                f"has only {length}; use a shorter lag"
            )
        return frames

    def too_short(self, lagtime: int | None) -> tuple[str, ...]:
        """A warning that names the trajectories with no pair of frames at this lag, if any."""
        lengths = zip(map(len, self.ca_nm), self.origins, strict=True)
        short = [f"{o.name} ({n} frames)" for n, o in lengths if lagtime and n <= lagtime]
        if not short:
            return ()
        return (
            f"{len(short)} of {len(self.ca_nm)} trajectories are too short for the lag of "
            f"{lagtime} frames and add nothing to the kinetics: {', '.join(short[:3])}"
            f"{', …' * (len(short) > 3)}; a shorter lag would use them",
        )


def read_ca(
    trajectory_set: TrajectorySet,
    cache_dir: str | os.PathLike[str] | None = None,
    *,
    dssp: bool = False,
    threads: int | None = None,
    client: "Client | None" = None,
) -> Trajectories:
    """Read and check every frame, and find the frame time.

    Parameters
    ----------
    cache_dir
        A folder that keeps the positions of one set, at 12 bytes a residue and frame. A file is not
        decoded again while it and the selection stay the same, and entries of earlier
        sets are deleted. Without a folder the positions stay in memory.
    dssp
        Also assign secondary structure, if every trajectory has the backbone atoms.
    """
    members, stride = trajectory_set.members, trajectory_set.stride
    dssp = dssp and all(has_backbone(member.chain) for member in members)
    selections = [Selection.of(m.name, m.reader, m.chain, stride, dssp) for m in members]
    with parallel.using(threads, client):
        if cache_dir is None:
            entries = _read_into_memory(selections)
        else:
            entries = _read_through_cache(selections, Path(cache_dir))

    names = [member.name for member in members]
    spacings = [
        measure_spacing(entry.times, stride, member.reader.timing)
        for entry, member in zip(entries, members, strict=True)
    ]
    frame_time, time_unit, time_warnings = choose_frame_time(names, spacings, trajectory_set.dt)
    stretches = [
        (name, entry, piece)
        for name, entry, spacing in zip(names, entries, spacings, strict=True)
        for piece in spacing.pieces(len(entry.ca_nm))
    ]
    warnings = (*trajectory_set.warnings, *time_warnings, *_repeats(names, entries))
    warn_all(warnings)
    return Trajectories(
        structure=trajectory_set.structure,
        ca_nm=[entry.ca_nm[piece] for _, entry, piece in stretches],
        dssp=[entry.dssp[piece] for _, entry, piece in stretches] if dssp else None,
        origins=tuple(Origin(name, piece.start * stride) for name, _, piece in stretches),
        frame_time=float(f"{frame_time * stride:.12g}"),
        time_unit=time_unit,
        stride=stride,
        digest=fingerprint([(entry.digest, piece.start) for _, entry, piece in stretches]),
        warnings=warnings,
    )


def _read_into_memory(selections: list[Selection]) -> list[cache.Entry]:
    size = sum(12 * len(selection.frames) * len(selection.atoms) for selection in selections)
    if size > MAX_BYTES_IN_MEMORY:
        raise LimitError(
            f"{size / 2**30:.1f} GiB of Cα positions are past the limit of "
            f"{MAX_BYTES_IN_MEMORY >> 30} GiB in memory; give a cache folder or a stride"
        )
    return [cache.keep_in_memory(parts) for parts in _extract_each(selections)]


def _read_through_cache(selections: list[Selection], folder: Path) -> list[cache.Entry]:
    folder.mkdir(parents=True, exist_ok=True)
    keys = [_cache_key(selection) for selection in selections]
    cache.remove_other_entries(folder, set(keys))
    entries = {key: entry for key in keys if (entry := cache.find_entry(folder, key))}
    missing = {key: s for key, s in zip(keys, selections, strict=True) if key not in entries}
    for parts, key in zip(_extract_each(list(missing.values())), missing, strict=True):
        entries[key] = cache.save_entry(folder, key, parts)
    return [entries[key] for key in keys]


def _cache_key(selection: Selection) -> str:
    """Hashing a whole file would read it twice, and any write moves its change time.

    The start of the file is hashed for file systems that keep that time in whole seconds.
    """
    if not isinstance(selection.reader, BinaryFile):
        return secrets.token_hex(32)  # An object in memory can change unseen.
    path, frames = selection.reader.path.resolve(), selection.frames
    status = path.stat()
    start = np.fromfile(path, np.uint8, _HASHED_BYTES)
    file = [str(path), status.st_size, status.st_mtime_ns, status.st_ctime_ns, start]
    wanted = [selection.atoms, selection.residue_names, len(frames), frames.step]
    return fingerprint([_CACHE_FORMAT, file, wanted])


def _extract_each(selections: list[Selection]) -> Iterator[Iterator[Extract]]:
    """The parts of each trajectory in turn. Workers share out the parts of all files."""
    on_disk = {s: s.parts() for s in selections if isinstance(s.reader, BinaryFile)}
    is_long = sum(selection.seconds for selection in on_disk) > _SECONDS_WORTH_PROCESSES
    tasks = [part for parts in on_disk.values() for part in parts]
    results = parallel.map_tasks(extract, tasks, "Reading trajectories", processes=is_long)
    for selection in selections:
        if selection in on_disk:
            yield islice(results, len(on_disk[selection]))
        else:
            yield map(extract, selection.parts())
    next(results, None)  # Lets the workers and the progress bar finish.


def _repeats(names: list[str], entries: list[cache.Entry]) -> list[str]:
    first: dict[str, int] = {}
    for index, entry in enumerate(entries):
        if (earlier := first.setdefault(entry.digest, index)) != index:
            return [
                f"{names[index]} repeats the frames of {names[earlier]}, which makes errors look "
                "smaller than they are; give each trajectory once"
            ]
    return []
