"""The memory that does not forget."""

from __future__ import annotations

import copy
import math
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem import _core
from assocmem._inputs.arrays import Array, as_numbers
from assocmem._inputs.keys import read_values
from assocmem._inputs.scalars import check_float, check_int
from assocmem._inputs.state import saved_array
from assocmem._runtime import Lock
from assocmem._storage import Saveable, State
from assocmem.hashing._base import Hash, check_hash, read_keys
from assocmem.memory._memory import Memory, memory_from_weights
from assocmem.memory._ridge_solver import Solution
from assocmem.memory._ridge_state import restore_equations, save_equations


class RidgeMemory(Saveable, saved_as="RidgeMemory"):
    """Ridge regression on a hash's codes, which learns the same from pairs in any order.

    For codes B, values Y and a diagonal D of the pairs' weights, it keeps ``G = B'DB`` and
    ``R = B'DY``. A key with the code b recalls ``b W``, where ``(G + alpha * active * I) W = R``.
    So a lone pair recalls ``y / (1 + alpha)``, and a repeated key about the mean of its values.
    The first recall after a change solves for W in float64, or after a few pairs updates it.

    Parameters
    ----------
    hash
        Decides which keys count as similar. Its size is at most 32,768: G takes ``4 * size**2``
        bytes, and its factor as much again.
    value_dim
        The length of a value, at most 2**24, or None for scalar values. Magnitudes go up to 1e200.
    alpha
        The penalty on the weights, above 0. A larger one smooths more.
    half_life
        The number of later pairs that halves a pair's weight, or None to forget nothing.

    Examples
    --------
    >>> memory = am.RidgeMemory(am.ExactHash(1024), alpha=0.25)
    >>> memory.store("price", 10)
    >>> round(float(memory.recall("price")), 6)
    8.0
    """

    def __init__(
        self,
        hash: Hash,
        value_dim: int | None = None,
        *,
        alpha: float = 0.1,
        half_life: float | None = None,
    ) -> None:
        self._hash = check_hash(hash)
        self._value_dim = 0 if value_dim is None else check_int(value_dim, "value_dim")
        self._alpha, self._half_life = check_alpha(alpha), check_half_life(half_life)
        self._lock = Lock()  # over the equations, and the views that they lend
        self._equations = _core.NormalEquations(hash.native, self._value_dim or 1)
        self._solution: Solution | None = None  # as of the start of the equations' journal
        self._solved: Memory | None = None  # None after any change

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
        alpha = check_alpha(alpha)
        with self._lock:
            if alpha != self._alpha:
                self._solved, self._alpha = None, alpha

    @property
    def half_life(self) -> float | None:
        """The number of later pairs that halves a weight. A new one holds from the next pair on."""
        return self._half_life

    @half_life.setter
    def half_life(self, half_life: float | None) -> None:
        self._half_life = check_half_life(half_life)

    @property
    def count(self) -> int:
        """How many pairs the memory holds."""
        return self._equations.pairs

    @property
    def gram(self) -> Array:
        """A copy of G, ``(size, size)``: int64 counts, or float64 once a weight was not 1."""
        size = self._hash.size
        with self._lock:
            gram = np.empty((size, size), np.float64 if self._equations.weighted else np.int64)
            triangle = self._equations.leading_rows(size)
        for row, start in enumerate(np.cumsum(range(size))):
            gram[row, : row + 1] = gram[: row + 1, row] = triangle[start : start + row + 1]
        return gram

    @property
    def sums(self) -> Array:
        """A copy of R: ``(size,)`` or ``(size, value_dim)``."""
        with self._lock:
            return self._shaped(self._equations.sums())

    @property
    def degrees_of_freedom(self) -> float:
        """The effective number of parameters: the trace of ``G (G + alpha * active * I)^-1``.

        With more than 384 pairs and rows it is an estimate, from fixed random probes.
        """
        with self._lock, np.errstate(all="ignore"):
            return self._solve().degrees_of_freedom() if self.count else 0.0

    @property
    def weights(self) -> Array:
        """The present solution W, read-only: ``(size,)`` or ``(size, value_dim)``."""
        return self._memory().weights

    def store(
        self, keys: Any, values: ArrayLike, *, sample_weight: ArrayLike | None = None
    ) -> None:
        """Add pairs.

        Parameters
        ----------
        keys, values
            One value for each key, or one for all.
        sample_weight
            How many times each pair counts, from 0 to 1e50: one number for each, or one for all.

        Examples
        --------
        >>> memory = am.RidgeMemory(am.ExactHash(256), alpha=1e-6)
        >>> memory.store(["price", "price"], [10, 20], sample_weight=[3, 1])
        >>> round(float(memory.recall("price")), 3)
        12.5
        """
        keys, values = read_keys(self._hash, keys), read_values(values)
        weights = None if sample_weight is None else read_sample_weight(sample_weight)
        with self._lock:
            self._solved = None
            self._equations.add(keys, values, self._value_dim, weights, self._half_life or math.inf)

    def remove(
        self, keys: Any, values: ArrayLike, *, sample_weight: ArrayLike | None = None
    ) -> None:
        """Unlearn pairs, given as they were stored. Those under a `half_life` cannot be removed.

        This is exact in the counts G. In R it is right to the rounding of the values that remain,
        however large the removed ones were.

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
        pairs = read_keys(self._hash, keys), read_values(values)
        weights = read_sample_weight(sample_weight)
        with self._lock:
            self._solved = None
            self._equations.remove(*pairs, self._value_dim, weights)

    def merge(self, other: RidgeMemory) -> None:
        """Add the pairs of a memory with an equal hash, `value_dim` and `half_life`.

        They count as stored after this one's, and this one's `alpha` holds.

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
            for name in ("hash", "value_dim", "half_life"):
                ours, theirs = getattr(self, name), getattr(other, name)
                if ours != theirs:
                    raise ValueError(f"merge needs an equal {name}, got {ours} and {theirs}")
            self._solved = None
            self._equations.merge(other._equations, self._half_life or math.inf)

    def recall(self, keys: Any) -> Any:
        """Return float64 values: ``(n,)`` or ``(n, value_dim)``, without n for a lone key."""
        return self._memory().recall(keys)

    def to_memory(self) -> Memory:
        """Return a `Memory` that recalls the same. It leaves out G, so it is small to ship."""
        return copy.copy(self._memory())

    def __repr__(self) -> str:
        decay = "" if self._half_life is None else f", half_life={self._half_life}"
        return f"RidgeMemory({self._hash!r}, {self.value_dim}, alpha={self._alpha}{decay})"

    def _shaped(self, matrix: Array) -> Array:
        return matrix if self._value_dim else matrix[:, 0]

    def _memory(self) -> Memory:
        with self._lock:
            if self._solved is None:
                empty = (self._hash.size, self._value_dim or 1)
                weights = self._solve().weights if self.count else np.zeros(empty)
                self._solved = memory_from_weights(self._hash, self._shaped(weights))
            return self._solved

    def _solve(self) -> Solution:
        """Return the solution of the present equations. The caller holds the lock."""
        penalty = self._alpha * self._hash.active
        solution, self._solution = self._solution, None  # an interrupt may leave it half updated
        try:
            with np.errstate(all="ignore"):  # the results are checked
                if solution is None or not solution.update(self._equations, penalty):
                    del solution
                    solution = Solution(self._equations, penalty)
        except np.linalg.LinAlgError:
            raise ValueError(
                f"cannot solve for the weights: alpha={self._alpha:g} is too small for float64, "
                "or pairs were removed that had never been stored"
            ) from None
        self._equations.start_journal(solution.room)
        self._solution = solution
        return solution

    def _state(self) -> State:
        with self._lock:
            state = save_equations(self._equations)
            state |= {"hash": self._hash, "alpha": self._alpha, "sums": self._shaped(state["sums"])}
            if self._half_life is not None:
                state["half_life"] = self._half_life
            if self._solved is not None:
                state["weights"] = self._solved.weights
            return state

    @classmethod
    def _from_state(cls, state: State) -> RidgeMemory:
        hash = check_hash(state["hash"])
        sums = saved_array(state, "sums", np.float64, (hash.size,), (hash.size, None))
        memory = cls.__new__(cls)
        options = {"alpha": state["alpha"], "half_life": state.get("half_life")}
        RidgeMemory.__init__(memory, hash, *sums.shape[1:], **options)
        restore_equations(memory._equations, state, sums)
        if "weights" in state:
            weights = saved_array(state, "weights", np.float64, sums.shape)
            memory._solved = memory_from_weights(hash, weights)
        return memory


