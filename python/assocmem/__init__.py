"""Associative memories for Python, on a C++ core."""

import importlib
from typing import TYPE_CHECKING

from assocmem._runtime import (
    get_include,
    get_num_threads,
    set_num_threads,
    simd_target,
    simd_targets,
)
from assocmem._storage import load, rebuild
from assocmem.codebook import Codebook
from assocmem.graph import MassGraph
from assocmem.hashing import BlockHash, BucketHash, ExactHash, Hash, SignHash, TileHash, TopHash
from assocmem.memory import (
    BloomFilter,
    ConvergenceError,
    ErrorCorrectingMemory,
    FitReport,
    Lernmatrix,
    Memory,
    RidgeMemory,
)
from assocmem.tables import StaticMap
from assocmem.transform import Rotation, fwht, ifwht
from assocmem.vectors import VectorMemory

__version__ = "0.2.0"

__all__ = [
    "BlockHash",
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
    "RidgeMemory",
    "Rotation",
    "SignHash",
    "StaticMap",
    "TextMemory",
    "TileHash",
    "TopHash",
    "VectorMemory",
    "fwht",
    "get_include",
    "get_num_threads",
    "ifwht",
    "load",
    "projection",
    "rebuild",
    "set_num_threads",
    "simd_target",
    "simd_targets",
    "tpr",
]

# These load on first use, which keeps `import assocmem` quick and free of the extras.
if TYPE_CHECKING:
    from assocmem import projection, tpr
    from assocmem.text import TextMemory
else:

    def __getattr__(name: str) -> object:
        if name in ("backend", "dask", "plot", "projection", "sklearn", "torch", "tpr"):
            return importlib.import_module(f"assocmem.{name}")
        if name == "TextMemory":
            return importlib.import_module("assocmem.text").TextMemory
        raise AttributeError(f"module 'assocmem' has no attribute {name!r}")
