"""Arrays that the core can take over from `load` without a copy."""

from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array

ALIGNMENT = 64  # a cache line, as in cpp/runtime/storage.hpp


class _Unshared(np.ndarray[Any, Any]):
    """Marks, as the `base` of an array, bytes that no object or caller uses yet."""


def unshared(data: Array) -> Array:
    """Mark bytes so that `adoptable` does not copy an array that is made on them."""
    # NumPy skips a view when it sets a base, unless that view's own base is of another type.
    return data.view(_Unshared).view(_Unshared)


def aligned_bytes(count: int) -> Array:
    room = np.empty(count + ALIGNMENT, np.uint8)
    start = -room.ctypes.data % ALIGNMENT
    return room[start : start + count]


def adoptable(array: Array) -> Array:
    """Return a saved array as `adopt` in the bindings wants it: itself if `load` made it."""
    base: Any = array
    while type(base) is np.ndarray:
        base = base.base
    if isinstance(base, _Unshared) and array.flags.carray and array.ctypes.data % ALIGNMENT == 0:
        return array
    copy: Array = np.ndarray(array.shape, array.dtype, aligned_bytes(array.nbytes))
    copy[...] = array
    return copy
