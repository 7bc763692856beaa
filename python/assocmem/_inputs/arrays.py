"""Turns users' array-likes into NumPy arrays, with errors that name the argument."""

import math
from array import array as buffer_array
from collections.abc import KeysView, MappingView, Sequence, Set, ValuesView
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from assocmem import _core
from assocmem._inputs.columns import (
    computed,
    is_column,
    is_table,
    require_no_nulls,
    struct_fields,
    table_columns,
)

Array = NDArray[Any]

# NumPy has no bfloat16. The core knows its bits by this type.
BFLOAT16 = np.dtype([("bfloat16", np.uint16)])

_PLAIN_TYPES = {bool, int, float, complex, str, bytes} | {
    np.dtype(code).type for code in "?bhilqBHILQefdgFDGSU"
}
_INTEGERS = (int, np.integer, np.bool_)
_REALS = (np.dtype(np.float64), np.dtype(np.float32))
_SET_ITERATOR: type = type(iter(set()))
_BUFFERS = (str, bytes, bytearray, memoryview, buffer_array)
_MAX_RANK = 32


def require_ordered(x: Any, name: str) -> None:
    """Refuse a set, for an argument whose order pairs it with something else."""
    if isinstance(x, (Set, _SET_ITERATOR)) and not isinstance(x, (MappingView, Sequence)):
        raise TypeError(
            f"{name} must be a sequence such as a list, got a set, which has no order: "
            f"pass sorted({name})"
        )


def is_array_like(x: Any) -> bool:
    """Tell whether `x` becomes an array without a Python object for each entry."""
    if isinstance(x, range):
        return max(abs(x.start), abs(x.stop), abs(x.step)) < 2**52  # NumPy counts in floats
    return hasattr(x, "__array__") or hasattr(x, "__dlpack__")


def as_array(x: Any, name: str, *, keep_bfloat16: bool = False) -> Array:
    """Return `x` as a plain array, sharing its memory where it has any.

    Sets, nulls and masked entries are refused, and integers alone never become floats. bfloat16
    becomes float32, or with `keep_bfloat16` a view of type `BFLOAT16`, which only the core reads.
    """
    array = x if type(x) is np.ndarray else _convert(x, name)
    if array.dtype.kind != "V":
        return array
    if array.dtype == BFLOAT16 or array.dtype.name == "bfloat16":
        if keep_bfloat16:
            return array.view(BFLOAT16)
        widened = array.view(np.uint16).astype(np.uint32)
        widened <<= np.uint32(16)
        return widened.view(np.float32)
    return _from_table(array, name) if array.dtype.names else array


def _convert(x: Any, name: str) -> Array:
    if isinstance(x, (list, tuple)):
        return _from_items(x, name)
    if type(x) in _PLAIN_TYPES:
        return np.asarray(x)
    if isinstance(x, str):
        return np.asarray(str.__str__(x))  # NumPy would take the name of an enumeration's member
    if isinstance(x, range) and is_array_like(x):
        return np.arange(x.start, x.stop, x.step, dtype=np.int64)
    x = computed(x)
    if isinstance(x, np.ndarray):
        mask = np.ma.getmask(x)
        if mask is not np.ma.nomask and np.count_nonzero(mask):
            raise ValueError(f"{name} has masked entries: fill or drop them first")
    elif hasattr(x, "__dlpack__") and str(getattr(x, "dtype", "")) == "torch.bfloat16":
        import torch

        if x.requires_grad:
            raise ValueError(f"{name} cannot be read as an array: it requires grad, so detach() it")
        return _to_numpy(x.resolve_neg().view(torch.int16), name).view(BFLOAT16)
    elif is_table(x):
        return _from_table(x, name)
    elif is_column(x):
        require_no_nulls(x, name)
        if (fields := struct_fields(x)) is not None:
            return _from_table(fields, name)
    elif hasattr(x, "__dlpack__") and not hasattr(x, "__array__"):
        return np.from_dlpack(x)
    elif hasattr(x, "__array__"):
        # A lazy array, such as Dask's, may turn out to be masked.
        array = _to_numpy(x, name, np.asanyarray)
        return array if type(array) is np.ndarray else _convert(array, name)
    elif isinstance(x, (Sequence, KeysView, ValuesView)) and not isinstance(x, _BUFFERS):
        return _from_items(list(x), name)
    else:
        require_ordered(x, name)
    return _to_numpy(x, name)


