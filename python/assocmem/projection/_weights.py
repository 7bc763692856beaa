"""The weights of a linear memory, and how they change safely."""

import math
from collections.abc import Callable
from typing import Any, NoReturn

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem._inputs.blocks import BLOCK_NUMBERS
from assocmem._inputs.scalars import check_dtype
from assocmem._inputs.state import saved_array
from assocmem._inputs.vectors import TooLargeError
from assocmem._runtime import Lock
from assocmem._storage import State
from assocmem.projection._batch import Batch

MAX_WEIGHTS = 2**31
# Less than half the step between the largest floats, so adding it to a finite weight is safe.
_MAX_CHANGE = {np.dtype(np.float32): 1e31, np.dtype(np.float64): 1e290}


class LockedWeights:
    """An array behind a lock. It turns complex when complex vectors are stored.

    It takes callbacks since Ctrl-C can strand a generator's context manager with the lock held.
    """

    def __init__(self, *shape: int, dtype: Any) -> None:
        self.precision = check_dtype(dtype, np.float64)
        if math.prod(shape) > MAX_WEIGHTS:
            raise ValueError(
                f"a memory holds at most {MAX_WEIGHTS:,} weights, but these dimensions need "
                f"{math.prod(shape):,}"
            )
        self._array: Array = np.zeros(shape, self.precision)
        self._lock = Lock()

    def restore(self, array: Array) -> None:
        self._array = array.copy()

    def snapshot(self) -> Array:
        with self._lock:
            return self._array.copy()

    def read(self, batch: Batch, use: Callable[[Array, Batch], Array]) -> Array:
        """Return ``use(array, batch)``, which must call `require_finite_result`."""
        with self._lock, np.errstate(all="ignore"):
            return use(self._array, batch)

    def add(
        self, batch: Batch, change: Callable[[Array, Batch], None], *, is_complex: bool = False
    ) -> None:
        """Let ``change(array, batch)`` add to the array. A refused batch leaves no trace."""
        if not batch.count:
            return
        with self._lock, np.errstate(all="ignore"):
            dtype = np.result_type(self._array, batch.dtype, np.complex64 if is_complex else bool)
            if self._array.size <= min(BLOCK_NUMBERS, batch.count * self._array.shape[-1] // 4):
                # NaN and infinity spread, so checking a draft saves a pass over a long batch.
                draft = self._array.astype(dtype)
                change(draft, batch)
                require_finite_result(draft, batch)
                self._array = draft
            elif batch.bound() < _MAX_CHANGE[self.precision]:
                self._array = self._array.astype(dtype, copy=False)
                change(self._array, batch)
            else:
                _refuse(batch)


def saved_weights(state: State, ndim: int) -> Array:
    """Return saved weights, whose shape gives the memory's dimensions."""
    return saved_array(state, "weights", tuple("fdFD"), (None,) * ndim)


def add_product(target: Array, left: Array, right: Array) -> None:
    """Do ``target += left @ right`` in one BLAS call, which Ctrl-C cannot leave half done.

    `target` must be C-ordered. BLAS is column-major, so it computes the transpose.
    """
    from scipy.linalg.blas import get_blas_funcs

    a, flip_a = (right.T, False) if right.flags.c_contiguous else (right, True)
    b, flip_b = (left.T, False) if left.flags.c_contiguous else (left, True)
    gemm = get_blas_funcs("gemm", dtype=target.dtype)
    gemm(1, a, b, beta=1, c=target.T, trans_a=flip_a, trans_b=flip_b, overwrite_c=True)


def require_finite_result(result: Array, batch: Batch) -> None:
    """Refuse `batch` if `result`, which depends on all its entries, is not finite."""
    if not (np.isfinite(np.vdot(result, result)) or np.isfinite(result).all()):
        _refuse(batch)


def _refuse(batch: Batch) -> NoReturn:
    batch.require_finite()
    raise TooLargeError(f"{' and '.join(batch.arrays)} are too large: the sums would overflow")
