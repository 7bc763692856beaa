"""The Bloom filter."""

from __future__ import annotations

from typing import Any

import numpy as np

from assocmem import _core
from assocmem._inputs.scalars import check_float, check_int
from assocmem._storage import Saveable, State
from assocmem.hashing import ExactHash
from assocmem.hashing._base import Hash, check_hash
from assocmem.memory._bloom_sizing import choose_shape
from assocmem.memory._packed import check_packed


class BloomFilter(Saveable, saved_as="BloomFilter"):
    """Remembers which keys it has seen, in one bit for each row of a sparse hash.

    Adding a key sets the bits of its `active` rows. On `ExactHash` this is the classic filter: an
    added key is always found, and another with probability about
    ``(1 - exp(-active * n / size)) ** active`` after n keys. On `BucketHash` it is
    locality-sensitive, and `score` tells how familiar a key is.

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
        self._hash = check_hash(hash)
        if not isinstance(hash._native, _core.SparseHash):
            raise ValueError(
                f"hash must be sparse, such as ExactHash with active= or BucketHash, got {hash!r}"
            )
        self._native = _core.BloomFilter(hash._native)
        # Shortcuts for loops over plain integers and strings. They return None for other keys.
        self._add_lone, self._has_lone = self._native.lone_add(), self._native.lone_contains()

    @classmethod
    def for_capacity(cls, n: int, error_rate: float, *, seed: int = 0) -> BloomFilter:
        """Return a classic filter that has false positives at `error_rate` once it holds `n` keys.

        It takes about ``1.44 * log2(1 / error_rate)`` bits a key, and more for a few keys, where
        the rate depends more on luck. Filters made with equal arguments can be merged.

        Examples
        --------
        >>> am.BloomFilter.for_capacity(1_000_000, 0.01).hash.active
        5
        """
        n = check_int(n, "n")
        size, active = choose_shape(n, check_float(error_rate, "error_rate", above=0, below=1))
        return cls(ExactHash(size, active=active, seed=seed))

    @property
    def hash(self) -> Hash:
        """The hash that picks a key's bits."""
        return self._hash

    def add(self, keys: Any) -> None:
        """Set the bits of one key, or of a batch."""
        if self._add_lone(keys) is None:
            self._native.add(self._hash._read_keys(keys))

    def contains(self, keys: Any) -> Any:
        """Return whether all of a key's bits are set: ``(n,)``, or one boolean for a lone key."""
        found = self._has_lone(keys)
        if found is not None:
            return np.True_ if found else np.False_
        return self._native.contains(self._hash._read_keys(keys))[()]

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
        return self._native.score(self._hash._read_keys(keys))[()]

    def merge(self, other: BloomFilter) -> None:
        """Add, in place, all the keys of a filter with an equal hash."""
        if not isinstance(other, BloomFilter):
            raise TypeError(f"other must be a BloomFilter, got {type(other).__name__}")
        if other._hash != self._hash:
            raise ValueError(f"merge needs equal hashes, got {self._hash!r} and {other._hash!r}")
        self._native.merge(other._native)

    def __contains__(self, key: Any) -> bool:
        found = self._has_lone(key)
        if found is not None:
            return found
        answer = self.contains(key)
        if answer.ndim:
            raise TypeError(f"'in' takes one key, got a batch of {answer.size}: use contains()")
        return bool(answer)

    def __repr__(self) -> str:
        return f"BloomFilter({self._hash!r})"

    def _state(self) -> State:
        return {"hash": self._hash, "bits": self._native.copy_words()}

    @classmethod
    def _from_state(cls, state: State) -> BloomFilter:
        hash = check_hash(state["hash"])
        words = check_packed(state["bits"], "bits", (), hash.size)
        restored = cls.__new__(cls)
        BloomFilter.__init__(restored, hash)
        restored._native.merge_words(words)
        return restored
