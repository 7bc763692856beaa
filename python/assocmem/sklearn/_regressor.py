"""Regression by a memory of the targets."""

from __future__ import annotations

from typing import Any

import numpy as np
from scipy.sparse import issparse
from sklearn.base import MultiOutputMixin, RegressorMixin

from assocmem import _core
from assocmem._inputs.arrays import Array, as_numbers
from assocmem.sklearn._batches import Batch, require_length
from assocmem.sklearn._inputs import dense, restored_on_failure
from assocmem.sklearn._learner import MemoryLearner


class MemoryRegressor(MultiOutputMixin, RegressorMixin, MemoryLearner):
    """Kernel regression that learns from a stream, in memory that does not grow with it.

    The parameters are those of `MemoryClassifier`, but `alpha` is a number, the ``"auto"`` centre
    is always the mean, and there is no `class_weight`.

    The model is that of the targets less their mean, which a stream knows only at its end. So it
    stores a column of ones beside the targets, and predicts
    ``recalled targets + mean * (1 - recalled ones)``, which is the same by linearity.

    Attributes
    ----------
    intercept_ : ndarray
        The weighted mean of each target so far.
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

    __module__ = "assocmem.sklearn"
    _delta_dtype = np.float64  # the mean's share cancels, and takes digits with it

    def __init__(
        self,
        solver: str = "ridge",
        n_components: int = 4096,
        alpha: float = 0.1,
        center: Any = "auto",
        bias: float | str = "auto",
        random_state: Any = 0,
        *,
        n_tables: int | str = "auto",
        n_bits: int = 10,
        rate: float = 1.0,
        n_passes: int | str = "auto",
        half_life: float | None = None,
    ) -> None:
        self.solver = solver
        self.n_components = n_components
        self.alpha = alpha
        self.center = center
        self.bias = bias
        self.random_state = random_state
        self.n_tables = n_tables
        self.n_bits = n_bits
        self.rate = rate
        self.n_passes = n_passes
        self.half_life = half_life

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> MemoryRegressor:
        """Forget everything, and learn these samples. A weight of 2 counts one twice.

        `y` is ``(n,)`` or ``(n, n_targets)``.
        """
        with self._lock(), restored_on_failure(self):
            self._fit(*self._read_batch(X, y, sample_weight, first=True))
            self._solve()
        return self

    def partial_fit(self, X: Any, y: Any, sample_weight: Any = None) -> MemoryRegressor:
        """Learn one more batch."""
        with self._lock():
            first = not self.__sklearn_is_fitted__()
            with restored_on_failure(self):
                batch = self._read_batch(X, y, sample_weight, first=first)
                if first:
                    self._partial_fit(batch, first=True)
                    return self
            self._partial_fit(batch, first=False)
        return self

    def predict(self, X: Any) -> Array:
        """Return the targets, with the axes that the first batch's had."""

        def add_mean(values: Array, dtype: type) -> Array:
            targets: Array = values[:, :-1] + self.intercept_ * (1 - values[:, -1:])
            return targets.reshape(-1, *self._target_shape).astype(dtype, copy=False)

        return self._recall(X, add_mean)

    def _check_parameters(self, *, reset: bool) -> None:
        super()._check_parameters(reset=reset)
        self._alpha()

    def _read_batch(self, X: Any, y: Any, sample_weight: Any, *, first: bool) -> Batch:
        """Check a batch, and return its targets as a matrix."""
        samples, weights = self._read(X, y, sample_weight, reset=first)
        y = as_numbers(dense(y) if issparse(y) else y, "y")
        require_length(y, samples)
        if y.ndim > 2 or y.size == 0:
            raise ValueError(f"y must have shape (n,) or (n, n_targets), got shape {y.shape}")
        targets = y.reshape(len(y), -1).astype(np.float64, copy=False)
        limit = _core.NormalEquations.largest_value
        if not np.abs(targets).max() <= limit:
            raise ValueError(
                f"y must have no NaN or infinity, and be at most {limit:g} in magnitude"
            )
        width = targets.shape[1]
        if first:
            self._width, self._target_shape = width + 1, y.shape[1:]
        elif width != self._width - 1:
            raise ValueError(f"y must have {self._width - 1} target(s) as before, got {width}")
        return samples, targets, weights

    def _values(self, targets: Array) -> Array:
        values = np.ones((len(targets), self._width))
        values[:, :-1] = targets
        return values

    def _reset_tally(self) -> None:
        self.intercept_, self.n_samples_seen_, self._weight = np.zeros(self._width - 1), 0, 0.0

    def _tally(self, values: Array, weights: Array | None, decay: float) -> None:
        weights = np.ones(len(values)) if weights is None else weights
        self.n_samples_seen_ += len(values)
        self._weight = decay * self._weight + float(weights.sum())
        if self._weight > 0:
            shift = np.einsum("i,ij->j", weights / self._weight, values[:, :-1] - self.intercept_)
            self.intercept_ = self.intercept_ + shift

    def _upgrade(self, state: dict[str, Any]) -> dict[str, Any]:
        weight = {"_weight": float(state["n_samples_seen_"])} if "memory_" in state else {}
        return super()._upgrade(state | weight)
