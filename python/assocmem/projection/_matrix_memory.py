"""The matrix model of Humphreys, Bain and Pike."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from assocmem._inputs.arrays import (
    Array,
)
from assocmem._inputs.blocks import BLOCK_NUMBERS
from assocmem._inputs.scalars import check_int
from assocmem._storage import Saveable, State
from assocmem.projection._batch import Batch
from assocmem.projection._weights import (
    LockedWeights,
    add_product,
    require_finite_result,
    saved_weights,
)

# A pass over the weights takes about as long as this many rows with contexts of their own.
_SHORTEST_MEAN_RUN = 64


class MatrixMemory(Saveable, saved_as="MatrixMemory"):
    """A sum of three-way associations between a context, a cue and an item.

    Storing adds ``conj(x) (x) conj(a) (x) b`` to one array, so recall gives
    ``sum_i <x_i, x> <a_i, a> b_i``. Vectors lie along the last axis and batches broadcast, so one
    context can serve a whole list.

    Parameters
    ----------
    context_dim, cue_dim, item_dim : int
        The memory has ``(context_dim + 1) * cue_dim * item_dim`` weights, at most ``2 ** 31``.
    dtype
        float64, or float32 for half the memory and faster products, whatever the input's type.

    Examples
    --------
    >>> book = am.Codebook.random(["river", "city", "bank", "shore", "money"], 64)
    >>> memory = am.projection.MatrixMemory(64, 64, 64)
    >>> memory.store(book[["river", "city"]], book["bank"], book[["shore", "money"]])
    >>> book.nearest(memory.recall(book["city"], book["bank"]))
    'money'
    """

    def __init__(
        self, context_dim: int, cue_dim: int, item_dim: int, *, dtype: DTypeLike = np.float64
    ) -> None:
        self._context_dim = check_int(context_dim, "context_dim")
        self._cue_dim = check_int(cue_dim, "cue_dim")
        self._item_dim = check_int(item_dim, "item_dim")
        # The last slab is the sum without contexts, as if each context ended in an extra 1.
        self._weights = LockedWeights(
            self._context_dim + 1, self._cue_dim, self._item_dim, dtype=dtype
        )

    @property
    def context_dim(self) -> int:
        """The number of entries in a context."""
        return self._context_dim

    @property
    def cue_dim(self) -> int:
        """The number of entries in a cue."""
        return self._cue_dim

    @property
    def item_dim(self) -> int:
        """The number of entries in an item."""
        return self._item_dim

    @property
    def dtype(self) -> np.dtype[Any]:
        """The precision of the weights and of recalls, as a real type."""
        return self._weights.precision

    @property
    def weights(self) -> Array:
        """A copy of the array ``E``, shape ``(context_dim, cue_dim, item_dim)``."""
        return self._weights.snapshot()[:-1]

    def store(self, contexts: ArrayLike, cues: ArrayLike, items: ArrayLike) -> None:
        """Add an association for each context, cue and item of the batch."""
        if contexts is None:
            raise TypeError("contexts must be vectors: only recall and match take None")
        self._weights.add(self._batch(contexts, cues, items=(items, self.item_dim)), self._store)

    def recall(self, contexts: ArrayLike | None, cues: ArrayLike) -> Array:
        """Return ``sum_i <x_i, x> <a_i, a> b_i``, shape ``(..., item_dim)``.

        With ``contexts=None`` the factor ``<x_i, x>`` is left out: semantic recall.
        """
        return self._weights.read(self._batch(contexts, cues), self._recall)

    def match(self, contexts: ArrayLike | None, cues: ArrayLike, items: ArrayLike) -> Any:
        """Return the strength ``<b, recall(x, a)>`` of each triple: recognition.

        With ``contexts=None`` it is the pair's strength over all contexts: familiarity.

        Examples
        --------
        >>> memory = am.projection.MatrixMemory(2, 1, 1)
        >>> memory.store([1, 0], [1], [1])
        >>> print(memory.match([[1, 0], [0, 1]], [1], [1]), memory.match(None, [1], [1]))
        [1. 0.] 1.0
        """
        batch = self._batch(contexts, cues, items=(items, self.item_dim))
        return self._weights.read(batch, self._match)[()]

    def __repr__(self) -> str:
        dims = f"{self.context_dim}, {self.cue_dim}, {self.item_dim}"
        return f"MatrixMemory({dims}, dtype={self.dtype.name!r})"

    def _batch(self, contexts: Any, cues: Any, **others: tuple[Any, int]) -> Batch:
        given = {} if contexts is None else {"contexts": (contexts, self.context_dim)}
        return Batch(self.dtype, **given, cues=(cues, self.cue_dim), **others)

    def _store(self, weights: Array, batch: Batch) -> None:
        runs = _runs(batch)
        for run in runs:
            pairs = np.zeros(weights.shape[1:], weights.dtype)
            for block in batch.blocks(work=pairs.size, run=run):
                add_product(pairs, batch.take("cues", block).conj().T, batch.take("items", block))
            context = _extended(batch.take("contexts", slice(run.start, run.start + 1)))
            add_product(weights.reshape(len(weights), -1), context.T.conj(), pairs.reshape(1, -1))
        for block in () if runs else self._key_blocks(weights, batch):
            contexts, cues = _extended(batch.take("contexts", block)), batch.take("cues", block)
            keys = _keys(contexts.conj(), cues.conj())
            add_product(weights.reshape(-1, self.item_dim), keys.T, batch.take("items", block))

    def _key_blocks(self, weights: Array, batch: Batch) -> Iterable[slice]:
        # Enough rows to pay for a pass over the weights, with keys at most twice their size.
        width = 8 * max(weights.size // self.item_dim, self.item_dim)
        return batch.blocks(width=width, work=weights.size, minimum=min(2 * self.item_dim, 512))

    def _match(self, weights: Array, batch: Batch) -> Array:
        probes = self._batch(batch.arrays.get("contexts"), batch.arrays["cues"])
        recalls: Iterator[tuple[slice, Array]]
        if probes.count < batch.count and probes.count * self.item_dim <= BLOCK_NUMBERS:
            # Many items share each probe, so recall it once.
            pairs = Batch(
                self.dtype,
                recalls=(self._recall(weights, probes), self.item_dim),
                items=(batch.arrays["items"], self.item_dim),
            )
            recalls = ((block, pairs.take("recalls", block)) for block in pairs.blocks())
        else:
            recalls = self._recall_blocks(weights, batch, None)
        strengths = np.empty(batch.count, np.result_type(weights, batch.dtype))
        for block, recalled in recalls:
            strengths[block] = np.einsum("ij,ij->i", batch.take("items", block).conj(), recalled)
        require_finite_result(strengths, batch)
        return strengths.reshape(batch.shape)

    def _recall(self, weights: Array, batch: Batch) -> Array:
        out = np.empty((batch.count, self.item_dim), np.result_type(weights, batch.dtype))
        for _, recalled in self._recall_blocks(weights, batch, out):
            require_finite_result(recalled, batch)
        return out.reshape(*batch.shape, self.item_dim)

    def _recall_blocks(
        self, weights: Array, batch: Batch, out: Array | None
    ) -> Iterator[tuple[slice, Array]]:
        """Yield each block with its recalls, which are written into `out` if there is one."""
        runs = _runs(batch)
        for run in runs:
            context = None
            if "contexts" in batch.arrays:
                context = batch.take("contexts", slice(run.start, run.start + 1))[0]
            pairs = _pairs(weights, context)
            for block in batch.blocks(
                width=8 * self.item_dim, work=pairs.size, minimum=256, run=run
            ):
                place = None if out is None else out[block]
                yield block, np.matmul(batch.take("cues", block), pairs, out=place)
        for block in () if runs else self._key_blocks(weights, batch):
            keys = _keys(batch.take("contexts", block), batch.take("cues", block))
            place = None if out is None else out[block]
            yield block, np.matmul(keys, weights[:-1].reshape(-1, self.item_dim), out=place)

    def _state(self) -> State:
        return {"weights": self._weights.snapshot()}

    @classmethod
    def _from_state(cls, state: State) -> MatrixMemory:
        weights = saved_weights(state, 3)
        memory = cls(len(weights) - 1, *weights.shape[1:], dtype=weights.real.dtype)
        memory._weights.restore(weights)
        return memory


def _pairs(weights: Array, context: Array | None) -> Array:
    """Return the matrix from cues to items in one context, or over all of them."""
    pairs: Array = weights[-1]
    if context is not None:
        pairs = (context @ weights[:-1].reshape(len(context), -1)).reshape(pairs.shape)
    return pairs


def _extended(contexts: Array) -> Array:
    return np.hstack([contexts, np.ones((len(contexts), 1), contexts.dtype)])


def _keys(contexts: Array, cues: Array) -> Array:
    """Return the outer product of each context and its cue as a row: the Khatri-Rao product."""
    keys: Array = np.einsum("ni,nj->nij", contexts, cues, order="C")
    return keys.reshape(len(cues), -1)


def _runs(batch: Batch) -> list[slice]:
    """Return the stretches of rows that share a context, or none if they are too short to pay."""
    starts = [0] if batch.count else []
    contexts = batch.arrays.get("contexts")
    if contexts is not None and contexts.size > contexts.shape[-1]:
        for block in batch.blocks(width=64 * contexts.shape[-1]):
            first = max(block.start - 1, 0)
            rows = batch.take("contexts", slice(first, block.stop))
            starts += (first + 1 + np.flatnonzero((rows[1:] != rows[:-1]).any(axis=1))).tolist()
            if len(starts) > max(1, batch.count // _SHORTEST_MEAN_RUN):
                return []
    return [slice(start, stop) for start, stop in pairwise([*starts, batch.count])]
