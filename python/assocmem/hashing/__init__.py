"""Hashes: from keys to codes of -1, 0 and +1."""

from assocmem.hashing._base import Hash
from assocmem.hashing._block import BlockHash
from assocmem.hashing._exact import ExactHash
from assocmem.hashing._tiles import TileHash
from assocmem.hashing._vectors import BucketHash, SignHash, TopHash

__all__ = ["BlockHash", "BucketHash", "ExactHash", "Hash", "SignHash", "TileHash", "TopHash"]
