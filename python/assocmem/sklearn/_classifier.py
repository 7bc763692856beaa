"""Classification by a memory of one-hot values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping, Set
from typing import Any

import numpy as np
from scipy.special import softmax
from sklearn.base import ClassifierMixin

from assocmem._inputs.arrays import Array
from assocmem.memory._ridge import RidgeMemory, widen
from assocmem.sklearn._batches import require_length
from assocmem.sklearn._delta import with_room
from assocmem.sklearn._discriminant import ABSENT, choose_alpha, discriminant
from assocmem.sklearn._inputs import restored_on_failure
from assocmem.sklearn._labels import join_labels, read_class_weight, read_labels
from assocmem.sklearn._learner import MemoryLearner
from assocmem.sklearn._placement import is_auto

# The factors that may turn recalled values into log-probabilities, where there is no
# discriminant, and the losses that they start with. About 6 suits most data.
SHARPNESS = np.geomspace(0.5, 32, 25)
FIRST_LOSSES = np.log(SHARPNESS / 6) ** 2 / 2


class MemoryClassifier(ClassifierMixin, MemoryLearner):
    """A kernel classifier that learns from a stream, in memory that does not grow with it.

    It stores 1 for a sample's class and 0 for the others. Under ``"ridge"``, those sums give linear
    discriminant analysis of the codes, so that a class with few samples is predicted too. Features
    of different units want a scaler in front.

    Parameters
    ----------
    solver
        ``"ridge"`` is `RidgeMemory` on `SignHash`, and learns the same from batches in any order.
        ``"delta"`` is `Memory` on `BucketHash`: quicker, but its stream must be shuffled.
    n_components
        For ``"ridge"``: the number of signs, at most 32,768.
    alpha
        For ``"ridge"``: the shrinkage, which is the penalty of `RidgeMemory`. ``"auto"`` chooses it
        from the scatter within the classes.
    center
        The point that is subtracted from each sample: a vector, a number, or None. ``"auto"`` is
        the mean, or for ``"ridge"`` 0 if the samples are wide and have many zeros, as images do.
    bias
        The hash's extra coordinate. ``"auto"`` is half the samples' root-mean-square distance from
        the centre. A stream holds its first 1,024 or more samples to measure either of them.
    random_state
        An integer, a ``RandomState``, or None for NumPy's global one.
    n_tables, n_bits
        For ``"delta"``: the hash's tables, of ``2**n_bits`` rows each. ``"auto"`` is 1,536 in
        `fit`. In a stream it is four for each feature, from 512 to that.
    rate
        For ``"delta"``: the share of each error to correct. In `fit` it falls from there to 0.
    n_passes
        For ``"delta"``: the shuffled passes of `fit`. ``"auto"`` is one, or up to 20 for fewer than
        10,000 samples.
    half_life
        The number of later samples that halves a sample's weight, or None to forget nothing.
    class_weight
        Multiplies each class's prior probability: a dict by label, with 1 for those left out, or
        ``"balanced"`` to treat all classes as equally frequent.

    Attributes
    ----------
    classes_ : ndarray
        The labels so far, sorted.
    class_count_ : ndarray
        The weight of each class's samples, counting each pass.
    memory_ : RidgeMemory or Memory
        Its keys are ``X - center_``, and its values have a column for each class.
    columns_ : dict
        The column of each label. Only ``"delta"`` departs from the order of `classes_`.
    center_, bias_
        The centre and the bias in use.

    Examples
    --------
    >>> from assocmem.sklearn import MemoryClassifier
    >>> model = MemoryClassifier().partial_fit([[0, 1], [0, 2]], ["north", "north"])
    >>> model.partial_fit([[2, 0]], ["east"]).predict([[0.1, 3], [3, 0.1]]).tolist()
    ['north', 'east']
    """

    __module__ = "assocmem.sklearn"
    classes_: Array
    _counts: Array
    _affine: tuple[Array | None, Array | None] | None  # from recalled values to scores
    _delta_dtype = np.float32
    _keeps_zeros = True

    def __init__(
        self,
        solver: str = "ridge",
        n_components: int = 5120,
        alpha: float | str = "auto",
        center: Any = "auto",
        bias: float | str = "auto",
        random_state: Any = 0,
        *,
        n_tables: int | str = "auto",
        n_bits: int = 10,
        rate: float = 1.0,
        n_passes: int | str = "auto",
        half_life: float | None = None,
        class_weight: Any = None,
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
        self.class_weight = class_weight

    @property
    def class_count_(self) -> Array:
        """The weight of each class's samples."""
        counts: Array = self._counts[0].take(self._order)
        return counts

    def fit(self, X: Any, y: Any, sample_weight: Any = None) -> MemoryClassifier:
        """Forget everything, and learn these samples. A weight of 2 counts one twice."""
        with self._lock(), restored_on_failure(self):
            samples, weights = self._read(X, y, sample_weight, reset=True)
            labels = read_labels(y, "y")
            require_length(labels, samples)
            self._set_classes(join_labels([labels]))
            self._require_weighted_classes()
            self._fit(samples, labels, weights)
            self._solve()
        return self

    def partial_fit(
        self, X: Any, y: Any, classes: Any = None, sample_weight: Any = None
    ) -> MemoryClassifier:
        """Learn one more batch. Any batch may bring new labels, so `classes` is optional."""
        with self._lock():
            first = not self.__sklearn_is_fitted__()
            with restored_on_failure(self):
                samples, weights = self._read(X, y, sample_weight, reset=first)
                groups = [read_labels(y, "y")]
                require_length(groups[0], samples)
                if classes is not None:
                    listed = list(classes) if isinstance(classes, Set) else classes
                    groups.append(read_labels(listed, "classes"))
                if first:
                    self._set_classes(join_labels(groups))
                    self._partial_fit((samples, groups[0], weights), first=True)
                    return self
                if any(label not in self.columns_ for group in groups for label in group.tolist()):
                    self._add_classes(join_labels([self.classes_, *groups]))
            self._partial_fit((samples, groups[0], weights), first=False)
        return self

    def decision_function(self, X: Any) -> Array:
        """Return ``(n_samples, n_classes)`` scores; for two classes, the second less the first."""

        def finish(values: Array, dtype: type) -> Array:
            scores = self._scores(values)
            margins: Array = scores[:, 1] - scores[:, 0] if scores.shape[1] == 2 else scores
            return margins.astype(dtype)

        return self._recall(X, finish)

    def predict(self, X: Any) -> Array:
        """Return the label with the highest score for each sample."""
        return self._recall(X, lambda values, _: self.classes_.take(self._scores(values).argmax(1)))

    def predict_proba(self, X: Any) -> Array:
        """Return the probability of each of `classes_`, with shape ``(n_samples, n_classes)``."""

        def finish(values: Array, dtype: type) -> Array:
            logits = self._sharpness() * self._scores(values).astype(np.float64)
            probabilities: Array = softmax(logits, axis=1).astype(dtype)
            return probabilities

        return self._recall(X, finish)

    def _check_parameters(self, *, reset: bool) -> None:
        super()._check_parameters(reset=reset)
        balanced, auto = read_class_weight(self.class_weight) == "balanced", self._alpha() is None
        if not reset and not self._counted and (balanced or auto):
            raise ValueError(
                'class_weight="balanced" and alpha="auto" need the sizes of the classes, '
                "which a model of assocmem 0.1.0 does not have: fit it again"
            )

    def _alpha(self) -> float | None:
        return None if is_auto(self.alpha, "alpha") else super()._alpha()

    def _require_weighted_classes(self) -> None:
        weights = read_class_weight(self.class_weight)
        # As in scikit-learn, a fold may lack a class if all the others have a weight.
        if not isinstance(weights, dict) or self.columns_.keys() <= weights.keys():
            return
        if unknown := [label for label in weights if label not in self.columns_]:
            raise ValueError(f"class_weight has the label {unknown[0]!r}, which is not in y")

    def _set_classes(self, classes: Array) -> None:
        self.classes_, self._width, self._order = classes, len(classes), np.arange(len(classes))
        self.columns_ = {label: column for column, label in enumerate(classes.tolist())}

    def _add_classes(self, classes: Array) -> None:
        """Give each new class a column, which has had the value 0 so far."""
        earlier, counts = self.columns_, np.zeros((2, len(classes)))
        self._set_classes(classes)
        if isinstance(self.memory_, RidgeMemory):
            places = np.array([self.columns_[label] for label in earlier])
            widen(self.memory_, self._width, places)
        else:
            places = np.arange(len(earlier))
            labels = [*earlier, *(label for label in self.columns_ if label not in earlier)]
            self.columns_ = {label: column for column, label in enumerate(labels)}
            self._order = np.array([self.columns_[label] for label in classes.tolist()])
            self.memory_ = with_room(self.memory_, self._width)
        counts[:, places] = self._counts
        self._counts, self._affine = counts, None

    def _values(self, targets: Array) -> Array:
        one_hot = np.zeros((len(targets), self._width), np.float32)
        for row, label in enumerate(targets.tolist()):
            one_hot[row, self.columns_[label]] = 1
        return one_hot

    def _reset_tally(self) -> None:
        self._counts = np.zeros((2, self._width))  # of the weights, and of their squares
        self._counted, self._losses, self._affine = True, FIRST_LOSSES, None

    def _tally(self, values: Array, weights: Array | None, decay: float) -> None:
        if weights is None:
            self._counts = self._counts + np.add.reduce(values)
        else:
            added = [np.einsum("i,ij->j", powers, values) for powers in (weights, weights**2)]
            self._counts = self._counts * [[decay], [decay**2]] + added
        self._affine = None

    def _is_varied(self, targets: Array) -> bool:
        return max(Counter(targets.tolist()).values()) <= 7 / 8 * len(targets)

    def _preview(self, keys: Array, values: Array) -> None:
        """Score each sharpness by its log loss on some samples that are not yet learnt."""
        stride = min(32, 1 + self._steps // 16)
        first = -self._steps % stride
        if first >= len(keys):
            return
        keys, values = keys[first::stride], values[first::stride]
        known = self._counts[0].take(values.argmax(axis=1)) > 0
        if known.any():
            scores, values = self._recall_keys(keys[known]), values[known]
            scores = scores - scores.max(axis=1, keepdims=True)
            totals = np.exp(SHARPNESS[:, None, None] * scores.clip(-10)).sum(axis=2)
            losses = np.log(totals).sum(axis=1) - SHARPNESS * np.sum(scores * values)
            self._losses = 0.998 ** len(scores) * self._losses + losses

    def _has_discriminant(self) -> bool:
        return self._counted and isinstance(self.memory_, RidgeMemory)

    def _sharpness(self) -> float:
        return 1.0 if self._has_discriminant() else float(SHARPNESS[self._losses.argmin()])

    def _solve(self) -> None:
        if self._affine is not None:
            return
        matrix = offsets = temperature = None
        if self._counted and isinstance(self.memory_, RidgeMemory):
            if is_auto(self._settings["alpha"], "alpha"):
                self.memory_.alpha = choose_alpha(self.memory_, *self._counts)
            matrix, offsets, temperature = discriminant(self.memory_, *self._counts)
        elif self._counted and not self._counts[0].all():
            offsets = np.where(self.class_count_ > 0, 0, ABSENT)
        if (weights := read_class_weight(self._settings["class_weight"])) is not None:
            logs = self._log_weights(weights) / (temperature or self._sharpness())
            offsets = logs if offsets is None else offsets + logs
        super()._solve()
        self._affine = matrix, offsets

    def _log_weights(self, weights: Mapping[Any, float] | str) -> Array:
        if isinstance(weights, str):
            counts = self.class_count_
            logs = -np.log(np.maximum(counts / (counts.max() or 1), 1e-60))
            return np.where(counts > 0, logs, ABSENT)
        factors = np.array([weights.get(label, 1.0) for label in self.classes_.tolist()])
        return np.where(factors > 0, np.log(np.maximum(factors, 1e-300)), ABSENT / 2)

    def _scores(self, values: Array) -> Array:
        assert self._affine is not None
        matrix, offsets = self._affine
        if matrix is None:
            scores = values.take(self._order, 1)
        else:
            with np.errstate(all="ignore"):
                scores = values @ matrix
        return scores if offsets is None else scores + offsets

    def _upgrade(self, state: dict[str, Any]) -> dict[str, Any]:
        """The sizes of the classes are not known, so the recalled values stay the scores."""
        state = super()._upgrade(state | {"class_weight": None})
        if "memory_" in state:
            self._set_classes(state["classes_"])
            self._reset_tally()
            self._counted = False
        return state
