"""The transform and the rotation of whatever the core does not take as it is."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from assocmem import _core
from assocmem._arguments import check_choice, check_int
from assocmem._arrays import Array, as_numbers, contiguous
from assocmem._destination import as_destination, detached, pieces

# Writes from a dense array to a dense array or to a new one, and returns None for other layouts.
Kernel = Callable[[Array, Array | None], Array | None]

_ORDERINGS = ("natural", "sequency", "dyadic")
_INT64 = np.dtype(np.int64)
_INT64_MAX = 2**63 - 1
_PIECE_LENGTH = 2**14


def transform(x: Any, n: int | None, axis: int, power: int, ordering: str, out: Any) -> Array:
    """Return the transform, divided by sqrt(n) to the given power."""
    check_choice(ordering, "ordering", _ORDERINGS)
    source = as_numbers(x, "x", allow_complex=True)
    axis = check_int(axis, "axis", minimum=-_INT64_MAX)
    if not -source.ndim <= axis < source.ndim:
        raise np.exceptions.AxisError(axis, source.ndim)
    axis %= source.ndim
    length = _check_length(source.shape[axis], n)
    if length < source.shape[axis]:
        source = source[_along(axis, slice(length))]
    shape = (*source.shape[:axis], length, *source.shape[axis + 1 :])
    exact = power == 0 and source.dtype.kind in "biu"
    dtype = _INT64 if exact else _float_type(source, "x")
    result = (
        np.empty_like(source, dtype, shape=shape)
        if out is None
        else as_destination(out, shape, dtype)
    )
    if exact:
        _require_sums_fit(source, axis)

    destination = result
    if not result.flags.c_contiguous:
        # Axes in the order of memory make any transposed array a dense one.
        order = sorted(range(result.ndim), key=lambda i: -abs(result.strides[i]))
        source, destination, axis = (
            source.transpose(order),
            result.transpose(order),
            order.index(axis),
        )
    if ordering == "natural":
        _fill_natural(source, destination, axis, power)
    else:
        natural = np.empty(destination.shape, dtype)
        _fill_natural(source, natural, axis, power)
        by_sequency = ordering == "sequency"
        if _core.reorder_transform(natural, destination, axis, by_sequency) is None:
            ordered = np.empty_like(natural)
            _core.reorder_transform(natural, ordered, axis, by_sequency)
            destination[...] = ordered
    return result if out is None else out


def rotate(kernel: Kernel, dim: int, x: Any, name: str, out: Any) -> Array:
    """Return `kernel` of the vectors along the last axis of `x`."""
    source = as_numbers(x, name)
    if source.shape == (0,):
        source = source.reshape(0, dim)
    if source.shape[-1:] != (dim,):
        raise ValueError(f"{name} must have a last axis of length {dim}, got shape {source.shape}")
    dtype = _float_type(source, name)
    result = (
        np.empty(source.shape, dtype) if out is None else as_destination(out, source.shape, dtype)
    )
    if kernel(source, result) is None:
        _fill_by_pieces(kernel, detached(source, result), result, source.ndim - 1)
    return result if out is None else out


def _check_length(present: int, n: int | None) -> int:
    length = present if n is None else check_int(n, "n")
    if length.bit_count() != 1:
        raise ValueError(
            f"{'the length of the axis' if n is None else 'n'} must be a power of two, "
            f"got {length}: pad with n={1 << max(0, length - 1).bit_length()}, "
            "or use Rotation, which takes any length"
        )
    return length


def _float_type(array: Array, name: str) -> np.dtype[Any]:
    if array.dtype.kind in "biu":
        return np.dtype(np.float64)
    if array.dtype.char in "gG":
        raise TypeError(f"{name} must have at most double precision, got dtype {array.dtype}")
    return np.promote_types(array.dtype, np.float32)


def _require_sums_fit(integers: Array, axis: int) -> None:
    """Refuse integers whose magnitudes along `axis` add up to more than int64 holds."""
    length = integers.shape[axis]
    if integers.size == 0 or length << 8 * integers.itemsize <= _INT64_MAX:
        return
    if length * max(-int(integers.min()), int(integers.max())) <= _INT64_MAX:
        return
    # Sums of the two halves of each magnitude are exact.
    magnitudes = np.abs(integers).astype(np.uint64)
    low = (magnitudes & 0xFFFFFFFF).sum(axis, keepdims=True)
    high = (magnitudes >> 32).sum(axis, keepdims=True)
    if (high + (low >> 32)).max() >= 2**31:
        raise OverflowError(
            "the transform of x might not fit int64, since its magnitudes add up to 2**63 or "
            "more: convert x to float64"
        )


def _along(axis: int, part: slice) -> tuple[slice, ...]:
    return (*[slice(None)] * axis, part)


def _natural_kernel(dtype: np.dtype[Any], axis: int, power: int) -> Kernel:
    if dtype.kind == "i":
        return lambda x, out: _core.transform_integers(x, out, axis)
    return lambda x, out: _core.transform_floats(x, out, axis, power)


def _fill_natural(source: Array, destination: Array, axis: int, power: int) -> None:
    kernel = _natural_kernel(destination.dtype, axis, power)
    if kernel(source, destination) is not None or destination.size == 0:
        return
    present, length = source.shape[axis], destination.shape[axis]
    destination[_along(axis, slice(present))] = detached(source, destination)
    destination[_along(axis, slice(present, None))] = 0
    if kernel(destination, destination) is not None:
        return

    # Pieces bound the extra memory. A long axis is split into factors, whose transforms in turn
    # run the same stages in the same order; so does scaling last keep the bits of a dense call.
    before, after = destination.shape[:axis], destination.shape[axis + 1 :]
    kernel = _natural_kernel(destination.dtype, axis + 1, 0)
    done = 1
    while done < length:
        factor = min(_PIECE_LENGTH, length // done)
        view = destination.reshape(*before, -1, factor, done, *after)
        _fill_by_pieces(kernel, view, view, axis + 1)
        done *= factor
    if power:
        scale = 1 / length if power == 2 else math.sqrt(1 / length)
        parts = (
            (destination.real, destination.imag)
            if destination.dtype.kind == "c"
            else (destination,)
        )
        for part in parts:
            part *= scale


def _fill_by_pieces(kernel: Kernel, source: Array, destination: Array, axis: int) -> None:
    dtype = destination.dtype.newbyteorder("=")
    for piece in pieces(destination.shape, axis, dtype.itemsize):
        dense = contiguous(source[piece], dtype)
        if kernel(dense, destination[piece]) is None:
            destination[piece] = kernel(dense, None)
