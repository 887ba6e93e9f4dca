"""Run directories: results that are written atomically, reused when valid, and never stale."""

from foldhop.store.codec import file_digest, fingerprint
from foldhop.store.directory import RunDirectory, Stage
from foldhop.store.manifest import FORMAT

__all__ = ["FORMAT", "RunDirectory", "Stage", "file_digest", "fingerprint"]
