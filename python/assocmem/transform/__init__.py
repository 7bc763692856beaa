"""The fast Walsh-Hadamard transform, and a random rotation for any dimension."""

from __future__ import annotations

from typing import Any, Literal

from numpy.typing import ArrayLike

from assocmem import _core
from assocmem._inputs.arrays import Array
from assocmem._inputs.scalars import check_choice, check_int, check_seed
from assocmem._storage import Saveable, State
from assocmem.transform import _driver

__all__ = ["Rotation", "fwht", "ifwht"]

Norm = Literal["backward", "ortho", "forward"] | None
Ordering = Literal["natural", "sequency", "dyadic"]

# The power of sqrt(n) that divides the forward transform. The inverse takes the rest of 2.
_POWERS = {"backward": 0, "ortho": 1, "forward": 2}


def _power(norm: Norm) -> int:
    return 0 if norm is None else _POWERS[check_choice(norm, "norm", _POWERS)]


def fwht(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    *,
    ordering: Ordering = "natural",
    out: Any = None,
) -> Array:
    """Return the Walsh-Hadamard transform of `x` along one axis.

    In natural order, ``y[k] = sum(x[j] * (-1) ** popcount(j & k) for j in range(n))``, which is
    ``x @ scipy.linalg.hadamard(n)``. It takes n log2(n) additions.

    Parameters
    ----------
    x : array_like
        Numbers of any shape and layout, or a CPU tensor.
    n : int, optional
        The length of the transform, a power of two. `x` is cropped or padded with zeros to it.
        By default it is the length of `axis`.
    axis : int
        The axis to transform.
    norm : {"backward", "ortho", "forward"}
        The direction that is divided by n, as in `numpy.fft`. "ortho" divides both by sqrt(n).
    ordering : {"natural", "sequency", "dyadic"}
        The order of the coefficients. In sequency order, function k changes sign k times.
        Dyadic order is natural order with the bits of the index reversed.
    out : ndarray or CPU tensor, optional
        Takes the result, whose shape and dtype it must have. ``out=x`` works in place.

    Returns
    -------
    ndarray
        The shape of `x`, with n along `axis`; `out` itself if it was given. float32, float64,
        complex64 and complex128 keep their type, and float16 gives float32. Integers and booleans
        give exact int64 if `norm` leaves this direction unscaled, and float64 otherwise.

    Raises
    ------
    ValueError
        If the length is not a power of two.
    OverflowError
        If an exact result might not fit int64.

    Examples
    --------
    >>> am.fwht([1, 0, 1, 0, 0, 1, 1, 0])
    array([ 4,  2,  0, -2,  0,  2,  0,  2])
    >>> am.fwht([19, -1, 11, -9, -7, 13, -15, 5], norm="forward", ordering="sequency")
    array([ 2.,  3.,  0.,  4.,  0.,  0., 10.,  0.])
    """
    power = 0 if norm == "backward" else _power(norm)
    if n is None and ordering == "natural":
        result = _core.transform_floats(x, out, axis, power)
        if result is not None:
            return result
    return _driver.transform(x, n, axis, power, ordering, out)


def ifwht(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    *,
    ordering: Ordering = "natural",
    out: Any = None,
) -> Array:
    """Return the inverse of `fwht` with the same `norm` and `ordering`.

    By default that is ``x @ scipy.linalg.hadamard(n) / n``. The parameters, the result and the
    errors are those of `fwht`.

    Examples
    --------
    >>> am.ifwht([4, 2, 0, -2, 0, 2, 0, 2])
    array([1., 0., 1., 0., 0., 1., 1., 0.])
    """
    # The matrix is symmetric in all three orderings, so only the scale differs.
    power = 2 if norm == "backward" else 2 - _power(norm)
    if n is None and ordering == "natural":
        result = _core.transform_floats(x, out, axis, power)
        if result is not None:
            return result
    return _driver.transform(x, n, axis, power, ordering, out)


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

    def __init__(self, dim: int, *, seed: int = 0) -> None:
        dim = check_int(dim, "dim", maximum=_core.Rotation.max_dim)
        self._native = _core.Rotation(dim, check_seed(seed))

    @property
    def dim(self) -> int:
        """The length of the vectors."""
        return self._native.dim

    @property
    def seed(self) -> int:
        """The seed that picked the rotation."""
        return self._native.seed

    def apply(self, x: ArrayLike, *, out: Any = None) -> Array:
        """Return ``x @ Q.T``, where Q is this rotation's matrix.

        Parameters
        ----------
        x : array_like, shape (..., dim)
            Real vectors, or a CPU tensor of them.
        out : ndarray or CPU tensor, optional
            Takes the result, whose shape and dtype it must have. ``out=x`` works in place.

        Returns
        -------
        ndarray, shape (..., dim)
            float32 for float32 and float16, and otherwise float64; `out` itself if it was given.

        Examples
        --------
        >>> am.Rotation(80).apply(np.ones((5, 80), np.float32)).shape
        (5, 80)
        """
        result = self._native.apply(x, out)
        if result is not None:
            return result
        return _driver.rotate(self._native.apply, self.dim, x, "x", out)

    def invert(self, y: ArrayLike, *, out: Any = None) -> Array:
        """Return ``y @ Q``, which undoes `apply`. Shapes, types and `out` are as there.

        Examples
        --------
        >>> rotation = am.Rotation(3)
        >>> rotation.invert(rotation.apply([1, 2, 3])).round(6)
        array([1., 2., 3.])
        """
        result = self._native.invert(y, out)
        if result is not None:
            return result
        return _driver.rotate(self._native.invert, self.dim, y, "y", out)

    def __repr__(self) -> str:
        return f"Rotation({self.dim}, seed={self.seed})"

    def _state(self) -> State:
        return {"dim": self.dim, "seed": self.seed}
