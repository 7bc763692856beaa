"""The weights of a linear memory, and how they change safely."""

import math
import operator
import threading
from collections import deque
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any, NoReturn

import numpy as np

from assocmem._arrays import Array
from assocmem._vectors import BLOCK_NUMBERS, as_floats
from assocmem.projection._batch import Batch

MAX_WEIGHTS = 2**31
# Less than half a step between the largest floats, so adding it to a finite weight is safe.
_MAX_CHANGE = 1e290


class Weights:
    """An array of doubles behind a lock. It turns complex when complex vectors are stored.

    It takes callbacks since Ctrl-C can strand a generator's context manager with the lock held.
    """

    def __init__(self, *shape: int) -> None:
        if math.prod(shape) > MAX_WEIGHTS:
            raise ValueError(
                f"a memory holds at most {MAX_WEIGHTS:,} weights, but these dimensions need "
                f"{math.prod(shape):,}"
            )
        self._array: Array = np.zeros(shape)
        self._lock = threading.Lock()

    @staticmethod
    def checked(saved: Any, ndim: int) -> Array:
        """Return saved weights, whose shape gives the memory's dimensions."""
        array = as_floats(saved, "weights")
        if array.ndim != ndim or array.dtype.char not in "dD":
            raise ValueError(f"weights must be {ndim}-D doubles, got {array.dtype} {array.shape}")
        return array

    def restore(self, array: Array) -> None:
        self._array = array.copy()

    def snapshot(self) -> Array:
        with self._lock:
            return self._array.copy()

    def read(self, batch: Batch, use: Callable[[Array, Batch], Array]) -> Array:
        """Return ``use(array, batch)``. The batch takes the blame for an overflow."""
        try:
            with self._lock, np.errstate(over="raise", invalid="ignore"):
                return use(self._array, batch)
        except FloatingPointError:
            _refuse(batch)

    def add(
        self, batch: Batch, change: Callable[[Array, Batch], None], *, is_complex: bool = False
    ) -> None:
        """Let ``change(array, batch)`` add to the array. A refused batch leaves no trace."""
        if not batch.count:
            return
        with self._lock, np.errstate(over="ignore", invalid="ignore"):
            dtype = complex if is_complex or batch.is_complex else self._array.dtype
            if self._array.size <= min(BLOCK_NUMBERS, batch.count * self._array.shape[-1] // 4):
                # NaN and infinity spread, so checking a draft saves a pass over a long batch.
                draft = self._array.astype(dtype)
                change(draft, batch)
                require_finite_result(draft, batch)
                self._array = draft
            elif batch.bound() < _MAX_CHANGE:
                self._array = self._array.astype(dtype, copy=False)
                change(self._array, batch)
            else:
                _refuse(batch)


def add_product(target: Array, left: Array, right: Array) -> None:
    """Do ``target += left @ right`` a tile at a time."""
    depth = len(right)
    multiply: Any = np.multiply if depth == 1 else np.matmul
    step = max(1, min(BLOCK_NUMBERS, max(2**15, depth * 2**13)) // target.shape[1])
    add_tiles(tiles(target, step), map(multiply, tiles(left, step), repeat(right)))


def tiles(array: Array, step: int) -> list[Array]:
    return [array[start : start + step] for start in range(0, len(array), step)]


def add_tiles(targets: list[Array], changes: Iterator[Array]) -> None:
    """Add to every target or to none, provided that `changes` runs no Python code.

    Python handles Ctrl-C between its own instructions, and this loop has none.
    """
    deque(map(operator.iadd, targets, changes), maxlen=0)


def require_finite_result(result: Array, batch: Batch) -> None:
    """Refuse `batch` if `result`, which depends on all its entries, is not finite."""
    if not np.isfinite(result).all():
        _refuse(batch)


def _refuse(batch: Batch) -> NoReturn:
    batch.require_finite()
    raise OverflowError(
        f"{' and '.join(batch.arrays)} are too large: the sums would overflow"
    ) from None