def _to_numpy(x: Any, name: str, convert: Any = np.asarray) -> Array:
    try:
        array: Array = convert(x)
    except TypeError as error:
        raise TypeError(f"{name} cannot be read as an array: {error}") from None
    except (ValueError, RuntimeError) as error:
        raise ValueError(f"{name} cannot be read as an array: {error}") from None
    return array


def _from_items(items: Sequence[Any], name: str) -> Array:
    types = _core.entry_types(items, _MAX_RANK)
    if not types <= _PLAIN_TYPES:
        items = _plain_items(items, name, _MAX_RANK)
        types = _core.entry_types(items, _MAX_RANK)
    array = _to_numpy(items, name)
    kind = array.dtype.kind
    if (
        kind == "f"
        and float not in types
        and types
        and all(issubclass(t, _INTEGERS) for t in types)
    ):
        return _exact_integers(np.array(items, object))  # NumPy joins int64 and uint64 in floats
    if kind in "US" and len(types) > 1:
        return np.array(items, object)  # NumPy spells the numbers out
    return array


def _plain_items(item: Any, name: str, depth: int) -> Any:
    """Apply `as_array` to the arrays and tensors in nested lists, which NumPy would just unwrap."""
    if type(item) in _PLAIN_TYPES:
        return item
    if not isinstance(item, (list, tuple)):
        array = as_array(item, name)
        return array if array.ndim else array[()]
    if depth == 0:
        raise ValueError(f"{name} cannot be read as an array: it is nested too deeply")
    return [_plain_items(entry, name, depth - 1) for entry in item]


def _exact_integers(objects: Array) -> Array:
    """Return integers in the 64-bit type that holds them all, or as objects if neither does."""
    integers = [int(entry) for entry in objects.flat]
    for dtype in (np.int64, np.uint64):
        limits = np.iinfo(dtype)
        if limits.min <= min(integers, default=0) and max(integers, default=0) <= limits.max:
            return np.array(integers, dtype).reshape(objects.shape)
    return objects


def _from_table(table: Any, name: str) -> Array:
    """Return a table's columns side by side."""
    if hasattr(table, "iloc"):
        dtypes = set(table.dtypes)
        if len(dtypes) <= 1 and all(isinstance(dtype, np.dtype) for dtype in dtypes):
            return _to_numpy(table, name)  # pandas may hold it as one block, which needs no copy
    columns = [as_array(column, name) for _, column in table_columns(table)]
    if not columns:
        return np.empty((len(table), 0))
    kinds = {column.dtype.kind for column in columns}
    if kinds <= set("biufc"):
        array = np.moveaxis(np.stack(columns), 0, -1)
        if array.dtype.kind != "f" or "f" in kinds:
            return array
    objects = np.stack([column.astype(object) for column in columns], axis=-1)
    return _exact_integers(objects) if kinds <= set("biu") else objects


def as_numbers(
    x: Any, name: str, *, allow_complex: bool = False, keep_bfloat16: bool = False
) -> Array:
    """Return `x` as an array of booleans, integers or floats, in its own type and layout."""
    if type(x) is np.ndarray and x.dtype.kind in "biuf":
        return x
    array = as_array(x, name, keep_bfloat16=keep_bfloat16)
    if array.dtype.kind == "O" and array.size and (array.ndim or array.item() is not x):
        # Such as a column of lists, or of Python's numbers: let the elements decide.
        array = as_array(array.tolist(), name)
    elif array.dtype.kind == "O" and not array.size:
        array = np.empty(array.shape)
    if array.dtype.kind not in ("biufc" if allow_complex else "biuf") and array.dtype != BFLOAT16:
        wanted = "numbers" if allow_complex else "real numbers"
        raise TypeError(f"{name} must hold {wanted}, got {_describe_entries(array)}")
    return array


def _describe_entries(array: Array) -> str:
    if array.dtype.kind != "O":
        return f"dtype {array.dtype}"
    for entry in array.flat:
        if isinstance(entry, int) and not -(2**63) <= entry < 2**64:
            return "an int of more than 64 bits"
        if not isinstance(entry, (int, float, np.number)):
            return f"an object of type {type(entry).__name__}"
    return "both negative integers and ones from 2**63 up, which no integer type holds"


