"""What the classifier and the regressor share: the parameters, the memory, and feeding it."""

from __future__ import annotations

import math
import threading
import weakref
from collections.abc import Callable, Iterator
from typing import Any, ClassVar

import numpy as np
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted, validate_data

from assocmem._inputs.arrays import Array, as_numbers, require_finite
from assocmem._inputs.scalars import check_choice, check_float, check_int
from assocmem.hashing import BucketHash, SignHash
from assocmem.memory._memory import Memory
from assocmem.memory._ridge import RidgeMemory
from assocmem.sklearn._inputs import dense, draw_seed, float_type, moments, row_blocks

# The delta rule passes over a small data set until it has made this many steps.
LEAST_STEPS = 10_000
MOST_PASSES = 20

# Outside the estimators, which must pickle and compare by their attributes.
_locks: weakref.WeakKeyDictionary[MemoryLearner, threading.RLock] = weakref.WeakKeyDictionary()


class MemoryLearner(BaseEstimator):
    """Stores centred samples as keys. A subclass turns its targets into values, and back."""

    memory_: RidgeMemory | Memory
    _delta_dtype: ClassVar[type]

    def __init__(
        self,
        solver: str = "ridge",
        n_components: int = 4096,
        alpha: float = 0.1,
        center: Any = "auto",
        bias: float | str = "auto",
        random_state: Any = 0,
        *,
        n_tables: int = 1536,
        n_bits: int = 10,
        rate: float = 1.0,
        n_passes: int | str = "auto",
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

    def _store(self, keys: Array, targets: Array, rate: float) -> None:
        """Store a block of checked targets, through `_store_values`."""
        raise NotImplementedError

    def _lock(self) -> threading.RLock:
        return _locks.setdefault(self, threading.RLock())

    def _start(self, samples: Any, width: int, *, stream: bool) -> None:
        """Make an empty memory. A stream's first batch must not decide anything."""
        solver = check_choice(self.solver, "solver", ["ridge", "delta"])
        self._place_keys(samples, stream)
        dim, seed = samples.shape[1], draw_seed(self.random_state)
        if solver == "ridge":
            size = check_int(self.n_components, "n_components", maximum=32_768)
            signs = SignHash(dim, size, bias=self.bias_, seed=seed)
            self.memory_ = RidgeMemory(signs, width, alpha=self.alpha)
        else:
            tables, bits = check_int(self.n_tables, "n_tables"), check_int(self.n_bits, "n_bits")
            buckets = BucketHash(dim, tables, bits, bias=self.bias_, seed=seed)
            self.memory_ = Memory(buckets, self._padded(width), dtype=self._delta_dtype)
        self._width = width

    def _padded(self, width: int) -> int:
        """Widen rows so that none straddles two cache lines: the delta rule waits for each."""
        line = 64 // np.dtype(self._delta_dtype).itemsize
        return min(1 << (width - 1).bit_length(), -(-width // line) * line)

    def _widen(self, width: int, places: Array) -> None:
        """Move the columns to `places` among `width`. The new ones have had the value 0 so far."""
        if isinstance(self.memory_, RidgeMemory):
            self.memory_._widen(width, places)
        else:
            weights = np.zeros((self.memory_.hash.size, self._padded(width)), self.memory_.dtype)
            weights[:, places] = self.memory_.weights[:, : self._width]
            self.memory_ = Memory._from_state({"hash": self.memory_.hash, "weights": weights})
        self._width = width

    def _place_keys(self, samples: Any, stream: bool) -> None:
        dim = samples.shape[1]
        auto_center = self.center is True or _is_auto(self.center, "center")
        auto_bias = _is_auto(self.bias, "bias")
        measured = not stream and (auto_center or auto_bias)
        means, variances = moments(samples) if measured else (np.zeros(dim), np.zeros(dim))
        if auto_center:
            self.center_ = means
        else:
            center = as_numbers(0 if self.center is None else self.center, "center")
            if center.shape not in ((), (dim,)):
                raise ValueError(f"center must have {dim} entries, got shape {center.shape}")
            require_finite(center, "center")
            self.center_ = np.full(dim, center, np.float64)
        if auto_bias:
            distance = math.sqrt(np.sum(variances + (means - self.center_) ** 2))
            self.bias_ = distance / 2 if measured and distance > 0 else 1.0
        else:
            self.bias_ = check_float(self.bias, "bias")

    def _checked_rate(self) -> float:
        return check_float(self.rate, "rate", above=0, below=2)

    def _keys(self, samples: Any) -> Array:
        """Centre a block. The hash works in float32, but a large offset must go before that."""
        block = dense(samples)
        if not self.center_.any():
            return block
        narrow = np.can_cast(block.dtype, np.float32) and np.abs(self.center_).max() < 1e30
        keys: Array = block - self.center_.astype(np.float32 if narrow else np.float64)
        return keys

    def _store_values(self, keys: Array, values: Array, rate: float) -> None:
        if isinstance(self.memory_, RidgeMemory):
            self.memory_.store(keys, values)
        else:
            padded = np.zeros((len(values), self._padded(self._width)), values.dtype)
            padded[:, : self._width] = values
            self.memory_.store(keys, padded, rate=rate)

    def _blocks(self, samples: Any) -> Iterator[slice]:
        return row_blocks(samples.shape[0], max(samples.shape[1], self._width))

    def _learn_batch(self, samples: Any, targets: Array) -> None:
        for rows in self._blocks(samples):
            self._store(self._keys(samples[rows]), targets[rows], self._checked_rate())

    def _learn_all(self, samples: Any, targets: Array) -> None:
        if isinstance(self.memory_, RidgeMemory):
            self._learn_batch(samples, targets)
            self.memory_._solve()
            return
        count, rate = len(targets), self._checked_rate()
        if _is_auto(self.n_passes, "n_passes"):
            passes = min(MOST_PASSES, -(-LEAST_STEPS // count))
        else:
            passes = check_int(self.n_passes, "n_passes")
        random = np.random.RandomState(self.memory_.hash.seed)
        for done in range(passes):
            order = random.permutation(count)
            for rows in self._blocks(samples):
                # Smaller steps towards the end average out the noise of the last samples.
                progress = (done + (rows.start + len(order[rows]) / 2) / count) / passes
                chosen = order[rows]
                self._store(self._keys(samples[chosen]), targets[chosen], rate * (1 - progress**3))

    def _recall(self, X: Any, finish: Callable[[Array, type], Array]) -> Array:
        """Join `finish(values, dtype)` over the blocks of `X`. `dtype` is the float type of `X`."""
        with self._lock():
            check_is_fitted(self)
            samples = validate_data(self, X, accept_sparse="csr", reset=False)
            keys = (self._keys(samples[rows]) for rows in self._blocks(samples))
            values = (self.memory_.recall(block)[:, : self._width] for block in keys)
            return np.concatenate([finish(block, float_type(samples)) for block in values])

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "memory_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags


def _is_auto(value: object, name: str) -> bool:
    return isinstance(value, str) and check_choice(value, name, ["auto"]) == "auto"
