"""A codebook for word vectors that are too many, and too empty, to write out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np

from assocmem._inputs.arrays import (
    Array,
    read_only,
)
from assocmem._inputs.names import (
    Name,
    distinct_names,
)
from assocmem._inputs.state import saved_array
from assocmem._storage import State
from assocmem.codebook import Codebook

MAX_NUMBERS = 2**31


def require_room(count: int, dim: int) -> None:
    if count * dim > MAX_NUMBERS:
        raise ValueError(
            f"{count:,} vectors of {dim:,} numbers pass the limit of {MAX_NUMBERS:,}: "
            "give word_space a small dim, such as 256, or a higher min_count"
        )


class SparseCodebook(Codebook, saved_as="SparseCodebook"):
    """Vectors with two entries for each name, kept as compressed sparse rows of float32.

    Row ``i`` holds ``values[starts[i]:starts[i + 1]]``, in the same stretch of `columns`.
    """

    def __init__(self, names: Iterable[Name], starts: Array, columns: Array, values: Array) -> None:
        from scipy.sparse import csr_array

        self._names, self._positions = distinct_names(names, "names")
        # SciPy gives both index arrays the wider of their types.
        starts = starts.astype(np.int32 if len(values) < 2**31 else np.int64)
        self._matrix = csr_array((values, columns, starts), shape=(len(self), self.dim))
        self._written_out: Array | None = None
        self._lengths = _lengths(self._matrix).astype(np.float32)

    @property
    def dim(self) -> int:
        return 2 * len(self)

    @property
    def vectors(self) -> Array:
        """The vectors, read-only. They are written out in full when first asked for."""
        if self._written_out is None:
            self._written_out = read_only(self._take(range(len(self))))
        return self._written_out

    def _take(self, positions: Sequence[int]) -> Array:
        require_room(len(positions), self.dim)
        rows: Array = self._matrix[np.array(positions, np.intp)].toarray()
        return rows

    def _cosines(self, units: Array) -> Array:
        cosines: Array = units.real.astype(np.float32) @ self._matrix.T
        return np.divide(cosines, self._lengths, order="C")

    def _double_cosines(self, units: Array, positions: Array) -> Array:
        rows = self._matrix[positions]
        cosines: Array = units.real @ rows.T / _lengths(rows)
        return cosines

    def _state(self) -> State:
        return {
            "names": list(self._names),
            "starts": self._matrix.indptr.astype(np.int64),
            "columns": self._matrix.indices.astype(np.int32, copy=False),
            "values": self._matrix.data,
        }

    @classmethod
    def _from_state(cls, state: State) -> SparseCodebook:
        names = state["names"]
        starts = saved_array(state, "starts", np.int64, (len(names) + 1,))
        columns = saved_array(state, "columns", np.int32, (int(starts[-1]),))
        values = saved_array(state, "values", np.float32, columns.shape)
        if not (
            len(names) > 0
            and starts[0] == 0
            and np.all(starts[:-1] <= starts[1:])
            and np.all((columns >= 0) & (columns < 2 * len(names)))
            and np.all((values > 0) & (values < 1e17))
        ):
            raise ValueError("its sparse vectors do not fit together")
        cells = np.repeat(np.arange(len(names), dtype=np.int64) << 32, np.diff(starts)) + columns
        if np.any(cells[:-1] >= cells[1:]):
            raise ValueError("the columns of its sparse vectors are out of order")
        return cls(names, starts, columns.copy(), values.copy())


def _lengths(matrix: Any) -> Array:
    """Return the length of each row in double precision, and 1 for an empty one."""
    squares = matrix.power(2, np.float64).sum(axis=1)
    return np.sqrt(np.where(squares > 0, squares, 1))
