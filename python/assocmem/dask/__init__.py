"""Builds and queries memories from Dask collections. Needs the ``dask`` extra."""

from assocmem._extras import needs_extra

with needs_extra("dask"):
    import dask.array  # noqa: F401

from assocmem.dask._ridge import fit
from assocmem.dask._static_map import static_map
from assocmem.dask._vectors import ShardedVectorMemory, store

__all__ = ["ShardedVectorMemory", "fit", "static_map", "store"]
