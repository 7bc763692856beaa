"""The hash for keys that match exactly or not at all."""

from assocmem import _core
from assocmem._inputs.scalars import check_int, check_seed
from assocmem.hashing._base import MAX_ACTIVE, MAX_DENSE_SIZE, MAX_SPARSE_SIZE, Hash


class ExactHash(Hash, saved_as="ExactHash"):
    """Gives any two different keys independent codes.

    A key is an integer from -2**63 to 2**64 - 1, a string, bytes, a row of numbers, or a tuple of
    integers, strings and bytes. Keys go by value: ``7`` and ``np.int32(7)`` are one key, while
    ``7``, ``"7"`` and ``b"7"`` are three. Rows compare by their numbers, and strings by their code
    points, as in a dict. A column, or a flat list or array of integers, is a batch. A bare tuple or
    flat floats could be one key or many: values settle that, and without values they are refused,
    so write ``[("new", "york")]``.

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
