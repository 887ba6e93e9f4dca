"""An engine whose finished runs outlive a kill."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foldhop.dynamics import Engine, Run, Start
from foldhop.store import Cache, codec, fingerprint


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
        cache, keys = Cache(self.folder), [self._key(start, n_frames, seed) for start in starts]
        if not all(map(cache.find, keys)):
            for key, run in zip(keys, self.engine.run(starts, n_frames, seed), strict=True):
                with cache.writing(key) as draft:
                    codec.save(run, draft)
        return [codec.load(Run, self.folder / key) for key in keys]

    def _key(self, start: Start, n_frames: int, seed: int) -> str:
        return fingerprint((self.key, start, n_frames, seed))
