"""Checks of `out=`, and work on arrays whose layout the core does not take."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from assocmem._arrays import Array, as_array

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
    if array.size and any(
        step == 0 and size > 1 for step, size in zip(array.strides, shape, strict=True)
    ):
        raise ValueError("out is a broadcast view, whose elements share memory")
    return array


def detached(source: Array, destination: Array) -> Array:
    """Return `source`, or a copy if writing one element of `destination` could change another."""
    if not np.may_share_memory(source, destination):
        return source
    same = source.__array_interface__ == destination.__array_interface__
    return source if same else source.copy()


def pieces(shape: tuple[int, ...], axis: int, itemsize: int) -> Iterator[tuple[slice, ...]]:
    """Cut an array into pieces that are whole along `axis`, and as near `PIECE_BYTES` as may be."""
    steps = list(shape)
    for other in range(len(shape)):
        if other != axis:
            steps[other] = 1
            steps[other] = max(
                1, min(shape[other], PIECE_BYTES // max(1, itemsize * math.prod(steps)))
            )
    counts = [-(-size // max(1, step)) for size, step in zip(shape, steps, strict=True)]
    for corner in np.ndindex(*counts):
        yield tuple(slice(i * step, (i + 1) * step) for i, step in zip(corner, steps, strict=True))
