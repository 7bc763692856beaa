"""The mass-based graph."""

from assocmem.graph._mass_graph import MassGraph

__all__ = ["MassGraph"]
