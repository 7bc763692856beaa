"""Fills a `RidgeMemory` from Dask arrays."""

from typing import Any

import dask.array as da
from dask.delayed import delayed

from assocmem.hashing import Hash
from assocmem.memory._ridge import RidgeMemory

_FAN_IN = 4


def fit(memory: RidgeMemory, keys: Any, values: Any, **compute_options: Any) -> RidgeMemory:
    """Add all the pairs to `memory`, a chunk at a time, and return it.

    Each chunk fills a memory of its own, and those merge in a tree. `memory` changes only at the
    end, so a failure leaves it as it was.

    Parameters
    ----------
    memory
        It keeps the pairs that it has.
    keys
        Shape ``(n, dim)``, or ``(n,)`` for the integers or strings of an `ExactHash`.
    values
        Shape ``(n,)`` or ``(n, value_dim)``. Its chunks need not match those of the keys.
    **compute_options
        Passed to Dask's ``compute``, such as ``scheduler="processes"``.

    Examples
    --------
    >>> import dask.array as da
    >>> import assocmem.dask
    >>> keys = da.arange(100, chunks=25)
    >>> memory = assocmem.dask.fit(am.RidgeMemory(am.ExactHash(1024), alpha=1e-6), keys, 2 * keys)
    >>> memory.recall([3, 40]).round(2)
    array([ 6., 80.])
    """
    if not isinstance(memory, RidgeMemory):
        raise TypeError(f"memory must be a RidgeMemory, got {type(memory).__name__}")
    parts = [
        delayed(_fill)(memory.hash, memory.value_dim, *chunks)
        for chunks in zip(*_matching_chunks(memory, keys, values), strict=True)
    ]
    while len(parts) > 1:
        starts = range(0, len(parts), _FAN_IN)
        parts = [delayed(_merge)(*parts[start : start + _FAN_IN]) for start in starts]
    memory.merge(parts[0].compute(**compute_options))
    return memory


def _matching_chunks(memory: RidgeMemory, keys: Any, values: Any) -> list[Any]:
    """Cut both arrays into the same runs of whole rows, and return the two lists of chunks."""
    if isinstance(keys, (list, tuple)):
        raise TypeError("keys must be a Dask or NumPy array: for a list, use memory.store")
    keys, values = map(da.asanyarray, (keys, values))
    if not all(isinstance(length, int) for length in keys.shape + values.shape):
        raise ValueError("keys and values must have known chunk sizes: call compute_chunk_sizes()")
    dim = memory.hash.dim
    lone_keys = keys.ndim == 1 and keys.dtype.kind not in "fb" and dim is None
    if not lone_keys and (keys.ndim != 2 or dim not in (None, keys.shape[1])):
        wanted = f"(n, {dim})" if dim else "(n, dim), or (n,) for integers and strings"
        raise ValueError(f"keys must have shape {wanted}, got shape {keys.shape}")
    shape = keys.shape[:1] + ((memory.value_dim,) if memory.value_dim else ())
    if values.shape != shape:
        raise ValueError(f"values must have shape {shape} to match the keys, got {values.shape}")
    return [
        array.rechunk((keys.chunks[0], *array.shape[1:])).to_delayed().ravel()
        for array in (keys, values)
    ]


def _fill(hash: Hash, value_dim: int | None, keys: Any, values: Any) -> RidgeMemory:
    part = RidgeMemory(hash, value_dim)
    part.store(keys, values)
    return part


def _merge(*parts: RidgeMemory) -> RidgeMemory:
    # Into a new memory: Dask may run a task again, on the same inputs, after it loses a worker.
    total = RidgeMemory(parts[0].hash, parts[0].value_dim)
    for part in parts:
        total.merge(part)
    return total
