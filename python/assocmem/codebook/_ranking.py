"""The top k of rows of cosines, with ties that do not depend on how BLAS rounds.

BLAS sums each column in an order that depends on its place and on the batch, so equal cosines can
come out a few units in the last place apart.
"""

from collections.abc import Callable

import numpy as np

from assocmem._inputs.arrays import Array

# Cosines in double precision that are this close are equal.
_TIE = 32 * 2.0**-52
# Cosines in single precision that are this close may be in the wrong order.
_DOUBT = 64 * 2.0**-23


def top_k(scores: Array, k: int, rescore: Callable[[Array, Array], Array]) -> tuple[Array, Array]:
    """Return the columns and values of each row's `k` highest scores, best first, ties in order.

    ``rescore(rows, columns)`` gives that part of `scores` in double precision.
    """
    count, width = scores.shape
    margin = _TIE if scores.dtype == np.float64 else _DOUBT
    if k == 1:
        least = np.take_along_axis(scores, scores.argmax(axis=1)[:, None], axis=1)
    else:
        least = np.partition(scores, -k, axis=1)[:, [-k]]
    places = np.flatnonzero(scores >= least - margin)
    values = scores.ravel()[places].astype(np.float64)
    rows, columns = np.divmod(places, width)
    if len(places) == count:
        return columns[:, None], values[:, None]

    order, close = _descending(rows, values, margin)
    if close.any() and margin > _TIE:
        doubtful = order[close | np.roll(close, -1)]
        some_rows, row_of = np.unique(rows[doubtful], return_inverse=True)
        some_columns, column_of = np.unique(columns[doubtful], return_inverse=True)
        values[doubtful] = rescore(some_rows, some_columns)[row_of, column_of]
        order, close = _descending(rows, values, _TIE)
    # A run of ties shares its first value, and is put in the order of its columns.
    runs = np.cumsum(~close) - 1
    values = values[order][~close][runs]
    columns = np.sort(runs * width + columns[order]) % width
    chosen = np.searchsorted(rows, np.arange(count))[:, None] + np.arange(k)
    return columns[chosen], values[chosen]


def _descending(rows: Array, values: Array, margin: float) -> tuple[Array, Array]:
    """Return the order that sorts each row, and which entries are within `margin` of the last."""
    order = np.lexsort((-values, rows))
    ordered, close = values[order], np.zeros(len(order), bool)
    close[1:] = (ordered[:-1] - ordered[1:] <= margin) & (rows[:-1] == rows[1:])
    return order, close
