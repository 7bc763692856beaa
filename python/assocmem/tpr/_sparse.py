"""The little sparse linear algebra that the dynamics need, on NumPy alone."""

from __future__ import annotations

from collections.abc import Callable
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike

from assocmem._inputs.arrays import Array

# BLAS does about this many multiply-adds in the time that NumPy gathers and adds one number.
_DENSE_ADVANTAGE = 40
_MAX_DENSE_ENTRIES = 2**22
_LANCZOS_STEPS = 100


class Groups(NamedTuple):
    """A matrix with one row per group of bindings: ``M[group, member] = weight``."""

    group: Array
    member: Array
    weight: Array

    @classmethod
    def of(cls, group: Array, member: Array, weight: float = 1.0) -> Groups:
        return cls(group, member, np.full(len(group), weight))

    @classmethod
    def join(cls, *parts: Groups) -> Groups:
        """Return the sum of the matrices."""
        return cls(*map(np.concatenate, zip(*parts, strict=True)))

    def scaled(self, factor: float) -> Groups:
        return self._replace(weight=factor * self.weight)

    def where(self, keep: Array) -> Groups:
        return Groups(*(column[keep] for column in self))

    def sums(self, x: Array) -> Array:
        """Return ``M x`` for one vector."""
        return np.bincount(self.group, self.weight * x[self.member])


Term = tuple[Groups, Groups]


def quadratic_form(terms: list[Term], x: Array) -> float:
    """Return ``sum(x'A'Bx for A, B in terms)``."""
    return float(sum((a.weight * x[a.member]) @ b.sums(x)[a.group] for a, b in terms))


class Operator:
    """``diag(diagonal) + sum(A' B for A, B in terms)``, on the columns of a matrix.

    It acts among the sorted bindings `among`, which include every member of the terms. Groups keep
    the cost linear where the matrix itself has dense blocks.
    """

    def __init__(self, terms: list[Term], diagonal: Array, among: Array, dtype: DTypeLike) -> None:
        size = len(among)
        outs: list[Groups] = []
        ins: list[Groups] = []
        count = 0
        for term in terms:
            labels = np.unique(np.concatenate([side.group for side in term]))
            for side, parts in zip(term, (outs, ins), strict=True):
                group = count + np.searchsorted(labels, side.group)
                parts.append(Groups(group, np.searchsorted(among, side.member), side.weight))
            count += len(labels)
        out, into = Groups.join(*outs), Groups.join(*ins)
        self._gather = _product(into.group, into.member, into.weight, (count, size), dtype)
        self._scatter = _product(out.member, out.group, out.weight, (size, count), dtype)
        self._diagonal = diagonal.astype(dtype)[:, None] if diagonal.any() else None
        self.is_zero = count == 0 and self._diagonal is None
        self._dense: Array | None = None
        sparse_cost = _DENSE_ADVANTAGE * (len(out.group) + len(into.group))
        if size * size <= min(sparse_cost, 2 * size * count, _MAX_DENSE_ENTRIES):
            self._dense = self(np.eye(size, dtype=dtype))

    def rectified(self, x: Array) -> Array:
        """Return ``sum(A' max(B x, 0))``."""
        return self._scatter(np.maximum(self._gather(x), 0))

    def __call__(self, x: Array) -> Array:
        if self._dense is not None:
            return np.dot(self._dense, x)  # type: ignore[no-any-return]
        result = self._scatter(self._gather(x))
        if self._diagonal is not None:
            result += self._diagonal * x
        return result


def _product(
    rows: Array, columns: Array, values: Array, shape: tuple[int, int], dtype: DTypeLike
) -> Callable[[Array], Array]:
    if shape[0] * shape[1] > min(_DENSE_ADVANTAGE * len(rows), _MAX_DENSE_ENTRIES):
        return _PaddedRows(rows, columns, values.astype(dtype), shape[0])
    matrix = np.zeros(shape, dtype)
    np.add.at(matrix, (rows, columns), values)
    return matrix.dot


class _PaddedRows:
    """A sparse matrix as a few rectangles, each of the rows of about one length."""

    def __init__(self, rows: Array, columns: Array, values: Array, height: int) -> None:
        order = np.argsort(rows, kind="stable")
        lengths = np.bincount(rows, minlength=height)
        starts = np.cumsum(lengths) - lengths
        classes = np.frexp(lengths)[1]
        self._height = height
        self._rectangles = []
        for length_class in np.unique(classes[lengths > 0]):
            chosen = np.flatnonzero(classes == length_class)
            places = np.arange(lengths[chosen].max())
            present = places < lengths[chosen, None]
            entries = order[starts[chosen, None] + places * present]
            self._rectangles.append(
                (chosen, columns[entries], (values[entries] * present)[:, None])
            )

    def __call__(self, x: Array) -> Array:
        result = np.zeros((self._height, x.shape[1]), x.dtype)
        for rows, columns, values in self._rectangles:
            result[rows] = (values @ x.take(columns, axis=0))[:, 0]
        return result


def extreme_eigenvalues(operator: Operator, size: int) -> tuple[float, float]:
    """Return the lowest and highest eigenvalue of a symmetric operator, by Lanczos's method."""
    vector = np.random.RandomState(0).standard_normal((size, 1))
    vector /= np.linalg.norm(vector)
    previous = np.zeros_like(vector)
    diagonal, beside = [], [0.0]
    for _ in range(_LANCZOS_STEPS):
        image = operator(vector) - beside[-1] * previous
        diagonal.append(np.vdot(vector, image))
        image -= diagonal[-1] * vector
        beside.append(float(np.linalg.norm(image)))
        if beside[-1] < 1e-9:
            break
        previous, vector = vector, image / beside[-1]
    values = np.linalg.eigvalsh(np.diag(diagonal) + np.diag(beside[1:-1], -1))
    return float(values[0]), float(values[-1])
