"""An engine whose finished runs outlive a kill."""

import uuid
from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from foldhop.dynamics import Engine, Run, Start
from foldhop.store import fingerprint
from foldhop.store.manifest import flush


@dataclass(frozen=True)
class KeptRuns:
    """``engine``, which makes no run twice: each is kept in ``folder``, named by all that made it.

    Seeded sampling asks for the same runs when it is started again, so it goes on where it
    stopped.
    """

    engine: Engine
    folder: Path = field(compare=False)
    key: str
    """Tells this engine from any other that has used the folder."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Unpickling asks for these before there is an engine.
            raise AttributeError(name)
        return getattr(self.engine, name)

    def run(self, starts: Sequence[Start], n_frames: int, seed: int) -> list[Run]:
        paths = [self._path(start, n_frames, seed) for start in starts]
        if not all(path.exists() for path in paths):
            for path, run in zip(paths, self.engine.run(starts, n_frames, seed), strict=True):
                _save(run, path)
        return [_load(path) for path in paths]

    def _path(self, start: Start, n_frames: int, seed: int) -> Path:
        checkpoint = None if start.checkpoint is None else np.frombuffer(start.checkpoint, np.uint8)
        name = fingerprint((self.key, start.number, start.ca_nm, checkpoint, n_frames, seed))
        return self.folder / f"{name}.npz"


def _save(run: Run, path: Path) -> None:
    arrays: dict[str, Any] = {
        str(frame): np.frombuffer(state, np.uint8) for frame, state in run.checkpoints.items()
    }
    path.parent.mkdir(exist_ok=True)
    # A worker that was given up for dead may still be writing the same run.
    draft = path.with_suffix(f".{uuid.uuid4().hex}.draft")
    try:
        with draft.open("wb") as file:
            np.savez(file, allow_pickle=False, ca_nm=run.ca_nm, **arrays)
        flush(draft)
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _load(path: Path) -> Run:
    with np.load(path) as arrays:
        checkpoints = {int(name): arrays[name].tobytes() for name in arrays if name != "ca_nm"}
        return Run(ca_nm=arrays["ca_nm"], checkpoints=checkpoints)
