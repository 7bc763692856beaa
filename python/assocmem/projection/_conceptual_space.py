"""Gärdenfors's conceptual spaces."""

from __future__ import annotations

from collections.abc import Iterable, Mapping, Sequence
from itertools import accumulate, pairwise
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem._inputs.arrays import (
    Array,
    as_array,
    as_numbers,
    as_rows,
    as_vectors,
)
from assocmem._inputs.blocks import blocks
from assocmem._inputs.columns import as_mapping, is_column, named_columns
from assocmem._inputs.names import (
    Name,
    canonical,
    distinct_names,
    look_up,
    require_sequence,
)
from assocmem._inputs.scalars import check_float
from assocmem._inputs.vectors import (
    TooLargeError,
)
from assocmem._runtime import Lock
from assocmem._storage import Saveable, State
from assocmem.projection._batch import Batch

Points = ArrayLike | str | Sequence[str] | Mapping[str, ArrayLike]
Weighting = Mapping[str, float] | None


class ConceptualSpace(Saveable, saved_as="ConceptualSpace"):
    """Quality dimensions grouped into domains, with concepts as prototypes among them.

    Distance is Euclidean inside a domain, and a weighted sum across domains:
    ``d(x, y) = sum_D w_D sqrt(sum_{i in D} (x_i - y_i)^2)``. The weights are the context.

    Points are arrays of shape ``(..., dim)`` in the order of `dimensions`, mappings from each
    dimension to its values, or the names of concepts.

    Parameters
    ----------
    domains : mapping
        From each domain's name to the names of its dimensions.
    circular : mapping or collection, optional
        From each dimension that wraps round to its period. Bare names have the period 1, and
        refuse values beyond 2 in magnitude, which are more likely degrees or hours.
    sensitivity : float
        The ``c`` of the similarity ``exp(-c d)``.

    Examples
    --------
    >>> space = am.projection.ConceptualSpace(
    ...     {"colour": ["hue"], "taste": ["sweetness"]}, circular={"hue": 360}
    ... )
    >>> space.add_concept("cherry", {"hue": 350, "sweetness": 8})
    >>> space.add_concept("lemon", [55, 1])
    >>> space.categorize([10, 2], {"colour": 1}), space.categorize([10, 2], {"taste": 1})
    ('cherry', 'lemon')
    """

    def __init__(
        self,
        domains: Mapping[str, Sequence[str]],
        *,
        circular: Mapping[str, float] | Iterable[str] = (),
        sensitivity: float = 1.0,
    ) -> None:
        if (grouped := as_mapping(domains, "domains")) is None:
            raise TypeError(f"domains must map names to lists of dimensions, got {domains!r}")
        names, self._domain_numbers = distinct_names(list(grouped), "domains")
        self._domains = {
            name: distinct_names(dimensions, f"the dimensions of {name!r}")[0]
            for name, dimensions in zip(names, grouped.values(), strict=True)
        }
        if not names or not all(self._domains.values()):
            raise ValueError("domains must not be empty, and each needs at least one dimension")
        self._dimensions, self._axes = distinct_names(
            [name for dimensions in self._domains.values() for name in dimensions], "dimensions"
        )
        if (periods := as_mapping(circular, "circular")) is None:
            periods = dict.fromkeys([circular] if isinstance(circular, str) else circular)
        self._periods = {
            look_up(self._axes, name, "dimension"): (
                None if period is None else check_float(period, "a period", minimum=1e-150)
            )
            for name, period in periods.items()
        }
        self._bare = [axis for axis, period in self._periods.items() if period is None]
        ends = accumulate(map(len, self._domains.values()), initial=0)
        self._stretches = [slice(*pair) for pair in pairwise(ends)]
        self._sensitivity = check_float(sensitivity, "sensitivity", above=0)
        self._concepts: dict[Name, tuple[str, Array]] = {}
        self._lock = Lock()

    @property
    def domains(self) -> dict[Name, tuple[Name, ...]]:
        """The dimensions of each domain."""
        return dict(self._domains)

    @property
    def circular(self) -> dict[Name, float]:
        """The period of each dimension that wraps round."""
        return {self._dimensions[axis]: period or 1.0 for axis, period in self._periods.items()}

    @property
    def sensitivity(self) -> float:
        """The ``c`` of the similarity ``exp(-c d)``."""
        return self._sensitivity

    @property
    def dimensions(self) -> tuple[Name, ...]:
        """The names of a point's entries, domain after domain."""
        return self._dimensions

    @property
    def dim(self) -> int:
        """The number of entries in a point."""
        return len(self._dimensions)

    @property
    def concepts(self) -> dict[str, Array]:
        """A copy of each concept's prototype, by name."""
        with self._lock:
            return {name: point.copy() for name, point in self._concepts.values()}

    def add_concept(self, name: str, prototype: Points) -> None:
        """Add a concept under a new name, with the one point that is most typical of it."""
        if not isinstance(name, str):
            raise TypeError(f"name must be text, got {name!r}")
        point = self._points(prototype, "prototype")
        if point.ndim != 1:
            raise ValueError(f"prototype must be one point, got shape {point.shape}")
        with self._lock:
            if canonical(name) in self._concepts:
                raise ValueError(f"there is already a concept named {name!r}")
            self._concepts[canonical(name)] = str.__str__(name), point.copy()

    def distance(self, x: Points, y: Points, context: Weighting = None) -> Any:
        """Return the distance between points, whose batches broadcast.

        `context` maps domains to weights, and a domain that it omits is ignored. By default each
        has the weight 1.
        """
        weights = self._weights(context)
        x, y = self._points(x, "x"), self._points(y, "y")
        batch = Batch(x.dtype, x=(x, self.dim), y=(y, self.dim))
        result = np.empty(batch.count)
        for block in blocks(batch.count, 16 * self.dim):
            result[block] = self._distance(
                batch.take("x", block).T, batch.take("y", block).T, weights
            )
        return result.reshape(batch.shape)[()]

    def similarity(self, x: Points, y: Points, context: Weighting = None) -> Any:
        """Return ``exp(-sensitivity * distance(x, y, context))``."""
        return np.exp(-self._sensitivity * self.distance(x, y, context))

    def categorize(self, x: Points, context: Weighting = None) -> Any:
        """Return the concept with the nearest prototype, or a list of them for a batch.

        Of equally near concepts, the one that was added first wins.
        """
        weights = self._weights(context)
        with self._lock:
            concepts = dict(self._concepts.values())
        if not concepts:
            raise ValueError("the space has no concepts yet: call add_concept first")
        rows, batch = as_rows(self._points(x, "x"), "x", self.dim)
        prototypes = np.array(list(concepts.values())).T[:, :, None]
        nearest = np.empty(len(rows), np.intp)
        for block in blocks(len(rows), 8 * prototypes.size):
            points = rows[block].T.copy()[:, None]
            nearest[block] = self._distance(points, prototypes, weights).argmin(axis=0)
        return np.array(list(concepts), object)[nearest].reshape(batch).tolist()

    def __repr__(self) -> str:
        return f"<ConceptualSpace of {len(self._concepts)} concepts in {list(self._domains)}>"

    def _distance(self, x: Array, y: Array, weights: list[float]) -> Array:
        """Take points with their dimensions along the first axis."""
        total: Any = 0
        with np.errstate(over="ignore", invalid="ignore"):
            gaps = np.subtract(x, y, order="C")
            for axis, period in self._periods.items():
                gaps[axis] -= (period or 1) * np.rint(gaps[axis] / (period or 1))
            gaps *= gaps
            for weight, stretch in zip(weights, self._stretches, strict=True):
                if weight:
                    total += weight * np.sqrt(np.add.reduce(gaps[stretch]))
        if not np.isfinite(total.max()):
            raise TooLargeError("the points are too far apart for float64")
        return np.asarray(total)

    def _weights(self, context: Weighting) -> list[float]:
        if context is None:
            return [1.0] * len(self._domains)
        if (given := as_mapping(context, "context")) is None:
            raise TypeError(f"context must map domains to weights, got {context!r}")
        weights = [0.0] * len(self._domains)
        for name, weight in given.items():
            number = look_up(self._domain_numbers, name, "domain")
            weights[number] = check_float(weight, f"the weight of {name!r}", minimum=0)
        if not any(weights):
            raise ValueError("context must give some domain a weight above 0")
        return weights

    def _points(self, x: Any, name: str) -> Array:
        points = self._read(x, name)
        for axis in self._bare:
            if (largest := abs(points[..., axis]).max(initial=0)) > 2:
                dimension = self._dimensions[axis]
                raise ValueError(
                    f"{name} reaches {largest:g} in {dimension!r}, whose period was taken to be 1: "
                    f"state it, as in circular={{{dimension!r}: 360}}"
                )
        return points

    def _read(self, x: Any, name: str) -> Array:
        # A Series of concepts' names is a batch, whatever its labels.
        labelled = named_columns(x, name)
        if labelled is not None and not (is_column(x) and isinstance(next(iter(x), None), str)):
            given = {look_up(self._axes, key, "dimension"): each for key, each in labelled.items()}
            if missing := [d for axis, d in enumerate(self._dimensions) if axis not in given]:
                raise ValueError(f"{name} has no value for the dimensions {missing}")
            columns = [as_numbers(given[axis], name) for axis in range(self.dim)]
            x = np.stack(np.broadcast_arrays(*columns), axis=-1)
        array = as_array(x, name)
        if array.dtype.kind in "UOT" and array.size and isinstance(array.flat[0], str):
            points = [
                look_up(self._concepts, key, "concept")[1] for key in np.array(x, object).flat
            ]
            return np.reshape(points, (*array.shape, self.dim))
        rows, batch = as_vectors(array, name, self.dim, dtype=np.float64)
        return rows.reshape(*batch, self.dim)

    def _state(self) -> State:
        concepts = self.concepts
        return {
            "domains": [[name, list(dimensions)] for name, dimensions in self._domains.items()],
            "circular": [[self._dimensions[axis], size] for axis, size in self._periods.items()],
            "sensitivity": self._sensitivity,
            "names": list(concepts),
            "prototypes": np.reshape(list(concepts.values()), (len(concepts), self.dim)),
        }

    @classmethod
    def _from_state(cls, state: State) -> ConceptualSpace:
        space = cls(
            dict(state["domains"]),
            circular=dict(state["circular"]),
            sensitivity=state["sensitivity"],
        )
        require_sequence(state["names"], "names")
        for name, prototype in zip(state["names"], state["prototypes"], strict=True):
            space.add_concept(name, prototype)
        return space
