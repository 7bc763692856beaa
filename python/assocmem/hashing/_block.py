"""The hash of blocked Bloom filters."""

from assocmem import _core
from assocmem._inputs.scalars import check_int, check_seed
from assocmem.hashing._base import MAX_ACTIVE, MAX_SPARSE_SIZE, Hash


class BlockHash(Hash, saved_as="BlockHash"):
    """A sparse hash of exact keys whose entries lie together, in blocks of 512 rows.

    A `BloomFilter` holds such a block in one cache line, and sets or tests all of a key's bits in
    it at once. `BloomFilter.for_capacity` chooses the arguments. The keys are those of `ExactHash`,
    which is the better hash for a `Memory`, since keys that share a block here often share a row.

    Parameters
    ----------
    size
        The length of a code: a multiple of ``512 * blocks``, and at most 2**40.
    active
        The number of non-zero entries: from 1 to 8 for each block, and the same in each.
    blocks
        The number of blocks in which a key has entries.
    seed
        Different seeds give independent codes.

    Examples
    --------
    >>> rows, signs = am.BlockHash(512 * 1000, active=6).entries("cat")
    >>> len(set(rows)), len(set(rows // 512))
    (6, 1)
    """

    def __init__(self, size: int, *, active: int, blocks: int = 1, seed: int = 0) -> None:
        size = check_int(size, "size", maximum=MAX_SPARSE_SIZE)
        active = check_int(active, "active", maximum=MAX_ACTIVE)
        blocks, seed = check_int(blocks, "blocks", maximum=MAX_ACTIVE), check_seed(seed)
        native = _core.BlockHash(size, active, blocks, seed)
        super().__init__(native, size=size, active=active, blocks=blocks, seed=seed)

    @property
    def blocks(self) -> int:
        """The number of blocks in which a key has entries."""
        return int(self._arguments["blocks"])
