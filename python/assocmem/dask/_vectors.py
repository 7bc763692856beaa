"""Fills a `VectorMemory` from Dask arrays, and searches shards that stay on a cluster's workers."""

from __future__ import annotations

from asyncio import TimeoutError  # Dask raises this one, which is the built-in from Python 3.11
from contextlib import suppress
from itertools import cycle, pairwise
from typing import Any

import dask.array as da
import numpy as np
from dask.delayed import delayed
from numpy.typing import ArrayLike, NDArray

from assocmem._extras import needs_extra
from assocmem._inputs.arrays import Array, as_numbers
from assocmem._inputs.ids import Ids, as_list, is_lone, read_ids
from assocmem._inputs.scalars import check_int
from assocmem.vectors._memory import IdsLike, VectorMemory, arguments

# Each part brings a centre, which costs every query about as much as scanning 2,000 rows.
_MIN_PART_ROWS = 16384
_SECONDS_BETWEEN_CHECKS = 1


def store(memory: VectorMemory, ids: Any, vectors: Any, **compute_options: Any) -> VectorMemory:
    """Store all the vectors in `memory`, a chunk at a time, and return it.

    The workers quantise runs of rows, and only their codes come to this process. `memory` changes
    only at the end, so a failure leaves it as it was.

    Parameters
    ----------
    memory
        It keeps the vectors that it has under other ids.
    ids
        Ints or strs, of shape ``(n,)``. They pass through this process, which finds the repeated
        ones: of those the last counts.
    vectors
        Shape ``(n, dim)``, in any chunks.
    **compute_options
        Passed to Dask's ``compute``, such as ``scheduler="processes"``.

    Examples
    --------
    >>> import dask.array as da
    >>> import assocmem.dask
    >>> vectors = da.random.default_rng(0).standard_normal((1000, 32), chunks=(250, 32))
    >>> memory = assocmem.dask.store(am.VectorMemory(32), da.arange(1000), vectors)
    >>> memory.recall(vectors[7], k=1)[0]
    array([7])
    """
    if not isinstance(memory, VectorMemory):
        raise TypeError(f"memory must be a VectorMemory, got {type(memory).__name__}")
    parts = _parts(memory, ids, vectors, compute_options)
    memory.merge(delayed(_merge)(*parts).compute(**compute_options))
    return memory


