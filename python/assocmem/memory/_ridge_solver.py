"""Solves ``(G + penalty I) W = R``, and keeps the solution up to date as pairs are added."""

import math
from functools import cached_property

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array

# A system up to this order is solved anew after each change, which takes about a millisecond.
SMALL_ORDER = 384
# An update loses as many digits as trace(G) / penalty has.
LARGEST_CONDITION = 1e10
# How far the penalty may drift from the factor's, as a share of it.
LARGEST_SHIFT = 0.1
MOST_REFINEMENTS = 8
PROBES = 14


class Cholesky:
    """The factor of ``A + penalty I``, from the packed lower triangle of A.

    It is in LAPACK's rectangular full packed format, which takes half a square's memory.
    """

    def __init__(self, triangle: Array, order: int, penalty: float) -> None:
        from scipy.linalg import lapack

        self._lapack, self.order = lapack, order
        index, half, stride = np.arange(order), order // 2, order | 1
        self._diagonal = index * (stride + 1) + np.where(index < half, half + 1, -half * stride)
        matrix, _ = lapack.dtpttf(order, triangle)
        self.trace = float(matrix[self._diagonal].sum())
        matrix[self._diagonal] += penalty
        self._factor, failed = lapack.dpftrf(order, matrix, overwrite_a=True)
        if failed:
            raise np.linalg.LinAlgError("the matrix is not positive definite")

    def solve(self, right_side: Array) -> Array:
        """Return ``(A + penalty I)^-1 right_side``."""
        x: Array = self._lapack.dpftrs(self.order, self._factor, right_side)[0]
        return x

    def solve_quickly(self, right_side: Array) -> Array:
        """Return the same. A lone column goes twice as fast through a second copy of the factor."""
        if right_side.shape[1] > 1:
            return self.solve(right_side)
        x: Array = self._lapack.dpptrs(self.order, self._packed_factor, right_side)[0]
        return x

    def inverse_trace(self) -> float:
        """Return the trace of ``(A + penalty I)^-1``, at twice the cost of the factor."""
        return float(self._lapack.dpftri(self.order, self._factor)[0][self._diagonal].sum())

    @cached_property
    def _packed_factor(self) -> Array:
        packed: Array = self._lapack.dtfttp(self.order, self._factor)[0]
        return packed


class DualSystem:
    """Solves for fewer codes than rows through the smaller matrix BB', by Woodbury's identity."""

    def __init__(self, codes: _core.WeightedCodes, penalty: float) -> None:
        self._codes, self._penalty = codes, penalty
        self._roots = np.sqrt(codes.weights())[:, None]
        self._factor = Cholesky(codes.dual_gram(), len(codes), penalty)
        self.order, self.trace = self._factor.order, self._factor.trace
        self.inverse_trace = self._factor.inverse_trace

    def solve(self, right_side: Array) -> Array:
        """Return the solution, refined: the identity cancels digits when the penalty is small."""
        x, residual = np.zeros_like(right_side), right_side
        scale = np.abs(right_side).max(axis=0)
        for _ in range(MOST_REFINEMENTS):
            dual = self._factor.solve(self._multiply(residual))
            x += (residual - self._multiply_transposed(dual)) / self._penalty
            residual = right_side - self._multiply_transposed(self._multiply(x)) - self._penalty * x
            error = np.abs(residual).max(axis=0)
            if (error <= 1e-13 * scale).all():
                break
        if not (error <= 1e-7 * scale).all():
            raise np.linalg.LinAlgError("refinement does not converge")
        return x

    def solve_quickly(self, right_side: Array) -> Array:
        """Return the solution without refinement."""
        dual = self._factor.solve_quickly(self._multiply(right_side))
        x: Array = (right_side - self._multiply_transposed(dual)) / self._penalty
        return x

    def _multiply(self, x: Array) -> Array:
        product: Array = self._roots * self._codes.multiply(x, False)
        return product

    def _multiply_transposed(self, x: Array) -> Array:
        return self._codes.multiply(self._roots * x, True)


