"""What the delta solver needs around its `Memory`: room for columns, and an order of visits."""

from collections.abc import Iterator
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.memory._memory import Memory, memory_from_weights
from assocmem.sklearn._inputs import dense, float_type, row_blocks

# `fit` passes over a small data set until it has made this many steps.
LEAST_STEPS = 10_000
MOST_PASSES = 20


def choose_tables(dim: int, *, stream: bool) -> int:
    """Give a stream of narrow samples fewer tables, which trades some accuracy for latency."""
    return min(max(512, 4 * dim), 1536) if stream else 1536


def padded(width: int, dtype: Any) -> int:
    """Widen rows so that none straddles two cache lines: the delta rule waits for each."""
    line = 64 // np.dtype(dtype).itemsize
    return int(min(1 << (width - 1).bit_length(), -(-width // line) * line))


def with_room(memory: Memory, width: int) -> Memory:
    """Return a memory of `width` columns or more. It grows by half, so it is seldom copied."""
    size, room = memory.weights.shape
    if width <= room:
        return memory
    weights = np.zeros((size, padded(max(width, room * 3 // 2), memory.dtype)), memory.dtype)
    weights[:, :room] = memory.weights
    return memory_from_weights(memory.hash, weights)


def visits(
    samples: Any, ties: Array, weights: Array | None, passes: int | None, seed: int
) -> Iterator[tuple[Array, float, bool]]:
    """Yield blocks of shuffled row numbers, the share of the rate for each, and if they are new.

    A row is visited in proportion to its weight. Rows are first sorted by their content and then
    by `ties`, so that a repeated row is visited as one with a whole weight would be.
    """
    count, width = samples.shape
    random = np.random.RandomState(seed)
    dtype = float_type(samples)
    direction = (random.uniform(1, 2, width) / (2 * width)).astype(dtype)
    content = [
        np.einsum("ij,j->i", np.ascontiguousarray(dense(samples[rows]), dtype), direction)
        for rows in row_blocks(count, 8 * width)
    ]
    order = np.lexsort([ties, np.concatenate(content)])
    if weights is not None:
        ends, used = np.cumsum(weights[order]), np.count_nonzero(weights)
        count = round(min(max(ends[-1], used), 4 * used + 1000))
    passes = passes or min(MOST_PASSES, -(-LEAST_STEPS // count))
    for done in range(passes):
        offset, places = random.uniform(0.001, 0.999), random.permutation(count)
        if weights is not None:  # systematic resampling
            places = np.searchsorted(ends, (places + offset) * (ends[-1] / count))
        for rows in row_blocks(count, width):
            # Smaller steps towards the end average out the noise of the last samples.
            progress = (done + (rows.start + rows.stop) / (2 * count)) / passes
            yield order[places[rows]], 1 - progress**3, done == 0
