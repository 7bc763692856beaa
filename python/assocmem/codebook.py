"""Named vectors, and the way back from a noisy vector to a name."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem._inputs.arrays import Array, as_rows, read_only
from assocmem._inputs.names import Name, canonical, distinct_names, look_up
from assocmem._inputs.scalars import check_int, check_seed
from assocmem._inputs.vectors import (
    as_floats,
    blocks,
    broadcast_batches,
    lengths,
    nested,
    nonzero_lengths,
    plain_square,
)
from assocmem._storage import Saveable, State


class Codebook(Saveable, saved_as="Codebook"):
    """A fixed table of named vectors, searched by cosine.

    The cosine of ``x`` and ``v`` is ``Re <v, x> / (|v| |x|)``, and 0 if ``v`` is zero. Of equal
    scores, the earlier name wins. ``len``, ``in`` and iteration go by the names.

    Parameters
    ----------
    names : sequence of str or int
        Distinct. The composed and decomposed spellings of a text are the same name.
    vectors : array_like, shape (len(names), dim)
        Real or complex. They are copied, and keep their lengths.

    Examples
    --------
    >>> book = am.Codebook(["east", "north"], [[1, 0], [0, 1]])
    >>> book["north"]
    array([0., 1.])
    >>> book[["north", "east"]].shape
    (2, 2)
    """

    _are_units = False

    def __init__(self, names: Iterable[Name], vectors: ArrayLike) -> None:
        self._fill(names, as_floats(vectors, "vectors").copy())

    @classmethod
    def _adopt(cls, names: Iterable[Name], vectors: Array) -> Codebook:
        """Wrap finite floats that nobody else will change, without a copy."""
        book = cls.__new__(cls)
        book._fill(names, vectors)
        return book

    def _fill(self, names: Iterable[Name], vectors: Array) -> None:
        self._names, self._positions = distinct_names(names, "names")
        if not self._names:
            raise ValueError("names must not be empty")
        if vectors.ndim != 2 or len(vectors) != len(self) or not vectors.size:
            raise ValueError(
                f"vectors must have one row per name, shape ({len(self)}, dim), got {vectors.shape}"
            )
        self._vectors = read_only(vectors)
        self._lengths = lengths(vectors)
        if not np.isfinite(self._lengths).all():
            raise OverflowError(f"vectors holds one whose length is too large for {vectors.dtype}")
        self._lengths[self._lengths == 0] = 1
        self._are_units = bool(abs(self._lengths - 1).max() <= 4 * np.finfo(vectors.dtype).eps)

    @classmethod
    def random(cls, names: Iterable[Name], dim: int, *, seed: int = 0) -> Codebook:
        """Give each name a random unit vector of `dim` numbers.

        A vector depends on `seed` and on its own name, whatever other names the book has.

        Examples
        --------
        >>> small = am.Codebook.random(["wine"], 64)
        >>> large = am.Codebook.random(["apple", "wine"], 64)
        >>> np.array_equal(small["wine"], large["wine"])
        True
        """
        dim, seed = check_int(dim, "dim", maximum=2**31), check_seed(seed)
        written, positions = distinct_names(names, "names")
        vectors = np.empty((len(written), dim))
        generator = np.random.RandomState(0)
        for name, vector in zip(positions, vectors, strict=True):
            label = f"{seed} {type(name).__name__} {name}".encode(errors="surrogatepass")
            generator.seed(np.frombuffer(hashlib.sha256(label).digest(), "<u4"))
            vector[:] = generator.standard_normal(dim)
        vectors /= lengths(vectors)[:, None]
        return Codebook._adopt(written, vectors)

    @property
    def names(self) -> tuple[Name, ...]:
        """The names, in the order of the rows."""
        return self._names

    @property
    def vectors(self) -> Array:
        """The vectors, shape ``(len(names), dim)``, read-only."""
        return self._vectors

    @property
    def dim(self) -> int:
        """The number of entries in a vector."""
        return int(self._vectors.shape[1])

    def __len__(self) -> int:
        return len(self._names)

    def __iter__(self) -> Iterator[Name]:
        return iter(self._names)

    def __contains__(self, name: Name) -> bool:
        return canonical(name) in self._positions

    def __repr__(self) -> str:
        return f"<Codebook of {len(self):,} names, dim={self.dim}>"

    def __getitem__(self, names: Name | Iterable[Name]) -> Array:
        """Return a copy of one name's vector, or a matrix with a row for each of several."""
        if isinstance(names, (str, bytes)) or not isinstance(names, Iterable):
            return self._row(look_up(self._positions, names, "name"))
        names = names.tolist() if isinstance(names, np.ndarray) and names.ndim else list(names)
        # True and 1.0 would pass for 1.
        if set(map(type, names)) <= {str, int}:
            with suppress(KeyError):
                return self._take(list(map(self._positions.__getitem__, names)))
        return self._take([look_up(self._positions, name, "name") for name in names])

    def nearest(self, x: ArrayLike) -> Any:
        """Return the name with the highest cosine to `x`, or a list of them for a batch.

        Examples
        --------
        >>> book = am.Codebook(["east", "north"], np.eye(2))
        >>> book.nearest([[3, 1], [1, 3]])
        ['east', 'north']
        """
        if (cosines := self._plain_cosines(x)) is not None:
            return self._names[cosines.argmax()]
        rows, batch = as_rows(as_floats(x, "x"), "x", self.dim)
        best = [self._cosines(rows[block], "x").argmax(axis=1) for block in self._blocks(rows)]
        return nested([self._names[i] for block in best for i in block.tolist()], batch)

    def rank(self, x: ArrayLike, k: int = 5) -> Any:
        """Return up to `k` pairs ``(name, cosine)``, best first, or such a list for each row.

        Examples
        --------
        >>> am.Codebook(["east", "north"], np.eye(2)).rank([3, 4])
        [('north', 0.8), ('east', 0.6)]
        """
        k = min(check_int(k, "k", minimum=0), len(self))
        if k and (cosines := self._plain_cosines(x)) is not None:
            (best,) = (cosines >= np.partition(cosines, -k)[-k]).nonzero()
            best = best[(-cosines[best]).argsort(kind="stable")[:k]]
            pairs = zip(best.tolist(), cosines[best].tolist(), strict=True)
            return [(self._names[i], max(-1.0, min(cosine, 1.0))) for i, cosine in pairs]
        rows, batch = as_rows(as_floats(x, "x"), "x", self.dim)
        ranked = []
        for block in self._blocks(rows):
            cosines = self._cosines(rows[block], "x")
            best = _highest(cosines, k)
            scores = np.take_along_axis(cosines, best, axis=1).clip(-1, 1)
            for places, values in zip(best.tolist(), scores.tolist(), strict=True):
                ranked.append([(self._names[i], v) for i, v in zip(places, values, strict=True)])
        return nested(ranked, batch)

    def intersect(self, x: ArrayLike, y: ArrayLike) -> Any:
        """Return the name that `x` and `y` share: the one whose lower cosine is highest.

        Batches broadcast against each other, and give a list.

        Examples
        --------
        >>> book = am.Codebook.random(["ghost", "unicorn", "post"], 256)
        >>> mythical, rhyming = book["ghost"] + book["unicorn"], book["ghost"] + book["post"]
        >>> book.intersect(mythical, rhyming)
        'ghost'
        """
        of_x, of_y = self._plain_cosines(x), self._plain_cosines(y)
        if of_x is not None and of_y is not None:
            return self._names[np.minimum(of_x, of_y).argmax()]
        first, x_batch = as_rows(as_floats(x, "x"), "x", self.dim)
        second, y_batch = as_rows(as_floats(y, "y"), "y", self.dim)
        batch = broadcast_batches(x=x_batch, y=y_batch)
        first, second = (
            np.broadcast_to(rows.reshape(*own, self.dim), (*batch, self.dim)).reshape(-1, self.dim)
            for rows, own in [(first, x_batch), (second, y_batch)]
        )
        shared = []
        for block in self._blocks(first):
            lower = np.minimum(self._cosines(first[block], "x"), self._cosines(second[block], "y"))
            shared += [self._names[i] for i in lower.argmax(axis=1).tolist()]
        return nested(shared, batch)

    def _blocks(self, rows: Array) -> Iterable[slice]:
        # Scores that stay in the cache, but enough rows to pay for reading the table.
        return blocks(len(rows), 4 * max(self._vectors.shape), minimum=64)

    def _plain_cosines(self, x: Any) -> Array | None:
        if not (square := plain_square(x, self.dim)):
            return None
        return self._unit_cosines(x / math.sqrt(square))

    def _cosines(self, rows: Array, name: str) -> Array:
        return self._unit_cosines(rows / nonzero_lengths(rows, name)[:, None])

    def _unit_cosines(self, units: Array) -> Array:
        cosines = self._products(units)
        if not self._are_units:
            cosines /= self._lengths
        return cosines

    def _row(self, position: int) -> Array:
        row: Array = self._vectors[position].copy()
        return row

    def _take(self, positions: Sequence[int]) -> Array:
        return self._vectors.take(positions, axis=0)

    def _products(self, units: Array) -> Array:
        units = units.conj() if self._vectors.dtype.kind == "c" else units.real
        # The queries take the table's type, since the other way round would copy the table.
        products: Array = units.astype(self._vectors.dtype, copy=False) @ self._vectors.T
        return products.real

    def _state(self) -> State:
        return {"names": list(self._names), "vectors": self._vectors}


def _highest(scores: Array, k: int) -> Array:
    """Return the columns of each row's `k` highest scores, best first and ties in order."""
    if k == 0 or 8 * k > scores.shape[1]:
        return np.argsort(-scores, axis=1, kind="stable")[:, :k]
    rows, columns = np.divmod(
        np.flatnonzero(scores >= np.partition(scores, -k, axis=1)[:, [-k]]), scores.shape[1]
    )
    order = np.lexsort((-scores[rows, columns], rows))
    starts = np.searchsorted(rows, np.arange(len(scores)))
    best: Array = columns[order[starts[:, None] + np.arange(k)]]
    return best
