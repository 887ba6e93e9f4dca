"""Dataclasses as strict JSON plus NumPy arrays, with no pickle, and their fingerprints."""

import hashlib
import json
import math
from collections.abc import Callable, Mapping
from dataclasses import is_dataclass
from pathlib import Path
from types import NoneType
from typing import Any, TypeVar, get_origin

import cattrs
import numpy as np
from cattrs.strategies import configure_union_passthrough
from numpy.typing import NDArray

Value = TypeVar("Value")

FIELDS = "result.json"
ARRAYS = "arrays.npz"
_ARRAY_TAG = "$array"


def _is_array_type(annotation: Any) -> bool:
    origin = get_origin(annotation) or annotation
    # NDArray is a plain alias or a `type` statement, depending on the version of NumPy.
    return origin is np.ndarray or origin is NDArray


def _make_converter() -> cattrs.Converter:
    converter = cattrs.Converter()
    converter.register_structure_hook_func(_is_array_type, lambda array, _: np.asarray(array))
    converter.register_unstructure_hook_func(_is_array_type, np.asarray)
    # A dataclass that is also a sequence is still stored by its fields.
    converter.register_structure_hook_factory(is_dataclass, converter.gen_structure_attrs_fromdict)
    converter.register_unstructure_hook_factory(
        is_dataclass, converter.gen_unstructure_attrs_fromdict
    )
    configure_union_passthrough(str | bool | int | NoneType, converter)
    return converter


_converter = _make_converter()


def plain(
    value: object,
    *,
    array: Callable[[NDArray[Any], str], object],
    non_finite: Callable[[float], object] = repr,
) -> Any:
    """``value`` in the types of strict JSON.

    ``array`` replaces each array, given its dotted name, and ``non_finite`` each NaN or infinity.
    """

    def convert(node: object, name: str) -> Any:
        if isinstance(node, np.ndarray):
            return convert(array(node, name), name)
        if isinstance(node, Mapping):
            return {str(key): convert(item, f"{name}.{key}") for key, item in node.items()}
        if isinstance(node, list | tuple):
            return [convert(item, f"{name}.{index}") for index, item in enumerate(node)]
        if isinstance(node, np.generic):
            node = node.item()
        if isinstance(node, float) and not math.isfinite(node):
            return non_finite(node)
        return node

    return convert(_converter.unstructure(value), "result")


def save(value: object, folder: Path) -> None:
    """Write a dataclass, an array, or a tuple of them into ``folder``."""
    arrays: dict[str, Any] = {}

    def set_aside(array: NDArray[Any], name: str) -> object:
        arrays[name] = array
        return {_ARRAY_TAG: name}

    text = json.dumps(plain(value, array=set_aside), allow_nan=False)
    (folder / FIELDS).write_text(text, encoding="utf-8")
    np.savez(folder / ARRAYS, allow_pickle=False, **arrays)


def exists(folder: Path) -> bool:
    """Whether ``folder`` has the files that `save` writes."""
    return (folder / FIELDS).is_file() and (folder / ARRAYS).is_file()


def load(kind: type[Value], folder: Path) -> Value:
    """Read what `save` wrote, as the type ``kind``."""
    with (folder / ARRAYS).open("rb") as file, np.load(file, allow_pickle=False) as arrays:
        fields = json.loads(
            (folder / FIELDS).read_bytes(),
            object_hook=lambda node: arrays[node[_ARRAY_TAG]] if _ARRAY_TAG in node else node,
        )
    return _converter.structure(fields, kind)


def fingerprint(value: object) -> str:
    """A digest of anything that can be saved. Give a file as its `file_digest`."""

    def digest(array: NDArray[Any], _: str) -> object:
        content = hashlib.sha256(np.ascontiguousarray(array).data).hexdigest()
        return [array.dtype.str, array.shape, content]

    text = json.dumps(plain(value, array=digest), sort_keys=True)
    return hashlib.sha256(text.encode()).hexdigest()


def file_digest(path: Path) -> str:
    """The SHA-256 of a file's content."""
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
