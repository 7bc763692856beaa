"""Recognises the columns and tables of pandas, polars and Arrow, without importing them."""

from collections.abc import Mapping
from functools import lru_cache
from typing import Any, NamedTuple, NoReturn

import numpy as np


class Traits(NamedTuple):
    """What the instances of a type are."""

    pandas: bool
    table: bool
    exports_arrow: bool
    column: bool


@lru_cache(256)
def traits_of(kind: type) -> Traits:
    """Judge by the type: a missing attribute of a pandas or polars object takes microseconds."""
    pandas, table = hasattr(kind, "isna") and hasattr(kind, "to_numpy"), hasattr(kind, "columns")
    exports = hasattr(kind, "__arrow_c_stream__") or hasattr(kind, "__arrow_c_array__")
    return Traits(pandas, table, exports, (exports or pandas) and not table)


def _is_pandas(x: Any) -> bool:
    return traits_of(x.__class__).pandas


def is_table(x: Any) -> bool:
    """Tell whether `x` is a data frame, an Arrow table or batch, or a structured array."""
    if isinstance(x, np.ndarray):
        return x.dtype.names not in (None, ("bfloat16",))
    return traits_of(x.__class__).table


def is_column(x: Any) -> bool:
    """Tell whether `x` is a Series, an Index, or an array of pandas or Arrow."""
    return traits_of(x.__class__).column


def computed(x: Any) -> Any:
    """Return a Dask frame or Series as that of pandas, and anything else as it is."""
    return x.compute() if is_table(x) and hasattr(x.__class__, "__dask_graph__") else x


def table_columns(table: Any) -> list[tuple[Any, Any]]:
    """Return the name and the content of each column, in order."""
    if isinstance(table, np.ndarray):
        return [(name, table[name]) for name in table.dtype.names or ()]
    if _is_pandas(table):
        return list(table.items())
    if hasattr(table, "column_names"):
        return list(zip(table.column_names, table.columns, strict=True))
    return [(name, table[name]) for name in table.columns]


def struct_fields(column: Any) -> Any:
    """Return a polars or Arrow column of structs as a table, and None for any other column."""
    dtype = column.dtype if hasattr(column, "dtype") else getattr(column, "type", None)
    if type(dtype).__name__ == "StructType":
        import pyarrow

        return pyarrow.table(column.flatten(), names=[field.name for field in column.type])
    return column.struct.unnest() if type(dtype).__name__ == "Struct" else None


def named_columns(x: Any, name: str) -> Mapping[Any, Any] | None:
    """Return a table's columns by name, or `as_mapping` of anything else.

    A pandas frame or Series that was never given names, and so counts 0, 1, 2, gives None.
    """
    if _is_pandas(x) and hasattr(x, "axes"):
        labels = x.axes[-1]
        if type(labels).__name__ == "RangeIndex" and list(labels) == list(range(len(labels))):
            return None
    return _distinct(table_columns(x), name, "column") if is_table(x) else as_mapping(x, name)


def mapping_columns(x: Any) -> tuple[Any, Any] | None:
    """Return the keys and the values of a mapping or a pandas Series, or None for anything else.

    A Series gives its index and itself, with no Python object for each entry. Keys may repeat.
    """
    if isinstance(x, Mapping):
        return list(x), list(x.values())
    return (x.index, x) if _is_pandas(x) and hasattr(x, "index") and not is_table(x) else None


def as_mapping(x: Any, name: str) -> Mapping[Any, Any] | None:
    """Return a mapping as it is, a pandas Series as a dict, and None for anything else."""
    if isinstance(x, Mapping):
        return x
    return None if mapping_columns(x) is None else _distinct(list(x.items()), name, "label")


def _distinct(pairs: list[tuple[Any, Any]], name: str, kind: str) -> dict[Any, Any]:
    mapping = {}
    for key, value in pairs:
        if key in mapping:
            raise ValueError(f"{name} has the {kind} {key!r} twice")
        mapping[key] = value
    return mapping


def require_no_nulls(column: Any, name: str) -> None:
    """Refuse the nulls of a column. NaN in a column of plain floats is a number, and passes."""
    if _is_pandas(column):
        plain = isinstance(column.dtype, np.dtype)
        nulls = 0 if plain else np.count_nonzero(column.isna())
    else:
        nulls = getattr(column, "null_count", 0)
        nulls = nulls() if callable(nulls) else nulls
    if nulls:
        refuse_nulls(name)


def refuse_nulls(name: str) -> NoReturn:
    """Raise the error for an argument with a null in it."""
    raise ValueError(f"{name} has missing entries (nulls): fill or drop them first") from None
