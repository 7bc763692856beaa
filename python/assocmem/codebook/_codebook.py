"""The dense codebook."""

from __future__ import annotations

import hashlib
import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from functools import partial, reduce
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem._inputs.arrays import (
    Array,
    as_floats,
    as_vectors,
    read_only,
)
from assocmem._inputs.blocks import blocks
from assocmem._inputs.ids import is_lone
from assocmem._inputs.names import (
    Name,
    as_name,
    canonical,
    distinct_names,
    look_up,
    read_names,
)
from assocmem._inputs.scalars import check_int, check_seed
from assocmem._inputs.vectors import (
    TooLargeError,
    broadcast_batches,
    double,
    lengths,
    nested,
    nonzero_lengths,
)
from assocmem._storage import Saveable, State
from assocmem.codebook._ranking import top_k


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

    def __init__(self, names: Iterable[Name], vectors: ArrayLike) -> None:
        self._fill(names, as_floats(vectors, "vectors", allow_complex=True).copy())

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
            raise TooLargeError(f"vectors holds one whose length is too large for {vectors.dtype}")
        self._lengths[self._lengths == 0] = 1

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
        return codebook_owning(written, vectors)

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
        return canonical(as_name(name, "names")) in self._positions

    def __repr__(self) -> str:
        return f"<Codebook of {len(self):,} names, dim={self.dim}>"

    def __getitem__(self, names: Name | Iterable[Name]) -> Array:
        """Return a copy of one name's vector, or a matrix with a row for each of several."""
        if is_lone(names):
            return self._take([look_up(self._positions, names, "name")]).reshape(self.dim)
        names = read_names(names, "names")
        names = names.tolist() if isinstance(names, np.ndarray) else list(names)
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
        return self._best_names(x=x)

    def rank(self, x: ArrayLike, k: int = 5) -> Any:
        """Return up to `k` pairs ``(name, cosine)``, best first, or such a list for each row.

        Examples
        --------
        >>> am.Codebook(["east", "north"], np.eye(2)).rank([3, 4])
        [('north', 0.8), ('east', 0.6)]
        """
        k = min(check_int(k, "k", minimum=0), len(self))
        best, cosines, batch = self._search(max(k, 1), x=x)
        rows = zip(best[:, :k].tolist(), cosines[:, :k].clip(-1, 1).tolist(), strict=True)
        return nested(
            [[(self._names[i], v) for i, v in zip(*row, strict=True)] for row in rows], batch
        )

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
        return self._best_names(x=x, y=y)

    def _best_names(self, **queries: ArrayLike) -> Any:
        best, _, batch = self._search(1, **queries)
        return nested([self._names[i] for i in best.ravel().tolist()], batch)

    def _search(self, k: int, **queries: ArrayLike) -> tuple[Array, Array, tuple[int, ...]]:
        """Return the top `k` positions and scores, by the lowest cosine to any of the `queries`."""
        read = {
            name: as_vectors(x, name, self.dim, allow_complex=True) for name, x in queries.items()
        }
        batch = broadcast_batches(**{name: own for name, (_, own) in read.items()})
        rows = {
            name: x
            if own == batch
            else np.broadcast_to(x.reshape(*own, self.dim), (*batch, self.dim)).reshape(
                -1, self.dim
            )
            for name, (x, own) in read.items()
        }
        count = math.prod(batch)
        best, scores = np.empty((count, k), np.intp), np.empty((count, k))
        # Scores that stay in the cache, but enough rows to pay for reading the table.
        for block in blocks(count, 4 * max(len(self), self.dim), minimum=64):
            part = {name: x[block] for name, x in rows.items()}
            cosines = reduce(
                np.minimum, (self._cosines(_units(x, name)) for name, x in part.items())
            )
            best[block], scores[block] = top_k(cosines, k, partial(self._rescore, part))
        return best, scores, batch

    def _rescore(self, queries: dict[str, Array], rows: Array, positions: Array) -> Array:
        units = [_units(double(x[rows]), name) for name, x in queries.items()]
        return reduce(np.minimum, (self._double_cosines(x, positions) for x in units))

    def _take(self, positions: Sequence[int]) -> Array:
        return self._vectors.take(positions, axis=0)

    def _cosines(self, units: Array) -> Array:
        return _dense_cosines(units, self._vectors, self._lengths)

    def _double_cosines(self, units: Array, positions: Array) -> Array:
        parts = (double(self._vectors[positions[b]]) for b in blocks(len(positions), self.dim))
        return np.hstack([_dense_cosines(units, x, lengths(x).clip(1e-300)) for x in parts])

    def _state(self) -> State:
        return {"names": list(self._names), "vectors": self._vectors}


def codebook_owning(names: Iterable[Name], vectors: Array) -> Codebook:
    """Wrap finite floats that nobody else will change, without a copy."""
    book = Codebook.__new__(Codebook)
    book._fill(names, vectors)
    return book


def _units(rows: Array, name: str) -> Array:
    return rows / nonzero_lengths(rows, name)[:, None]


def _dense_cosines(units: Array, vectors: Array, sizes: Array) -> Array:
    units = units.conj() if vectors.dtype.kind == "c" else units.real
    # The queries take the table's type, since the other way round would copy the table.
    with np.errstate(all="ignore"):
        cosines: Array = (units.astype(vectors.dtype, copy=False) @ vectors.T).real
    cosines /= sizes
    return cosines
