"""Sparse matrices that sum groups of bindings."""

from typing import Any

import numpy as np
from scipy import sparse

from assocmem._inputs.arrays import Array

Matrix = Any  # a SciPy sparse array
_DENSE_ENTRIES = 2**11


def incidence(groups: Array, members: Array, count: int) -> Matrix:
    """Return a matrix of `count` columns, with a row of ones for each distinct group in order."""
    labels, rows = np.unique(groups, return_inverse=True)
    return sparse.csr_array((np.ones(len(rows)), (rows, members)), (len(labels), count))


def stack(*parts: Matrix) -> Matrix:
    return sparse.csr_array(sparse.vstack(parts))


def for_products(matrix: Matrix, dtype: Any) -> Any:
    """Return `matrix` as it multiplies fastest: dense if SciPy's call would outlast the work."""
    small = matrix.shape[0] * matrix.shape[1] <= _DENSE_ENTRIES
    return (matrix.toarray() if small else matrix.tocsr()).astype(dtype)
