"""Measurement in a basis, and negation."""

import numpy as np
from numpy.typing import ArrayLike

from assocmem._inputs.arrays import (
    Array,
    as_array,
    as_floats,
    as_vectors,
)
from assocmem._inputs.blocks import blocks
from assocmem._inputs.vectors import (
    nonzero_lengths,
)
from assocmem.projection._bases import as_matrix, require_orthonormal
from assocmem.projection._subspace import Subspace


def measure(x: ArrayLike, basis: ArrayLike) -> Array:
    """Return the probability ``|<e, x>|^2 / |x|^2`` of each row ``e`` of `basis`.

    Parameters
    ----------
    x : array_like, shape (..., dim)
        States of any length but zero.
    basis : array_like, shape (count, dim)
        Orthonormal rows. If there are `dim` of them, the probabilities sum to 1.

    Returns
    -------
    ndarray, shape (..., count)

    Examples
    --------
    >>> am.projection.measure([3, 4], np.eye(2))
    array([0.36, 0.64])
    """
    axes = as_matrix(basis, "basis")
    require_orthonormal(axes, "basis")
    rows, batch = as_vectors(x, "x", axes.shape[1], allow_complex=True)
    result = np.empty((len(rows), len(axes)), np.result_type(rows.real, axes.real))
    adjoint = axes.conj().T
    for block in blocks(len(rows), 8 * axes.shape[1], minimum=min(2 * len(axes), 256) or 1):
        sizes = nonzero_lengths(rows[block], "x")
        amplitudes = np.abs(rows[block] @ adjoint, out=result[block])
        amplitudes /= sizes[:, None]
        amplitudes *= amplitudes
    return result.reshape(*batch, len(axes))


def negate(x: ArrayLike, unwanted: ArrayLike | Subspace) -> Array:
    """Return "`x` but not `unwanted`": `x` less its projection on their whole span.

    The result is orthogonal to every unwanted vector, which removing them one at a time does not
    achieve. It is not scaled back to the length of `x`.

    Parameters
    ----------
    x : array_like, shape (..., dim)
    unwanted : array_like of shape (count, dim) or (dim,), or Subspace

    Examples
    --------
    >>> rest = am.projection.negate([1, 2, 3], [[1, 0, 0], [1, 1, 0]])
    >>> np.allclose(rest, [0, 0, 3])
    True
    """
    if not isinstance(unwanted, Subspace):
        if as_array(unwanted, "unwanted").shape == (0,):
            return as_floats(x, "x", allow_complex=True).copy()
        unwanted = Subspace(as_matrix(unwanted, "unwanted"))
    return (~unwanted).project(x)
