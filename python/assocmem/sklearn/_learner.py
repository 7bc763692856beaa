"""What the classifier and the regressor share: the parameters, the memory, and feeding it."""

from __future__ import annotations

import copy
import operator
import weakref
from collections.abc import Callable, Iterable
from itertools import pairwise
from typing import Any, ClassVar

import numpy as np
from scipy.linalg.blas import dnrm2
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from assocmem._inputs.arrays import Array, one_each
from assocmem._inputs.blocks import slices
from assocmem._inputs.scalars import check_choice, check_float, check_int
from assocmem._runtime import Lock
from assocmem.hashing import BucketHash, SignHash
from assocmem.memory._memory import Memory, memory_from_weights
from assocmem.memory._ridge import RidgeMemory, check_alpha, check_half_life, read_sample_weight
from assocmem.sklearn import _delta
from assocmem.sklearn._batches import Batch, appended, copied, joined
from assocmem.sklearn._inputs import (
    dense,
    draw_seed,
    float_type,
    read_samples,
    restored_on_failure,
    row_blocks,
)
from assocmem.sklearn._placement import is_auto, most_held, needs_samples, place

# The parameters that the codes depend on.
_FIXED = {
    "ridge": ["solver", "center", "bias", "random_state", "n_components"],
    "delta": ["solver", "center", "bias", "random_state", "n_tables", "n_bits"],
}

# Outside the estimators, which must pickle and compare by their attributes.
_locks: weakref.WeakKeyDictionary[MemoryLearner, Lock] = weakref.WeakKeyDictionary()


