"""Associative memories for Python, on a C++ core."""

from assocmem._runtime import get_num_threads, set_num_threads, simd_target, simd_targets
from assocmem._storage import load

__version__ = "0.1.0"

__all__ = [
    "get_num_threads",
    "load",
    "set_num_threads",
    "simd_target",
    "simd_targets",
]
