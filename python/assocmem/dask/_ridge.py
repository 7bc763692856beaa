"""Fills a `RidgeMemory` from Dask arrays and frames."""

import bisect
import functools
import math
from collections.abc import Callable, Iterator
from itertools import accumulate, pairwise
from typing import Any

import dask.array as da
from dask.base import compute, is_dask_collection
from dask.delayed import delayed

from assocmem._inputs.arrays import as_array
from assocmem._inputs.columns import is_column, is_table
from assocmem.memory._ridge import RidgeMemory

_FAN_IN = 4


def fit(memory: RidgeMemory, keys: Any, values: Any, **compute_options: Any) -> RidgeMemory:
    """Add all the pairs to `memory`, a chunk at a time, and return it.

    Each chunk fills a memory of its own, and those merge in a tree. `memory` changes only at the
    end, so a failure leaves it as it was.

    Parameters
    ----------
    memory
        It keeps the pairs that it has. Under a `half_life`, the last rows are the newest.
    keys
        A Dask array, frame or column, or one in memory. Shape ``(n, dim)``, or ``(n,)`` for the
        integers or strings of an `ExactHash`.
    values
        Shape ``(n,)`` or ``(n, value_dim)``. Rows pair up by position, and the chunks need not
        match those of the keys.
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
    if isinstance(keys, (list, tuple)):
        raise TypeError("keys must be an array, a frame or a column: for a list, use memory.store")
    keys, values = _collection(keys, "keys"), _collection(values, "values")
    _check_shapes(memory, keys, values)
    empty = functools.partial(
        RidgeMemory, memory.hash, memory.value_dim, half_life=memory.half_life
    )
    parts = [
        delayed(_fill)(empty, *chunks) for chunks in _matching_chunks(keys, values, compute_options)
    ]
    while len(parts) > 1:
        starts = range(0, len(parts), _FAN_IN)
        parts = [delayed(_merge)(empty, *parts[start : start + _FAN_IN]) for start in starts]
    if parts:
        memory.merge(parts[0].compute(**compute_options))
    return memory


def _collection(x: Any, name: str) -> Any:
    """Return a Dask collection, or a table or column, which keeps its types when it is sliced."""
    if is_dask_collection(x) or is_table(x) or is_column(x):
        return x
    # Arrays on disk, such as Zarr's and HDF5's, are read a chunk at a time.
    on_disk = hasattr(x, "chunks") and hasattr(x, "dtype")
    return da.asanyarray(x if on_disk else as_array(x, name))


def _check_shapes(memory: RidgeMemory, keys: Any, values: Any) -> None:
    """Refuse arrays that cannot fit before any work. `store` checks the chunks of frames."""
    dim, tail = memory.hash.dim, (memory.value_dim,) if memory.value_dim else ()
    if isinstance(keys, da.Array):
        lone_keys = keys.ndim == 1 and keys.dtype.kind not in "fb" and dim is None
        if not lone_keys and (keys.ndim != 2 or dim not in (None, keys.shape[1])):
            wanted = f"(n, {dim})" if dim else "(n, dim), or (n,) for integers and strings"
            raise ValueError(f"keys must have shape {wanted}, got shape {keys.shape}")
    if isinstance(values, da.Array) and (values.ndim == 0 or values.shape[1:] != tail):
        wanted = f"(n, {memory.value_dim})" if tail else "(n,)"
        raise ValueError(f"values must have shape {wanted}, got shape {values.shape}")


def _matching_chunks(keys: Any, values: Any, options: dict[str, Any]) -> Iterator[list[Any]]:
    """Cut both wherever either has a boundary, and yield the chunks of each run of rows."""
    if isinstance(keys, da.Array) and isinstance(values, da.Array) and len(keys.chunks[0]) > 1:
        values = values.rechunk({0: keys.chunks[0]}) if keys.shape[0] == values.shape[0] else values
    sides = [_row_chunks(keys), _row_chunks(values)]
    (lengths,) = compute([lengths for _, lengths in sides], **options)
    starts = [[0, *accumulate(each)] for each in lengths]
    if starts[0][-1] != starts[1][-1]:
        raise ValueError(
            f"values must have shape ({starts[0][-1]}, ...) to match the keys, "
            f"got {starts[1][-1]} rows"
        )
    for start, stop in pairwise(sorted({*starts[0], *starts[1]})):
        pair = []
        for (chunks, _), bounds in zip(sides, starts, strict=True):
            index = bisect.bisect_right(bounds, start) - 1
            rows = slice(start - bounds[index], stop - bounds[index])
            chunk = chunks[index]
            pair.append((delayed(_rows) if is_dask_collection(chunk) else _rows)(chunk, rows))
        yield pair


def _row_chunks(x: Any) -> tuple[list[Any], list[Any]]:
    """Return chunks of whole rows, and their lengths, of which the unknown ones are delayed."""
    if not is_dask_collection(x):
        return [x], [len(x)]
    if not isinstance(x, da.Array):
        partitions = x.to_delayed()
        return partitions, [delayed(len)(partition) for partition in partitions]
    chunks = list(x.rechunk(dict.fromkeys(range(1, x.ndim), -1)).to_delayed().ravel())
    return chunks, [
        delayed(len)(chunk) if math.isnan(length) else length
        for chunk, length in zip(chunks, x.chunks[0], strict=True)
    ]


def _rows(chunk: Any, rows: slice) -> Any:
    return getattr(chunk, "iloc", chunk)[rows]


def _fill(empty: Callable[[], RidgeMemory], keys: Any, values: Any) -> RidgeMemory:
    part = empty()
    part.store(keys, values)
    return part


def _merge(empty: Callable[[], RidgeMemory], *parts: RidgeMemory) -> RidgeMemory:
    # Into a new memory: Dask may run a task again, on the same inputs, after it loses a worker.
    total = empty()
    for part in parts:
        total.merge(part)
    return total
