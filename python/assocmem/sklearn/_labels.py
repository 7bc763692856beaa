"""Reads class labels, which keep their own type and never pass through floats."""

from collections.abc import Mapping
from contextlib import suppress
from enum import Enum
from numbers import Real
from typing import Any

import numpy as np
from sklearn.utils.validation import column_or_1d

from assocmem._inputs.arrays import Array, as_array, require_finite
from assocmem._inputs.columns import as_mapping
from assocmem._inputs.scalars import check_choice, check_float


def read_labels(y: Any, name: str) -> Array:
    """Return a flat array of strings, or of whole numbers."""
    # NumPy would replace the members of a string enumeration by the start of their names.
    members = (
        isinstance(y, (list, tuple)) and y and isinstance(y[0], Enum) and isinstance(y[0], str)
    )
    labels = np.array(y, object) if members else as_array(y, name)
    if labels.ndim != 1:
        labels = column_or_1d(labels, warn=True)
    if labels.dtype.kind == "O" and not all(isinstance(label, str) for label in labels):
        labels = as_array(labels.tolist(), name)
        if labels.dtype.kind == "O" and not all(isinstance(label, int) for label in labels):
            kinds = ", ".join(sorted({type(label).__name__ for label in labels}))
            raise ValueError(f"Unknown label type: {name} must be strings or integers, got {kinds}")
    if labels.dtype.kind in "fc":
        require_finite(labels, name)
        if labels.dtype.kind == "c" or (labels != np.floor(labels)).any():
            raise ValueError(
                f"Unknown label type: continuous. {name} must hold classes, and not fractions: "
                "for those, use MemoryRegressor"
            )
    return labels


def join_labels(groups: list[Array]) -> Array:
    """Return the distinct labels, sorted, in the type of the first group that holds them all."""
    groups = [group for group in groups if len(group)]
    distinct = set().union(*(group.tolist() for group in groups))
    try:
        labels = sorted(distinct)
    except TypeError:
        kinds = " and ".join(sorted({type(label).__name__ for label in distinct}))
        raise ValueError(f"labels must be all strings or all numbers, got {kinds}") from None
    objects = np.array(labels, object)
    for dtype in [*(group.dtype for group in groups), np.dtype(np.int64), np.dtype(np.uint64)]:
        if dtype.kind in "iu" and not _in_range(labels, np.iinfo(dtype)):
            continue
        with suppress(OverflowError, ValueError), np.errstate(all="ignore"):
            if objects.astype(dtype).tolist() == labels:
                return objects.astype(dtype)
    return objects


def _in_range(labels: list[Any], limits: Any) -> bool:
    return all(isinstance(x, Real) and limits.min <= x <= limits.max for x in labels)


def read_class_weight(class_weight: Any) -> Mapping[Any, float] | str | None:
    """Return None, ``"balanced"``, or the weights by label."""
    if class_weight is None:
        return None
    if isinstance(class_weight, str):
        return check_choice(class_weight, "class_weight", ["balanced"])
    weights = as_mapping(class_weight, "class_weight")
    if weights is None:
        raise TypeError(f"class_weight must be None, 'balanced' or a dict, got {class_weight!r}")
    return {
        label: check_float(weight, f"class_weight[{label!r}]", minimum=0)
        for label, weight in weights.items()
    }
