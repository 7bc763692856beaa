"""The vectors of the fillers, or of the roles."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np
from scipy import linalg

from assocmem._inputs.arrays import Array, as_floats, read_only
from assocmem._inputs.blocks import blocks
from assocmem._inputs.scalars import check_float, check_int
from assocmem._inputs.vectors import is_orthonormal, lengths, nonzero_lengths

MAX_NUMBERS = 2**27
_TOLERANCE = 1e-9
# Unit rows count as dependent when one lies this near to the span of the others.
_NEAREST = 1e-7


def generator(seed: int, *stream: int) -> np.random.RandomState:
    """Return one of the independent generators of a 64-bit seed."""
    return np.random.RandomState([seed % 2**32, seed >> 32, *stream])


class Codes:
    """One row for each symbol."""

    def __init__(self, rows: Any, name: str) -> None:
        self.rows = read_only(as_floats(rows, name, dtype=np.float64))
        self.dim = int(self.rows.shape[1])
        self.lengths = nonzero_lengths(self.rows, name)

    @classmethod
    def random(
        cls, count: int, dim: int | None, similarity: Any, kind: str, random: np.random.RandomState
    ) -> Codes:
        dim = count if dim is None else check_int(dim, f"{kind}_dim")
        if count * dim > MAX_NUMBERS:
            raise ValueError(
                f"{count:,} {kind}s in {dim:,} dimensions exceed the limit of {MAX_NUMBERS:,} "
                f"numbers: give a smaller {kind}_dim"
            )
        if similarity is not None:
            rows = _similar(count, dim, similarity, kind, random)
        elif dim >= count:
            rows = _random_orthonormal(count, dim, random)
        else:
            rows = random.standard_normal((count, dim))
            rows /= lengths(rows)[:, None]
        return cls(rows, f"{kind}s")

    @cached_property
    def orthonormal(self) -> bool:
        return is_orthonormal(self.rows, 1e-11)

    @cached_property
    def duals(self) -> Array | None:
        """Rows with ``duals @ rows.T = I``, or None if the codes are linearly dependent."""
        if len(self.rows) > self.dim:
            return None
        if self.orthonormal:
            return self.rows
        basis, triangle = linalg.qr(self.rows.T / self.lengths, mode="economic")
        if abs(triangle.diagonal()).min() < _NEAREST:
            return None
        duals = linalg.solve_triangular(triangle, basis.T)
        return duals / self.lengths[:, None] if lengths(duals).max() < 1 / _NEAREST else None

    @cached_property
    def unbinders(self) -> Array:
        """The unbinding vectors: exact duals, or else each symbol's own direction."""
        if self.duals is not None:
            return self.duals
        unbinders: Array = self.rows / self.lengths[:, None] / self.lengths[:, None]
        return unbinders

    def cosines(self, symbol: int) -> Array:
        """Return the cosine of every code with one of them."""
        cosines: Array = self.rows @ (self.rows[symbol] / self.lengths[symbol]) / self.lengths
        return cosines

    def strongest(self, vectors: Array, threshold: float) -> Array:
        """Return each vector's most active or nearest symbol, or -1 below `threshold`."""
        least = threshold * (1 - _TOLERANCE)
        # Only the vectors that are long enough to hold a symbol are scored.
        best = np.full(len(vectors), -1)
        sizes = lengths(vectors)
        possible = np.flatnonzero((sizes * self._gain >= threshold * 0.999) & (sizes > 0))
        for block in blocks(len(possible), len(self.rows), minimum=128):
            places = possible[block]
            if self.duals is None:
                units = (vectors[places] / sizes[places, None]).astype(np.float32)
                symbols = (units @ self._directions).argmax(axis=1)
            else:
                symbols = (vectors[places] @ self.duals.T).argmax(axis=1)
            activations = np.einsum("ij,ij->i", vectors[places], self.unbinders[symbols])
            best[places] = np.where(activations >= least, symbols, -1)
        return best

    @cached_property
    def _gain(self) -> float:
        return float(lengths(self.unbinders).max())

    @cached_property
    def _directions(self) -> Array:
        directions = np.empty(self.rows.T.shape, np.float32)
        return np.divide(self.rows.T, self.lengths, out=directions, casting="same_kind")


def duals(fillers: Codes, roles: Codes) -> tuple[Array, Array]:
    """Return the duals of both, which conceptual coordinates need."""
    if fillers.duals is None or roles.duals is None:
        kind, codes = ("filler", fillers) if fillers.duals is None else ("role", roles)
        raise ValueError(
            f"the codes of {len(codes.rows):,} {kind}s in {codes.dim:,} dimensions are "
            "linearly dependent, so there are no conceptual coordinates: use decode or unbind"
        )
    return fillers.duals, roles.duals


