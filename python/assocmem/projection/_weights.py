"""The weights of a linear memory, and how they change safely."""

import math
import operator
import threading
from collections import deque
from collections.abc import Callable, Iterator
from itertools import repeat
from typing import Any, NoReturn

import numpy as np
from numpy.typing import DTypeLike

from assocmem._inputs.arrays import Array
from assocmem._inputs.vectors import BLOCK_NUMBERS, as_floats
from assocmem.projection._batch import Batch

MAX_WEIGHTS = 2**31
# By the size of a real number. The first is less than half a step between the largest floats, so
# adding it to a finite weight is safe. The second can be multiplied by three plain vectors.
_MAX_CHANGE = {4: 1e31, 8: 1e290}
_MODERATE = {4: 1e10, 8: 1e270}


class Weights:
    """An array behind a lock. It turns complex when complex vectors are stored.

    It takes callbacks since Ctrl-C can strand a generator's context manager with the lock held.
    """

    def __init__(self, *shape: int, dtype: DTypeLike) -> None:
        self.precision = np.dtype(dtype)
        if self.precision not in (np.float32, np.float64):
            raise ValueError(f"dtype must be float32 or float64, got {self.precision}")
        if math.prod(shape) > MAX_WEIGHTS:
            raise ValueError(
                f"a memory holds at most {MAX_WEIGHTS:,} weights, but these dimensions need "
                f"{math.prod(shape):,}"
            )
        self._array: Array = np.zeros(shape, self.precision)
        self._bound = 0.0  # on the root of the summed squares
        self._moderate = _MODERATE[self.precision.itemsize]
        self._lock = threading.Lock()

    @staticmethod
    def checked(saved: Any, ndim: int) -> Array:
        """Return saved weights, whose shape gives the memory's dimensions."""
        array = as_floats(saved, "weights")
        if array.ndim != ndim:
            raise ValueError(f"weights must be {ndim}-D, got shape {array.shape}")
        return array

    def restore(self, array: Array) -> None:
        self._array = array.copy()
        self._bound = _length(self._array)

    def snapshot(self) -> Array:
        with self._lock:
            return self._array.copy()

    def read_plain(self, use: Callable[..., Array], *vectors: Any) -> Array | None:
        """Return ``use(array, *vectors)`` for plain vectors, or None if that might overflow."""
        with self._lock:
            return use(self._array, *vectors) if self._bound < self._moderate else None

    def add_plain(self, left: Array, right: Array, square: float) -> None:
        """Add an outer product, made of plain vectors whose squares multiply to `square`."""
        with self._lock:
            self._bound += math.sqrt(square)
            add_product(self._array.reshape(len(left), -1), left[:, None], right[None])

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
            dtype = np.result_type(self._array, batch.dtype, np.complex64 if is_complex else bool)
            if self._array.size <= min(BLOCK_NUMBERS, batch.count * self._array.shape[-1] // 4):
                # NaN and infinity spread, so checking a draft saves a pass over a long batch.
                draft = self._array.astype(dtype)
                change(draft, batch)
                require_finite_result(draft, batch)
                self._bound = _length(draft)
                self._array = draft
            elif (bound := batch.bound()) < _MAX_CHANGE[self.precision.itemsize]:
                self._bound += bound
                self._array = self._array.astype(dtype, copy=False)
                change(self._array, batch)
            else:
                _refuse(batch)


def add_product(target: Array, left: Array, right: Array) -> None:
    """Do ``target += left @ right`` a tile at a time."""
    depth = len(right)
    # For an outer product, dot is BLAS and the others are not.
    multiply: Any = np.ndarray.dot if depth == 1 else np.matmul
    if target.size <= 2**15:
        target += multiply(left, right)
        return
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


def _length(array: Array) -> float:
    square = abs(np.vdot(array, array))
    return math.sqrt(square) if square < math.inf else math.inf


def _refuse(batch: Batch) -> NoReturn:
    batch.require_finite()
    raise OverflowError(
        f"{' and '.join(batch.arrays)} are too large: the sums would overflow"
    ) from None
