"""Orthonormal bases, one vector a row. They are worked out in double precision."""

from typing import Any

import numpy as np

from assocmem._inputs.arrays import (
    Array,
    as_vectors,
)
from assocmem._inputs.blocks import blocks
from assocmem._inputs.vectors import (
    TooLargeError,
    double,
    is_orthonormal,
    lengths,
)

# A Gram matrix squares the condition number. Down to this ratio of its eigenvalues that costs no
# accuracy that matters, and it is several times as fast as a singular value decomposition.
_WELL_CONDITIONED = 1e-4


def is_single(array: Array) -> bool:
    return array.dtype.char in "fF"


def tolerance(*arrays: Array) -> float:
    """Return the angle below which two directions are one, given the arrays' precision."""
    return 1e-5 if any(map(is_single, arrays)) else 1e-10


def as_matrix(vectors: Any, name: str) -> Array:
    """Return a vector, or a batch of any shape, as the rows of a finite matrix."""
    return as_vectors(vectors, name, allow_complex=True)[0]


def require_orthonormal(rows: Array, name: str) -> None:
    limit = 1e-4 if is_single(rows) else 1e-6
    if is_orthonormal(rows, limit / 10):
        return
    count, dim = rows.shape
    if count > dim:
        raise ValueError(f"{name} is not orthonormal: it has {count} rows in {dim} dimensions")
    with np.errstate(over="ignore", invalid="ignore"):
        products = rows.conj() @ rows.T
        errors = np.abs(products - np.eye(count))
    if not errors.max(initial=0) <= limit:
        i, j = np.unravel_index(errors.argmax(), errors.shape)
        raise ValueError(
            f"{name} is not orthonormal: the inner product of rows {i} and {j} is "
            f"{products[i, j]:.7g}, not {int(i == j)}"
        )


def span(vectors: Array, cutoff: float) -> Array:
    """Return a basis of the rows' span. A row's length decides only whether it is zero."""
    rows = double(vectors)
    sizes = lengths(rows)
    longest = sizes.max(initial=0)
    if longest == np.inf:
        raise TooLargeError("a vector's length is too large for float64")
    # Rounding leaves about this much of a vector that should have vanished, in any direction.
    real = sizes > longest * (1e-6 if is_single(vectors) else 1e-14)
    if not real.all():
        rows, sizes = rows[real], sizes[real]
    rows = rows / sizes[:, None]
    if 0 < len(rows) <= rows.shape[1]:
        values, axes = np.linalg.eigh(rows @ rows.conj().T)
        if values[0] > _WELL_CONDITIONED * values[-1]:
            # Symmetric orthogonalisation, which leaves orthonormal rows as they are.
            basis: Array = (axes / np.sqrt(values)) @ axes.conj().T @ rows
            return basis if values[0] > 0.05 * values[-1] else span(basis, cutoff)
    return _singular_directions(rows, cutoff)


def leading(vectors: Array, count: int, cutoff: float) -> Array:
    """Return the first `count` right singular vectors, or as many as the rank allows."""
    rows = double(vectors)
    rows = rows / (np.abs(rows).max(initial=0) or 1)
    if 0 < count <= min(rows.shape):
        wide = len(rows) < rows.shape[1]
        values, axes = np.linalg.eigh(rows @ rows.conj().T if wide else rows.conj().T @ rows)
        if values[-count] > _WELL_CONDITIONED * values[-1]:
            top = axes[:, ::-1][:, :count].conj().T.copy()
            return span(top @ rows, cutoff) if wide else top
    return _singular_directions(rows, cutoff)[:count].copy()


def complement(rows: Array) -> Array:
    """Return a basis of all that is orthogonal to the orthonormal `rows`."""
    basis: Array = np.linalg.qr(rows.T, "complete")[0].T[len(rows) :]
    return basis


def split(remainders: Array, cutoff: float) -> tuple[Array, Array]:
    """Return orthonormal combinations of the rows: those that vanish, and the others.

    Given what a projection leaves of a basis, the singular values are the sines of the principal
    angles. Cosines would be cheaper, but cannot tell an angle of 1e-8 from none.
    """
    if not len(remainders):
        return np.empty((0, 0)), np.empty((0, 0))
    axes, sines, _ = np.linalg.svd(_triangle(remainders.T).T)
    combinations = axes.conj().T
    return combinations[sines <= cutoff], combinations[sines > cutoff]


def _triangle(tall: Array) -> Array:
    """Return a square matrix with the same singular values and right singular vectors."""
    # TSQR: a block at a time stays in the cache, and lets other threads run.
    triangle = tall[:0]
    for block in blocks(len(tall), 8 * tall.shape[1], minimum=8 * tall.shape[1]):
        triangle = np.asarray(np.linalg.qr(np.vstack([triangle, tall[block]]), mode="r"))
    return triangle


def _singular_directions(rows: Array, cutoff: float) -> Array:
    if not len(rows):
        return rows
    if len(rows) > rows.shape[1]:
        rows = _triangle(rows)
    axes, values, _ = np.linalg.svd(rows.T, full_matrices=False)
    directions: Array = axes.T[values > cutoff * values[0]]
    return directions
