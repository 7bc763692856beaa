"""The values of a static map: numbers in their own type, or the indices of labels."""

import math
from array import array as buffer_array
from collections.abc import Mapping
from typing import Any, NamedTuple, NoReturn

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array, as_array, as_numbers, one_each, require_ordered
from assocmem._inputs.columns import (
    computed,
    is_column,
    is_table,
    refuse_nulls,
    struct_fields,
    table_columns,
)
from assocmem._inputs.ids import is_lone
from assocmem._inputs.keys import exact_keys

_LABEL_TYPES = (str, bytes, bytearray, memoryview)


class Labels(NamedTuple):
    """Distinct labels, end to end."""

    content: Array
    ends: Array
    is_text: bool

    def as_list(self) -> list[Any]:
        """Return each label as a str or as bytes."""
        content, ends = self.content.tobytes(), self.ends.tolist()
        labels = [content[start:end] for start, end in zip([0, *ends], ends, strict=False)]
        return [x.decode("utf-8", "surrogatepass") for x in labels] if self.is_text else labels


def read_values(values: Any) -> tuple[Array, Labels | None]:
    """Return numbers and None, or indices and their labels."""
    if type(values) is np.ndarray and values.dtype.kind in "biu" and values.dtype.isnative:
        return values, None
    if type(values) is not list:
        values = _unwrapped(values)
    if type(values) is list and (plain := _core.plain_values(values)) is not None:
        return plain, None
    if not _holds_labels(values):
        return _read_numbers(values), None
    prepared = exact_keys(values, "values")
    try:
        indices, content, ends, is_text = _core.index_labels(prepared)
    except (TypeError, ValueError, OverflowError):
        _refuse_mixture(prepared)
    return indices, Labels(content, ends, is_text)


def _unwrapped(values: Any) -> Any:
    """Return a lone value, a list, an array, a table, or a column of numbers, labels or rows."""
    if isinstance(values, Mapping):
        raise TypeError(
            "values must be a sequence in the order of keys, got a mapping: pass it alone, as "
            "StaticMap(mapping), or pass its values()"
        )
    values = computed(values)
    if isinstance(values, range):
        return exact_keys(values)
    if isinstance(values, buffer_array) and values.typecode not in "uw":
        return np.asarray(values)
    if is_column(values) and (fields := struct_fields(values)) is not None:
        return fields
    if _is_array(values) or is_lone(values):
        return values
    require_ordered(values, "values")
    return list(values)


def _refuse_mixture(values: Any) -> NoReturn:
    """Raise the error for labels that stand among other things, or in rows."""
    entries = values if isinstance(values, list) else []
    if any(x is None or (isinstance(x, float) and math.isnan(x)) for x in entries):
        refuse_nulls("values")
    raise TypeError(
        "values must hold all numbers, all rows of numbers, all str or all bytes, with none "
        "missing: got labels among other things, or in rows"
    ) from None


def _is_array(x: Any) -> bool:
    return hasattr(x, "__array__") or hasattr(x, "__dlpack__") or is_column(x) or is_table(x)


def _holds_labels(values: Any) -> bool:
    """Judge by the first value. An empty list has no type, and labels go with any default."""
    if isinstance(values, np.ndarray):
        if values.dtype.kind != "O":
            return values.dtype.kind in "SUT"
        values = values.flat
    elif not (type(values) is list or is_column(values)):
        return isinstance(values, _LABEL_TYPES)
    elif len(values) == 0:
        return type(values) is list or np.asarray(values).dtype.kind in "OSUT"
    first = next(iter(values), "")
    return isinstance(first.as_py() if hasattr(first, "as_py") else first, _LABEL_TYPES)


def _read_numbers(values: Any) -> Array:
    try:
        numbers = as_numbers(values, "values")
    except TypeError:
        entries = as_array(values, "values").ravel().tolist()
        if any(x is None or isinstance(x, str) for x in entries):
            _refuse_mixture(entries)
        raise
    # A null inside a column of lists has become NaN, and the integers around it floats.
    suspect = is_column(values) and numbers.ndim > 1 and np.isnan(numbers).any()
    if suspect and None in _as_objects(values).ravel().tolist():
        refuse_nulls("values")
    if numbers.itemsize > 8:
        raise TypeError(f"values must have at most 64 bits, got dtype {numbers.dtype}")
    if numbers.dtype.kind == "f" and getattr(getattr(values, "dtype", None), "kind", "") != "f":
        _require_exact(values, numbers)
    return numbers if numbers.dtype.isnative else numbers.astype(numbers.dtype.newbyteorder("="))


def _require_exact(values: Any, floats: Array) -> None:
    """Refuse integers that were rounded because they came among floats."""
    large = np.abs(floats) >= 2.0**53 if floats.itemsize == 8 else np.False_
    if not large.any():
        return
    for entry, number in zip(_as_objects(values)[large], floats[large].tolist(), strict=True):
        if isinstance(entry, (int, np.integer)) and int(entry) != number:
            raise ValueError(
                f"values mixes floats with the integer {entry}, which a float would round: "
                "make them all integers or all floats"
            )


def _as_objects(values: Any) -> Array:
    """Return each number as it was given, before they took one type."""
    if is_table(values):
        columns = [as_array(column, "values") for _, column in table_columns(values)]
        return np.stack([column.astype(object) for column in columns], axis=-1)
    for method in ("to_pylist", "to_list", "tolist"):
        if hasattr(values, method):
            return np.array(getattr(values, method)(), object)
    return np.array(values, object)


def value_rows(numbers: Array, batch: tuple[int, ...], is_labels: bool) -> tuple[Array, int | None]:
    """Return a row for each key of a batch, and the values' `value_dim`."""
    holds_rows = numbers.ndim == len(batch) + 1 and not is_labels
    tail = numbers.shape[-1:] if holds_rows else ()
    if tail == (0,):
        raise ValueError(f"values must have rows of 1 number or more, got shape {numbers.shape}")
    numbers = one_each(numbers, "values", batch, tail)
    return numbers.reshape(-1, *(tail or (1,))), tail[0] if tail else None


def read_default(default: Any, dtype: np.dtype[Any], value_dim: int | None) -> Array:
    """Return `default` as one value in the values' own type. Only floats may round."""
    given = as_numbers(default, "default")
    if given.shape not in ((), (value_dim,)):
        wanted = f"a number or a row of {value_dim}" if value_dim else "one number"
        raise ValueError(f"default must be {wanted}, got shape {given.shape}")
    with np.errstate(all="ignore"):
        cast = given.astype(dtype)
    if dtype.kind == "f":
        fits = np.array_equal(np.isfinite(cast), np.isfinite(given))
    else:
        fits = cast.tolist() == given.tolist()
    if not fits:
        raise ValueError(
            f"default must fit the values' type {dtype}, got {default!r}: choose another, "
            "use contains(), or build the table from a wider type, which takes no more room"
        )
    return np.full(value_dim or 1, cast, dtype)
