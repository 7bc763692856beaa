"""A seeded random rotation for any dimension."""

from __future__ import annotations

from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem import _core
from assocmem._inputs.arrays import Array, float_type
from assocmem._inputs.scalars import check_int, check_seed
from assocmem._storage import Saveable, State
from assocmem.transform._arrays import check_axis, close_out, detached, open_out, read_source
from assocmem.transform._lengths import check_block


class Rotation(Saveable, saved_as="Rotation"):
    """A seeded orthogonal map of `dim` numbers that mixes like a dense random rotation.

    It is three rounds of random sign flips and Hadamard transforms, which take O(dim log dim) time
    and O(dim) memory for any `dim`. Nothing is padded or cropped, so lengths and inner products
    are kept to rounding. The same `dim` and `seed` give the same bits on every machine.

    Parameters
    ----------
    dim : int
        The length of the vectors, from 1 to 2**26.
    seed : int
        Picks the rotation.
    block : int, optional
        A divisor of `dim`. Each run of `block` numbers is then mapped by itself, by
        ``Rotation(block, seed=seed)``, as formats that scale each run separately want.

    Examples
    --------
    >>> rotation = am.Rotation(1000, seed=1)
    >>> spike = np.eye(1000)[7]
    >>> spread = rotation.apply(spike)
    >>> print(np.linalg.norm(spread).round(6), abs(spread).max() < 0.2)
    1.0 True
    >>> np.allclose(rotation.invert(spread), spike)
    True
    """

    def __init__(self, dim: int, *, seed: int = 0, block: int | None = None) -> None:
        dim = check_int(dim, "dim", maximum=_core.Rotation.max_dim)
        self._block = None if block is None else check_block(block, dim, "dim")
        self._native = _core.Rotation(dim, check_seed(seed), self._block or dim)

    @property
    def dim(self) -> int:
        """The length of the vectors."""
        return self._native.dim

    @property
    def seed(self) -> int:
        """The seed that picked the rotation."""
        return self._native.seed

    @property
    def block(self) -> int | None:
        """The length of the runs that are mapped separately, or None."""
        return self._block

    def apply(self, x: ArrayLike, axis: int = -1, *, out: Any = None) -> Array:
        """Return ``x @ Q.T``, where Q is this rotation's matrix.

        Parameters
        ----------
        x : array_like, shape (..., dim)
            Real vectors, or a CPU tensor of them.
        axis : int
            The axis along which the vectors lie, if it is not the last.
        out : ndarray or CPU tensor, optional
            Takes the result, whose shape and dtype it must have. ``out=x`` works in place.

        Returns
        -------
        ndarray
            The shape of `x`: float32 for float32, float16 and bfloat16, and otherwise float64.
            It is `out` itself if that was given.

        Examples
        --------
        >>> am.Rotation(80).apply(np.ones((5, 80), np.float32)).shape
        (5, 80)
        """
        result = self._native.rotate_dense(x, out, True) if axis == -1 else None
        return self._rotate(x, "x", axis, out, True) if result is None else result

    def invert(self, y: ArrayLike, axis: int = -1, *, out: Any = None) -> Array:
        """Return ``y @ Q``, which undoes `apply`. Shapes, types, `axis` and `out` are as there.

        Examples
        --------
        >>> rotation = am.Rotation(3)
        >>> rotation.invert(rotation.apply([1, 2, 3])).round(6)
        array([1., 2., 3.])
        """
        result = self._native.rotate_dense(y, out, False) if axis == -1 else None
        return self._rotate(y, "y", axis, out, False) if result is None else result

    def _rotate(self, x: Any, name: str, axis: int, out: Any, forward: bool) -> Array:
        """Check and convert what the dense call did not take, and call the core once."""
        source = read_source(x, name)
        axis = check_axis(axis, source.ndim or 1)
        if source.shape == (0,):
            source, axis = source.reshape(0, self.dim), 1
        if source.shape[axis : axis + 1] != (self.dim,):
            place = "a last axis" if axis >= source.ndim - 1 else f"an axis {axis}"
            raise ValueError(
                f"{name} must have {place} of length {self.dim}, got shape {source.shape}"
            )
        if out is None:
            destination = np.empty(source.shape, float_type(source))
        else:
            destination = open_out(out, source.shape, float_type(source))
            source = detached(source, destination)
        self._native.rotate_strided(source, destination, axis, forward)
        return close_out(destination, out)

    def __repr__(self) -> str:
        block = "" if self.block is None else f", block={self.block}"
        return f"Rotation({self.dim}, seed={self.seed}{block})"

    def _state(self) -> State:
        state = {"dim": self.dim, "seed": self.seed}
        return state if self.block is None else state | {"block": self.block}
