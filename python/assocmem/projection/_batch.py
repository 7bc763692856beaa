"""Arguments that broadcast against each other, read a block of rows at a time."""

import math
from collections.abc import Iterable
from typing import Any

import numpy as np

from assocmem._inputs.arrays import (
    Array,
    as_numbers,
    as_rows,
    require_finite,
)
from assocmem._inputs.blocks import blocks
from assocmem._inputs.vectors import (
    broadcast_batches,
    squared_lengths,
)


class Batch:
    """Takes ``name=(vectors, dim)``. No argument is ever copied or converted as a whole.

    `precision` is the real type that the work is done in, and `dtype` its complex one if need be.
    """

    def __init__(self, precision: np.dtype[Any], /, **arguments: tuple[Any, int]) -> None:
        self.arrays = {name: _as_vectors(x, name, dim) for name, (x, dim) in arguments.items()}
        self.shape = broadcast_batches(**{name: a.shape[:-1] for name, a in self.arrays.items()})
        self.count = math.prod(self.shape)
        self.is_complex = any(array.dtype.kind == "c" for array in self.arrays.values())
        self._types = precision, np.promote_types(precision, np.complex64)
        self.dtype = self._types[self.is_complex]
        self._matrices = {
            name: array.reshape(self.count, array.shape[-1])
            for name, array in self.arrays.items()
            if array.dtype in self._types
            and array.size == self.count * array.shape[-1]
            and (array.flags.c_contiguous or (array.ndim == 2 and array.flags.f_contiguous))
        }

    def take(self, name: str, block: slice) -> Array:
        """Return rows of one argument in the working precision, laid out for a matrix product."""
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
        return np.ascontiguousarray(rows, self._types[array.dtype.kind == "c"])

    def blocks(
        self, *, width: int = 1, work: int = 1, minimum: int = 1, run: slice | None = None
    ) -> Iterable[slice]:
        """Return `blocks` of the batch or of a `run` in it, with room for the converted rows."""
        for name, array in self.arrays.items():
            if self.is_complex or name not in self._matrices:
                width = max(width, array.shape[-1])
        start, stop = (0, self.count) if run is None else (run.start, run.stop)
        return blocks(
            stop, width, work=work * (4 if self.is_complex else 1), minimum=minimum, start=start
        )

    def require_finite(self) -> None:
        for name, array in self.arrays.items():
            require_finite(array, name)

    def bound(self) -> float:
        """Return a bound on the entries of the rows' summed outer products, or NaN or infinity."""
        bound = float(self.count)
        for array in self.arrays.values():
            if array.dtype not in self._types:
                # Squares can overflow a narrower type.
                parts = (array.real, array.imag) if array.dtype.kind == "c" else (array,)
                bound *= 1 + sum(abs(float(p.max())) + abs(float(p.min())) for p in parts)
            elif array.flags.c_contiguous:
                bound *= 1 + math.sqrt(abs(np.vdot(array, array)))
            else:
                bound *= 1 + math.sqrt(squared_lengths(array).sum())
        return bound


def _as_vectors(x: Any, name: str, dim: int) -> Array:
    array = as_numbers(x, name, allow_complex=True)
    return array if array.shape[-1:] == (dim,) else as_rows(array, name, dim)[0]
