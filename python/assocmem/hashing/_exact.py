"""The hash for keys that match exactly or not at all."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import as_array, as_numbers, contiguous
from assocmem._inputs.scalars import check_int, check_seed
from assocmem.hashing._base import MAX_ACTIVE, MAX_DENSE_SIZE, MAX_SPARSE_SIZE, Hash

_LONE_KEYS = (int, str, bytes, np.integer)


class ExactHash(Hash, saved_as="ExactHash"):
    """Gives any two different keys independent codes.

    Keys are integers from -2**63 to 2**64 - 1, strings, bytes, or rows of numbers, and they go by
    value: ``7`` and ``np.int32(7)`` are one key, while ``7``, ``"7"`` and ``b"7"`` are three. Rows
    compare by their numbers, and strings by their code points, as in a dict. A flat list, tuple
    or array of integers is a batch of keys, so write one such row as ``[(3, 4)]``. One of floats or
    booleans is a single row.

    Parameters
    ----------
    size
        The length of a code: at most 2**27, or 2**40 with `active`.
    active
        The number of non-zero entries, at most 2**20. None makes the code dense.
    seed
        Different seeds give independent codes.

    Examples
    --------
    >>> am.ExactHash(1024).encode(["cat", "cats", 7]).shape
    (3, 1024)
    >>> rows, signs = am.ExactHash(1_000_000, active=8).entries("cat")
    >>> rows.shape
    (8,)
    """

    def __init__(self, size: int, *, active: int | None = None, seed: int = 0) -> None:
        seed = check_seed(seed)
        native: _core.Hash
        if active is None:
            size = check_int(size, "size", maximum=MAX_DENSE_SIZE)
            native = _core.DenseExactHash(size, seed)
        else:
            size = check_int(size, "size", maximum=MAX_SPARSE_SIZE)
            active = check_int(active, "active", maximum=MAX_ACTIVE)
            native = _core.SparseExactHash(size, active, seed)
        super().__init__(native, size=size, active=active, seed=seed)

    def _read_keys(self, keys: Any) -> object:
        if type(keys) is list or isinstance(keys, _LONE_KEYS):
            return keys
        if isinstance(keys, (bytearray, memoryview)):
            return bytes(keys)
        if hasattr(keys, "__array__") or hasattr(keys, "__dlpack__"):
            array = as_array(keys, "keys")
            if array.ndim > 1 or array.dtype.kind not in "OSUT":
                return as_numbers(array, "keys")
            if array.ndim == 1 and array.dtype.kind == "U":
                return contiguous(array, array.dtype.newbyteorder("="))
            keys = array.tolist()
        if isinstance(keys, (str, bytes)) or not isinstance(keys, Iterable):
            return keys
        return list(keys)
