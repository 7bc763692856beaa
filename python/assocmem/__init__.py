"""Associative memories for Python, on a C++ core."""

from assocmem import projection, tpr
from assocmem._include import get_include
from assocmem._runtime import get_num_threads, set_num_threads, simd_target, simd_targets
from assocmem._storage import load
from assocmem.codebook import Codebook
from assocmem.graph import MassGraph
from assocmem.hashing import BucketHash, ExactHash, Hash, SignHash, TileHash, TopHash
from assocmem.memory import (
    BloomFilter,
    ConvergenceError,
    ErrorCorrectingMemory,
    FitReport,
    Lernmatrix,
    Memory,
)
from assocmem.transform import Rotation, fwht, ifwht

__version__ = "0.1.0"

__all__ = [
    "BloomFilter",
    "BucketHash",
    "Codebook",
    "ConvergenceError",
    "ErrorCorrectingMemory",
    "ExactHash",
    "FitReport",
    "Hash",
    "Lernmatrix",
    "MassGraph",
    "Memory",
    "Rotation",
    "SignHash",
    "TileHash",
    "TopHash",
    "fwht",
    "get_include",
    "get_num_threads",
    "ifwht",
    "load",
    "projection",
    "set_num_threads",
    "simd_target",
    "simd_targets",
    "tpr",
]
