"""Associative memories for Python, on a C++ core."""

from assocmem import projection, tpr
from assocmem._runtime import get_num_threads, set_num_threads, simd_target, simd_targets
from assocmem._storage import load
from assocmem.codebook import Codebook
from assocmem.graph import MassGraph
from assocmem.hashing import BucketHash, ExactHash, Hash, SignHash, TileHash, TopHash
from assocmem.memory import ConvergenceError, FitReport, Memory
from assocmem.transform import Rotation, fwht, ifwht

__version__ = "0.1.0"

__all__ = [
    "BucketHash",
    "Codebook",
    "ConvergenceError",
    "ExactHash",
    "FitReport",
    "Hash",
    "MassGraph",
    "Memory",
    "Rotation",
    "SignHash",
    "TileHash",
    "TopHash",
    "fwht",
    "get_num_threads",
    "ifwht",
    "load",
    "projection",
    "set_num_threads",
    "simd_target",
    "simd_targets",
    "tpr",
]
