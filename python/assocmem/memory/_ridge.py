"""The memory that does not forget."""

from __future__ import annotations

import copy
import threading
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem import _core
from assocmem._inputs.arrays import Array, as_numbers, contiguous, require_finite
from assocmem._inputs.scalars import check_float, check_int
from assocmem._storage import Saveable, State
from assocmem.hashing._base import Hash, check_hash
from assocmem.memory._memory import Memory
from assocmem.memory._ridge_solver import solve_codes, solve_counts, unpack_rows


class RidgeMemory(Saveable, saved_as="RidgeMemory"):
    """Ridge regression on a hash's codes, which learns the same from pairs in any order.

    For codes B and values Y it keeps ``G = B'B`` and ``R = B'Y``. The first recall after a change
    solves ``(G + alpha * active * I) W = R`` in float64, and a key with the code b recalls ``b W``.
    So a lone pair recalls ``y / (1 + alpha)``, and a repeated key about the mean of its values.

    Parameters
    ----------
    hash
        Decides which keys count as similar. Its size is at most 32,768: G takes ``4 * size**2``
        bytes, and solving as much again.
    value_dim
        The length of a value, at most 2**24, or None for scalar values. Magnitudes go up to 1e200.
    alpha
        The penalty on the weights, above 0. A larger one smooths more.

    Examples
    --------
    >>> memory = am.RidgeMemory(am.ExactHash(1024), alpha=0.25)
    >>> memory.store("price", 10)
    >>> round(float(memory.recall("price")), 6)
    8.0
    """

    def __init__(self, hash: Hash, value_dim: int | None = None, *, alpha: float = 0.1) -> None:
        self._hash = check_hash(hash)
        self._value_dim = 0 if value_dim is None else check_int(value_dim, "value_dim")
        self._lock = threading.RLock()  # over the equations, and the views that they lend
        self._solution: Memory | None = None
        self.alpha = alpha
        self._equations = _core.NormalEquations(hash._native, self._value_dim or 1)

    @property
    def hash(self) -> Hash:
        """The hash that turns keys into codes."""
        return self._hash

    @property
    def value_dim(self) -> int | None:
        """The length of a value, or None for scalar values."""
        return self._value_dim or None

    @property
    def alpha(self) -> float:
        """The penalty on the weights. Setting it needs no new pass over the pairs."""
        return self._alpha

    @alpha.setter
    def alpha(self, alpha: float) -> None:
        alpha = check_float(alpha, "alpha", above=0, maximum=1e100)
        with self._lock:
            self._solution = None
            self._alpha = alpha

    @property
    def count(self) -> int:
        """How many pairs the memory holds."""
        return self._equations.pairs

    @property
    def gram(self) -> Array:
        """A copy of the counts G: int64, with shape ``(size, size)``."""
        with self._lock:
            source = copy.copy(self) if self._equations.listed else self
            lower = unpack_rows(source._equations.triangle(), 0, self._hash.size, np.int64)
        lower += np.tril(lower, -1).T
        return lower

    @property
    def weights(self) -> Array:
        """The present solution W, read-only: ``(size,)`` or ``(size, value_dim)``."""
        return self._solve().weights

    def store(self, keys: Any, values: ArrayLike) -> None:
        """Add pairs, with one value for each key."""
        batch, array = self._hash._read_keys(keys), as_numbers(values, "values")
        with self._lock:
            self._solution = None
            self._equations.add(batch, array, self._value_dim)

    def remove(self, keys: Any, values: ArrayLike) -> None:
        """Unlearn pairs that were stored: exactly in G, and to float64 rounding in R.

        Sums cannot always tell whether a pair is among their terms. If one that was never stored
        is removed all the same, storing it undoes that.

        Examples
        --------
        >>> memory = am.RidgeMemory(am.ExactHash(256), alpha=1)
        >>> memory.store(["kept", "dropped"], [4, 9])
        >>> memory.remove("dropped", 9)
        >>> memory.count, round(float(memory.recall("kept")), 6)
        (1, 2.0)
        """
        batch, array = self._hash._read_keys(keys), as_numbers(values, "values")
        with self._lock:
            self._solution = None
            self._equations.remove(batch, array, self._value_dim)

    def merge(self, other: RidgeMemory) -> None:
        """Add the pairs of a memory with an equal hash and `value_dim`. This one's `alpha` holds.

        Examples
        --------
        >>> left, right = (am.RidgeMemory(am.ExactHash(256), alpha=1) for _ in range(2))
        >>> right.store("key", 6)
        >>> left.merge(right)
        >>> round(float(left.recall("key")), 6)
        3.0
        """
        if not isinstance(other, RidgeMemory):
            raise TypeError(f"other must be a RidgeMemory, got {type(other).__name__}")
        if other is self:
            other = copy.copy(self)
        # One order for all threads, so that a.merge(b) and b.merge(a) cannot wait for each other.
        first, second = sorted((self, other), key=id)
        with first._lock, second._lock:
            for name in ("hash", "value_dim"):
                ours, theirs = getattr(self, name), getattr(other, name)
                if ours != theirs:
                    raise ValueError(f"merge needs an equal {name}, got {ours} and {theirs}")
            self._solution = None
            self._equations.merge(other._equations)

    def recall(self, keys: Any) -> Any:
        """Return float64 values: ``(n,)`` or ``(n, value_dim)``, without n for a lone key."""
        return self._solve().recall(keys)

    def to_memory(self) -> Memory:
        """Return a `Memory` that recalls the same. It leaves out G, so it is small to ship."""
        return copy.copy(self._solve())

    def __repr__(self) -> str:
        return f"RidgeMemory({self._hash!r}, {self.value_dim}, alpha={self._alpha})"

    def _sums(self) -> Array:
        return self._equations.sums().reshape(self._hash.size, -1)

    def _solve(self) -> Memory:
        with self._lock:
            if self._solution is None:
                weights = self._solve_weights()
                self._solution = self._recalling(weights if self._value_dim else weights[:, 0])
            return self._solution

    def _solve_weights(self) -> Array:
        equations, penalty = self._equations, self._alpha * self._hash.active
        try:
            with np.errstate(over="raise", invalid="raise"):
                if equations.listed and equations.pairs < self._hash.size:
                    return solve_codes(equations.codes(), self._sums(), penalty)
                return solve_counts(equations.triangle(), self._sums(), penalty)
        except (np.linalg.LinAlgError, FloatingPointError):
            raise ValueError(
                f"cannot solve for the weights: alpha={self._alpha:g} is too small for float64, "
                "or pairs were removed that had never been stored"
            ) from None

    def _recalling(self, weights: Array) -> Memory:
        return Memory._from_state({"hash": self._hash, "weights": weights})

    def _widen(self, value_dim: int, places: Array) -> None:
        """Move the columns to `places` among `value_dim`, as if the others had always been 0."""
        with self._lock:
            sums = np.zeros((self._hash.size, value_dim))
            sums[:, places] = self._sums()
            self._solution = None
            self._equations.set_sums(sums)
            self._value_dim = value_dim

    def _state(self) -> State:
        with self._lock:
            sums = self._sums() if self._value_dim else self._sums()[:, 0]
            state = {"hash": self._hash, "alpha": self._alpha, "sums": sums.copy()}
            if self._solution is not None:
                state["weights"] = self._solution.weights
            if self._equations.listed:
                return state | {"codes": self._equations.codes().words().copy()}
            counts = self._equations.triangle()
            narrow = max(counts.max(), -counts.min()) < 2**31
            counts = counts.astype(np.int32 if narrow else np.int64)
            return state | {"count": self.count, "triangle": counts}

    @classmethod
    def _from_state(cls, state: State) -> RidgeMemory:
        hash, sums = check_hash(state["hash"]), state["sums"]
        if sums.dtype != np.float64 or sums.ndim > 2 or sums.shape[0] != hash.size:
            raise ValueError(f"sums must be {hash.size} rows of float64, got shape {sums.shape}")
        require_finite(sums, "sums")
        memory = cls.__new__(cls)
        value_dim = sums.shape[1] if sums.ndim == 2 else None
        RidgeMemory.__init__(memory, hash, value_dim, alpha=state["alpha"])
        memory._equations.set_sums(contiguous(sums, np.float64))
        if "codes" in state:
            memory._equations.restore_codes(state["codes"])
        else:
            count = check_int(state["count"], "count", minimum=0)
            memory._equations.restore_triangle(state["triangle"], count)
        if (weights := state.get("weights")) is not None:
            if (weights.shape, weights.dtype) != (sums.shape, sums.dtype):
                raise ValueError("weights must have the shape and type of sums")
            memory._solution = memory._recalling(weights)
        return memory
