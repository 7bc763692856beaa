"""What every hash can do."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from assocmem import _core
from assocmem._inputs.keys import exact_keys, read_values
from assocmem._storage import Saveable, State

MAX_DIM = 2**24
MAX_DENSE_SIZE = 2**27  # also of the projections that a vector hash computes
MAX_SPARSE_SIZE = 2**40
MAX_ACTIVE = 2**20

Entries = tuple[NDArray[np.int64], NDArray[np.int8]]


class Hash(Saveable):
    """Turns a key into a code of `size` entries in {-1, 0, +1}, `active` of them non-zero.

    The base of all hashes. A hash never changes, and equal hashes give equal codes on any machine.
    """

    __module__ = "assocmem.hashing"

    def __init__(self, native: _core.Hash, **arguments: Any) -> None:
        self.native = native
        self._arguments = arguments
        self.exact = native.dim == 0

    @property
    def size(self) -> int:
        """The length of a code, which is the number of rows of a memory's weights."""
        return self.native.size

    @property
    def active(self) -> int:
        """How many entries of a code are not zero."""
        return self.native.active

    @property
    def dim(self) -> int | None:
        """The length of a key, or None for `ExactHash`."""
        return self.native.dim or None

    @property
    def seed(self) -> int:
        """The seed of every random choice."""
        return int(self._arguments["seed"])

    @property
    def sparse(self) -> bool:
        """Whether the codes come as `entries` and not as `bits`."""
        return isinstance(self.native, _core.SparseHash)

    def encode(self, keys: Any) -> NDArray[np.int8]:
        """Return the codes in full, with shape ``(n, size)``, or ``(size,)`` for a lone key."""
        if self.sparse:
            rows, signs = self.entries(keys)
            codes = np.zeros((*rows.shape[:-1], self.size), np.int8)
            np.put_along_axis(codes, rows, signs, axis=-1)
        else:
            codes = np.unpackbits(self.bits(keys), -1, self.size, bitorder="little").view(np.int8)
            codes += codes
            codes -= 1
        return codes

    def bits(self, keys: Any) -> NDArray[np.uint8]:
        """Return dense codes in ``ceil(size / 8)`` bytes each, as faiss's binary indexes want.

        The packing is ``np.packbits(code > 0, axis=-1, bitorder="little")``.
        """
        if not isinstance(self.native, _core.DenseHash):
            raise TypeError(f"bits() needs a dense hash, and {self!r} is sparse: use entries()")
        bits: NDArray[np.uint8] | None = self.native.bits(keys, False)
        return self.native.bits(read_keys(self, keys), True) if bits is None else bits

    def entries(self, keys: Any) -> Entries:
        """Return sparse codes as ``(rows, signs)``, each ``(n, active)``, with ascending rows."""
        if not isinstance(self.native, _core.SparseHash):
            raise TypeError(f"entries() needs a sparse hash, and {self!r} is dense: use bits()")
        entries: Entries | None = self.native.entries(keys, False)
        return self.native.entries(read_keys(self, keys), True) if entries is None else entries

    def _state(self) -> State:
        return dict(self._arguments)

    def __eq__(self, other: object) -> bool:
        if not isinstance(other, Hash):
            return NotImplemented
        return self._saved_as == other._saved_as and self._arguments == other._arguments

    def __hash__(self) -> int:
        return hash((self._saved_as, self.size, self.seed))

    def __repr__(self) -> str:
        arguments = ", ".join(f"{name}={value!r}" for name, value in self._arguments.items())
        return f"{type(self).__name__}({arguments})"


def read_keys(hash: Hash, keys: Any, *, ordered: bool = True) -> object:
    """Return `keys` in a form that the core reads. Sets are refused if `ordered`."""
    if hash.exact:
        return exact_keys(keys, ordered=ordered)
    if not ordered and isinstance(keys, (set, frozenset)):
        keys = list(keys)
    return keys if _core.is_plain_numbers(keys) else read_values(keys, "keys")


def check_hash(hash: object) -> Hash:
    """Return `hash` if it is one."""
    if not isinstance(hash, Hash):
        raise TypeError(f"hash must be a hash such as ExactHash or SignHash, got {hash!r}")
    return hash
