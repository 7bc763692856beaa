"""Ids and nodes: ints and strs, which a model keeps and hands back."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array, as_array, contiguous, is_array_like, require_ordered
from assocmem._inputs.columns import is_column, is_table, refuse_nulls

Id = int | str
Ids = Array | list[Any]

_KEY_TYPES = {int, str, bytes, tuple}


def is_lone(x: Any) -> bool:
    """Tell whether `x` is one item, valid or not, rather than a batch."""
    if isinstance(x, (int, str, bytes, bytearray, memoryview)) or getattr(x, "ndim", None) == 0:
        return True
    return not (isinstance(x, Iterable) or is_array_like(x))


def read_id(x: Any, name: str) -> Id:
    """Return one id as a plain str, or a plain int that fits int64."""
    if isinstance(x, str):
        return str.__str__(x)
    if getattr(x, "ndim", None) == 0:
        array = as_array(x, name)
        if array.dtype.kind in "iuU":
            return read_id(array.item(), name)
    if isinstance(x, bool) or not isinstance(x, int):
        raise TypeError(f"{name} must be an int or a str, got {type(x).__name__} {x!r}")
    if not -(2**63) <= x < 2**63:
        raise OverflowError(f"{name} must fit int64, got int {x!r}")
    return int(x)


def read_ids(ids: Any, name: str, *, ordered: bool = True, checked: bool = True) -> Ids:
    """Return a batch as a contiguous int64 array if it holds only ints, and else as a list.

    A set is refused if `ordered`, and otherwise sorted. Unless `checked`, a list is returned as it
    is, for a caller that checks each entry itself. The result may be the caller's own object.
    """
    if type(ids) is not list:
        ids = _unpack(ids, name, ordered)
    if not isinstance(ids, list) or not checked:
        return ids  # type: ignore[no-any-return]
    types = _core.entry_types(ids, 0)
    if types == {str}:
        return ids
    if not (types <= {int} and -(2**63) <= min(ids, default=0) <= max(ids, default=0) < 2**63):
        ids = [read_id(x, f"{name}[{index}]") for index, x in enumerate(ids)]
        types = _core.entry_types(ids, 0)
    return ids if str in types else np.array(ids, np.int64)


def as_list(ids: Ids) -> list[Any]:
    """Return the result of `read_ids` as a list."""
    listed: list[Any] = ids if isinstance(ids, list) else ids.tolist()
    return listed


def _unpack(ids: Any, name: str, ordered: bool) -> Ids:
    if is_lone(ids) or is_table(ids):
        raise TypeError(f"{name} must be a sequence of ints or strs, got {type(ids).__name__}")
    if not is_array_like(ids):
        if ordered:
            require_ordered(ids, name)
        # A set's order changes from run to run, and would show in the last digits of sums.
        return sorted(ids, key=repr) if isinstance(ids, (set, frozenset)) else list(ids)
    array = column_entries(ids, name) if is_column(ids) else as_array(ids, name)
    if isinstance(array, list):
        return array
    if array.ndim != 1:
        raise ValueError(f"{name} must be one-dimensional, got shape {array.shape}")
    kind = array.dtype.kind
    if array.size == 0:
        return np.empty(0, np.int64)
    if kind == "i" or (kind == "u" and int(array.max()) < 2**63):
        return contiguous(array, np.int64)
    if kind not in "uUOT":
        raise TypeError(f"{name} must hold ints or strs, got dtype {array.dtype}")
    return as_list(array)


def column_entries(column: Any, name: str) -> Ids:
    """Return a column of keys or ids, with whole floats as integers and no nulls.

    A column of Python objects gives a list.
    """
    array = as_array(column, name)
    if array.ndim != 1 or array.dtype.kind not in "fO":
        return array
    if array.dtype.kind == "f":
        return _whole_numbers(array, name)
    entries: list[Any] = array.tolist()
    if not _core.entry_types(entries, 0) <= _KEY_TYPES:
        for index, entry in enumerate(entries):
            if entry is None or type(entry).__name__ in ("NAType", "NaTType"):
                refuse_nulls(name)
            if isinstance(entry, (float, np.floating)):
                entries[index] = _whole_numbers(np.array([entry]), name).item()
    return entries


def _whole_numbers(floats: Array, name: str) -> Array:
    limit = 2.0 ** min(np.finfo(floats.dtype).nmant + 1, 63)
    with np.errstate(invalid="ignore"):
        integers = floats.astype(np.int64)
    wrong = (integers != floats) | (np.abs(floats) >= limit)
    if not wrong.any():
        return integers
    number = floats[wrong.argmax()]
    if np.isnan(number):
        raise ValueError(f"{name} has missing entries (NaN): fill or drop them first")
    if np.isfinite(number) and abs(number) >= limit:
        raise ValueError(
            f"{name} holds {number}, and {floats.dtype} rounds integers from {limit:.0f} up: "
            "keep the column in an integer type from the start"
        )
    raise ValueError(f"{name} is a batch, whose floats must be whole numbers, got {number}")
