"""The transform and the rotation of whatever the core does not take as it is."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array, as_numbers, contiguous
from assocmem._inputs.scalars import check_choice, check_int
from assocmem.transform._destination import PIECE_BYTES, as_destination, detached, pieces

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
    if n is None and out is None and ordering == "natural" and source is not x:
        # A tensor or a list of floats needs nothing more.
        result = _core.transform_floats(source, None, axis, power)
        if result is not None:
            return result
    axis = _check_axis(axis, source.ndim)
    length = _check_length(source.shape[axis], n)
    if length < source.shape[axis]:
        source = source[_along(axis, slice(length))]
    shape = (*source.shape[:axis], length, *source.shape[axis + 1 :])
    exact = power == 0 and source.dtype.kind in "biu"
    dtype = _INT64 if exact else _float_type(source, "x")
    if out is None:
        result = np.empty_like(source, dtype, shape=shape)
    else:
        result = as_destination(out, shape, dtype)
    if exact:
        _require_sums_fit(source, axis)

    destination = result
    if result.ndim > 1 and not result.flags.c_contiguous:
        # Axes in the order of memory make any transposed array a dense one.
        order = sorted(range(result.ndim), key=lambda i: -abs(result.strides[i]))
        source, destination = source.transpose(order), result.transpose(order)
        axis = order.index(axis)
    if ordering == "natural":
        _fill_natural(source, destination, axis, power)
    else:
        natural = np.empty(destination.shape, dtype)
        _fill_natural(source, natural, axis, power)
        _fill_reordered(natural, destination, axis, ordering == "sequency")
    return result if out is None else out


def rotate(kernel: Kernel, dim: int, x: Any, name: str, out: Any) -> Array:
    """Return `kernel` of the vectors along the last axis of `x`."""
    rows = as_numbers(x, name)
    if rows.shape == (0,):
        rows = rows.reshape(0, dim)
    if rows.shape[-1:] != (dim,):
        raise ValueError(f"{name} must have a last axis of length {dim}, got shape {rows.shape}")
    dtype = _float_type(rows, name)
    result = np.empty(rows.shape, dtype) if out is None else as_destination(out, rows.shape, dtype)
    if kernel(rows, result) is None:
        _fill_by_pieces(kernel, detached(rows, result), result, rows.ndim - 1)
    return result if out is None else out


def _check_axis(axis: int, rank: int) -> int:
    axis = check_int(axis, "axis", minimum=-_INT64_MAX)
    if not -rank <= axis < rank:
        raise np.exceptions.AxisError(axis, rank)
    return axis % rank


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
    for piece in pieces(integers.shape, axis, integers.itemsize):
        # Sums of the two halves of each magnitude are exact.
        magnitudes = np.abs(integers[piece]).astype(np.uint64)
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
    source = detached(source, destination)
    if source.shape == destination.shape:
        if destination.nbytes <= PIECE_BYTES and not destination.flags.c_contiguous:
            _fill_by_pieces(kernel, source, destination, axis)
            return
        destination[...] = source
    else:
        destination[_along(axis, slice(source.shape[axis]))] = source
        destination[_along(axis, slice(source.shape[axis], None))] = 0
    if kernel(destination, destination) is None:
        _transform_view(destination, axis, power)


def _transform_view(view: Array, axis: int, power: int) -> None:
    """Transform an array of any layout in place, in bounded memory, to the bits of a dense call.

    A long axis is split into factors, whose transforms in turn run the same stages in order.
    """
    before, length, after = view.shape[:axis], view.shape[axis], view.shape[axis + 1 :]
    kernel = _natural_kernel(view.dtype, axis + 1, 0)
    done = 1
    while done < length:
        factor = min(_PIECE_LENGTH, length // done)
        split = view.reshape(*before, -1, factor, done, *after)
        _fill_by_pieces(kernel, split, split, axis + 1)
        done *= factor
    if power:
        for part in (view.real, view.imag) if view.dtype.kind == "c" else (view,):
            part *= 1 / length if power == 2 else math.sqrt(1 / length)


def _fill_reordered(natural: Array, destination: Array, axis: int, by_sequency: bool) -> None:
    if _core.reorder_transform(natural, destination, axis, by_sequency) is None:
        ordered = np.empty_like(natural)
        _core.reorder_transform(natural, ordered, axis, by_sequency)
        destination[...] = ordered


def _fill_by_pieces(kernel: Kernel, source: Array, destination: Array, axis: int) -> None:
    dtype = np.dtype(destination.dtype.type)
    for piece in pieces(destination.shape, axis, dtype.itemsize):
        dense = contiguous(source[piece], dtype)
        if kernel(dense, destination[piece]) is None:
            destination[piece] = kernel(dense, None)
