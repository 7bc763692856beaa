"""Batches of real or complex vectors in the NumPy models: their lengths and shapes."""

from functools import lru_cache
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array


class TooLargeError(ValueError, OverflowError):
    """Numbers are too large for the type that a model computes in."""


def double(array: Array) -> Array:
    """Return `array` in double precision, real or complex as it is."""
    return array.astype(np.promote_types(array.dtype, np.float64), copy=False)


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
        if (extreme := (result < 1e-12) | (result > 1e12)).any():
            result[extreme] = np.hypot.reduce(np.abs(rows[extreme]), axis=1, initial=0)
    return result


def nonzero_lengths(rows: Array, name: str) -> Array:
    """Return `lengths`, refusing a row that has no direction."""
    result = lengths(rows)
    if not result.all():
        raise ValueError(f"{name} holds a zero vector, which has no direction")
    if not np.isfinite(result).all():
        raise TooLargeError(f"{name} holds a vector whose length is too large for {rows.dtype}")
    return result


def is_orthonormal(rows: Array, tolerance: float) -> bool:
    """Test ``rows @ rows.H == I`` on one random vector, by Freivalds' method."""
    if not len(rows) or len(rows) > rows.shape[1]:
        return not len(rows)
    probe = _probe(len(rows))
    with np.errstate(over="ignore", invalid="ignore"):
        return bool(abs(rows.dot(probe.dot(rows).conj()) - probe).max() < tolerance)


@lru_cache(8)
def _probe(count: int) -> Array:
    # No entry is near 0, so none hides a row. Single precision leaves the rows' type as it is.
    draws = np.random.RandomState(0).uniform(-1, 1, count).astype(np.float32)
    probe: Array = draws + np.sign(draws)
    return probe


def broadcast_batches(**batches: tuple[int, ...]) -> tuple[int, ...]:
    """Return the batch shape that the named arguments share, by NumPy's rules."""
    if len(shapes := set(batches.values()) - {()}) <= 1:
        return next(iter(shapes), ())
    try:
        return np.broadcast_shapes(*batches.values())
    except ValueError:
        found = ", ".join(f"{shape} for {name}" for name, shape in batches.items())
        raise ValueError(f"the batch shapes must match or broadcast, got {found}") from None


def nested(results: list[Any], batch: tuple[int, ...]) -> Any:
    """Return one result for each row as lists in the shape of the batch, or the lone one."""
    if len(batch) < 2:
        return results if batch else results[0]
    return np.fromiter(results, object, len(results)).reshape(batch).tolist()
