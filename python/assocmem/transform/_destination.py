"""Checks of `out=`, and work on arrays whose layout the core does not take."""

import itertools
import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array, as_array

PIECE_BYTES = 256 * 1024


def as_destination(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Return an array that writes into `out`, if `out` can hold the result."""
    if not isinstance(out, np.ndarray) and not hasattr(out, "__dlpack__"):
        raise TypeError(f"out must be a NumPy array or a CPU tensor, got {type(out).__name__}")
    array = as_array(out, "out")
    if not isinstance(out, np.ndarray):
        # `__array__` may copy. DLPack does not, but older versions of it give read-only views.
        exported = np.from_dlpack(out)
        if array.size and not np.may_share_memory(array, exported):
            array = exported
    if array.shape != shape:
        raise ValueError(f"out must have the result's shape {shape}, got {array.shape}")
    if array.dtype.newbyteorder("=") != dtype:
        raise TypeError(f"out must have the result's dtype {dtype}, got {array.dtype}")
    if not array.flags.writeable:
        raise ValueError("out is read-only")
    if array.size and 0 in array.squeeze().strides:
        raise ValueError("out is a broadcast view, whose elements share memory")
    return array


def detached(source: Array, destination: Array) -> Array:
    """Return `source`, or a copy if writing one element of `destination` could change another."""
    if source is destination or not np.may_share_memory(source, destination):
        return source
    same = source.__array_interface__ == destination.__array_interface__
    return source if same else source.copy()


def pieces(shape: tuple[int, ...], axis: int, itemsize: int) -> Iterable[tuple[slice, ...]]:
    """Cut an array into pieces that are whole along `axis`, and as near `PIECE_BYTES` as may be."""
    if itemsize * math.prod(shape) <= PIECE_BYTES:
        return [()]
    room = PIECE_BYTES // (itemsize * shape[axis])
    cuts = []
    for other, size in reversed(list(enumerate(shape))):
        if other == axis:
            step = size
        else:
            step = max(1, min(size, room))
            room //= step
        cuts.append([slice(start, start + step) for start in range(0, size, step)])
    return itertools.product(*reversed(cuts))
