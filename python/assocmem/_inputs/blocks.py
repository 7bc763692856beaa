"""Cuts long work into blocks, which bound temporary memory and let Ctrl-C in."""

from collections.abc import Iterable

BLOCK_NUMBERS = 2**20
BLOCK_WORK = 2**32  # multiply-adds: a fraction of a second


def blocks(
    count: int,
    width: int = 1,
    *,
    work: int = 1,
    minimum: int = 1,
    maximum: int = BLOCK_NUMBERS,
    start: int = 0,
) -> Iterable[slice]:
    """Cut rows `start` to `count` into blocks of `minimum` to `maximum` rows, bar the last.

    Each row takes `width` temporary numbers and `work` multiply-adds.
    """
    rows = min(BLOCK_NUMBERS // (width or 1), BLOCK_WORK // (work or 1), maximum)
    return slices(start, count, max(minimum, rows))


def slices(start: int, stop: int, step: int) -> Iterable[slice]:
    """Cut a range into runs of `step`. No slice reaches past `stop`."""
    if start < stop <= start + step:
        return (slice(start, stop),)
    return (slice(first, min(first + step, stop)) for first in range(start, stop, step))