def float_type(array: Any) -> np.dtype[Any]:
    """Return the type to compute with `array` in: single for single or half, and else double."""
    dtype = array.dtype
    if dtype.kind == "c":
        return np.dtype(np.complex64 if dtype.itemsize == 8 else np.complex128)
    return _REALS[dtype.kind in "fV" and dtype.itemsize <= 4]


def as_floats(x: Any, name: str, *, allow_complex: bool = False, dtype: Any = None) -> Array:
    """Return `x` as finite floats: of `float_type` in any layout, or of `dtype` in C order."""
    array = as_numbers(x, name, allow_complex=allow_complex)
    if dtype is not None:
        array = contiguous(array, dtype)
    elif array.dtype not in _REALS:
        with np.errstate(over="ignore", invalid="ignore"):
            array = array.astype(float_type(array), copy=False)
    # BLAS clears the usual case several times as fast as a sum does.
    if not (array.flags.c_contiguous and math.isfinite(abs(np.vdot(array, array)))):
        require_finite(array, name)
    return array


def as_vectors(
    x: Any, name: str, dim: int | None = None, *, allow_complex: bool = False, dtype: Any = None
) -> tuple[Array, tuple[int, ...]]:
    """Return `as_rows` of `as_floats`. Without `dim`, vectors may have any length but 0."""
    array = as_floats(x, name, allow_complex=allow_complex, dtype=dtype)
    if dim is None and (array.ndim == 0 or array.shape[-1] == 0):
        raise ValueError(f"{name} must have shape (count, dim) with dim > 0, got {array.shape}")
    return as_rows(array, name, array.shape[-1] if dim is None else dim)


def one_each(array: Array, name: str, shape: tuple[int, ...], tail: tuple[int, ...] = ()) -> Array:
    """Return one value of shape `tail` for each item of a batch. A lone value is broadcast."""
    wanted = (*shape, *tail)
    if array.shape == wanted:
        return array
    if array.shape == tail:
        return np.broadcast_to(array, wanted)
    if array.size == 0 and 0 in shape:
        return array.reshape(wanted)
    lone = f", or {tail} for all" if shape else ""
    raise ValueError(f"{name} must have shape {wanted}{lone}, got shape {array.shape}")


def as_rows(array: Array, name: str, dim: int) -> tuple[Array, tuple[int, ...]]:
    """Return the vectors along the last axis as a matrix, and the shape of the batch.

    A lone vector has the batch shape ``()``, and ``[]`` is an empty batch.
    """
    if array.shape == (0,):
        return array.reshape(0, dim), (0,)
    if array.ndim == 0 or array.shape[-1] != dim:
        raise ValueError(f"{name} must have a last axis of length {dim}, got shape {array.shape}")
    return array.reshape(-1, dim), array.shape[:-1]


def contiguous(array: Array, dtype: DTypeLike) -> Array:
    """Return `array` as the core wants it: C-ordered, aligned and of `dtype`."""
    if array.dtype == dtype and array.flags.c_contiguous and array.flags.aligned:
        return array
    if array.ndim == 2 and array.dtype.kind in "biuf" and array.strides[0] < array.strides[1]:
        # A data frame's layout, which NumPy transposes up to ten times slower.
        if np.dtype(dtype) == np.float32:
            return _core.copy_rows32(array)
        if np.dtype(dtype) == np.float64:
            return _core.copy_rows64(array)
    with np.errstate(over="ignore"):
        return np.array(array, dtype, order="C")


def require_finite(array: Array, name: str) -> None:
    """Refuse NaN and infinity, naming the first place that holds one."""
    if array.dtype.kind not in "fc" or array.size == 0:
        return
    # A sum needs no temporary array, and is finite only if every term is.
    with np.errstate(over="ignore", invalid="ignore"):
        if np.isfinite(array.sum()):
            return
    finite = np.isfinite(array)
    if not finite.all():
        index = np.unravel_index(np.argmin(finite), array.shape)
        place = f"{name}[{', '.join(map(str, index))}]" if index else name
        raise ValueError(f"{name} must be finite (no NaN or infinity): {place} is {array[index]}")


def read_only(array: Array) -> Array:
    """Return a view through which `array` cannot be changed."""
    view = array.view()
    view.flags.writeable = False
    return view