class MemoryLearner(BaseEstimator):
    """Stores centred samples as keys. A subclass turns its targets into values, and back.

    Attributes are plain data, and are replaced and not changed, so that a failure can restore them.
    """

    solver: str
    n_components: int
    alpha: Any
    center: Any
    bias: float | str
    random_state: Any
    n_tables: int | str
    n_bits: int
    rate: float
    n_passes: int | str
    half_life: float | None

    memory_: RidgeMemory | Memory
    _width: int
    _held: tuple[Batch, ...] | None
    _settings: dict[str, Any]  # the parameters at the last batch
    _delta_dtype: ClassVar[type]
    _keeps_zeros: ClassVar[bool] = False

    def _values(self, targets: Array) -> Array:
        """Return a row of `_width` values for each target."""
        raise NotImplementedError

    def _reset_tally(self) -> None:
        """Start the subclass's own sums over the targets."""
        raise NotImplementedError

    def _tally(self, values: Array, weights: Array | None, decay: float) -> None:
        """Multiply those sums by `decay`, and add values that the memory has taken."""
        raise NotImplementedError

    def _preview(self, keys: Array, values: Array) -> None:
        """Look at new samples before the delta solver learns them."""

    def _is_varied(self, targets: Array) -> bool:
        """Tell whether the first samples of a stream can stand for the rest."""
        return True

    def _lock(self) -> Lock:
        return _locks.get(self) or _locks.setdefault(self, Lock())

    def _read(self, X: Any, y: Any, sample_weight: Any, *, reset: bool) -> tuple[Any, Any]:
        """Check the parameters, and return the samples and their weights."""
        if y is None:
            name = type(self).__name__
            raise ValueError(f"{name} requires y to be passed, but the target y is None")
        now = vars(self).get
        if reset or any(map(operator.is_not, map(now, self._settings), self._settings.values())):
            self._check_parameters(reset=reset)
            self._settings = self.get_params(deep=False)
        samples = read_samples(self, X, reset=reset)
        weights = read_sample_weight(sample_weight)
        if weights is not None:
            weights = one_each(weights, "sample_weight", samples.shape[:1])
        return samples, weights

    def _check_parameters(self, *, reset: bool) -> None:
        check_choice(self.solver, "solver", _FIXED)
        check_float(self.rate, "rate", above=0, below=2)
        check_half_life(self.half_life)
        for name in () if reset else _FIXED[self._settings["solver"]]:
            before, now = self._settings[name], getattr(self, name)
            if before is not now and not np.array_equal(before, now):
                raise ValueError(
                    f"{name} cannot change between batches, since what was learnt depends on it: "
                    f"set it back to {before!r}, or start again with fit"
                )

    def _alpha(self) -> float | None:
        """Return the penalty, or None if the subclass sets it."""
        return check_alpha(self.alpha)

    def _start(self, samples: Any, weights: Array | None, seed: int, *, stream: bool) -> float:
        """Make an empty memory for such samples, and return their distance from its centre."""
        ridge, dim = self.solver == "ridge", samples.shape[1]
        self.center_, self.bias_, distance = place(
            self.center, self.bias, samples, weights, keep_zeros=ridge and self._keeps_zeros
        )
        if ridge:
            size = check_int(self.n_components, "n_components", maximum=32_768)
            signs = SignHash(dim, size, bias=self.bias_, seed=seed)
            self.memory_ = RidgeMemory(signs, self._width, alpha=self._alpha() or 1)
        else:
            if is_auto(self.n_tables, "n_tables"):
                tables = _delta.choose_tables(dim, stream=stream)
            else:
                tables = check_int(self.n_tables, "n_tables")
            bits = check_int(self.n_bits, "n_bits")
            buckets = BucketHash(dim, tables, bits, bias=self.bias_, seed=seed)
            room = _delta.padded(self._width, self._delta_dtype)
            self.memory_ = Memory(buckets, room, dtype=self._delta_dtype)
        self._held, self._inflation, self._heaviest, self._steps = None, 1.0, 1.0, 0
        self._reset_tally()
        return distance

    def _fit(self, samples: Any, targets: Array, weights: Array | None) -> None:
        if weights is not None and weights.max() < 1e-100:
            raise ValueError("sample_weight must have a weight above zero: 1e-100 at the least")
        aged, _ = self._aged(weights, len(targets))
        self._start(samples, aged, draw_seed(self.random_state), stream=False)
        if self.solver == "ridge":
            self._learn(samples, targets, weights)
            return
        auto = is_auto(self.n_passes, "n_passes")
        passes = None if auto else check_int(self.n_passes, "n_passes")
        ties = targets.reshape(len(targets), -1)[:, 0]
        for rows, share, new in _delta.visits(samples, ties, aged, passes, self.memory_.hash.seed):
            for part in self._blocks(len(rows), samples.shape[1]):
                keys, values = self._keys(samples[rows[part]]), self._values(targets[rows[part]])
                if new:
                    self._preview(keys, values)
                self._correct(keys, values, share * self.rate)
                self._tally(values, None, 1.0)

    def _partial_fit(self, batch: Batch, *, first: bool) -> None:
        """Learn a batch. A stream starts again from its held samples until it has enough."""
        held = () if first else self._held
        if held is None:
            self._learn(*batch)
        elif first or self._outgrown(batch[0]):
            with restored_on_failure(self):
                self._restart(joined([*held, batch]) if held else batch, first=first)
        else:
            self._held = appended(held, batch)
            self._learn(*batch)

    def _outgrown(self, samples: Any) -> bool:
        """Tell if the held samples are now several times as many, or as spread, as measured."""
        self._count_left -= samples.shape[0]
        if self._count_left > 0:
            keys = self._keys(samples).astype(np.float64, copy=False).ravel()
            ratio = dnrm2(keys) / (self._distance or 1e-300)
            self._distance_left -= ratio * ratio
        return not (self._count_left > 0 and self._distance_left > 0)

    def _restart(self, batch: Batch, *, first: bool) -> None:
        samples, targets, weights = batch
        count = len(targets)
        seed = draw_seed(self.random_state) if first else self.memory_.hash.seed
        self._distance = self._start(samples, weights, seed, stream=True)
        self._learn(*batch)
        if not needs_samples(self.center, self.bias):
            return
        most = most_held(batch, self._distance, self._is_varied)
        if count < most:
            self._held = (copied(batch),)
            following = 4 ** ((count.bit_length() + 1) // 2)  # the next power of 4
            self._count_left = min(following, most) - count
            self._distance_left = 6.0 * count

    def _keys(self, samples: Any) -> Array:
        """Centre a block. The hash works in float32, but a large offset must go before that."""
        block = dense(samples)
        if len(block) > 16 and not self.center_.any():
            return block
        narrow = block.dtype.char in "efbBhH?" and np.abs(self.center_).max() < 1e30
        keys: Array = block - (self.center_.astype(np.float32) if narrow else self.center_)
        return keys

    def _blocks(self, count: int, dim: int) -> Iterable[slice]:
        """Cut a batch for learning. The delta solver's first blocks are short, for `_preview`."""
        if self.solver == "delta" and self._steps < 4096 and count > 8:
            most = next(iter(row_blocks(count, dim + self._width))).stop
            return slices(0, count, min(most, max(8, self._steps // 2, count // 16)))
        return row_blocks(count, dim + self._width)

    def _aged(self, weights: Array | None, count: int) -> tuple[Array | None, float]:
        """Return the weights of samples after the last of them, and the decay of earlier ones."""
        weights = None if weights is None else weights[:count]
        if self.half_life is None:
            return weights, 1.0
        with np.errstate(all="ignore"):
            decays = np.exp2(np.arange(-count, 1) / self.half_life)
            return decays[1:] if weights is None else weights * decays[1:], float(decays[0])

    def _learn(self, samples: Any, targets: Array, weights: Array | None) -> None:
        memory = self.memory_
        if isinstance(memory, RidgeMemory):
            memory.alpha, memory.half_life = self._alpha() or memory.alpha, self.half_life
        elif weights is not None:
            self._heaviest = max(self._heaviest, float(weights.max()))
        for rows in self._blocks(*samples.shape):
            keys, values = self._keys(samples[rows]), self._values(targets[rows])
            some = None if weights is None else weights[rows]
            if isinstance(memory, RidgeMemory):
                before = memory.count
                try:
                    memory.store(keys, values, sample_weight=some)
                finally:  # Ctrl-C keeps the first pairs
                    taken = memory.count - before
                    self._tally(values[:taken], *self._aged(some, taken))
            else:
                self._learn_by_delta(keys, values, some)
                self._tally(values, *self._aged(some, len(values)))

    def _learn_by_delta(self, keys: Array, values: Array, weights: Array | None) -> None:
        """Take steps in proportion to the weights, of which the heaviest so far gets `rate`.

        The table decays lazily: it holds `_inflation` times the model, and that number grows.
        """
        self._preview(keys, values)
        if weights is None and self.half_life is None and self._inflation == 1:
            self._correct(keys, values, self.rate / self._heaviest)
            return
        weights = np.ones(len(keys)) if weights is None else weights
        doublings = 0 if self.half_life is None else min(1 / self.half_life, 20)
        longest = int(min(len(keys), 20 / (doublings or 1e-9)))
        cuts = {*(np.flatnonzero(np.diff(weights)) + 1), *range(0, len(keys), longest), len(keys)}
        for start, stop in pairwise(sorted(cuts)):
            if self._inflation > 2**60:
                table = self.memory_.weights / self._inflation
                self.memory_, self._inflation = memory_from_weights(self.memory_.hash, table), 1.0
            inflations = self._inflation * np.exp2(np.arange(1, stop - start + 1) * doublings)
            rate = self.rate * weights[start] / self._heaviest
            self._correct(keys[start:stop], values[start:stop] * inflations[:, None], rate)
            self._inflation = float(inflations[-1])

    def _correct(self, keys: Array, values: Array, rate: float) -> None:
        assert isinstance(self.memory_, Memory)
        wide = values
        if self.memory_.value_dim != self._width:
            wide = np.zeros((len(values), self.memory_.value_dim or 1), self.memory_.dtype)
            wide[:, : self._width] = values
        self.memory_.store(keys, wide, rate=rate)
        self._steps += len(values)

    def _recall_keys(self, keys: Array) -> Array:
        values: Array = self.memory_.recall(keys)[:, : self._width]
        return values if self._inflation == 1 else values / self._inflation

    def _recall(self, X: Any, finish: Callable[[Array, type], Array]) -> Array:
        """Join `finish(values, dtype)` over the blocks of `X`. `dtype` is the float type of `X`."""
        with self._lock():
            if not self.__sklearn_is_fitted__():
                check_is_fitted(self)
            samples = read_samples(self, X, reset=False)
            self._solve()
            results = [
                finish(self._recall_keys(self._keys(samples[rows])), float_type(samples))
                for rows in row_blocks(samples.shape[0], samples.shape[1] + self._width)
            ]
            return results[0] if len(results) == 1 else np.concatenate(results)

    def _solve(self) -> None:
        """Do the work that learning leaves for the next prediction."""
        if isinstance(self.memory_, RidgeMemory):
            self.memory_.recall([])

    def __getstate__(self) -> dict[str, Any]:
        with self._lock():
            state = dict(super().__getstate__())
            if "memory_" in state:
                state["memory_"] = copy.copy(self.memory_)  # another thread may go on learning
            return state

    def __setstate__(self, state: dict[str, Any]) -> None:
        if "half_life" not in state:  # a pickle of 0.1.0
            state = self._upgrade(state | {"half_life": None})
        super().__setstate__(state)

    def _upgrade(self, state: dict[str, Any]) -> dict[str, Any]:
        if "memory_" not in state:
            return state
        settings = {name: state[name] for name in self._get_param_names()}
        settings["solver"] = "ridge" if isinstance(state["memory_"], RidgeMemory) else "delta"
        added = {"_held": None, "_inflation": 1.0, "_heaviest": 1.0, "_steps": 0}
        return state | added | {"_settings": settings}

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "memory_")

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags
