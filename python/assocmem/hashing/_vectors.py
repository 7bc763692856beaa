"""Hashes that give similar vectors similar codes."""

from typing import Any, NoReturn

from assocmem import _core
from assocmem._inputs.scalars import check_float, check_int, check_seed
from assocmem.hashing._base import MAX_ACTIVE, MAX_DENSE_SIZE, MAX_DIM, MAX_SPARSE_SIZE, Hash


class _VectorHash(Hash):
    """A hash on random projections. `counts` are the checked arguments between dim and bias."""

    def __init__(self, native: Any, dim: int, bias: float, seed: int, **counts: int) -> None:
        arguments = {
            "dim": check_int(dim, "dim", maximum=MAX_DIM),
            **counts,
            "bias": check_float(bias, "bias"),
            "seed": check_seed(seed),
        }
        super().__init__(native(*arguments.values()), **arguments)

    @property
    def bias(self) -> float:
        """The coordinate that is appended to each key, unless it is 0."""
        return float(self._arguments["bias"])


class SignHash(_VectorHash, saved_as="SignHash"):
    """The signs of `size` random projections. A bit differs with probability angle / pi.

    Parameters
    ----------
    dim
        The length of a key, at most 2**24.
    size
        The length of a code, at most 2**27.
    bias
        At 0 the hash sees a key's direction alone. Any other number is appended to each key as one
        more coordinate, so that length and position count too: use about the spread of the keys.
    seed
        Different seeds give independent projections.

    Examples
    --------
    >>> codes = am.SignHash(2, 4096).encode([[1, 0], [0, 1]])
    >>> round(float(np.mean(codes[0] != codes[1])), 1)
    0.5
    """

    def __init__(self, dim: int, size: int, *, bias: float = 0.0, seed: int = 0) -> None:
        size = check_int(size, "size", maximum=MAX_DENSE_SIZE)
        super().__init__(_core.SignHash, dim, bias, seed, size=size)


class TopHash(_VectorHash, saved_as="TopHash"):
    """The signs of the `active` largest of `size` random projections, and 0 elsewhere.

    The largest projections survive noise best, which makes this the hash for noisy cues.
    `active` is at most 2**20; the other parameters are those of `SignHash`.

    Examples
    --------
    >>> int(np.count_nonzero(am.TopHash(3, 2048, 20).encode([0.1, 2.0, -1.0])))
    20
    """

    def __init__(
        self, dim: int, size: int, active: int, *, bias: float = 0.0, seed: int = 0
    ) -> None:
        size = check_int(size, "size", maximum=MAX_DENSE_SIZE)
        active = check_int(active, "active", maximum=MAX_ACTIVE)
        super().__init__(_core.TopHash, dim, bias, seed, size=size, active=active)


class BucketHash(_VectorHash, saved_as="BucketHash"):
    """One +1 in each of `tables` tables of ``2**bits`` rows, picked by `bits` signs.

    Two keys share a table's row with probability ``(1 - angle / pi) ** bits``. A key costs
    ``tables * bits`` projections, however many rows there are. `tables` is at most 2**20 and
    ``size = tables * 2**bits`` at most 2**40; the other parameters are those of `SignHash`.

    Examples
    --------
    >>> hash = am.BucketHash(64, tables=32, bits=10)
    >>> hash.size, hash.active
    (32768, 32)
    """

    def __init__(
        self, dim: int, tables: int, bits: int, *, bias: float = 0.0, seed: int = 0
    ) -> None:
        tables = check_int(tables, "tables", maximum=MAX_ACTIVE)
        bits = check_int(bits, "bits", maximum=40)
        check_int(tables << bits, "size (tables * 2**bits)", maximum=MAX_SPARSE_SIZE)
        super().__init__(_core.BucketHash, dim, bias, seed, tables=tables, bits=bits)

    @property
    def tables(self) -> int:
        """The number of tables."""
        return self.active

    @property
    def bits(self) -> int:  # type: ignore[override]
        """The number of signs that pick a table's row."""
        return _BitCount(self._arguments["bits"])


class _BitCount(int):
    """`BucketHash.bits` hides the method of dense hashes, and explains that if it is called."""

    def __call__(self, keys: Any) -> NoReturn:
        raise TypeError("bits() needs a dense hash, and BucketHash is sparse: use entries()")
