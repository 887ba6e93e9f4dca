"""Digests that tell whether two things would give the same result."""

import hashlib
import json
from collections.abc import Mapping
from dataclasses import fields, is_dataclass
from pathlib import Path

import numpy as np

_REMARKS = {"findings", "origins"}
"""These quote files as they were typed, and nothing is computed from them."""


def fingerprint(value: object) -> str:
    """A digest of dataclasses, arrays and JSON's types. Give a file as its `file_digest`.

    Fields with ``compare=False`` do not count, nor those that are ``None`` or ``()``, so a type
    can gain such a field and keep its digests.
    """
    return hashlib.sha256(json.dumps(_content(value), sort_keys=True).encode()).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def _content(value: object) -> object:
    if is_dataclass(value):
        names = (field.name for field in fields(value) if field.compare)
        value = {name: getattr(value, name) for name in names if name not in _REMARKS}
    match value:
        case np.ndarray():
            digest = hashlib.sha256(np.ascontiguousarray(value).data).hexdigest()
            return [value.dtype.str, value.shape, digest]
        case Mapping():
            items = {str(key): _content(item) for key, item in value.items()}
            return {key: item for key, item in items.items() if item not in (None, [])}
        case list() | tuple():
            return [_content(item) for item in value]
        case bytes():
            return hashlib.sha256(value).hexdigest()
        case range():
            return [value.start, value.stop, value.step]
        case np.generic():
            return _content(value.item())
        case float() if value.is_integer():
            return int(value)
    return value
