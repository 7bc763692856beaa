"""The Bloom filter."""

from __future__ import annotations

from typing import Any

import numpy as np

from assocmem import _core
from assocmem._inputs.scalars import check_float, check_int
from assocmem._inputs.state import saved_bits
from assocmem._storage import Saveable, State, adoptable
from assocmem.hashing import BlockHash
from assocmem.hashing._base import Hash, check_hash, read_keys
from assocmem.memory._bloom_sizing import choose_shape


class BloomFilter(_core.BloomFilterBase, Saveable, saved_as="BloomFilter"):
    """Remembers which keys it has seen, in one bit for each row of a sparse hash.

    Adding a key sets the bits of its `active` rows, and an added key is always found. For exact
    keys, use `for_capacity`. On `BucketHash` the filter is locality-sensitive, and `score` tells
    how familiar a key is.

    Parameters
    ----------
    hash
        Any sparse hash. The signs of its entries are ignored.

    Examples
    --------
    >>> seen = am.BloomFilter.for_capacity(1000, 0.001)
    >>> seen.add(["cat", "dog", 7])
    >>> "cat" in seen
    True
    >>> seen.contains([7, "7"])
    array([ True, False])
    """

    def __init__(self, hash: Hash) -> None:
        self._native = _core.BloomFilter(_sparse_native(hash))
        self._hash = hash

    @classmethod
    def for_capacity(cls, n: int, error_rate: float, *, seed: int = 0) -> BloomFilter:
        """Return a filter that has false positives at `error_rate` once it holds `n` keys.

        It takes about ``1.44 * log2(1 / error_rate)`` bits a key, and more for a few keys, where
        the rate depends more on luck. Its hash is a `BlockHash`. Filters made with equal arguments
        can be merged.

        Examples
        --------
        >>> am.BloomFilter.for_capacity(1_000_000, 0.01).hash.active
        6
        """
        n = check_int(n, "n")
        error_rate = check_float(error_rate, "error_rate", above=0, below=1)
        size, active, blocks = choose_shape(n, error_rate)
        return cls(BlockHash(size, active=active, blocks=blocks, seed=seed))

    @property
    def hash(self) -> Hash:
        """The hash that picks a key's bits."""
        return self._hash

    def add(self, keys: Any) -> None:
        """Set the bits of one key, or of a batch."""
        self._native.add(read_keys(self._hash, keys, ordered=False))

    # The core reads the usual lone keys of `add` and `in` itself, and calls these for the rest.
    _add_any = add

    def _contains_any(self, key: Any) -> Any:
        return self._native.contains_one(read_keys(self._hash, key, ordered=False))

    def contains(self, keys: Any) -> Any:
        """Return whether all of a key's bits are set: ``(n,)``, or one boolean for a lone key."""
        found = self._has_lone(keys)
        if found is not None:
            return np.True_ if found else np.False_
        return self._native.contains(read_keys(self._hash, keys))[()]

    def score(self, keys: Any) -> Any:
        """Return the share of a key's bits that are set: ``(n,)``, or one number for a lone key.

        Examples
        --------
        >>> seen = am.BloomFilter(am.BucketHash(3, tables=64, bits=8))
        >>> seen.add([1, 2, 3])
        >>> same, near, far = seen.score([[1, 2, 3], [1, 2, 3.5], [3, 0, -1]])
        >>> bool(same == 1 > near > 0.5 > far)
        True
        """
        return self._native.score(read_keys(self._hash, keys))[()]

    def merge(self, other: BloomFilter) -> None:
        """Add, in place, all the keys of a filter with an equal hash."""
        if not isinstance(other, BloomFilter):
            raise TypeError(f"other must be a BloomFilter, got {type(other).__name__}")
        if other.hash != self._hash:
            raise ValueError(
                f"merge needs equal hashes, got {self._hash!r} and {other.hash!r}: "
                "start from BloomFilter(other.hash)"
            )
        self._native.merge(other._native)

    def __repr__(self) -> str:
        return f"BloomFilter({self._hash!r})"

    def _state(self) -> State:
        return {"hash": self._hash, "bits": self._native.copy_words()}

    @classmethod
    def _from_state(cls, state: State) -> BloomFilter:
        hash = state["hash"]
        native = _sparse_native(hash)
        restored = cls.__new__(cls)
        restored._native = _core.BloomFilter(
            native, adoptable(saved_bits(state, "bits", (), hash.size))
        )
        restored._hash = hash
        return restored


BloomFilter.add = _core.bloom_add_method(BloomFilter)  # type: ignore[method-assign]


def _sparse_native(hash: object) -> _core.SparseHash:
    native = check_hash(hash).native
    if not isinstance(native, _core.SparseHash):
        raise ValueError(
            f"hash must be sparse, such as BlockHash, BucketHash or ExactHash with active=, "
            f"got {hash!r}"
        )
    return native
