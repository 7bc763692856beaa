"""Arrays that the core can take over from `load` without a copy."""

from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array

ALIGNMENT = 64  # a cache line, as in cpp/runtime/storage.hpp


class Unshared(np.ndarray[Any, Any]):
    """Marks, as the `base` of an array, bytes that no object or caller uses yet."""


def aligned_bytes(count: int) -> Array:
    room = np.empty(count + ALIGNMENT, np.uint8)
    start = -room.ctypes.data % ALIGNMENT
    return room[start : start + count]


def adoptable(array: Array) -> Array:
    """Return a saved array as `adopt` in the bindings wants it: itself if `load` made it."""
    base: Any = array
    while type(base) is np.ndarray:
        base = base.base
    if isinstance(base, Unshared) and array.flags.carray and array.ctypes.data % ALIGNMENT == 0:
        return array
    copy: Array = np.ndarray(array.shape, array.dtype, aligned_bytes(array.nbytes))
    copy[...] = array
    return copy
