"""Files that can be made again: written whole or not at all, and checked before they are used."""

import json
import re
import shutil
import uuid
from collections.abc import Collection, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from foldhop.store.keys import file_digest
from foldhop.store.manifest import flush

_INDEX = "digests.json"
_OURS = re.compile(r"([0-9a-f]{64})(\.\w+)?")


@dataclass(frozen=True)
class Cache:
    """A folder of entries. Each is a folder, named by the `fingerprint` of all that made it."""

    folder: Path

    def find(self, key: str) -> Path | None:
        """The entry ``key``, if every byte of it is as it was written."""
        entry = self.folder / key
        try:
            return entry if self.digests(key) == _digests(entry) else None
        except (OSError, ValueError):
            return None

    def digests(self, key: str) -> dict[str, str]:
        """The SHA-256 of each file of an entry, when it was written."""
        return json.loads((self.folder / key / _INDEX).read_bytes())

    @contextmanager
    def writing(self, key: str) -> Iterator[Path]:
        """Yield an empty folder, which becomes the entry ``key`` once it is filled."""
        # A worker that was given up for dead may still be writing the same entry.
        entry, draft = self.folder / key, self.folder / f"{key}.{uuid.uuid4().hex}"
        draft.mkdir(parents=True)
        try:
            yield draft
            (draft / _INDEX).write_text(json.dumps(_digests(draft)), encoding="utf-8")
            for path in draft.iterdir():
                flush(path)
            if not self.find(key):
                shutil.rmtree(entry, ignore_errors=True)
                draft.rename(entry)
        finally:
            shutil.rmtree(draft, ignore_errors=True)

    def keep_only(self, keys: Collection[str]) -> None:
        """Delete the other entries and what a kill left, but nothing that is not a cache's."""
        for path in self.folder.iterdir():
            if _OURS.fullmatch(path.name) and path.name not in keys:
                shutil.rmtree(path) if path.is_dir() else path.unlink()


def _digests(entry: Path) -> dict[str, str]:
    return {path.name: file_digest(path) for path in entry.iterdir() if path.name != _INDEX}
