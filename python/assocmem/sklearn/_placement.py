"""Chooses the centre and the bias, which decide what the angle between two samples is."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array, as_numbers, require_finite
from assocmem._inputs.scalars import check_choice, check_float
from assocmem.sklearn._batches import Batch
from assocmem.sklearn._inputs import dense, moments

# A stream holds samples to measure them: more while they are alike or move, and most if sorted.
LEAST_HELD, MOST_HELD_UNSORTED = 1024, 8192
MOST_HELD_NUMBERS = 2**23


def is_auto(value: object, name: str) -> bool:
    """Tell whether `value` is ``"auto"``, and refuse any other string."""
    return isinstance(value, str) and check_choice(value, name, ["auto"]) == "auto"


def needs_samples(center: Any, bias: Any) -> bool:
    """Tell whether either parameter is to be measured."""
    return center is True or is_auto(center, "center") or is_auto(bias, "bias")


def place(
    center: Any, bias: Any, samples: Any, weights: Array | None, *, keep_zeros: bool
) -> tuple[Array, float, float]:
    """Return the centre, the bias, and the samples' root-mean-square distance from that centre.

    With `keep_zeros`, wide samples with many zeros, such as images and counts, are not centred.
    Their origin means "nothing", and angles at it ignore brightness or length.
    """
    dim = samples.shape[1]
    means, spread = np.zeros(dim), 0.0
    if needs_samples(center, bias):
        means, spread = _mean_and_spread(samples, weights)
    if center is True or is_auto(center, "center"):
        if keep_zeros and dim >= 128 and _norm(means) < 2.5 * spread and _many_zeros(samples):
            point, scale = np.zeros(dim), spread
        else:
            point, scale = means, spread
    else:
        given = as_numbers(0 if center is None else center, "center")
        if given.shape not in ((), (dim,)):
            raise ValueError(f"center must have {dim} entries, got shape {given.shape}")
        require_finite(given, "center")
        point = np.full(dim, given, np.float64)
        scale = math.hypot(spread, _norm(means - point))
    number = (scale / 2 or 1.0) if is_auto(bias, "bias") else check_float(bias, "bias")
    return point, number, math.hypot(spread, _norm(means - point))


def most_held(batch: Batch, distance: float, is_varied: Callable[[Array], bool]) -> int:
    """Return how many samples a stream that begins so may hold, to measure them again later."""
    samples, targets, weights = batch
    room = max(LEAST_HELD, MOST_HELD_NUMBERS // (samples.shape[1] + np.size(targets[0])))
    if len(targets) >= room:
        return 0
    if weights is not None and not weights.all():
        samples, targets = samples[weights > 0], targets[weights > 0]
    if len(targets) < LEAST_HELD:
        return room
    first, last = (dense(samples[rows]).mean(0, np.float64) for rows in (np.s_[:64], np.s_[-64:]))
    steady, varied = _norm(last - first) < 1.5 * distance, is_varied(targets)
    rises, falls = _steps(samples)
    trends = rises.all(0) | falls.all(0)  # as timestamps do
    widest = np.abs(last - first).argmax()
    monotonic = not (rises[:, widest].any() and falls[:, widest].any())  # as whole years are
    if trends.any() or (not steady and monotonic):
        return room
    if not varied and np.count_nonzero(targets[1:] != targets[:-1]) < len(set(targets.tolist())):
        return room  # classes come in turn, and there has been little but the first
    return 0 if steady and varied else min(room, MOST_HELD_UNSORTED)


def _steps(samples: Any) -> tuple[Array, Array]:
    """Tell where each feature rises, and where it falls, between 17 evenly spaced samples."""
    some = dense(samples[np.linspace(0, samples.shape[0] - 1, 17).astype(np.intp)])
    return some[1:] > some[:-1], some[1:] < some[:-1]


def _norm(vector: Array) -> float:
    return math.hypot(*vector.tolist())  # which neither overflows nor underflows


def _mean_and_spread(samples: Any, weights: Array | None) -> tuple[Array, float]:
    if weights is not None and not weights.all():
        samples, weights = (
            (samples[weights > 0], weights[weights > 0]) if weights.any() else (samples, None)
        )
    unit = 1.0
    if samples.dtype.itemsize >= 8:
        largest = max(float(samples.max()), -float(samples.min()))
        if largest > 1e300:
            raise ValueError(f"X must be at most 1e300 in magnitude, got {largest:g}")
        if 1e-300 < largest < 1e-100 or largest > 1e100:  # squares would leave the range
            unit = 2.0 ** math.frexp(largest)[1]
            samples = samples / unit
    means, variances = moments(samples, weights)
    return unit * means, unit * math.sqrt(variances.sum())


def _many_zeros(samples: Any) -> bool:
    some = dense(samples[:: -(-math.prod(samples.shape) // 2**20)])
    return bool(np.count_nonzero(some) < 0.75 * some.size)
