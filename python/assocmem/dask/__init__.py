"""Builds and queries memories from Dask collections. Needs the ``dask`` extra."""

from assocmem._extras import needs_extra

with needs_extra("dask"):
    import dask.array  # noqa: F401

from assocmem.dask._ridge import fit
from assocmem.dask._static_map import static_map

__all__ = ["fit", "static_map"]
