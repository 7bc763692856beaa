"""Arguments that broadcast against each other, read a block of rows at a time."""

import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from assocmem._arrays import Array, as_numbers, as_rows, require_finite
from assocmem._vectors import BLOCK_NUMBERS, broadcast_batches, squared_lengths

# Multiply-adds in a block: a fraction of a second, so that Ctrl-C is heard.
_BLOCK_WORK = 2**32


class Batch:
    """Takes ``name=(vectors, dim)``. No argument is ever copied or converted as a whole."""

    def __init__(self, **arguments: tuple[Any, int]) -> None:
        self.arrays = {name: _as_vectors(x, name, dim) for name, (x, dim) in arguments.items()}
        self.shape = broadcast_batches(**{name: a.shape[:-1] for name, a in self.arrays.items()})
        self.count = math.prod(self.shape)
        self.is_complex = any(array.dtype.kind == "c" for array in self.arrays.values())
        self._matrices = {
            name: array.reshape(self.count, array.shape[-1])
            for name, array in self.arrays.items()
            if array.dtype.char in "dD"
            and array.dtype.isnative
            and array.size == self.count * array.shape[-1]
            and (array.flags.c_contiguous or (array.ndim == 2 and array.flags.f_contiguous))
        }

    def take(self, name: str, block: slice) -> Array:
        """Return rows of one argument in double precision, laid out for a matrix product."""
        if name in self._matrices:
            return self._matrices[name][block]
        array = self.arrays[name]
        shape = self.shape or (1,)
        if array.shape[:-1] != shape:
            array = np.broadcast_to(array, (*shape, array.shape[-1]))
        if len(shape) == 1:
            rows = array[block]
        else:
            rows = array[np.unravel_index(np.arange(block.start, block.stop), shape)]
        return np.ascontiguousarray(rows, complex if array.dtype.kind == "c" else float)

    def blocks(self, *, width: int = 1, work: int = 1, run: slice | None = None) -> Iterator[slice]:
        """Cut up the batch, if each row takes `width` temporary numbers and `work` products."""
        for name, array in self.arrays.items():
            if self.is_complex or name not in self._matrices:
                width = max(width, array.shape[-1])
        work *= 4 if self.is_complex else 1
        step = max(1, min(BLOCK_NUMBERS // max(width, 1), _BLOCK_WORK // max(work, 1)))
        start, stop = (0, self.count) if run is None else (run.start, run.stop)
        return (slice(first, min(first + step, stop)) for first in range(start, stop, step))

    def require_finite(self) -> None:
        for name, array in self.arrays.items():
            require_finite(array, name)

    def bound(self) -> float:
        """Return a bound on the entries of the rows' summed outer products, or NaN or infinity."""
        bound = float(self.count)
        for name, array in self.arrays.items():
            if array.dtype.char not in "dDgG":
                # Narrower types stay below this, but their own squares can overflow.
                bound *= 1e39
                require_finite(array, name)
            elif array.flags.c_contiguous:
                bound *= 1 + math.sqrt(abs(np.vdot(array, array)))
            else:
                bound *= 1 + math.sqrt(squared_lengths(array).sum())
        return bound


def _as_vectors(x: Any, name: str, dim: int) -> Array:
    array = as_numbers(x, name, allow_complex=True)
    if array.shape[-1:] == (dim,):
        return array
    return as_rows(array, name, dim)[0]
