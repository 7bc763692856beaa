"""Classification by a memory of one-hot values."""

from __future__ import annotations

from typing import Any

import numpy as np
from sklearn.base import ClassifierMixin
from sklearn.utils.multiclass import check_classification_targets, unique_labels
from sklearn.utils.validation import validate_data

from assocmem._inputs.arrays import Array
from assocmem.sklearn._inputs import restored_on_failure
from assocmem.sklearn._learner import MemoryLearner


class MemoryClassifier(ClassifierMixin, MemoryLearner):
    """A kernel classifier that learns from a stream, in memory that does not grow with it.

    It stores 1 for a sample's class and 0 for the others, and predicts the class that recalls the
    most. Features of different units want a scaler in front.

    Parameters
    ----------
    solver
        ``"ridge"`` is `RidgeMemory` on `SignHash`, and learns the same from batches in any order.
        ``"delta"`` is `Memory` on `BucketHash`: quicker, but its stream must be shuffled.
    n_components, alpha
        For ``"ridge"``: the number of signs, at most 32,768, and the penalty.
    center
        The point that is subtracted from each sample: a vector, a number, or None. ``"auto"`` is
        the mean in `fit`, and 0 in a stream that starts with `partial_fit`.
    bias
        The hash's extra coordinate. ``"auto"`` is half the samples' root-mean-square distance from
        the centre in `fit`, and 1 in a stream.
    random_state
        An integer, a ``RandomState``, or None for NumPy's global one.
    n_tables, n_bits
        For ``"delta"``: the hash's tables, of ``2**n_bits`` rows each.
    rate
        For ``"delta"``: the share of each error to correct. In `fit` it falls from there to 0.
    n_passes
        For ``"delta"``: the shuffled passes of `fit`. ``"auto"`` is one, or up to 20 for fewer than
        10,000 samples.

    Attributes
    ----------
    classes_ : ndarray
        The labels so far, sorted.
    memory_ : RidgeMemory or Memory
        Its keys are ``X - center_``, and its values start with a column for each class.
    center_, bias_
        The centre and the bias in use.

    Examples
    --------
    >>> from assocmem.sklearn import MemoryClassifier
    >>> model = MemoryClassifier().partial_fit([[0, 1], [0, 2]], ["north", "north"])
    >>> model.partial_fit([[2, 0]], ["east"]).predict([[0.1, 3], [3, 0.1]]).tolist()
    ['north', 'east']
    """

    classes_: Array
    _delta_dtype = np.float32

    def fit(self, X: Any, y: Any) -> MemoryClassifier:
        """Forget everything, and learn these samples."""
        with self._lock(), restored_on_failure(self):
            samples, labels = self._read(X, y, reset=True)
            self.classes_ = np.unique(labels)
            self._start(samples, len(self.classes_), stream=False)
            self._learn_all(samples, labels)
        return self

    def partial_fit(self, X: Any, y: Any, classes: Any = None) -> MemoryClassifier:
        """Learn one more batch. Any batch may bring new labels, so `classes` is optional."""
        with self._lock():
            with restored_on_failure(self):
                first = not self.__sklearn_is_fitted__()
                samples, labels = self._read(X, y, reset=first)
                groups = [labels] if first else [labels, self.classes_]
                if classes is not None:
                    groups.append(np.asarray(classes))
                unique_labels(*groups)  # refuses a mix of strings and numbers
                known = np.unique(np.concatenate(groups))
                if first:
                    self._start(samples, len(known), stream=True)
                elif len(known) > len(self.classes_):
                    self._widen(len(known), np.searchsorted(known, self.classes_))
                self.classes_ = known
            self._learn_batch(samples, labels)
        return self

    def decision_function(self, X: Any) -> Array:
        """Return ``(n_samples, n_classes)`` scores; for two classes, the second less the first."""
        scores = self._recall(X, np.ndarray.astype)
        return scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores

    def predict(self, X: Any) -> Array:
        """Return the label with the highest score for each sample."""
        return self._recall(X, lambda scores, _: self.classes_[scores.argmax(axis=1)])

    def _read(self, X: Any, y: Any, *, reset: bool) -> tuple[Any, Array]:
        self._checked_rate()
        samples, labels = validate_data(self, X, y, accept_sparse="csr", reset=reset)
        check_classification_targets(labels)
        return samples, labels

    def _store(self, keys: Array, targets: Array, rate: float) -> None:
        one_hot = np.zeros((len(targets), len(self.classes_)), np.float32)
        one_hot[np.arange(len(targets)), np.searchsorted(self.classes_, targets)] = 1
        self._store_values(keys, one_hot, rate)
