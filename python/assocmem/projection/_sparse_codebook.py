"""A codebook for word vectors that are too many, and too empty, to write out."""

from __future__ import annotations

from collections.abc import Iterable, Sequence

import numpy as np

from assocmem._inputs.arrays import Array, read_only
from assocmem._inputs.names import Name, distinct_names
from assocmem._inputs.vectors import blocks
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
        self._names, self._positions = distinct_names(names, "names")
        self._starts, self._columns, self._values = starts, columns, values
        self._written_out: Array | None = None
        self._filled = np.flatnonzero(np.diff(starts))
        self._lengths = np.sqrt(self._row_sums(np.square(values)))
        self._lengths[self._lengths == 0] = 1

    @property
    def dim(self) -> int:
        return 2 * len(self)

    @property
    def vectors(self) -> Array:
        """The vectors, read-only. They are written out in full when first asked for."""
        if self._written_out is None:
            self._written_out = read_only(self._take(range(len(self))))
        return self._written_out

    def _row(self, position: int) -> Array:
        return self._take([position]).ravel()

    def _take(self, positions: Sequence[int]) -> Array:
        require_room(len(positions), self.dim)
        rows = np.zeros((len(positions), self.dim), np.float32)
        for row, position in zip(rows, positions, strict=True):
            stretch = slice(self._starts[position], self._starts[position + 1])
            row[self._columns[stretch]] = self._values[stretch]
        return rows

    def _products(self, units: Array) -> Array:
        if units.ndim == 1:
            return self._products(units[None]).ravel()
        units = units.real.astype(np.float32)
        products = np.empty((len(units), len(self)), np.float32)
        # A dense product is some 100 times as quick for each entry, once the rows are written out.
        if len(units) > 16 and 100 * len(self._values) > len(self) * self.dim:
            for block in blocks(len(self), self.dim):
                products[:, block] = units @ self._take(range(len(self))[block]).T
        else:
            for row, unit in zip(products, units, strict=True):
                row[:] = self._row_sums(unit[self._columns] * self._values)
        return products

    def _blocks(self, rows: Array) -> Iterable[slice]:
        return blocks(len(rows), self.dim, minimum=256)

    def _row_sums(self, terms: Array) -> Array:
        sums = np.zeros(len(self), np.float32)
        sums[self._filled] = np.add.reduceat(terms, self._starts[self._filled])
        return sums

    def _state(self) -> State:
        arrays = {"starts": self._starts, "columns": self._columns, "values": self._values}
        return {"names": list(self._names), **arrays}

    @classmethod
    def _from_state(cls, state: State) -> SparseCodebook:
        names, starts, columns, values = (
            state[k] for k in ("names", "starts", "columns", "values")
        )
        if not (
            (starts.dtype, columns.dtype, values.dtype) == (np.int64, np.int32, np.float32)
            and len(names) > 0
            and starts.shape == (len(names) + 1,)
            and starts[0] == 0
            and columns.shape == values.shape == (starts[-1],)
            and np.all(starts[:-1] <= starts[1:])
            and np.all((columns >= 0) & (columns < 2 * len(names)))
            and np.all((values > 0) & (values < 1e17))
        ):
            raise ValueError("its sparse vectors do not fit together")
        cells = np.repeat(np.arange(len(names)) * 2 * len(names), np.diff(starts)) + columns
        if np.any(cells[:-1] >= cells[1:]):
            raise ValueError("the columns of its sparse vectors are out of order")
        return cls(names, starts.copy(), columns.copy(), values.copy())