def pursue(fillers: Codes, roles: Codes, matrix: Array, threshold: float) -> Array:
    """Return each role's most active filler, or -1, by order-recursive matching pursuit.

    Each step adds the binding that most lowers the residual once all activations are fitted again.
    """
    sizes = np.outer(roles.lengths, fillers.lengths)
    scores = roles.rows @ matrix @ fillers.rows.T / sizes
    first_scores, least = scores.copy(), _TOLERANCE * abs(scores).max()
    unexplained = np.ones(sizes.shape)  # each unit binding's squared distance from those found
    found, gram = np.empty((2, 0), np.intp), np.empty((0, 0))
    by_role, by_filler = np.empty((0, len(roles.rows))), np.empty((0, len(fillers.rows)))
    for _ in range(min(matrix.size, 4 * len(roles.rows))):
        # Activations are seldom negative, so a negative score counts half.
        gains = np.maximum(scores, -scores / 2) / np.sqrt(np.maximum(unexplained, _NEAREST))
        r, f = divmod(int(gains.argmax()), len(fillers.rows))
        if unexplained[r, f] < _NEAREST or gains[r, f] <= max(least, threshold / 8 * sizes[r, f]):
            break
        shared = np.linalg.solve(gram, by_role[:, r] * by_filler[:, f])
        by_role, by_filler = (
            np.r_[by_role, [roles.cosines(r)]],
            np.r_[by_filler, [fillers.cosines(f)]],
        )
        overlaps = (by_role.T * np.r_[-shared, 1]) @ by_filler
        scores -= scores[r, f] / unexplained[r, f] * overlaps
        unexplained -= overlaps**2 / unexplained[r, f]
        found = np.c_[found, [r, f]]
        gram = by_role[:, found[0]] * by_filler[:, found[1]]
    activations = np.zeros(sizes.shape)
    activations[found[0], found[1]] = np.linalg.solve(gram, first_scores[found[0], found[1]])
    activations = np.where(activations > least, activations / sizes, 0)
    best = activations.max(axis=1)
    return np.where((best > 0) & (best >= threshold * (1 - _TOLERANCE)), activations.argmax(1), -1)


def _similar(
    count: int, dim: int, similarity: Any, kind: str, random: np.random.RandomState
) -> Array:
    name = f"{kind}_similarity"
    gram = as_floats(similarity, name, dtype=np.float64)
    if gram.ndim == 0:
        common = check_float(float(gram), name, minimum=-1 / max(count - 1, 1), maximum=1)
        if common == 1:
            return np.repeat(_random_orthonormal(1, dim, random), count, axis=0)
        if dim < count - 1:
            raise ValueError(f"{name} cannot be met by {count} codes with {kind}_dim={dim}")
        gram = common + (1 - common) * np.eye(count)
    if gram.shape != (count, count):
        raise ValueError(f"{name} must be a number or of shape {count, count}, got {gram.shape}")
    if max(gram.max(), -gram.min()) > 1 + 1e-5 or gram.diagonal().min() < 1 - 1e-5:
        raise ValueError(f"{name} must have ones on its diagonal, and entries from -1 to 1")
    if any(abs(gram[rows] - gram[:, rows].T).max() > 1e-5 for rows in blocks(count, count)):
        raise ValueError(f"{name} must be symmetric")
    factor = _gram_factor(gram)
    if factor is None:
        raise ValueError(f"{name} must be positive semidefinite: no vectors have these products")
    rank = factor.shape[1]
    if rank > dim and lengths(factor[:, dim:]).max() ** 2 > 1e-5:
        raise ValueError(f"{name} has rank {rank}, so it cannot be met with {kind}_dim={dim}")
    rows: Array = factor[:, :dim] @ _random_orthonormal(min(rank, dim), dim, random)
    return rows


def _random_orthonormal(count: int, dim: int, random: np.random.RandomState) -> Array:
    basis, triangle = linalg.qr(random.standard_normal((count, dim)).T, mode="economic")
    # LAPACK builds differ in the signs that they choose.
    basis *= np.copysign(1, triangle.diagonal())
    return np.ascontiguousarray(basis.T)


def _gram_factor(gram: Array) -> Array | None:
    """Return L with ``L L' = gram`` and as few columns as can be, by pivoted Cholesky, or None."""
    # Of equal pivots the first must win, whatever the rounding, so that a seed fixes the codes.
    scales = np.linspace(1, 1 - 1e-6, len(gram))[:, None]
    triangle, pivots, rank, _ = linalg.lapack.dpstrf(scales * gram * scales.T, 1e-12, lower=True)
    factor: Array = np.tril(triangle)[np.argsort(pivots), :rank] / scales
    # The last pivots of a matrix that was rounded are noise, and make the fit worse.
    errors = abs(gram.diagonal()[:, None] - np.cumsum(factor**2, axis=1)).max(axis=0)
    factor = factor[:, : errors.argmin() + 1]
    return factor if abs(gram - factor @ factor.T).max() < 1e-4 else None
