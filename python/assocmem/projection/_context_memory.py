"""A memory whose contexts are operators on the cues."""

from __future__ import annotations

from collections.abc import Iterable
from functools import partial
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, DTypeLike

from assocmem._inputs.arrays import (
    Array,
)
from assocmem._inputs.blocks import BLOCK_NUMBERS
from assocmem._inputs.scalars import check_int
from assocmem._storage import Saveable, State
from assocmem.projection._batch import Batch
from assocmem.projection._subspace import Projector, Subspace, projector_of
from assocmem.projection._weights import (
    LockedWeights,
    add_product,
    require_finite_result,
    saved_weights,
)
from assocmem.transform import Rotation

Context = Subspace | Rotation | None
Operator = Projector | Rotation | None
Route = Literal["cues", "weights", "coordinates"]


class ContextMemory(Saveable, saved_as="ContextMemory"):
    """One matrix of associations, whose cues are seen through a context ``V``.

    Storing adds ``b (V a)*`` to the matrix ``M``, and recall gives ``M V a``. A context is a
    `Subspace` (``V`` projects on it), an `assocmem.Rotation`, or None for the identity. Vectors lie
    along the last axis, and batches broadcast.

    Parameters
    ----------
    cue_dim, item_dim : int
        The memory has ``cue_dim * item_dim`` weights, at most ``2 ** 31``.
    dtype
        float64, or float32 for half the memory and faster products, whatever the input's type.

    Examples
    --------
    >>> book = am.Codebook.random(["bank", "shore", "money"], 64)
    >>> river, city = am.Rotation(64, seed=1), am.Rotation(64, seed=2)
    >>> memory = am.projection.ContextMemory(64, 64)
    >>> memory.store(book["bank"], book["shore"], river)
    >>> memory.store(book["bank"], book["money"], city)
    >>> book.nearest(memory.recall(book["bank"], river))
    'shore'
    """

    def __init__(self, cue_dim: int, item_dim: int, *, dtype: DTypeLike = np.float64) -> None:
        self._cue_dim = check_int(cue_dim, "cue_dim")
        self._item_dim = check_int(item_dim, "item_dim")
        self._weights = LockedWeights(self._item_dim, self._cue_dim, dtype=dtype)

    @property
    def cue_dim(self) -> int:
        """The number of entries in a cue, and the `dim` of every context."""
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
        """A copy of the matrix ``M``, shape ``(item_dim, cue_dim)``."""
        return self._weights.snapshot()

    def store(self, cues: ArrayLike, items: ArrayLike, context: Context = None) -> None:
        """Add ``b (V a)*`` for each cue ``a`` and item ``b`` of the batch."""
        operator = self._operator(context)
        batch = Batch(self.dtype, cues=(cues, self.cue_dim), items=(items, self.item_dim))
        self._weights.add(batch, partial(self._store, operator), is_complex=_is_complex(operator))

    def recall(self, cues: ArrayLike, context: Context = None) -> Array:
        """Return ``M V a`` for each cue ``a``, shape ``(..., item_dim)``.

        Within one subspace this is ``sum_i <a_i| V |a> b_i`` over the stored pairs.
        """
        operator = self._operator(context)
        batch = Batch(self.dtype, cues=(cues, self.cue_dim))
        return self._weights.read(batch, partial(self._recall, operator))

    def __repr__(self) -> str:
        return f"ContextMemory({self.cue_dim}, {self.item_dim}, dtype={self.dtype.name!r})"

    def _operator(self, context: Context) -> Operator:
        if context is None:
            return None
        if not isinstance(context, (Subspace, Rotation)):
            raise TypeError(
                f"context must be a Subspace, a Rotation or None, got {type(context).__name__}"
            )
        if context.dim != self.cue_dim:
            raise ValueError(f"context must have the cues' dim {self.cue_dim}, got {context.dim}")
        return projector_of(context) if isinstance(context, Subspace) else context

    def _store(self, context: Operator, weights: Array, batch: Batch) -> None:
        route = self._route(context, batch)
        if route == "coordinates":
            assert isinstance(context, Projector)
            pairs = np.zeros((self.item_dim, len(context.rows)), weights.dtype)
            for block in batch.blocks(
                width=len(context.rows), work=len(context.rows) * sum(weights.shape)
            ):
                inside = context.coordinates(batch.take("cues", block))
                add_product(pairs, batch.take("items", block).T, inside.conj())
            add_product(weights, pairs, context.rows.conj())
        elif route == "weights":
            pairs = np.zeros_like(weights)
            self._store(None, pairs, batch)
            weights += _apply(context, pairs.conj()).conj()
        else:
            for block in self._blocks(context, batch):
                seen = _apply(context, batch.take("cues", block))
                add_product(weights, batch.take("items", block).T, seen.conj())

    def _recall(self, context: Operator, weights: Array, batch: Batch) -> Array:
        route = self._route(context, batch)
        dtype = np.result_type(weights, batch.dtype, np.complex64 if _is_complex(context) else bool)
        if route == "weights":
            turned = _apply(context, weights.conj(), adjoint=True).conj()
            return self._recall(None, turned.astype(dtype, copy=False), batch)
        out = np.empty((batch.count, self.item_dim), dtype)
        if route == "coordinates":
            assert isinstance(context, Projector)
            pairs = context.rows @ weights.T
            for block in batch.blocks(
                width=len(context.rows), work=len(context.rows) * sum(weights.shape)
            ):
                inside = context.coordinates(batch.take("cues", block))
                require_finite_result(np.matmul(inside, pairs, out=out[block]), batch)
        else:
            for block in self._blocks(context, batch):
                np.matmul(_apply(context, batch.take("cues", block)), weights.T, out=out[block])
                require_finite_result(out[block], batch)
        return out.reshape(*batch.shape, self.item_dim)

    def _route(self, context: Operator, batch: Batch) -> Route:
        """Choose the order of products that takes the least work.

        A context can act on each cue, or once on the weights; a thin subspace does best to stay in
        its own coordinates. An order whose intermediate would outgrow a block is ruled out.
        """
        if context is None:
            return "cues"
        size, count = self._work(None), batch.count
        costs: dict[Route, int] = {"cues": count * self._work(context)}
        if size <= BLOCK_NUMBERS:
            costs["weights"] = count * size + self.item_dim * (self._work(context) - size)
        if isinstance(context, Projector) and not context.complement:
            if not len(context.rows):
                batch.require_finite()  # No product would carry a NaN to the result.
            elif len(context.rows) * self.item_dim <= BLOCK_NUMBERS:
                costs["coordinates"] = len(context.rows) * (
                    count * (self.cue_dim + self.item_dim) + size
                )
        return min(costs, key=costs.__getitem__)

    def _blocks(self, context: Operator, batch: Batch) -> Iterable[slice]:
        return batch.blocks(
            width=8 * max(self.cue_dim, self.item_dim), work=self._work(context), minimum=1024
        )

    def _work(self, context: Operator) -> int:
        """Return the multiply-adds for one cue, or what a rotation is worth in them."""
        if isinstance(context, Projector):
            return self.cue_dim * (self.item_dim + 2 * len(context.rows))
        return self.cue_dim * (self.item_dim + (0 if context is None else 64))

    def _state(self) -> State:
        return {"weights": self.weights}

    @classmethod
    def _from_state(cls, state: State) -> ContextMemory:
        weights = saved_weights(state, 2)
        memory = cls(*weights.shape[::-1], dtype=weights.real.dtype)
        memory._weights.restore(weights)
        return memory


def _is_complex(context: Operator) -> bool:
    return isinstance(context, Projector) and context.rows.dtype.kind == "c"


def _apply(context: Operator, rows: Array, *, adjoint: bool = False) -> Array:
    if context is None:
        return rows
    if isinstance(context, Projector):
        return context.apply(rows)
    turn = context.invert if adjoint else context.apply
    return turn(rows.real) + 1j * turn(rows.imag) if rows.dtype.kind == "c" else turn(rows)