def widen(memory: RidgeMemory, value_dim: int, places: Array) -> None:
    """Move the columns to `places` among `value_dim`, as if the others had always been 0."""
    with memory._lock:
        memory._solved = None
        memory._equations.widen(value_dim, places.astype(np.int64))
        memory._value_dim = value_dim


def gram_corner(memory: RidgeMemory, rows: int) -> Array:
    """Return the packed lower triangle of the first rows of G."""
    with memory._lock:
        return memory._equations.leading_rows(rows)


def check_alpha(alpha: object) -> float:
    """Return `alpha` as a float."""
    return check_float(alpha, "alpha", above=0, maximum=1e100)


def check_half_life(half_life: object) -> float | None:
    """Return `half_life` as a float, or None."""
    return None if half_life is None else check_float(half_life, "half_life", above=0)


def read_sample_weight(sample_weight: Any) -> Array | None:
    """Return weights of any shape as float64, or None."""
    if sample_weight is None:
        return None
    weights = as_numbers(sample_weight, "sample_weight").astype(np.float64, copy=False)
    limit = _core.NormalEquations.largest_weight
    wrong = weights[~((weights >= 0) & (weights <= limit))]
    if wrong.size:
        raise ValueError(f"sample_weight must be from 0 to {limit:g}, got {wrong[0]}")
    return weights
