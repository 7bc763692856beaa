"""Turns users' array-likes into NumPy arrays, with errors that name the argument."""

from collections.abc import ValuesView
from typing import Any

import numpy as np
from numpy.typing import DTypeLike, NDArray

from assocmem import _core

Array = NDArray[Any]


def as_array(x: Any, name: str) -> Array:
    """Return `x` as a plain array, sharing its memory where it has any."""
    if type(x) is np.ndarray:
        return x
    if isinstance(x, np.ndarray):
        if np.ma.is_masked(x):
            raise ValueError(f"{name} has masked entries: fill or drop them first")
    elif hasattr(x, "__dlpack__") and not hasattr(x, "__array__"):
        return np.from_dlpack(x)
    try:
        return np.asarray(list(x) if isinstance(x, ValuesView) else x)
    except TypeError as error:
        raise TypeError(f"{name} cannot be read as an array: {error}") from None
    except (ValueError, RuntimeError) as error:
        raise ValueError(f"{name} cannot be read as an array: {error}") from None


def as_numbers(x: Any, name: str, *, allow_complex: bool = False) -> Array:
    """Return `x` as an array of booleans, integers or floats, in its own type and layout."""
    array = as_array(x, name)
    if array.dtype.kind == "O":
        # Such as a table of mixed columns: let the elements decide.
        array = as_array(array.tolist(), name).reshape(array.shape)
    if array.dtype.kind not in ("biufc" if allow_complex else "biuf"):
        wanted = "numbers" if allow_complex else "real numbers"
        raise TypeError(f"{name} must hold {wanted}, got {_describe_entries(array)}")
    return array


def _describe_entries(array: Array) -> str:
    for entry in array.flat if array.dtype.kind == "O" else ():
        if np.ndim(entry) or np.asarray(entry).dtype.kind == "O":
            kind = type(entry).__name__
            return "an int of more than 64 bits" if kind == "int" else f"an object of type {kind}"
    return f"dtype {array.dtype}"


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
