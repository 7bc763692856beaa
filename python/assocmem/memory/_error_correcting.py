"""The memory that recalls clean values from noisy keys."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem import _core
from assocmem._inputs.arrays import Array, as_numbers, require_finite
from assocmem._inputs.keys import read_values
from assocmem._inputs.scalars import check_int, check_seed
from assocmem._inputs.state import is_mapped, saved_array, saved_bits
from assocmem._storage import Saveable, State, adoptable
from assocmem.hashing._base import MAX_DIM, Hash, check_hash
from assocmem.memory._fitting import ConvergenceError

MAX_CODE_BITS = 2**16


class ErrorCorrectingMemory(Saveable, saved_as="ErrorCorrectingMemory"):
    """Recalls a stored value exactly from a noisy copy of its key.

    A `Memory` learns to map each key, less the mean of the keys, to a random code of that key. A
    cue recalls the value whose code is nearest, by Hamming distance, to the signs of that memory's
    output. The codes and values are kept, and the keys are not.

    Parameters
    ----------
    hash
        A hash of vectors. `BucketHash` and `TopHash` tolerate the most noise.
    value_dim
        The length of a value, at most 2**24, or None for scalar values.
    code_bits
        The length of a code, at most 2**16. The weights take ``4 * hash.size * code_bits`` bytes.
    seed
        Different seeds give independent codes.

    Examples
    --------
    >>> random = np.random.default_rng(0)
    >>> keys = random.normal(size=(100, 64))
    >>> memory = am.ErrorCorrectingMemory(am.BucketHash(64, tables=64, bits=6))
    >>> memory.fit(keys, np.arange(100))
    >>> memory.recall(keys[:4] + 0.3 * random.normal(size=(4, 64)))
    array([0, 1, 2, 3])
    """

    def __init__(
        self, hash: Hash, value_dim: int | None = None, *, code_bits: int = 256, seed: int = 0
    ) -> None:
        self._configure(hash, value_dim, code_bits, seed)
        self.fit([], [])

    def _configure(self, hash: Hash, value_dim: int | None, code_bits: int, seed: int) -> None:
        self._hash = check_hash(hash)
        if hash.dim is None:
            raise ValueError(
                f"hash must be locality-sensitive, such as BucketHash or TopHash, got {hash!r}"
            )
        self._value_shape = (
            () if value_dim is None else (check_int(value_dim, "value_dim", maximum=MAX_DIM),)
        )
        self._code_bits = check_int(code_bits, "code_bits", maximum=MAX_CODE_BITS)
        self._seed = check_seed(seed)

    @property
    def hash(self) -> Hash:
        """The hash of the first stage."""
        return self._hash

    @property
    def value_dim(self) -> int | None:
        """The length of a value, or None for scalar values."""
        return self._value_shape[0] if self._value_shape else None

    @property
    def code_bits(self) -> int:
        """The length of a code."""
        return self._code_bits

    @property
    def seed(self) -> int:
        """The seed of the codes."""
        return self._seed

    def fit(self, keys: ArrayLike, values: ArrayLike) -> None:
        """Replace the contents with these pairs.

        Parameters
        ----------
        keys
            ``(n, hash.dim)``, with entries up to 1e300 in magnitude.
        values
            ``(n,)`` or ``(n, value_dim)``, or a lone value for all. They keep their own type.

        Raises
        ------
        ConvergenceError
            If a key would not recall its own value. The contents are unchanged.
        """
        table = as_numbers(values, "values")
        table = table.astype(table.dtype.newbyteorder("="), order="C")
        require_finite(table, "values")
        corrector = _core.Corrector.learn(
            self._hash.native,
            self._code_bits,
            self._seed,
            read_values(keys, "keys"),
            table,
            self.value_dim or 0,
        )
        if table.shape == self._value_shape:
            table = np.repeat(table[None], len(corrector.learned_as()), axis=0)
        table = table.reshape(-1, *self._value_shape)
        _require_own_values(corrector.learned_as(), table)
        # One assignment, so that another thread sees the old contents or the new.
        self._contents = corrector, table

    def recall(self, keys: ArrayLike) -> Any:
        """Return stored values: ``(n,)`` or ``(n, value_dim)``, without n for a lone key.

        Every key recalls one, however unlike the stored keys it is: see `confidence`.
        """
        corrector, table = self._contents
        indices, _ = corrector.identify(read_values(keys, "keys"))
        return table.take(indices, axis=0)

    def confidence(self, keys: ArrayLike) -> Any:
        """Return the share of bits in which each key's recalled code and the nearest one agree.

        A stored key has 1. Among n pairs an unrelated key has about
        ``0.5 + sqrt(log(n) / (2 * code_bits))``.
        """
        _, agreements = self._contents[0].identify(read_values(keys, "keys"))
        return agreements[()]

    def __repr__(self) -> str:
        return (
            f"ErrorCorrectingMemory({self._hash!r}, {self.value_dim}, "
            f"code_bits={self._code_bits}, seed={self._seed})"
        )

    def _state(self) -> State:
        corrector, table = self._contents
        return {
            "hash": self._hash,
            "seed": self._seed,
            "centre": corrector.centre(),
            "weights": corrector.weights().reshape(-1, self._code_bits),
            "codes": corrector.codes().reshape(len(table), -(-self._code_bits // 64)),
            "values": table,
        }

    @classmethod
    def _from_state(cls, state: State) -> ErrorCorrectingMemory:
        hash = check_hash(state["hash"])
        table = saved_array(state, "values", None, (None,), (None, None)).copy()
        weights = saved_array(
            state, "weights", np.float32, (hash.size, None), finite=not is_mapped(state["weights"])
        )
        centre = saved_array(state, "centre", np.float64, (None,))
        value_dim = table.shape[1] if table.ndim == 2 else None
        memory = cls.__new__(cls)
        bits = weights.shape[1]
        memory._configure(hash, value_dim, bits, state["seed"])
        codes = saved_bits(state, "codes", (len(table),), bits)
        corrector = _core.Corrector.restore(hash.native, bits, centre, codes, adoptable(weights))
        memory._contents = corrector, table
        return memory


def _require_own_values(learned_as: Array, table: Array) -> None:
    mistaken = np.flatnonzero(learned_as != np.arange(len(table)))
    differences = np.argwhere(table[mistaken] != table[learned_as[mistaken]])
    if differences.size:
        key = mistaken[differences[0, 0]]
        raise ConvergenceError(
            f"key {key} would recall the value of key {learned_as[key]}. If they are duplicates, "
            "remove one; if they lie on one line through the mean of the keys, give the hash a "
            "bias; otherwise there are too many pairs for the hash's size or for code_bits"
        )
