"""Memories on hashed codes."""

from assocmem.memory._fitting import ConvergenceError, FitReport
from assocmem.memory._memory import Memory

__all__ = ["ConvergenceError", "FitReport", "Memory"]
