"""Nearest-neighbour search over vectors that are kept in a few bits for each dimension."""

from assocmem.vectors._memory import VectorMemory

__all__ = ["VectorMemory"]
