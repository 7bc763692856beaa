"""The binary memory of Steinbuch and Willshaw."""

from __future__ import annotations

import numpy as np
from numpy.typing import ArrayLike, NDArray

from assocmem import _core
from assocmem._inputs.arrays import as_numbers, as_rows, one_each, read_only
from assocmem._inputs.scalars import check_int
from assocmem._inputs.state import saved_bits
from assocmem._storage import Saveable, State
from assocmem.hashing._base import MAX_DIM


class Lernmatrix(Saveable, saved_as="Lernmatrix"):
    """Maps sparse patterns of 0 and 1 to others, through one bit for each input and output.

    Storing is ``weights |= outer(key, value)``. A cue turns an output on if it has active inputs
    and all of them are linked to that output. So a stored key, or any part of it, recalls all of
    its value's ones, and some spurious ones as the matrix fills.

    Parameters
    ----------
    key_dim, value_dim
        The lengths of the patterns, each at most 2**24.

    Examples
    --------
    >>> matrix = am.Lernmatrix(4, 3)
    >>> matrix.store([[1, 1, 0, 0], [0, 1, 1, 0]], [[1, 0, 0], [0, 0, 1]])
    >>> matrix.recall([1, 0, 0, 0])
    array([ True, False, False])
    """

    def __init__(self, key_dim: int, value_dim: int) -> None:
        self._key_dim = check_int(key_dim, "key_dim", maximum=MAX_DIM)
        self._value_dim = check_int(value_dim, "value_dim", maximum=MAX_DIM)
        self._native = _core.Lernmatrix(self._key_dim, self._value_dim)

    @property
    def key_dim(self) -> int:
        """The length of a key."""
        return self._key_dim

    @property
    def value_dim(self) -> int:
        """The length of a value."""
        return self._value_dim

    @property
    def weights(self) -> NDArray[np.bool_]:
        """A read-only copy of the links, ``(key_dim, value_dim)``. Its mean is the fill."""
        packed = self._state()["links"].view(np.uint8)
        return read_only(np.unpackbits(packed, -1, self._value_dim, bitorder="little").view(bool))

    def store(self, keys: ArrayLike, values: ArrayLike) -> None:
        """Link the ones of each key, ``(n, key_dim)``, to those of its value, ``(n, value_dim)``.

        Both hold booleans, or 0 and 1. A lone pair needs no batch axis, and a lone value serves
        all keys.
        """
        inputs, key_batch = as_rows(
            as_numbers(keys, "keys", keep_bfloat16=True), "keys", self._key_dim
        )
        outputs = as_numbers(values, "values", keep_bfloat16=True)
        outputs = one_each(outputs, "values", key_batch, (self._value_dim,))
        self._native.store(inputs, outputs.reshape(-1, self._value_dim))

    def recall(self, keys: ArrayLike) -> NDArray[np.bool_]:
        """Return the outputs: ``(n, value_dim)``, without n for a lone key."""
        cues, batch_shape = as_rows(
            as_numbers(keys, "keys", keep_bfloat16=True), "keys", self._key_dim
        )
        return self._native.recall(cues).reshape(*batch_shape, self._value_dim)

    def __repr__(self) -> str:
        return f"Lernmatrix({self._key_dim}, {self._value_dim})"

    def _state(self) -> State:
        links = self._native.copy_words().reshape(self._key_dim, -1)
        return {"value_dim": self._value_dim, "links": links}

    @classmethod
    def _from_state(cls, state: State) -> Lernmatrix:
        value_dim = check_int(state["value_dim"], "value_dim")
        links = saved_bits(state, "links", (None,), value_dim)
        matrix = cls.__new__(cls)
        Lernmatrix.__init__(matrix, len(links), value_dim)
        matrix._native.set_words(links)
        return matrix
