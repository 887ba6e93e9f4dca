"""An engine whose finished runs outlive a kill."""

import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from foldhop.dynamics import Engine, Shot, Start, Walk
from foldhop.native import Ends
from foldhop.store import Cache, codec, fingerprint


@dataclass(frozen=True)
class KeptRuns:
    """``engine``, which answers no call twice: each is kept in ``folder``, named by what made it.

    The sampler makes the same calls when it is started again, so it goes on where it stopped.
    """

    engine: Engine
    folder: Path = field(compare=False)
    key: str
    """Tells this engine from any other that has used the folder."""
    kept_from: float = 0
    """A time by `time.time`. Calls that end before it are not worth keeping."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):  # Unpickling asks for these before there is an engine.
            raise AttributeError(name)
        return getattr(self.engine, name)

    def run(self, starts: Sequence[Start], n_frames: int, seed: int) -> Sequence[Walk]:
        return self._kept(tuple[Walk, ...], self.engine.run, tuple(starts), n_frames, seed)

    def shoot(
        self, starts: Sequence[Start], ends: Ends, max_frames: int, seed: int
    ) -> Sequence[Shot]:
        call = tuple(starts), ends, max_frames, seed
        return self._kept(tuple[Shot, ...], self.engine.shoot, *call)

    def _kept(self, kind: Any, method: Callable[..., Sequence[Any]], *arguments: Any) -> Any:
        cache, key = Cache(self.folder), fingerprint((self.key, *arguments))
        if entry := cache.find(key):
            return codec.load(kind, entry)
        results = tuple(method(*arguments))
        if time.time() >= self.kept_from:
            with cache.writing(key) as draft:
                codec.save(results, draft)
        return results
