"""How the estimators read their samples and their `random_state`."""

import math
import numbers
from collections.abc import Iterable
from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.utils import check_random_state
from sklearn.utils.validation import validate_data

from assocmem._inputs.arrays import Array, as_array
from assocmem._inputs.blocks import blocks
from assocmem._inputs.columns import is_table
from assocmem._inputs.scalars import check_int


def read_samples(estimator: Any, X: Any, *, reset: bool) -> Any:
    """Return an array or a CSR matrix, as `validate_data` does.

    That takes longer than learning a sample, so it is skipped where it would find nothing.
    """
    table = type(X) is not np.ndarray and is_table(X) and not isinstance(X, np.ndarray)
    if table or type(X) is np.ndarray or not issparse(X):
        X = X if table else as_array(X, "X")
        if not reset and _has_fitted_names(estimator, X if table else None):
            array = as_array(X, "X") if table else X
            if (
                array.dtype.kind in "biuf"
                and array.shape[1:] == (estimator.n_features_in_,)
                and 0 < len(array) <= 4096
                and math.isfinite(np.vdot(array, array))
            ):
                return array
    samples = validate_data(estimator, X, accept_sparse="csr", reset=reset)
    if samples.dtype.kind in "mM":
        raise TypeError(
            f"X must hold numbers, got {samples.dtype}: convert times to one unit, as in "
            "(times - start) / np.timedelta64(1, 's')"
        )
    return samples


def _has_fitted_names(estimator: Any, table: Any) -> bool:
    names = getattr(estimator, "feature_names_in_", None)
    if names is None or table is None:
        return names is table
    # Arrow's `columns` are the data. A frame may have a column that is called "column_names".
    found = table.column_names if hasattr(type(table), "column_names") else table.columns
    return bool(list(found) == names.tolist())


def draw_seed(random_state: Any) -> int:
    """Return an integer as it is, and otherwise draw one by scikit-learn's rules."""
    if isinstance(random_state, numbers.Integral):
        return check_int(random_state, "random_state", minimum=0, maximum=2**32 - 1)
    return int(check_random_state(random_state).randint(2**32, dtype=np.uint32))


def row_blocks(count: int, width: int) -> Iterable[slice]:
    """Cut `count` rows into runs whose copies stay in the cache."""
    return (slice(0, 1),) if count == 1 else blocks(count, width, maximum=4096)


def dense(samples: Any) -> Array:
    """Return an array as it is, and a sparse matrix as an array."""
    array: Array = samples if isinstance(samples, np.ndarray) else samples.toarray()
    return array


def float_type(samples: Any) -> type:
    """Return float32 for float32 samples and float64 for all others, as scikit-learn does."""
    return np.float32 if samples.dtype.type is np.float32 else np.float64


def moments(samples: Any, weights: Array | None = None) -> tuple[Array, Array]:
    """Return each column's mean and variance, in one pass and without a copy of the samples."""
    count, width = samples.shape
    shares = np.full(count, 1 / count) if weights is None else weights / weights.sum()
    # Offsets from a sample stay small where the values share a large constant.
    heaviest = int(shares.argmax())
    origin = dense(samples[heaviest : heaviest + 1])[0].astype(float_type(samples))
    means, squares = np.zeros(width), np.zeros(width)
    with np.errstate(all="ignore"):
        for rows in row_blocks(count, 4 * width):
            for dtype in (origin.dtype if weights is None else np.float64, np.float64):
                offsets = np.subtract(dense(samples[rows]), origin, dtype=dtype)
                mean = shares[rows].astype(dtype) @ offsets
                square = shares[rows].astype(dtype) @ np.square(offsets, out=offsets)
                if dtype == np.float64 or 1e-25 < square.max() < 1e30:  # the range of float32
                    break
            means += mean
            squares += square
    if not np.isfinite(squares).all():
        raise ValueError("X has values too large to square in float64: scale it")
    return origin + means, np.maximum(squares - means**2, 0)


class restored_on_failure:
    """Put the estimator's attributes back if the block fails, since validation sets some."""

    def __init__(self, estimator: object) -> None:
        self._estimator, self._before = estimator, vars(estimator).copy()

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if kind is not None:
            self._estimator.__dict__ = self._before
