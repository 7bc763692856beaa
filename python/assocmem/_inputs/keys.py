"""Exact keys: from any container to one that the core reads.

The core decides what each key is, and whether a bare tuple or flat floats are one key or many.
"""

from collections.abc import Iterable, Mapping, Set
from typing import Any, NoReturn

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import (
    Array,
    as_array,
    as_numbers,
    contiguous,
    is_array_like,
    require_ordered,
)
from assocmem._inputs.columns import (
    computed,
    is_column,
    is_table,
    struct_fields,
    table_columns,
    traits_of,
)
from assocmem._inputs.ids import column_entries

_LONE_KEYS = (int, str, bytes, np.generic, bytearray, memoryview)


def exact_keys(keys: Any, name: str = "keys", *, ordered: bool = True) -> object:
    """Return a lone key, a list, a tuple, an array or an `ArrowColumn`.

    Sets are refused if `ordered`, as when values or results pair with the keys.
    """
    if isinstance(keys, _LONE_KEYS):
        return keys
    if isinstance(keys, (list, tuple)):
        return as_numbers(keys, name, keep_bfloat16=True) if _holds_matrices(keys) else keys
    if type(keys) is np.ndarray and keys.dtype.kind in "biuf":
        return keys
    if is_column(keys):
        return _from_column(keys, name)
    if is_table(keys):
        table = computed(keys)
        return _from_table(table, name) if table is keys else exact_keys(table, name)
    if is_array_like(keys):
        return _from_array(as_array(keys, name, keep_bfloat16=True), name)
    if ordered:
        require_ordered(keys, name)
    if isinstance(keys, (Set, Mapping)):
        return _from_members(list(keys), name)
    return exact_keys(list(keys), name) if isinstance(keys, Iterable) else keys


def read_values(values: Any, name: str = "values") -> Array:
    """Return the numbers that go with some keys, in their own type."""
    return as_numbers(values, name, keep_bfloat16=True)


def refuse_booleans(name: str) -> NoReturn:
    """Raise the error for a batch in which each key is a boolean."""
    raise TypeError(f"{name} must hold ints, strs or bytes, got booleans: convert them to int")


def _holds_matrices(keys: list[Any] | tuple[Any, ...]) -> bool:
    """Tell whether the entries are themselves batches of rows, judging by the first."""
    first = keys[0] if keys else None
    if isinstance(first, (list, tuple)) and first:
        return isinstance(first[0], list) or getattr(first[0], "ndim", 0) > 0
    return getattr(first, "ndim", 0) > 1


def _from_array(array: Array, name: str) -> object:
    kind = array.dtype.kind
    if kind == "U" and array.ndim == 1:
        return contiguous(array, array.dtype.newbyteorder("="))
    if kind in "OSUT" and array.ndim <= 2:
        return array.tolist()
    return as_numbers(array, name, keep_bfloat16=True)


def _from_column(column: Any, name: str) -> object:
    exporter = _arrow_exporter(column)
    strings = None if exporter is None else _core.ArrowColumn.read(exporter, name)
    if strings is not None:
        return strings
    if (fields := struct_fields(column)) is not None:
        return _from_table(fields, name)
    return _from_entries(column, name)


def _from_members(members: list[Any], name: str) -> object:
    """Read a set, or a mapping's keys, as a column: its numbers never make up one row."""
    could_be_row = members and isinstance(members[0], (int, float, np.number, np.bool_))
    if could_be_row and _core.entry_types(members, 0) != {int}:
        return _from_entries(np.fromiter(members, object), name)
    return members


def _from_entries(column: Any, name: str) -> object:
    array = column_entries(column, name)
    if len(array) and isinstance(array[0], (bool, np.bool_)):
        refuse_booleans(name)
    return array if isinstance(array, list) else _from_array(array, name)


def _arrow_exporter(column: Any) -> Any:
    """Return what exports the column through Arrow's C interface without converting it, or None."""
    traits = traits_of(column.__class__)
    if not traits.pandas:
        # polars exports its Python objects as pointers.
        opaque = type(getattr(column, "dtype", None)).__name__ == "Object"
        return None if opaque else column
    dtype = column.dtype
    if dtype.name == "category":
        if _is_arrow_backed(dtype.categories.dtype):
            import pyarrow

            categorical = getattr(column, "array", column)
            strings = dtype.categories.array.__arrow_array__().combine_chunks()
            codes = pyarrow.array(categorical.codes, mask=categorical.codes < 0)
            return pyarrow.DictionaryArray.from_arrays(codes, strings, safe=False)
    elif _is_arrow_backed(dtype):
        return getattr(column, "array", column).__arrow_array__()
    return None


def _is_arrow_backed(dtype: Any) -> bool:
    return str(getattr(dtype, "storage", "")).startswith("pyarrow")


def _from_table(table: Any, name: str) -> object:
    """Return a key for each row."""
    columns = [as_array(column, name) for _, column in table_columns(table)]
    kinds = {column.dtype.kind for column in columns}
    if kinds <= set("biuf"):
        rows = as_array(table, name)
        if rows.dtype.kind in "biu" or kinds <= set("bf"):
            return rows
        if rows.dtype.kind == "f" and np.abs(rows).max(initial=0) < 2**53:
            return rows
    if refused := kinds - set("biufOSUT"):
        dtype = next(column.dtype for column in columns if column.dtype.kind in refused)
        raise TypeError(f"{name} must hold numbers, strs or bytes, got a column of dtype {dtype}")
    return list(zip(*(column.tolist() for column in columns), strict=True))
