"""How the estimators read their samples and their `random_state`."""

import numbers
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np
from sklearn.utils import check_random_state

from assocmem._inputs.arrays import Array
from assocmem._inputs.scalars import check_int

BLOCK_ENTRIES = 2**20


def draw_seed(random_state: Any) -> int:
    """Return an integer as it is, and otherwise draw one by scikit-learn's rules."""
    if isinstance(random_state, numbers.Integral):
        return check_int(random_state, "random_state", minimum=0, maximum=2**32 - 1)
    return int(check_random_state(random_state).randint(2**32, dtype=np.uint32))


def row_blocks(count: int, width: int) -> Iterator[slice]:
    """Cut `count` rows into runs whose copies stay in the cache."""
    step = min(4096, max(1, BLOCK_ENTRIES // width))
    return (slice(start, start + step) for start in range(0, count, step))


def dense(samples: Any) -> Array:
    """Return an array as it is, and a sparse matrix as an array."""
    array: Array = samples if isinstance(samples, np.ndarray) else samples.toarray()
    return array


def float_type(samples: Any) -> type:
    """Return float32 for float32 samples and float64 for all others, as scikit-learn does."""
    return np.float32 if samples.dtype.type is np.float32 else np.float64


def moments(samples: Any) -> tuple[Array, Array]:
    """Return each column's mean and variance, in one pass and without a copy of the samples."""
    count, width = samples.shape
    # Offsets from a sample stay small where the values share a large constant.
    origin = dense(samples[:1])[0].astype(float_type(samples))
    sums, squares = np.zeros(width), np.zeros(width)
    with np.errstate(over="ignore", invalid="ignore"):
        for rows in row_blocks(count, 4 * width):
            offsets = dense(samples[rows]) - origin
            square = np.einsum("ij,ij->j", offsets, offsets)
            if not 1e-20 < square.max() < 1e30:  # beyond the range of float32
                offsets = dense(samples[rows]).astype(np.float64) - origin
                square = np.einsum("ij,ij->j", offsets, offsets)
            sums += offsets.sum(axis=0)
            squares += square
    if not np.isfinite(squares).all():
        raise ValueError("X has values too large to square in float64: scale it")
    return origin + sums / count, np.maximum(squares / count - (sums / count) ** 2, 0)


@contextmanager
def restored_on_failure(estimator: object) -> Iterator[None]:
    """Put the estimator's attributes back if the block fails, since validation sets some."""
    before = dict(vars(estimator))
    try:
        yield
    except BaseException:
        estimator.__dict__ = before
        raise