class ShardedVectorMemory:
    """Vectors in several `VectorMemory` shards, which stay on the workers of a Dask cluster.

    Only queries and their best matches travel. Dask rebuilds the shard of a lost worker from the
    arrays, and frees the shards when this object goes.

    Parameters
    ----------
    ids, vectors
        As for `store`.
    shards
        At most this many. By default there is one for each thread of the cluster.
    client
        A `distributed.Client`. By default the current one.
    **options
        The keywords of `VectorMemory`, such as ``bits`` and ``metric``.
    """

    __module__ = "assocmem.dask"

    def __init__(
        self,
        ids: Any,
        vectors: Any,
        *,
        shards: int | None = None,
        client: Any = None,
        **options: Any,
    ) -> None:
        with needs_extra("dask"):
            import distributed

        self._client = distributed.get_client() if client is None else client
        workers = self._client.nthreads()
        count = max(sum(workers.values()), 1) if shards is None else check_int(shards, "shards")
        vectors = _matrix(vectors)
        self._empty = VectorMemory(vectors.shape[1], **options)
        parts = _parts(self._empty, ids, vectors, {"scheduler": self._client}, count)
        parts, count = self._client.compute(parts), min(count, len(parts))
        ends = [len(parts) * index // count for index in range(count + 1)]
        self._shards = [
            self._client.submit(
                _merge, *parts[begin:end], workers=worker, allow_other_workers=bool(worker)
            )
            for (begin, end), worker in zip(pairwise(ends), cycle(workers or [None]))
        ]
        self._size = sum(self._ask(len))

    @property
    def shards(self) -> list[Any]:
        """The futures of the shards, for tasks of your own, such as saving each on its worker."""
        return list(self._shards)

    def recall(
        self, queries: ArrayLike, k: int = 10, *, among: IdsLike | None = None
    ) -> tuple[NDArray[Any], NDArray[np.float32]]:
        """Search all shards at once. Arguments and results are those of `VectorMemory.recall`."""
        queries = as_numbers(queries, "queries")
        self._empty.recall(queries, k)  # Refuses bad arguments before anything is sent.
        allowed = None
        if among is not None:
            allowed = read_ids([among] if is_lone(among) else among, "among", ordered=False)
        ids, scores, known = zip(*self._ask(_recall, _Search(queries, k, allowed)), strict=True)
        if allowed is not None and not (found := np.any(known, axis=0)).all():
            missing = as_list(allowed)[found.argmin()]
            raise KeyError(f"among holds {missing!r}, which is not in the memory")

        all_ids, all_scores = np.concatenate(ids, axis=-1), np.concatenate(scores, axis=-1)
        losses = all_scores if self._empty.metric == "euclidean" else -all_scores
        best = np.argsort(losses, kind="stable")[..., :k]
        return np.take_along_axis(all_ids, best, -1), np.take_along_axis(all_scores, best, -1)

    def gather(self) -> VectorMemory:
        """Return all the vectors as one memory in this process."""
        return _merge(*self._client.gather(self._shards))

    def __len__(self) -> int:
        return self._size

    def _ask(self, function: Any, *rest: Any) -> list[Any]:
        """Return function(shard, *rest) for each shard, computed where the shard is."""
        from distributed import wait

        client = self._client
        while True:
            # Without a fixed worker, an idle one could take the task and copy the shard for it.
            with client.as_current():
                wait(self._shards)
            homes = client.who_has(self._shards)
            futures = [
                client.submit(function, shard, *rest, workers=homes[shard.key] or None, pure=False)
                for shard in self._shards
            ]
            while True:
                with client.as_current(), suppress(TimeoutError):
                    wait(futures, _SECONDS_BETWEEN_CHECKS)
                    return list(client.gather(futures))
                if not set().union(*homes.values()) <= client.nthreads().keys():
                    break  # A worker was lost, and its shard will be rebuilt on another.


class _Search:
    """The arguments of a search. Dask would look through a plain list of ids for its own keys."""

    def __init__(self, queries: Array, k: int, among: Ids | None) -> None:
        self.queries, self.k, self.among = queries, k, among


def _recall(shard: VectorMemory, search: _Search) -> tuple[Array, Array, Array | None]:
    if search.among is None:
        return *shard.recall(search.queries, search.k), None
    known = shard.contains(search.among)
    return *shard.recall(search.queries, search.k, among=_array(search.among)[known]), known


def _array(ids: Ids) -> Array:
    return np.array(ids, object) if isinstance(ids, list) else ids


def _matrix(vectors: Any) -> Any:
    if not isinstance(vectors, da.Array):
        vectors = da.from_array(as_numbers(vectors, "vectors"), name=False)
    if not all(isinstance(length, int) for length in vectors.shape):
        raise ValueError("vectors must have known chunk sizes: call compute_chunk_sizes()")
    if vectors.ndim != 2:
        raise ValueError(f"vectors must have shape (n, dim), got shape {vectors.shape}")
    return vectors


def _parts(
    like: VectorMemory, ids: Any, vectors: Any, compute_options: dict[str, Any], wanted: int = 1
) -> list[Any]:
    """Return a delayed memory for each run of rows, and `wanted` of them if the rows suffice."""
    vectors = _matrix(vectors)
    listed = read_ids(ids.compute(**compute_options) if hasattr(ids, "dask") else ids, "ids")
    if vectors.shape != (len(listed), like.dim):
        raise ValueError(
            f"vectors must have shape {len(listed), like.dim} to match the ids and the memory, "
            f"got shape {vectors.shape}"
        )
    if not len(listed):
        return [delayed(VectorMemory)(**arguments(like))]
    rows = min(max(_MIN_PART_ROWS, *vectors.chunks[0]), -(-len(listed) // wanted))
    vectors = vectors.rechunk((rows, like.dim))
    rows_like = (vectors.chunks[0],)
    columns = [
        da.from_array(column, rows_like, name=False).to_delayed()
        for column in (_array(listed), _is_last(listed))
    ]
    fill = delayed(_fill)
    chunks = zip(*columns, vectors.to_delayed().ravel(), strict=True)
    return [fill(*chunk, **arguments(like)) for chunk in chunks]


def _is_last(ids: Ids) -> Array:
    """Tell for each id whether it does not come again."""
    last = np.zeros(len(ids), bool)
    if isinstance(ids, list):
        last[list({id: index for index, id in enumerate(ids)}.values())] = True
    else:
        last[::-1][np.unique(ids[::-1], return_index=True)[1]] = True
    return last


def _fill(ids: Array, is_last: Array, vectors: Array, **options: Any) -> VectorMemory:
    part = VectorMemory(**options)
    part.store(ids, vectors)
    if not is_last.all():
        part.remove(set(ids[~is_last].tolist()) - set(ids[is_last].tolist()))
    return part


def _merge(*parts: VectorMemory) -> VectorMemory:
    if len(parts) == 1:
        return parts[0]
    # Into a new memory: Dask may run a task again, on the same inputs, after it loses a worker.
    total = VectorMemory(**arguments(parts[0]))
    for part in parts:
        total.merge(part)
    return total
