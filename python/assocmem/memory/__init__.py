"""Memories on hashed codes."""

from assocmem.memory._bloom import BloomFilter
from assocmem.memory._error_correcting import ErrorCorrectingMemory
from assocmem.memory._fitting import ConvergenceError, FitReport
from assocmem.memory._lernmatrix import Lernmatrix
from assocmem.memory._memory import Memory
from assocmem.memory._ridge import RidgeMemory

__all__ = [
    "BloomFilter",
    "ConvergenceError",
    "ErrorCorrectingMemory",
    "FitReport",
    "Lernmatrix",
    "Memory",
    "RidgeMemory",
]
