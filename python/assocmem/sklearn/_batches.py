"""Batches of a stream, which it holds until it has measured them."""

from typing import Any

import numpy as np
from scipy import sparse

from assocmem._inputs.arrays import Array

# Samples, their targets, and their weights or None.
Batch = tuple[Any, Array, Array | None]


def require_length(targets: Array, samples: Any) -> None:
    """Refuse targets that are not one for each sample."""
    if targets.shape[:1] != samples.shape[:1]:
        raise ValueError(
            f"X and y have inconsistent numbers of samples: {samples.shape[0]} in X, "
            f"and y has shape {targets.shape}"
        )


def copied(batch: Batch) -> Batch:
    """Return a batch that the caller cannot overwrite."""
    samples, targets, weights = batch
    return samples.copy(), targets.copy(), None if weights is None else weights.copy()


def appended(batches: tuple[Batch, ...], batch: Batch) -> tuple[Batch, ...]:
    """Add a copy. Short batches are joined now and then: their arrays outweigh their numbers."""
    if len(batches) % 64 == 0:
        # Each is joined with the later ones once they are half as long, so it is seldom copied.
        start, count = len(batches) - 1, len(batches[-1][1])
        while start and len(batches[start - 1][1]) <= 2 * count:
            start -= 1
            count += len(batches[start][1])
        batches = (*batches[:start], joined(list(batches[start:])))
    return (*batches, copied(batch))


def joined(batches: list[Batch]) -> Batch:
    """Return one batch. Labels of two types become objects."""
    samples, targets, weights = zip(*batches, strict=True)
    if all(isinstance(each, np.ndarray) for each in samples):
        stacked = np.concatenate(samples)
    else:
        stacked = sparse.vstack([sparse.csr_array(each) for each in samples], "csr")
    if len({each.dtype for each in targets}) > 1:
        targets = tuple(each.astype(object) for each in targets)
    if all(each is None for each in weights):
        return stacked, np.concatenate(targets), None
    filled = [np.ones(len(y)) if w is None else w for y, w in zip(targets, weights, strict=True)]
    return stacked, np.concatenate(targets), np.concatenate(filled)
