"""Real or complex vectors for the models that are written in NumPy: types, lengths and blocks."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from assocmem._arrays import Array, as_numbers, require_finite

BLOCK_NUMBERS = 2**20


def float_type(array: Array) -> np.dtype[Any]:
    """Return the type to keep `array` in: single precision stays, and the rest is double."""
    if array.dtype.kind == "c":
        return np.dtype(np.complex64 if array.itemsize == 8 else np.complex128)
    return np.dtype(np.float32 if array.dtype.kind == "f" and array.itemsize <= 4 else np.float64)


def as_floats(x: Any, name: str) -> Array:
    """Return `x` as finite real or complex floats, copying only to change their type."""
    array = as_numbers(x, name, allow_complex=True)
    with np.errstate(over="ignore", invalid="ignore"):
        array = array.astype(float_type(array), copy=False)
        # BLAS clears the usual case several times as fast as a sum does.
        if not (array.flags.c_contiguous and np.isfinite(np.vdot(array, array))):
            require_finite(array, name)
    return array


def blocks(count: int, width: int, *, minimum: int = 1) -> Iterator[slice]:
    """Cut `count` rows of `width` numbers into blocks, which bound memory and let Ctrl-C in."""
    step = max(minimum, BLOCK_NUMBERS // max(width, 1))
    return (slice(start, min(start + step, count)) for start in range(0, count, step))


def squared_lengths(rows: Array) -> Array:
    """Return the sum of squared magnitudes along the last axis, with no temporary array."""
    squares: Array = np.einsum("...i,...i->...", rows.real, rows.real)
    if rows.dtype.kind == "c":
        squares += np.einsum("...i,...i->...", rows.imag, rows.imag)
    return squares


def lengths(rows: Array) -> Array:
    """Return the length of each row of a matrix, even where its square leaves the float range."""
    with np.errstate(over="ignore"):
        result: Array = np.sqrt(squared_lengths(rows))
        extreme = (result < 1e-12) | (result > 1e12)
        if extreme.any():
            result[extreme] = np.hypot.reduce(np.abs(rows[extreme]), axis=1, initial=0)
    return result


def nonzero_lengths(rows: Array, name: str) -> Array:
    """Return `lengths`, refusing a row that has no direction."""
    result = lengths(rows)
    if not result.all():
        raise ValueError(f"{name} holds a zero vector, which has no direction")
    if not np.isfinite(result).all():
        raise OverflowError(f"{name} holds a vector whose length is too large for {rows.dtype}")
    return result


def broadcast_batches(**batches: tuple[int, ...]) -> tuple[int, ...]:
    """Return the batch shape that the named arguments share, by NumPy's rules."""
    if len(shapes := set(batches.values()) - {()}) <= 1:
        return next(iter(shapes), ())
    try:
        return np.broadcast_shapes(*batches.values())
    except ValueError:
        found = ", ".join(f"{shape} for {name}" for name, shape in batches.items())
        raise ValueError(f"the batch shapes must match or broadcast, got {found}") from None
