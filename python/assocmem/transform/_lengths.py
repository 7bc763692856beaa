"""Which lengths the transform takes, by `block` and `factor`."""

import functools
from typing import Any

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import as_numbers
from assocmem._inputs.scalars import check_int

MAX_BUILT_ORDER = 1024
MAX_GIVEN_ORDER = 4096


def plan(
    length: int, block: int | None, factor: Any, transposed: bool, name: str
) -> tuple[int, _core.HadamardFactor | None]:
    """Return the length of each transform along an axis of `length`, and its factor if any."""
    if block is not None:
        block = check_block(block, length, name)
        length, name = block, "block"
    if factor is None:
        if length.bit_count() != 1:
            raise ValueError(f"{name} must be a power of two, got {length}{_advice(length, name)}")
        return length, None
    if isinstance(factor, (int, float, str, np.generic)) or getattr(factor, "ndim", None) == 0:
        order = check_int(factor, "factor", maximum=MAX_BUILT_ORDER)
        native = _built_factor(order, transposed)
    else:
        order, signs = _read_signs(factor)
        native = _given_factor(signs, order, transposed)
    if length % order or (length // order).bit_count() != 1:
        raise ValueError(
            f"{name} must be the factor's order {order} times a power of two, "
            f"got {length}{_fitting_factor(length)}"
        )
    return length, native


def check_block(block: int, length: int, name: str) -> int:
    """Return `block` as an int, if it divides `length`."""
    block = check_int(block, "block")
    if length % block:
        raise ValueError(f"block must divide {name}, which is {length}, got {block}")
    return block


def _advice(length: int, name: str) -> str:
    fitting = _fitting_factor(length)
    if name == "block":
        return fitting
    if not fitting and length % 2 == 0 and length > 0:
        fitting = f"; block={length & -length} fits this length"
    return (
        f": pad with n={1 << max(0, length - 1).bit_length()}, "
        f"or use Rotation, which takes any length{fitting}"
    )


def _fitting_factor(length: int) -> str:
    """Name the least order that Paley gives and `length` is a power of two times, if any."""
    order = length // (length & -length or 1)
    while 1 < order <= min(length, MAX_BUILT_ORDER):
        if _core.is_paley_order(order):
            return f"; factor={order} fits this length"
        order *= 2
    return ""


@functools.lru_cache(maxsize=32)
def _built_factor(order: int, transposed: bool) -> _core.HadamardFactor | None:
    """Return Paley's matrix of the greatest order that is `order` over a power of two.

    Sylvester's stages supply the rest, and all of an order that is a power of two itself.
    """
    if order.bit_count() == 1:
        return None
    base = order
    while not _core.is_paley_order(base):
        if base % 8:
            raise ValueError(
                f"factor must be an order that Paley's constructions give, such as 12, 20, 28 or "
                f"36, got {order}: "
                + ("no Hadamard matrix has that order" if order % 4 else "pass the matrix itself")
            )
        base //= 2
    matrix = _core.paley_signs(base).reshape(base, base)
    return _core.HadamardFactor(matrix.T if transposed else matrix)


def _read_signs(factor: Any) -> tuple[int, bytes]:
    """Return the order of a square matrix of +1 and -1, and its entries as int8."""
    matrix = as_numbers(factor, "factor")
    if matrix.ndim != 2 or not 1 <= matrix.shape[0] == matrix.shape[1] <= MAX_GIVEN_ORDER:
        raise ValueError(
            f"factor must be an order, or a square matrix of at most {MAX_GIVEN_ORDER:,} rows, "
            f"got shape {matrix.shape}"
        )
    if (wrong := matrix[np.abs(matrix) != 1]).size:
        raise ValueError(
            f"factor must be a Hadamard matrix, whose entries are +1 and -1, got {wrong[0]}: "
            "pass the signs of a scaled one"
        )
    return len(matrix), matrix.astype(np.int8).tobytes()


@functools.lru_cache(maxsize=8)
def _given_factor(signs: bytes, order: int, transposed: bool) -> _core.HadamardFactor:
    matrix = np.frombuffer(signs, np.int8).reshape(order, order)
    rows = matrix.astype(np.float32)  # which holds the inner products exactly
    if len(pairs := np.argwhere(np.triu(rows @ rows.T, 1))):
        raise ValueError(
            f"factor must be a Hadamard matrix, but its rows {pairs[0, 0]} and {pairs[0, 1]} "
            "are not orthogonal"
        )
    return _core.HadamardFactor(matrix.T if transposed else matrix)
