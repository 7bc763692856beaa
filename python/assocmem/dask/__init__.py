"""Builds and queries memories from Dask collections. Needs the ``dask`` extra."""

from assocmem._extras import needs_extra

with needs_extra("dask"):
    import dask.array  # noqa: F401

from assocmem.dask._ridge import fit

__all__ = ["fit"]
