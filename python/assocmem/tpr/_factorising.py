"""Factorisations by blocks of rows, since Ctrl-C cannot end one large LAPACK call."""

import math

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem._inputs.vectors import blocks, lengths

_BLOCK = 128
# Unit rows count as dependent when one lies this near to the span of the others.
_NEAREST = 1e-7


def random_orthonormal(count: int, dim: int, random: np.random.RandomState) -> Array:
    """Return `count` orthonormal rows."""
    rows = np.empty((count, dim))
    for start in range(0, count, _BLOCK):
        block = random.standard_normal((min(_BLOCK, count - start), dim))
        rows[start : start + _BLOCK] = _extend_basis(rows[:start], block)[0]
    return rows


def dual_rows(units: Array) -> Array | None:
    """Return the pseudo-inverse of unit rows, transposed, or None if they are dependent."""
    count = len(units)
    # basis = inverse @ units, where inverse is lower triangular.
    basis, inverse = np.empty(units.shape), np.eye(count)
    for start in range(0, count, _BLOCK):
        block = slice(start, start + _BLOCK)
        basis[block], shared, own = _extend_basis(basis[:start], units[block])
        if own.diagonal().min() < _NEAREST:
            return None
        inverse[block, :start] = -shared @ inverse[:start, :start]
        inverse[block] = np.linalg.solve(own, inverse[block])
        if abs(inverse[block]).max() > 1 / _NEAREST:
            return None
    duals = product(inverse.T, basis)
    return duals if lengths(duals).max() < 1 / _NEAREST else None


def gram_factor(gram: Array) -> Array | None:
    """Return L with ``L L' = gram`` and as few columns as can be, or None if there is none.

    This is Cholesky's method with pivoting, for a symmetric matrix with ones on its diagonal.
    """
    rest, columns = gram.copy(), np.empty(gram.shape)
    diagonal = gram.diagonal().copy()
    rank = applied = 0
    # Negative entries show how much rounding the matrix holds, and pivots must stand above that.
    while rank < len(gram) and diagonal.max() > max(1e-12, -10 * diagonal.min()):
        # The first large pivot, since rounding would decide which of equal ones is the largest.
        pivot = np.argmax(diagonal > 0.7 * diagonal.max())
        pending = columns[applied:rank]
        columns[rank] = (rest[pivot] - pending[:, pivot] @ pending) / math.sqrt(diagonal[pivot])
        diagonal -= columns[rank] ** 2
        rank += 1
        if rank - applied == _BLOCK:
            _subtract_gram(rest, columns[applied:rank])
            applied = rank
    _subtract_gram(rest, columns[applied:rank])
    return columns[:rank].T if max(rest.max(), -rest.min()) < 1e-4 else None


def product(left: Array, right: Array) -> Array:
    """Return ``left @ right``."""
    result = np.empty((len(left), right.shape[1]))
    for block in blocks(len(left), max(right.shape)):
        np.matmul(left[block], right, out=result[block])
    return result


def _subtract_gram(matrix: Array, columns: Array) -> None:
    for block in blocks(len(matrix), len(matrix)):
        matrix[block] -= columns[:, block].T @ columns


def _extend_basis(basis: Array, rows: Array) -> tuple[Array, Array, Array]:
    """Return new orthonormal rows, and the factors of ``rows = shared @ basis + own @ new``."""
    shared = np.zeros((len(rows), len(basis)))
    for _ in range(
        2 if len(basis) else 0
    ):  # The second pass removes what rounding left of the first.
        overlap = rows @ basis.T
        rows = rows - overlap @ basis
        shared += overlap
    new, triangle = np.linalg.qr(rows.T)
    # LAPACK builds differ in the signs that they choose.
    signs = np.copysign(1, triangle.diagonal())
    return (new * signs).T, shared, triangle.T * signs
