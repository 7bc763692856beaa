"""The memory of quantised vectors."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocmem import _core
from assocmem._inputs.arrays import Array, as_numbers, one_each
from assocmem._inputs.ids import Id, Ids, is_lone, read_id, read_ids
from assocmem._inputs.scalars import check_choice, check_flag, check_int, check_seed
from assocmem._inputs.state import pack_ids, saved_array, saved_ids
from assocmem._storage import Saveable, State, adoptable

METRICS = ("cosine", "dot", "euclidean")  # in the order of the core's enum
MAX_DIM = 65536

Metric = Literal["cosine", "dot", "euclidean"]
IdsLike = Id | Iterable[Id] | ArrayLike


class VectorMemory(Saveable, saved_as="VectorMemory"):
    """Keeps vectors under ids in a few bits for each dimension, and recalls a query's nearest.

    There is no training step. Each vector is rotated, and its difference from a centre that the
    memory finds itself is quantised. A search scans the sign bits of all vectors, and scores in
    full those that an error bound cannot rule out.

    Parameters
    ----------
    dim
        The length of a vector, at most 65,536.
    bits
        For each dimension: 1, 2, 4 or 8.
    metric
        ``"cosine"`` keeps only directions. ``"dot"`` also ranks by the highest score, and
        ``"euclidean"`` by the least distance.
    seed
        Fixes the rotation.
    center
        Whether to find centres. Without them a vector's code depends on nothing that was stored
        before it, which suits only vectors that are already spread about the origin.

    Examples
    --------
    >>> memory = am.VectorMemory(3)
    >>> memory.store(["east", "north", "up"], [[1, 0, 0], [0, 1, 0], [0, 0, 1]])
    >>> ids, scores = memory.recall([0.8, 0.6, 0], k=2)
    >>> ids.tolist(), scores.round(1)
    (['east', 'north'], array([0.8, 0.6], dtype=float32))
    """

    def __init__(
        self,
        dim: int,
        *,
        bits: int = 4,
        metric: Metric = "cosine",
        seed: int = 0,
        center: bool = True,
    ) -> None:
        self._dim = check_int(dim, "dim", maximum=MAX_DIM)
        self._bits = check_int(bits, "bits")
        self._metric = metric
        self._seed = check_seed(seed)
        self._center = check_flag(center, "center")
        index = METRICS.index(check_choice(metric, "metric", METRICS))
        self._native = _core.VectorMemory(self._dim, self._bits, index, self._seed, self._center)

    @property
    def dim(self) -> int:
        """The length of a vector."""
        return self._dim

    @property
    def bits(self) -> int:
        """The bits for each dimension."""
        return self._bits

    @property
    def metric(self) -> Metric:
        """What a score is: ``"cosine"``, ``"dot"`` or ``"euclidean"``."""
        return self._metric

    @property
    def seed(self) -> int:
        """The seed of the rotation."""
        return self._seed

    @property
    def center(self) -> bool:
        """Whether the memory finds centres."""
        return self._center

    @property
    def nbytes(self) -> int:
        """The bytes that codes, ids and centres take, with the room that is kept for more."""
        return self._native.nbytes()

    @property
    def ids(self) -> NDArray[Any]:
        """All the ids, in no particular order: int64, or objects if any is a str."""
        return self._native.ids()

    def store(self, ids: IdsLike, vectors: ArrayLike) -> None:
        """Keep each vector under its id, in place of any that the id had.

        Parameters
        ----------
        ids
            An int or a str, or a sequence of them. Of repeated ids the last one counts.
        vectors
            Shape ``(n, dim)``, or ``(dim,)`` for one. They are finite. For the cosine none is
            zero, and for the other metrics a length is zero or from 1e-15 to 1e15.
        """
        if self._native.store_plain(ids, vectors):
            return
        given, rows = _read(ids, "ids"), self._vectors(vectors, "vectors")
        if rows.ndim > 2:
            raise ValueError(f"vectors must have shape (n, {self._dim}), got shape {rows.shape}")
        if rows.ndim == 1 and _shape(given):
            rows = one_each(rows, "vectors", _shape(given), rows.shape)
        self._native.store(given, rows)

    def recall(
        self, queries: ArrayLike, k: int = 10, *, among: IdsLike | None = None
    ) -> tuple[NDArray[Any], NDArray[np.float32]]:
        """Return the ids of each query's `k` nearest vectors, and their scores, best first.

        Parameters
        ----------
        queries
            Shape ``(n, dim)``, or ``(dim,)`` for one.
        k
            Fewer are returned if there are fewer candidates.
        among
            Search only these ids. An unknown one raises `KeyError`; `contains` finds those.

        Returns
        -------
        ids
            Shape ``(n, k)``, or ``(k,)`` for one query: int64, or objects if the memory has a str.
        scores
            Estimates of the cosine, the dot product or the distance. Equal ones are in the order
            of their ids.

        Examples
        --------
        >>> memory = am.VectorMemory(2, metric="euclidean")
        >>> memory.store([1, 2, 3], [[0, 0], [3, 4], [6, 8]])
        >>> ids, distances = memory.recall([0, 0], among=[2, 3])
        >>> ids, distances.round()
        (array([2, 3]), array([ 5., 10.], dtype=float32))
        """
        allowed = None if among is None else _read(among, "among", ordered=False)
        return self._native.recall(self._vectors(queries, "queries"), check_int(k, "k"), allowed)

    def score(self, queries: ArrayLike, ids: IdsLike) -> NDArray[np.float32]:
        """Return the score that `recall` would give each id: ``(n queries, n ids)``.

        A lone query or a lone id drops its axis. An unknown id raises `KeyError`.
        """
        rows, given = self._vectors(queries, "queries"), _read(ids, "ids")
        scores = self._native.score(rows, given)
        return scores.reshape(rows.shape[:-1] + _shape(given))[()]

    def remove(self, ids: IdsLike) -> None:
        """Forget these ids, and reuse their room. If one is unknown, `KeyError` keeps them all."""
        self._native.remove(_read(ids, "ids", ordered=False))

    def contains(self, ids: IdsLike) -> NDArray[np.bool_]:
        """Tell for each id whether the memory has it."""
        given = _read(ids, "ids")
        return self._native.contains(given).reshape(_shape(given))[()]

    def merge(self, other: VectorMemory) -> None:
        """Add the vectors of a memory with the same arguments, with no further loss.

        Where both have an id, the vector of `other` wins.
        """
        if not isinstance(other, VectorMemory):
            raise TypeError(f"other must be a VectorMemory, got {type(other).__name__}")
        if arguments(other) != arguments(self):
            raise ValueError(f"other must have the same arguments as {self!r}, got {other!r}")
        self._native.merge(other._native)

    def __getitem__(self, ids: IdsLike) -> NDArray[np.float32]:
        """Return the vectors as their codes give them back: ``(n, dim)``, or ``(dim,)`` for one.

        For the cosine they stand for vectors of length 1. An unknown id raises `KeyError`.
        """
        given = _read(ids, "ids")
        return self._native.reconstruct(given).reshape(*_shape(given), self._dim)

    def __len__(self) -> int:
        return self._native.size()

    def __contains__(self, id: object) -> bool:
        return bool(self._native.contains(read_id(id, "id")))

    def __iter__(self) -> Iterator[Id]:
        listed: list[Id] = self.ids.tolist()
        return iter(listed)

    def __sizeof__(self) -> int:
        return self.nbytes  # Dask reads this, and so sends tasks to a shard, not the shard to them.

    def __repr__(self) -> str:
        center = "" if self._center else ", center=False"
        return (
            f"VectorMemory({self._dim}, bits={self._bits}, metric={self._metric!r}, "
            f"seed={self._seed}{center})"
        )

    def _vectors(self, vectors: ArrayLike, name: str) -> Array:
        array = as_numbers(vectors, name, keep_bfloat16=True)
        if array.shape[-1:] == (self._dim,):
            return array
        if array.shape == (0,):
            return array.reshape(0, self._dim)
        raise ValueError(
            f"{name} must have a last axis of length {self._dim}, got shape {array.shape}"
        )

    def _state(self) -> State:
        contents = self._native.contents()
        ids = pack_ids(contents.pop("ids"), "id_")
        return arguments(self) | contents | ids

    @classmethod
    def _from_state(cls, state: State) -> VectorMemory:
        memory = cls.__new__(cls)
        VectorMemory.__init__(memory, **{name: state[name] for name in _ARGUMENTS})
        contents = {
            name: saved_array(state, name, dtype, (None,)) for name, dtype in _ARRAYS.items()
        }
        memory._native = memory._native.with_contents(
            contents
            | {name: adoptable(contents[name]) for name in ("coarse", "fine")}
            | {"current": check_int(state["current"], "current", minimum=0)}
            | {"ids": saved_ids(state, "id_")}
        )
        return memory


_ARGUMENTS = ("dim", "bits", "metric", "seed", "center")
_ARRAYS = {
    "counts": np.int64,
    "centres": np.float32,
    "residuals": np.float32,
    "statistics": np.float32,
    "coarse": np.uint32,
    "fine": np.uint8,
}


def arguments(memory: VectorMemory) -> dict[str, Any]:
    """Return the arguments that make an empty memory which can merge with this one."""
    return {name: getattr(memory, name) for name in _ARGUMENTS}


def _read(ids: Any, name: str, *, ordered: bool = True) -> Id | Ids:
    """Return a lone id or a batch for the core, which checks plain ints, strs and lists."""
    if type(ids) in (int, str):
        return ids  # type: ignore[no-any-return]
    if is_lone(ids):
        return read_id(ids, name)
    return read_ids(ids, name, ordered=ordered, checked=False)


def _shape(ids: Id | Ids) -> tuple[int, ...]:
    return () if isinstance(ids, (int, str)) else (len(ids),)