class Solution:
    """The weights W, and what it takes to update them by recursive least squares.

    With P the inverse of the factored system, that of the present one is ``P - Q'Q``, where Q has
    a row for each pair since. Decay is left out of these by dividing later weights by it. That
    leaves the factored penalty too small by a shift, which a few iterations make up for.
    """

    def __init__(self, equations: _core.NormalEquations, penalty: float) -> None:
        sums = equations.sums()
        self._size, self._width = sums.shape
        self._system: Cholesky | DualSystem
        if equations.listed and equations.pairs < self._size:
            self._system = DualSystem(equations.codes(), penalty)
        else:
            self._system = Cholesky(equations.triangle(), self._size, penalty)
        self._penalty, self._trace = penalty, self._system.trace
        self._decay, self._shift = 1.0, 0.0
        # W, and later the solutions for the probes: without the shift, and with it.
        self._unshifted = self._columns = self._system.solve(sums)
        if not np.isfinite(self._columns).all():
            raise np.linalg.LinAlgError("the weights overflow")
        order = self._system.order
        self._q, self._rank = np.empty((order // 8 if order > SMALL_ORDER else 0, self._size)), 0

    @property
    def weights(self) -> Array:
        """W, with shape ``(size, width)``."""
        return self._columns[:, : self._width]

    @property
    def room(self) -> int:
        """How many more pairs `update` takes."""
        return len(self._q) - self._rank

    def update(self, equations: _core.NormalEquations, penalty: float) -> bool:
        """Take in the equations' journal. False means that they must be solved anew."""
        journal = equations.journal()
        if journal is None:
            return False
        codes, values, decay = journal
        decay *= self._decay
        if not len(codes) and penalty / decay - self._penalty == self._shift:
            return True
        drift = abs(penalty - decay * self._penalty)
        if not len(self._q) or drift > LARGEST_SHIFT * decay * self._penalty:
            return False
        if len(codes):
            roots = np.sqrt(codes.weights() / decay)
            columns = codes.multiply(np.diag(roots), True)
            self._trace += float(np.vdot(columns, columns))
            if self._trace > LARGEST_CONDITION * self._penalty:
                return False
            self._add(columns, roots[:, None] * values.reshape(len(codes), -1))
        self._decay, self._shift = decay, penalty / decay - self._penalty
        self._columns = self._shifted(self._unshifted)
        return True

    def degrees_of_freedom(self) -> float:
        """Return the trace of ``G (G + penalty I)^-1``: if large, by Hutchinson's estimator."""
        penalty = self._penalty + self._shift
        if self._system.order <= SMALL_ORDER:
            return self._system.order - penalty * self._system.inverse_trace()
        if self._columns.shape[1] == self._width:
            solved = self._solve(self._probes)
            self._unshifted, self._columns = (
                np.hstack([self._unshifted, solved]),
                np.hstack([self._columns, self._shifted(solved)]),
            )
        products = np.einsum("ij,ij", self._probes, self._columns[:, self._width :])
        return float(self._size - penalty * products / PROBES)

    @cached_property
    def _probes(self) -> Array:
        return np.random.RandomState(0).choice([-1.0, 1.0], (self._size, PROBES))

    def _solve(self, right_side: Array) -> Array:
        q = self._q[: self._rank]
        x: Array = self._system.solve_quickly(right_side) - q.T @ (q @ right_side)
        return x

    def _add(self, codes: Array, values: Array) -> None:
        """Add pairs whose weighted codes are columns, and whose weighted values are rows."""
        solved = self._solve(codes)
        inverse = np.linalg.inv(np.linalg.cholesky(np.eye(len(values)) + codes.T @ solved))
        errors = -(codes.T @ self._unshifted)
        errors[:, : self._width] += values
        rows = self._q[self._rank : self._rank + len(values)] = np.dot(inverse, solved.T)
        self._unshifted = self._unshifted + np.dot(rows.T, inverse @ errors)
        self._rank += len(values)

    def _shifted(self, unshifted: Array) -> Array:
        """Solve ``(I + shift P) x = unshifted`` by Richardson's iteration."""
        if self._shift == 0:
            return unshifted
        # The eigenvalues lie between 1 and 1 + shift / penalty.
        step = 2 / (2 + self._shift / self._penalty)
        contraction = max(abs(1 - step), 1e-16)
        x = step * unshifted
        for _ in range(int(math.log(1e-9, contraction))):
            x += step * (unshifted - x - self._shift * self._solve(x))
        return x
