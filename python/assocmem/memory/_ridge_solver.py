"""Solves ``(B'B + penalty I) W = R``, in steps short enough for Ctrl-C to end."""

from collections.abc import Callable

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array

BLOCK = 256
MOST_REFINEMENTS = 8


class Cholesky:
    """The factor L of ``A + penalty I``, as blocks of rows, which take half a square's memory.

    ``rows(begin, end)`` gives ``A[begin:end, :end]``, of which only the lower triangle is read.
    NumPy has no triangular solver, so each block on the diagonal is kept as its inverse.
    """

    def __init__(self, rows: Callable[[int, int], Array], size: int, penalty: float) -> None:
        self._blocks: list[tuple[slice, Array, Array]] = []
        for begin in range(0, size, BLOCK):
            end = min(size, begin + BLOCK)
            panel = rows(begin, end).astype(np.float64, copy=False)
            for span, left, inverse in self._blocks:
                panel[:, span] = (panel[:, span] - panel[:, : span.start] @ left.T) @ inverse.T
            left = panel[:, :begin]
            corner = panel[:, begin:] - left @ left.T
            corner.flat[:: end - begin + 1] += penalty
            inverse = _invert_lower(np.linalg.cholesky(corner))
            self._blocks.append((slice(begin, end), left, inverse))

    def solve(self, right_side: Array) -> Array:
        """Return ``(A + penalty I)^-1 right_side``."""
        x = right_side.copy()
        for span, left, inverse in self._blocks:
            x[span] = inverse @ (x[span] - left @ x[: span.start])
        for span, left, inverse in reversed(self._blocks):
            x[span] = inverse.T @ x[span]
            x[: span.start] -= left.T @ x[span]
        return x


def _invert_lower(lower: Array) -> Array:
    """By halves, since NumPy's general inverse does eight times the work."""
    half = len(lower) // 2
    if half < 32:
        return np.linalg.inv(lower)
    inverse = np.zeros_like(lower)
    inverse[:half, :half] = top = _invert_lower(lower[:half, :half])
    inverse[half:, half:] = bottom = _invert_lower(lower[half:, half:])
    inverse[half:, :half] = -bottom @ lower[half:, :half] @ top
    return inverse


def unpack_rows(triangle: Array, begin: int, end: int, dtype: type = np.float64) -> Array:
    """Return the rows ``[begin:end, :end]`` of a packed lower triangle, with zeros above it."""
    rows: Array = np.zeros((end - begin, end), dtype)
    for row in range(begin, end):
        start = row * (row + 1) // 2
        rows[row - begin, : row + 1] = triangle[start : start + row + 1]
    return rows


def solve_counts(triangle: Array, sums: Array, penalty: float) -> Array:
    """Return W from the packed counts B'B."""
    factor = Cholesky(lambda begin, end: unpack_rows(triangle, begin, end), len(sums), penalty)
    return factor.solve(sums)


def solve_codes(codes: _core.CodeList, sums: Array, penalty: float) -> Array:
    """Return W from fewer codes than rows, through the smaller matrix BB' (Woodbury's identity).

    The identity subtracts nearly equal terms when the penalty is small, so the result is refined.
    """
    factor = Cholesky(codes.overlaps, len(codes), penalty)
    weights, residual = np.zeros_like(sums), sums
    scale = np.abs(sums).max(axis=0)
    for _ in range(MOST_REFINEMENTS):
        explained = codes.multiply(factor.solve(codes.multiply(residual, False)), True)
        weights += (residual - explained) / penalty
        residual = sums - codes.multiply(codes.multiply(weights, False), True) - penalty * weights
        error = np.abs(residual).max(axis=0)
        if (error <= 1e-13 * scale).all():
            break
    if not (error <= 1e-7 * scale).all():
        raise np.linalg.LinAlgError("refinement does not converge")
    return weights
