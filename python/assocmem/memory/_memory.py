"""The hashed memory."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from assocmem import _core
from assocmem._inputs.arrays import Array, as_array, as_numbers, as_rows, require_finite
from assocmem._inputs.keys import read_values
from assocmem._inputs.scalars import check_dtype, check_flag, check_float, check_int
from assocmem._inputs.state import is_mapped, saved_array
from assocmem._storage import Saveable, State, adoptable
from assocmem.hashing._base import Hash, check_hash, read_keys
from assocmem.memory._fitting import FitReport, explain_failure, progress_bar


class Memory(Saveable, saved_as="Memory"):
    """Maps keys to numbers or vectors through a hash and a matrix of weights.

    A key with the code b recalls ``b @ weights``. The keys themselves are not kept: the memory
    holds up to about ``hash.size`` pairs, and a key that was never stored recalls noise.

    Parameters
    ----------
    hash
        Decides what a key is, and which keys count as similar. Its size must be below 2**31.
    value_dim
        The length of a value, at most 2**24, or None for scalar values.
    dtype
        float32 (also for None), for values up to 1e30 in magnitude, or float64, up to 1e290.

    Examples
    --------
    >>> memory = am.Memory(am.ExactHash(64))
    >>> report = memory.fit(["one", "two", "three"], [1, 2, 3])
    >>> memory.recall(["three", "one"]).round()
    array([3., 1.], dtype=float32)
    """

    def __init__(
        self, hash: Hash, value_dim: int | None = None, *, dtype: DTypeLike | None = np.float32
    ) -> None:
        self._build(hash, value_dim, check_dtype(dtype, np.float32))

    def _build(
        self, hash: Hash, value_dim: int | None, dtype: np.dtype[Any], *weights: Array
    ) -> None:
        self._hash = check_hash(hash)
        self._value_dim = 0 if value_dim is None else check_int(value_dim, "value_dim")
        self._dtype = dtype
        native = _core.Memory32 if dtype == np.float32 else _core.Memory64
        self._native = native(hash.native, self._value_dim or 1, *weights)

    @property
    def hash(self) -> Hash:
        """The hash that turns keys into codes."""
        return self._hash

    @property
    def value_dim(self) -> int | None:
        """The length of a value, or None for scalar values."""
        return self._value_dim or None

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the weights and of recalled values."""
        return self._dtype

    @property
    def weights(self) -> Array:
        """A live, read-only view of the weights: ``(size,)`` or ``(size, value_dim)``."""
        return self._native.weights().reshape(_weight_shape(self._hash, self.value_dim))

    def recall(self, keys: Any) -> Any:
        """Return the values: ``(n,)`` or ``(n, value_dim)``, without n for a lone key."""
        # The core first tries the input as it is, which matters in a loop over lone keys.
        values = self._native.recall(keys, self._value_dim, False)
        if values is None:
            values = self._native.recall(read_keys(self._hash, keys), self._value_dim, True)
        return values

    def store(
        self, keys: Any, values: ArrayLike, *, rate: float = 1.0, where: ArrayLike | None = None
    ) -> None:
        """Store pairs one after another: ``weights += rate * outer(b, y - b @ weights) / active``.

        This is the Kaczmarz method. At rate 1 each pair holds exactly when it is stored, and adds
        a little noise to the earlier ones. To make a whole set hold, use `fit`.

        Parameters
        ----------
        keys, values
            One value for each key, or a lone value for all.
        rate
            The share of the error to correct: at least 0 and below 2.
        where
            Booleans that broadcast to the shape of `values`. The other values are ignored, and
            their weights stay as they are.

        Examples
        --------
        >>> memory = am.Memory(am.ExactHash(64), 2)
        >>> memory.store("state", [5, 7], where=[False, True])
        >>> memory.recall("state")
        array([0., 7.], dtype=float32)
        """
        if type(rate) is not float:
            rate = check_float(rate, "rate")
        if not self._native.store(keys, values, self._value_dim, rate, where, False):
            if where is not None:
                values, where = _read_masked(values, where, self._value_dim)
            keys, values = read_keys(self._hash, keys), read_values(values)
            self._native.store(keys, values, self._value_dim, rate, where, True)

    def fit(
        self,
        keys: Any,
        values: ArrayLike,
        *,
        tol: float | None = None,
        max_iter: int = 2000,
        warm_start: bool = False,
        strict: bool = True,
        progress: bool = False,
    ) -> FitReport:
        """Replace the contents with the smallest weights under which all the given pairs hold.

        Parameters
        ----------
        keys, values
            One value for each key, or a lone value for all.
        tol
            A pair holds if each of its values is off by at most `tol` times the larger of its own
            magnitude and its column's median magnitude, and whole numbers round back to
            themselves. By default 1e-4 in float32 and 1e-10 in float64.
        max_iter
            The most steps of conjugate gradients (CGLS).
        warm_start
            Change the present weights as little as possible, instead of starting from zero.
        strict
            If False, keep the least-squares answer when the pairs cannot all hold.
        progress
            Show a progress bar. Needs the ``progress`` extra.

        Raises
        ------
        ConvergenceError
            With the cause, if `strict` and the pairs cannot all hold. The weights are unchanged.
        """
        default_tol = 1e-4 if self._dtype == np.float32 else 1e-10
        tol = default_tol if tol is None else check_float(tol, "tol", above=0)
        max_iter = check_int(max_iter, "max_iter")
        warm_start, strict = check_flag(warm_start, "warm_start"), check_flag(strict, "strict")
        batch, array = read_keys(self._hash, keys), read_values(values)
        with progress_bar(check_flag(progress, "progress")) as show:
            report = self._native.fit(
                batch, array, self._value_dim, tol, max_iter, warm_start, strict, show
            )
        converged = report.outcome == "converged"
        if strict and not converged:
            raise explain_failure(report, self._hash.size, self._dtype.name)
        return FitReport(report.iterations, report.max_error, report.residual, converged)

    def complete(self, cues: ArrayLike, *, steps: int = 8) -> Array:
        """Restore patterns of +1 and -1 that were stored under themselves.

        Recalls, takes signs, and repeats until a pattern stays the same or `steps` have run.
        An unknown entry of a cue may be 0. `TopHash` tolerates the most noise.

        Examples
        --------
        >>> patterns = np.random.default_rng(0).choice([-1.0, 1.0], (20, 128))
        >>> memory = am.Memory(am.TopHash(128, 2048, 40), 128)
        >>> report = memory.fit(patterns, patterns)
        >>> cue = np.where(np.arange(128) < 16, 0, patterns[3])
        >>> np.array_equal(memory.complete(cue), patterns[3])
        True
        """
        steps = check_int(steps, "steps")
        if not self._value_dim or self._hash.dim not in (None, self._value_dim):
            raise ValueError(
                "complete needs values as long as the keys, "
                f"got dim {self._hash.dim} and value_dim {self.value_dim}"
            )
        rows, batch_shape = as_rows(as_numbers(cues, "cues"), "cues", self._value_dim)
        require_finite(rows, "cues")
        patterns = _to_signs(self.recall(rows))
        moving = np.flatnonzero((patterns != rows).any(axis=1))
        for _ in range(steps - 1):
            if moving.size == 0:
                break
            before = patterns[moving]
            patterns[moving] = after = _to_signs(self.recall(before))
            moving = moving[(after != before).any(axis=1)]
        return patterns.reshape(*batch_shape, self._value_dim)

    def __repr__(self) -> str:
        return f"Memory({self._hash!r}, {self.value_dim}, dtype={self._dtype.name!r})"

    def _state(self) -> State:
        rows = self._hash.size
        # With the zero rows that the core wants, `load` can adopt large weights without a copy.
        if not self._hash.sparse and self.weights.nbytes >= 2**20:
            rows = _padded(rows)
        weights = self._native.copy_weights(rows).reshape(rows, *self.weights.shape[1:])
        return {"hash": self._hash, "weights": weights}

    @classmethod
    def _from_state(cls, state: State) -> Memory:
        size = check_hash(state["hash"]).size
        shapes = [(size,), (size, None), (_padded(size),), (_padded(size), None)]
        finite = not is_mapped(state["weights"])
        weights = saved_array(state, "weights", (np.float32, np.float64), *shapes, finite=finite)
        if weights[size:].any():
            raise ValueError(f"weights must be zero past the first {size} rows")
        memory = cls.__new__(cls)
        value_dim = weights.shape[1] if weights.ndim == 2 else None
        memory._build(state["hash"], value_dim, weights.dtype, adoptable(weights))
        return memory


