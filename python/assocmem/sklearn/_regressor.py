"""Regression by a memory of the targets."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import MultiOutputMixin, RegressorMixin
from sklearn.utils.validation import validate_data

from assocmem import _core
from assocmem._inputs.arrays import Array, as_numbers
from assocmem.sklearn._inputs import dense, restored_on_failure
from assocmem.sklearn._learner import MemoryLearner


class MemoryRegressor(MultiOutputMixin, RegressorMixin, MemoryLearner):
    """Kernel regression that learns from a stream, in memory that does not grow with it.

    The parameters are those of `MemoryClassifier`. The model is that of the targets less their
    mean, which a stream knows only at its end. So it stores a column of ones beside the targets,
    and predicts ``recalled targets + mean * (1 - recalled ones)``, which is the same by linearity.

    Attributes
    ----------
    intercept_ : ndarray
        The mean of each target so far.
    n_samples_seen_ : int
        How many samples were stored, counting each pass.
    memory_, center_, bias_
        As in `MemoryClassifier`.

    Examples
    --------
    >>> from assocmem.sklearn import MemoryRegressor
    >>> x = np.linspace(0, 6, 200)[:, None]
    >>> MemoryRegressor().fit(x, 100 + np.sin(x[:, 0])).predict([[1.6], [4.7]]).round(1)
    array([101.,  99.])
    """

    _delta_dtype = np.float64  # the mean's share cancels, and takes digits with it

    def fit(self, X: Any, y: Any) -> MemoryRegressor:
        """Forget everything, and learn these samples. `y` is ``(n,)`` or ``(n, n_targets)``."""
        with self._lock(), restored_on_failure(self):
            self._learn_all(*self._read(X, y, first=True, stream=False))
        return self

    def partial_fit(self, X: Any, y: Any) -> MemoryRegressor:
        """Learn one more batch."""
        with self._lock():
            with restored_on_failure(self):
                batch = self._read(X, y, first=not self.__sklearn_is_fitted__(), stream=True)
            self._learn_batch(*batch)
        return self

    def predict(self, X: Any) -> Array:
        """Return the targets, with the axes that the first batch's had."""

        def add_mean(values: Array, dtype: type) -> Array:
            targets: Array = values[:, :-1] + self.intercept_ * (1 - values[:, -1:])
            return targets.reshape(-1, *self._target_shape).astype(dtype, copy=False)

        return self._recall(X, add_mean)

    def _read(self, X: Any, y: Any, *, first: bool, stream: bool) -> tuple[Any, Array]:
        """Check a batch, start a memory for the first, and return the targets as a matrix."""
        self._checked_rate()
        samples, y = validate_data(
            self, X, y, accept_sparse="csr", multi_output=True, y_numeric=True, reset=first
        )
        y = as_numbers(dense(y), "y")
        targets = y.reshape(len(y), -1)
        limit = _core.NormalEquations.largest_value
        if not -limit <= float(targets.min()) <= float(targets.max()) <= limit:
            raise ValueError(f"y must be finite and at most {limit:g} in magnitude")
        width = targets.shape[1]
        if first:
            self._start(samples, width + 1, stream=stream)
            self._target_shape = y.shape[1:]
            self.intercept_, self.n_samples_seen_ = np.zeros(width), 0
        elif width != len(self.intercept_):
            raise ValueError(f"y must have {len(self.intercept_)} target(s) as before, got {width}")
        return samples, targets

    def _store(self, keys: Array, targets: Array, rate: float) -> None:
        values = np.column_stack([targets, np.ones(len(targets))])
        self._store_values(keys, values, rate)
        self.n_samples_seen_ += len(targets)
        shift = (values[:, :-1] - self.intercept_).sum(axis=0) / self.n_samples_seen_
        self.intercept_ = self.intercept_ + shift
