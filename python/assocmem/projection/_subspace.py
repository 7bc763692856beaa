"""Subspaces, their probabilities and their logic."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from assocmem._inputs.arrays import (
    Array,
    as_floats,
    as_numbers,
    as_rows,
    as_vectors,
    float_type,
    read_only,
)
from assocmem._inputs.blocks import blocks
from assocmem._inputs.scalars import check_flag, check_int
from assocmem._inputs.vectors import (
    double,
    lengths,
    nonzero_lengths,
)
from assocmem._storage import Saveable, State
from assocmem.projection import _bases

MAX_COMPLEMENT_BASIS_DIM = 20_000


class Projector(NamedTuple):
    """The projector on the span of orthonormal `rows`, or on its complement. It checks nothing."""

    rows: Array
    complement: bool = False

    def coordinates(self, x: Array) -> Array:
        coordinates: Array = x @ self.rows.conj().T
        return coordinates

    def apply(self, x: Array, out: Array | None = None) -> Array:
        inside: Array = self.coordinates(x).dot(self.rows, out)
        return np.subtract(x, inside, out=inside) if self.complement else inside

    def opposite(self) -> Projector:
        return Projector(self.rows, not self.complement)


class Subspace(Saveable, saved_as="Subspace"):
    """The span of some vectors: a context, a property, or a question with a yes or no answer.

    It stands for the projector ``V``, but keeps only an orthonormal basis (a complement keeps the
    basis of what it leaves out). It never changes. ``~s`` is the orthogonal complement, ``s & t``
    the intersection, ``s | t`` the span of both, and ``s <= t`` and ``s == t`` compare.

    Parameters
    ----------
    vectors : array_like, shape (count, dim) or (dim,)
        Real or complex. Zero and dependent vectors add nothing. Directions within an angle of
        about 1e-10 count as one, and a vector under 1e-14 times the longest is zero. For
        single-precision input these are 1e-5 and 1e-6.

    Examples
    --------
    >>> floor = am.projection.Subspace([[1, 0, 0], [0, 1, 0]])
    >>> wall = am.projection.Subspace([[1, 0, 0], [0, 0, 1]])
    >>> (floor & wall).rank, (floor | wall).rank, ~floor <= wall
    (1, 3, True)
    """

    def __init__(self, vectors: ArrayLike) -> None:
        rows = _bases.as_matrix(vectors, "vectors")
        self._projector = Projector(
            _in_precision_of(_bases.span(rows, _bases.tolerance(rows)), rows)
        )

    @classmethod
    def from_examples(cls, vectors: ArrayLike, rank: int) -> Subspace:
        """Return the subspace of `rank` dimensions nearest to the rows, by an uncentred SVD.

        Longer rows weigh more. Rows that span fewer than `rank` dimensions are refused.

        Examples
        --------
        >>> line = am.projection.Subspace.from_examples([[5, 1], [5, -1]], 1)
        >>> line == am.projection.Subspace([1, 0])
        True
        """
        rows = _bases.as_matrix(vectors, "vectors")
        rank = check_int(rank, "rank", minimum=0, maximum=min(rows.shape))
        basis = _bases.leading(rows, rank, _bases.tolerance(rows))
        if len(basis) < rank:
            raise ValueError(f"rank must be at most the vectors' own, {len(basis)}, got {rank}")
        return cls._of(Projector(_in_precision_of(basis, rows)))

    @classmethod
    def _of(cls, projector: Projector) -> Subspace:
        space = cls.__new__(cls)
        space._projector = projector
        return space

    @property
    def dim(self) -> int:
        """The number of entries in a vector."""
        return int(self._projector.rows.shape[1])

    @property
    def rank(self) -> int:
        """The number of dimensions that the subspace itself has."""
        rows, complement = self._projector
        return self.dim - len(rows) if complement else len(rows)

    @property
    def basis(self) -> Array:
        """Orthonormal rows, shape ``(rank, dim)``, read-only.

        A complement works them out each time, in ``dim ** 2`` memory, up to 20,000 dimensions.
        """
        if not self._projector.complement:
            return read_only(self._projector.rows)
        if self.dim > MAX_COMPLEMENT_BASIS_DIM:
            raise ValueError(
                f"a complement's basis is limited to {MAX_COMPLEMENT_BASIS_DIM:,} dimensions, got "
                f"{self.dim:,}; no other operation needs it"
            )
        return read_only(_bases.complement(self._projector.rows))

    def project(self, x: ArrayLike) -> Array:
        """Return ``V x``, for `x` of shape ``(..., dim)``.

        Examples
        --------
        >>> am.projection.Subspace([1, 0]).project([3, 4])
        array([3., 0.])
        """
        rows, batch = as_rows(as_numbers(x, "x", allow_complex=True), "x", self.dim)
        result = np.empty(rows.shape, np.result_type(float_type(rows), self._projector.rows))
        for block in self._blocks(rows):
            # Checking block by block brings each into the cache for the product.
            try:
                self._projector.apply(
                    as_floats(rows[block], "x", allow_complex=True), result[block]
                )
            except ValueError:
                as_floats(x, "x", allow_complex=True)  # Names the place in the whole of x.
                raise
        return result.reshape(*batch, self.dim)

    def probability(self, x: ArrayLike) -> Any:
        """Return the Born probability ``|V x|^2 / |x|^2`` of each state along the last axis.

        Examples
        --------
        >>> print(am.projection.Subspace([1, 0]).probability([3, 4]))
        0.36
        """
        kept = self._projector.apply if self._projector.complement else self._projector.coordinates
        rows, batch = as_vectors(x, "x", self.dim, allow_complex=True)
        result = np.empty(len(rows), np.result_type(rows.real, self._projector.rows.real))
        for block in self._blocks(rows):
            sizes = nonzero_lengths(rows[block], "x")
            result[block] = lengths(kept(rows[block])) / sizes
        return np.minimum(result**2, 1).reshape(batch)[()]

    def collapse(self, x: ArrayLike) -> Array:
        """Return ``V x / |V x|``, the state after a yes. One of probability 0 is refused.

        Examples
        --------
        >>> am.projection.Subspace([1, 0]).collapse([3, 4])
        array([1., 0.])
        """
        rows, batch = as_vectors(x, "x", self.dim, allow_complex=True)
        result = np.empty(rows.shape, np.result_type(rows, self._projector.rows))
        for block in self._blocks(rows):
            floor = _bases.tolerance(rows, self._projector.rows) * nonzero_lengths(rows[block], "x")
            states = self._projector.apply(rows[block], result[block])
            sizes = lengths(states)
            if (sizes <= floor).any():
                raise ValueError("x holds a state of probability 0 here, which cannot collapse")
            states /= sizes[:, None]
        return result.reshape(*batch, self.dim)

    def implies(self, other: Subspace) -> Subspace:
        """Return van Rijsbergen's conditional, ``~self | (self & other)``.

        Examples
        --------
        >>> s, t = am.projection.Subspace([1, 0]), am.projection.Subspace([1, 1])
        >>> s.implies(t) == ~s, s.implies(s).rank
        (True, 2)
        """
        if not isinstance(other, Subspace):
            raise TypeError(f"other must be a Subspace, got {type(other).__name__}")
        return ~self | (self & other)

    def __invert__(self) -> Subspace:
        return self._of(self._projector.opposite())

    def __and__(self, other: Subspace) -> Subspace:
        if not isinstance(other, Subspace):
            return NotImplemented
        if other.dim != self.dim:
            raise ValueError(f"subspaces must have the same dim, got {self.dim} and {other.dim}")
        return self._of(_meet(self._projector, other._projector))

    def __or__(self, other: Subspace) -> Subspace:
        return ~(~self & ~other) if isinstance(other, Subspace) else NotImplemented

    def __le__(self, other: Subspace) -> bool:
        return (self & other).rank == self.rank if isinstance(other, Subspace) else NotImplemented

    def __lt__(self, other: Subspace) -> bool:
        if not isinstance(other, Subspace):
            return NotImplemented
        return self <= other and self.rank < other.rank

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Subspace):
            return NotImplemented
        return (self.dim, self.rank) == (other.dim, other.rank) and self <= other

    def __hash__(self) -> int:
        return hash((self.dim, self.rank))

    def __repr__(self) -> str:
        return f"<Subspace of rank {self.rank}, dim={self.dim}>"

    def _blocks(self, rows: Array) -> Iterable[slice]:
        # Blocks fit the cache, unless the basis is larger: then they must pay for reading it.
        return blocks(len(rows), 8 * self.dim, minimum=min(2 * len(self._projector.rows), 256) or 1)

    def _state(self) -> State:
        return self._projector._asdict()

    @classmethod
    def _from_state(cls, state: State) -> Subspace:
        rows = _bases.as_matrix(state["rows"], "the basis")
        _bases.require_orthonormal(rows, "the basis")
        return cls._of(Projector(rows.copy(), check_flag(state["complement"], "complement")))


def projector_of(space: Subspace) -> Projector:
    """Return the projector, for the models that check their own input."""
    return space._projector


def _meet(*projectors: Projector) -> Projector:
    first, second = sorted(projectors, key=lambda each: (each.complement, len(each.rows)))
    cutoff = _bases.tolerance(first.rows, second.rows)
    rows = double(first.rows)
    if first.complement:
        # What both leave out is the one's basis, and the part of the other's that is new.
        remainders = second.apply(rows)
        new = _bases.split(remainders, cutoff)[1] @ remainders
        rows = _bases.span(np.vstack([second.rows, new]), cutoff)
    else:
        rows = _bases.split(second.opposite().apply(rows), cutoff)[0] @ rows
    return Projector(_in_precision_of(rows, first.rows, second.rows), first.complement)


def _in_precision_of(rows: Array, *sources: Array) -> Array:
    """Round a basis to its coarsest source's precision, which later comparisons go by."""
    if any(map(_bases.is_single, sources)):
        return np.ascontiguousarray(rows, np.complex64 if rows.dtype.kind == "c" else np.float32)
    return np.ascontiguousarray(rows)
