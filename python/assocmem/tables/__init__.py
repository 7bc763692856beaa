"""Large fixed tables."""

from assocmem.tables._static_map import StaticMap

__all__ = ["StaticMap"]
