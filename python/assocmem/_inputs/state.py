"""Checks the arrays of a saved state, which may come from a damaged or foreign file."""

import mmap
from collections.abc import Mapping
from itertools import accumulate
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array, contiguous, require_finite
from assocmem._inputs.ids import Ids

Shape = tuple[int | None, ...]


def saved_array(
    state: Mapping[str, Any], name: str, dtype: Any, *shapes: Shape, finite: bool = True
) -> Array:
    """Return ``state[name]`` C-ordered and aligned, copying it only if it is not.

    `dtype` is a type, a tuple of types, or None for any real one. The array must have one of
    `shapes`, in which None is any length. Without `finite`, no entry is read.
    """
    array = state[name]
    if not isinstance(array, np.ndarray):
        raise ValueError(f"{name} must be an array, got {type(array).__name__}")
    dtypes = [np.dtype(each) for each in (dtype if isinstance(dtype, tuple) else [dtype])]
    right_type = array.dtype.kind in "biuf" if dtype is None else array.dtype in dtypes
    if not right_type or not any(_fits(array.shape, shape) for shape in shapes):
        wanted = "real numbers" if dtype is None else " or ".join(map(str, dtypes))
        layouts = " or ".join(str(shape).replace("None", "any") for shape in shapes)
        raise ValueError(
            f"{name} must be {wanted} of shape {layouts}, got {array.dtype} of shape {array.shape}"
        )
    if finite:
        require_finite(array, name)
    return contiguous(array, array.dtype)


def _fits(shape: tuple[int, ...], wanted: Shape) -> bool:
    return len(shape) == len(wanted) and all(
        length in (None, found) for found, length in zip(shape, wanted, strict=True)
    )


def is_mapped(array: Any) -> bool:
    """Tell whether `array` lies in a mapped file, whose pages a check of each entry would load."""
    while isinstance(array, (np.ndarray, memoryview)):
        array = array.base if isinstance(array, np.ndarray) else array.obj
    return isinstance(array, mmap.mmap)


def saved_bits(state: Mapping[str, Any], name: str, batch: Shape, bits: int) -> Array:
    """Return rows of exactly `bits` bits, packed into 64-bit words."""
    words = saved_array(state, name, np.uint64, (*batch, -(-bits // 64)))
    if bits % 64 and (words[..., -1:] >> np.uint64(bits % 64)).any():
        raise ValueError(f"{name} has bits set past the first {bits}")
    return words


def pack_ids(ids: Ids, prefix: str = "") -> dict[str, Array]:
    """Return ints and strs as three arrays: a str is its length in ``numbers``, and in ``text``."""
    is_text, text = np.zeros(len(ids), np.uint8), ""
    if isinstance(ids, list) or ids.dtype == object:
        is_text[:] = [isinstance(x, str) for x in ids]
        text = "".join([x for x in ids if isinstance(x, str)])
        ids = np.array([len(x) if isinstance(x, str) else x for x in ids], np.int64)
    encoded = np.frombuffer(text.encode("utf-8", "surrogatepass"), np.uint8)
    return {f"{prefix}numbers": ids, f"{prefix}is_text": is_text, f"{prefix}text": encoded}


def saved_ids(state: Mapping[str, Any], prefix: str = "") -> Ids:
    """Undo `pack_ids`: an int64 array if there are only ints, and otherwise a list."""
    numbers = saved_array(state, f"{prefix}numbers", np.int64, (None,))
    positions = np.flatnonzero(saved_array(state, f"{prefix}is_text", np.uint8, numbers.shape))
    encoded = saved_array(state, f"{prefix}text", np.uint8, (None,))
    text = encoded.tobytes().decode("utf-8", "surrogatepass")
    lengths = numbers[positions].tolist()
    if min(lengths, default=0) < 0 or sum(lengths) != len(text):
        raise ValueError("the lengths of the names do not match their text")
    if not lengths:
        return numbers
    ids: list[Any] = numbers.tolist()
    for position, length, end in zip(positions.tolist(), lengths, accumulate(lengths), strict=True):
        ids[position] = text[end - length : end]
    return ids
