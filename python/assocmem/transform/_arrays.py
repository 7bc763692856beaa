"""Reads the input and `out=` of the transform and the rotation."""

import sys
from typing import Any, cast

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array, as_array, as_numbers
from assocmem._inputs.scalars import check_int


def read_source(x: Any, name: str, *, allow_complex: bool = False) -> Array:
    """Return `x` as numbers that the core reads, in their own layout."""
    source = as_numbers(x, name, allow_complex=allow_complex, keep_bfloat16=True)
    if source.dtype.char in "gG":
        raise TypeError(f"{name} must have at most double precision, got dtype {source.dtype}")
    return source if source.dtype.isnative else source.astype(source.dtype.newbyteorder("="))


def check_axis(axis: int, rank: int) -> int:
    """Return `axis` counted from the front."""
    axis = check_int(axis, "axis", minimum=-sys.maxsize)
    if not -rank <= axis < rank:
        raise np.exceptions.AxisError(axis, rank)
    return axis % rank


def open_out(out: Any, shape: tuple[int, ...], dtype: np.dtype[Any]) -> Array:
    """Return an array that writes into `out`, and tell autograd if that is a tensor.

    Call it after all other checks, and `close_out` after writing.
    """
    if not isinstance(out, np.ndarray) and not hasattr(out, "__dlpack__"):
        raise TypeError(f"out must be a NumPy array or a CPU tensor, got {type(out).__name__}")
    if isinstance(out, np.ndarray) and out.dtype.names:  # which would be read as a copy
        raise TypeError(f"out must hold plain numbers, got dtype {out.dtype}")
    array = as_array(out, "out", keep_bfloat16=True)
    torch = sys.modules.get("torch")
    is_torch = torch is not None and isinstance(out, torch.Tensor)
    if not isinstance(out, np.ndarray) and not is_torch:
        # `__array__` may copy. DLPack does not, but older versions of it give read-only views.
        exported = np.from_dlpack(out)
        if array.size and not np.may_share_memory(array, exported):
            array = exported
    _core.check_out(array, shape, dtype)
    if torch is not None and is_torch:
        torch.autograd.graph.increment_version(out)
    return array.view(dtype)


def close_out(destination: Array, out: Any) -> Array:
    """Return the result, which was written in native byte order, as the caller gets it."""
    if out is None:
        return destination
    if isinstance(out, np.ndarray) and not out.dtype.isnative:
        destination.byteswap(inplace=True)
    return cast(Array, out)


def detached(source: Array, destination: Array) -> Array:
    """Return `source`, or a copy if writing one element of `destination` could change another."""
    if not np.may_share_memory(source, destination):
        return source
    same = source.__array_interface__ == destination.__array_interface__
    return source if same else source.copy()