def memory_from_weights(hash: Hash, weights: Array) -> Memory:
    """Return a memory with a copy of these float32 or float64 weights."""
    return Memory._from_state({"hash": hash, "weights": weights})


def _padded(size: int) -> int:
    return size + -size % 64


def _weight_shape(hash: Hash, value_dim: int | None) -> tuple[int, ...]:
    return (hash.size,) if value_dim is None else (hash.size, value_dim)


def _to_signs(values: Array) -> Array:
    values += 0.0  # -0.0 becomes 0.0, which counts as +1
    signs: Array = np.copysign(1, values, out=values)
    return signs


def _read_masked(given: ArrayLike, where: ArrayLike, value_dim: int) -> tuple[Array, Array]:
    """Return the values and the mask in one shape."""
    values, mask = read_values(given), as_array(where, "where")
    if mask.dtype != bool and mask.size:
        raise TypeError(f"where must hold booleans, got dtype {mask.dtype}")
    if mask.shape == values.shape:
        return values, mask
    try:
        if values.ndim == bool(value_dim) < mask.ndim:  # a lone value, and a mask for each key
            values = np.broadcast_to(values, mask.shape[: mask.ndim - values.ndim] + values.shape)
        return values, np.broadcast_to(mask, values.shape)
    except ValueError:
        raise ValueError(
            f"where must broadcast to the values' shape {values.shape}, got shape {mask.shape}"
        ) from None
