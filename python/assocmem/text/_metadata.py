"""Metadata: stored as JSON, and filtered by tags, which are hashes of a field and a value."""

import json
from collections.abc import Mapping
from typing import Any

import numpy as np

from assocmem._inputs.arrays import require_ordered
from assocmem._inputs.columns import as_mapping, is_table, named_columns
from assocmem._inputs.ids import is_lone

_SCALARS = frozenset({str, int, float, bool, type(None)})
_encode = json.JSONEncoder(separators=(",", ":")).encode


def read_metadata(metadata: Any, count: int) -> list[str | None]:
    """Return the JSON of each text's metadata, from one mapping, one for each text, or a table."""
    if metadata is None or isinstance(metadata, Mapping):
        return [_encoded(metadata)] * count
    if is_table(metadata):
        columns = named_columns(metadata, "metadata") or {}
        rows = zip(*map(_as_list, columns.values()), strict=True)
        entries: list[Any] = [dict(zip(columns, row, strict=True)) for row in rows]
    elif is_lone(metadata):
        entries = [metadata] * count
    else:
        require_ordered(metadata, "metadata")
        entries = _as_list(metadata)
        # A pandas Series holds the mappings, or is one.
        if not any(entry is None or isinstance(entry, Mapping) for entry in entries):
            mapping = as_mapping(metadata, "metadata")
            entries = entries if mapping is None else [mapping] * count
    encoded = list(map(_encoded, entries))
    if len(encoded) != count:
        raise ValueError(f"metadata must be one mapping or {count}, got {len(encoded)}")
    return encoded


def decoded(metadata: str | None) -> dict[str, Any]:
    """Return the mapping that `read_metadata` encoded."""
    return {} if metadata is None else json.loads(metadata)


def tags_of(metadata: dict[str, Any], field: str) -> list[int]:
    """Return the tag of a field's value, or of each item if that is a list."""
    value = metadata.get(field, [])
    return [_tag(field, item) for item in (value if isinstance(value, list) else [value])]


def read_where(where: Any) -> dict[str, list[int]]:
    """Return, for each field, the tags of which a text must have one."""
    mapping = {} if where is None else as_mapping(where, "where")
    if mapping is None:
        raise TypeError(f"where must map fields of metadata to values, got {type(where).__name__}")
    tags = {}
    for field, wanted in mapping.items():
        is_one = is_lone(wanted) or isinstance(wanted, Mapping)
        plain = _plain({field: [wanted] if is_one else _as_list(wanted)}, "where")
        [(name, values)] = plain.items()
        if not _SCALARS.issuperset(map(type, values)):
            raise TypeError(
                f"where[{field!r}] must be a str, number, bool or None, or a list of those to "
                f"choose from, got {wanted!r}"
            )
        tags[name] = tags_of(plain, name)
    return tags


def _tag(field: str, value: Any) -> int:
    # 1 equals 1.0, but not True or "1". Tags are never saved, so Python's hash of a str will do.
    is_whole = isinstance(value, float) and value.is_integer()
    return hash(repr((field, int(value) if is_whole else value)))


def _as_list(entries: Any) -> list[Any]:
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(entries, method):
            return list(getattr(entries, method)())
    return list(entries)


def _encoded(metadata: Any) -> str | None:
    if not (metadata is None or isinstance(metadata, Mapping)):
        raise TypeError(f"a text's metadata must be a mapping, got {type(metadata).__name__}")
    return _encode(_plain(metadata, "metadata")) if metadata else None


def _plain(value: Any, name: str) -> Any:
    """Return `value` in JSON's own types, or refuse what JSON would not give back."""
    if type(value) in _SCALARS:
        return value
    if isinstance(value, Mapping):
        for key in value:
            if not isinstance(key, str):
                raise TypeError(f"the keys of {name} must be strs, got {key!r}")
        return {str.__str__(key): _plain(item, name) for key, item in value.items()}
    if isinstance(value, (list, tuple)):
        return [_plain(item, name) for item in value]
    if isinstance(value, (np.generic, np.ndarray)) and value.dtype.kind in "biufU":
        return value.tolist()
    if isinstance(value, (str, int, float)):  # such as the member of an enum
        return json.loads(_encode(value))
    raise TypeError(
        f"{name} may hold strs, numbers, bools, None, lists and dicts, as JSON does, got "
        f"{type(value).__name__} {value!r}"
    )
