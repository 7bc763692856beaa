"""The fast Walsh-Hadamard transform."""

from __future__ import annotations

from typing import Any, Literal

import numpy as np
from numpy.typing import ArrayLike

from assocmem import _core
from assocmem._inputs.arrays import Array, as_array, float_type
from assocmem._inputs.scalars import check_choice, check_int
from assocmem.transform._arrays import check_axis, close_out, detached, open_out, read_source
from assocmem.transform._lengths import plan

Norm = Literal["backward", "ortho", "forward"] | None
Ordering = Literal["natural", "sequency", "dyadic"]

_POWERS = {"backward": 0, "ortho": 1, "forward": 2}
_ORDERINGS = ("natural", "sequency", "dyadic")  # in the core's order


def norm_power(norm: Norm) -> int:
    """Return the power of sqrt(n) that divides the transform. The inverse takes the rest of 2."""
    return 0 if norm is None else _POWERS[check_choice(norm, "norm", _POWERS)]


def fwht(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    *,
    ordering: Ordering = "natural",
    block: int | None = None,
    factor: int | ArrayLike | None = None,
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
        The length to which `axis` is cropped, or padded with zeros. By default it stays as it is.
        Without `block` and `factor`, it must be a power of two.
    axis : int
        The axis to transform.
    norm : {"backward", "ortho", "forward"}
        The direction that is divided by n, as in `numpy.fft`. "ortho" divides both by sqrt(n).
    ordering : {"natural", "sequency", "dyadic"}
        The order of the coefficients. In sequency order, function k changes sign k times.
        Dyadic order is natural order with the bits of the index reversed.
    block : int, optional
        Transforms each run of `block` numbers along the axis by itself. It must divide the length,
        and takes its place in `norm` and `factor`.
    factor : int or array_like, optional
        For a length of m times a power of two: the order m of a Hadamard matrix to build, at most
        1,024, or an m by m matrix H of +1 and -1 with orthogonal rows. The result is
        ``x @ np.kron(H, scipy.linalg.hadamard(n // m)).T``, and needs the natural ordering.
    out : ndarray or CPU tensor, optional
        Takes the result, whose shape and dtype it must have. ``out=x`` works in place.

    Returns
    -------
    ndarray
        The shape of `x`, with n along `axis`; `out` itself if it was given. float32, float64,
        complex64 and complex128 keep their type, and float16 and bfloat16 give float32. Integers
        and booleans give exact int64 if `norm` leaves this direction unscaled, and else float64.

    Raises
    ------
    ValueError
        If the length is not a power of two, times the order of any `factor`. The message names a
        factor that fits, where there is one.
    OverflowError
        If an exact result might not fit int64.

    Examples
    --------
    >>> am.fwht([1, 0, 1, 0, 0, 1, 1, 0])
    array([ 4,  2,  0, -2,  0,  2,  0,  2])
    >>> am.fwht([19, -1, 11, -9, -7, 13, -15, 5], norm="forward", ordering="sequency")
    array([ 2.,  3.,  0.,  4.,  0.,  0., 10.,  0.])
    >>> am.fwht([1, 2, 3, 4, 5, 6], block=2)
    array([ 3, -1,  7, -1, 11, -1])
    >>> am.fwht(np.ones((5, 3584), np.float32), norm="ortho", factor=28).shape
    (5, 3584)
    """
    power = 0 if norm == "backward" else norm_power(norm)
    if n is None and factor is None and ordering == "natural":
        result = _core.transform_dense(x, out, axis, block, power)
        if result is not None:
            return result
    return _transform(x, n, axis, power, ordering, block, factor, out, transposed=False)


def ifwht(
    x: ArrayLike,
    n: int | None = None,
    axis: int = -1,
    norm: Norm = "backward",
    *,
    ordering: Ordering = "natural",
    block: int | None = None,
    factor: int | ArrayLike | None = None,
    out: Any = None,
) -> Array:
    """Return the inverse of `fwht` with the same `norm`, `ordering`, `block` and `factor`.

    By default that is ``x @ scipy.linalg.hadamard(n) / n``. The parameters, the result and the
    errors are those of `fwht`.

    Examples
    --------
    >>> am.ifwht([4, 2, 0, -2, 0, 2, 0, 2])
    array([1., 0., 1., 0., 0., 1., 1., 0.])
    """
    # Sylvester's matrix is symmetric in all three orderings. Only a factor needs transposing.
    power = 2 if norm == "backward" else 2 - norm_power(norm)
    if n is None and factor is None and ordering == "natural":
        result = _core.transform_dense(x, out, axis, block, power)
        if result is not None:
            return result
    return _transform(x, n, axis, power, ordering, block, factor, out, transposed=True)


def _transform(
    x: Any,
    n: int | None,
    axis: int,
    power: int,
    ordering: str,
    block: int | None,
    factor: Any,
    out: Any,
    *,
    transposed: bool,
) -> Array:
    """Check and convert what the dense call did not take, and call the core once."""
    check_choice(ordering, "ordering", _ORDERINGS)
    if factor is not None and ordering != "natural":
        raise ValueError(f"ordering must be 'natural' with a factor, got {ordering!r}")
    source = read_source(x, "x", allow_complex=True)
    axis = check_axis(axis, source.ndim)
    length = source.shape[axis] if n is None else check_int(n, "n")
    name = "the length of the axis" if n is None else "n"
    block, native = plan(length, block, factor, transposed, name)

    before = (slice(None),) * axis
    source = source[(*before, slice(length))]
    shape = (*source.shape[:axis], length, *source.shape[axis + 1 :])
    exact = power == 0 and source.dtype.kind in "biu"
    if exact:
        _require_sums_fit(source, axis, block)
    dtype = np.dtype(np.int64) if exact else float_type(source)
    if out is None:
        destination = np.empty_like(source, dtype, shape=shape)
    else:
        destination = open_out(out, shape, dtype)
        source = detached(source, destination)
    if source.shape != shape:
        destination[(*before, slice(source.shape[axis]))] = as_array(source, "x")
        destination[(*before, slice(source.shape[axis], None))] = 0
        source = destination
    _core.transform_strided(
        source, destination, axis, block, native, power, _ORDERINGS.index(ordering)
    )
    return close_out(destination, out)


def _require_sums_fit(integers: Array, axis: int, block: int) -> None:
    """Refuse integers whose magnitudes add up to more than int64 holds, in any block."""
    if integers.size == 0 or block << 8 * integers.itemsize < 2**63:
        return
    if block * max(-int(integers.min()), int(integers.max())) < 2**63:
        return
    # Sums of the two halves of each magnitude are exact.
    magnitudes = np.abs(integers).astype(np.uint64)
    starts = np.arange(0, integers.shape[axis], block)
    low = np.add.reduceat(magnitudes & 0xFFFFFFFF, starts, axis)
    high = np.add.reduceat(magnitudes >> 32, starts, axis)
    if (high + (low >> 32)).max() >= 2**31:
        raise OverflowError(
            "the transform of x might not fit int64, since its magnitudes add up to 2**63 or "
            "more: convert x to float64"
        )
