"""The vectors of the fillers, or of the roles."""

from __future__ import annotations

from functools import cached_property
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array, as_numbers, contiguous, read_only
from assocmem._inputs.scalars import check_float, check_int
from assocmem._inputs.vectors import as_floats, blocks, is_orthonormal, lengths, nonzero_lengths
from assocmem.tpr._factorising import dual_rows, gram_factor, product, random_orthonormal

MAX_NUMBERS = 2**27
_TOLERANCE = 1e-9
_FEW = 128


def generator(seed: int, *stream: int) -> np.random.RandomState:
    """Return one of the independent generators of a 64-bit seed."""
    return np.random.RandomState([seed % 2**32, seed >> 32, *stream])


def real_array(x: Any, name: str) -> Array:
    return as_floats(contiguous(as_numbers(x, name), np.float64), name)


class Codes:
    """One row for each symbol."""

    def __init__(self, rows: Any, name: str) -> None:
        self.rows = read_only(real_array(rows, name))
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
            rows = random_orthonormal(count, dim, random)
        else:
            rows = np.empty((count, dim))
            for block in blocks(count, dim):
                rows[block] = random.standard_normal(rows[block].shape)
                rows[block] /= lengths(rows[block])[:, None]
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
        duals = dual_rows(self.rows / self.lengths[:, None])
        return None if duals is None else duals / self.lengths[:, None]

    @cached_property
    def readers(self) -> Array:
        """Rows that read each symbol's share of a sum: exact duals, or else its own direction."""
        if self.duals is not None:
            return self.duals
        readers: Array = self.rows / self.lengths[:, None] / self.lengths[:, None]
        return readers

    def strongest(self, vectors: Array, threshold: float) -> Array:
        """Return each vector's most active or nearest symbol, or -1 below `threshold`."""
        least = threshold * (1 - _TOLERANCE)
        if self.duals is not None and least > 0 and len(self.rows) <= _FEW:
            scores = vectors.dot(self.duals.T)
            best: Array = scores.argmax(axis=1)
            best[scores[np.arange(len(best)), best] < least] = -1
            return best
        # Many symbols are scored only against the vectors that are long enough to hold one.
        best = np.full(len(vectors), -1)
        sizes = lengths(vectors)
        possible = np.flatnonzero((sizes * self._longest_reader >= threshold * 0.999) & (sizes > 0))
        for block in blocks(len(possible), len(self.rows), minimum=128):
            places = possible[block]
            if self.duals is None:
                units = (vectors[places] / sizes[places, None]).astype(np.float32)
                symbols = (units @ self._directions).argmax(axis=1)
            else:
                symbols = (vectors[places] @ self.duals.T).argmax(axis=1)
            activations = np.einsum("ij,ij->i", vectors[places], self.readers[symbols])
            best[places] = np.where(activations >= least, symbols, -1)
        return best

    @cached_property
    def _longest_reader(self) -> float:
        return float(lengths(self.readers).max())

    @cached_property
    def _directions(self) -> Array:
        directions = np.empty(self.rows.T.shape, np.float32)
        return np.divide(self.rows.T, self.lengths, out=directions, casting="same_kind")


def _similar(
    count: int, dim: int, similarity: Any, kind: str, random: np.random.RandomState
) -> Array:
    name = f"{kind}_similarity"
    gram = real_array(similarity, name)
    if gram.ndim == 0:
        common = check_float(float(gram), name, minimum=-1 / max(count - 1, 1), maximum=1)
        if common == 1:
            return np.repeat(random_orthonormal(1, dim, random), count, axis=0)
        if dim < count - 1:
            raise ValueError(f"{name} cannot be met by {count} codes with {kind}_dim={dim}")
        gram = common + (1 - common) * np.eye(count)
    if gram.shape != (count, count):
        raise ValueError(f"{name} must be a number or of shape {count, count}, got {gram.shape}")
    if max(gram.max(), -gram.min()) > 1 + 1e-5 or gram.diagonal().min() < 1 - 1e-5:
        raise ValueError(f"{name} must have ones on its diagonal, and entries from -1 to 1")
    if any(abs(gram[rows] - gram[:, rows].T).max() > 1e-5 for rows in blocks(count, count)):
        raise ValueError(f"{name} must be symmetric")
    factor = gram_factor(gram)
    if factor is None:
        raise ValueError(f"{name} must be positive semidefinite: no vectors have these products")
    rank = factor.shape[1]
    if rank > dim and lengths(factor[:, dim:]).max() ** 2 > 1e-5:
        raise ValueError(f"{name} has rank {rank}, so it cannot be met with {kind}_dim={dim}")
    return product(factor[:, :dim], random_orthonormal(min(rank, dim), dim, random))
