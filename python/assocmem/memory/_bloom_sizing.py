"""The size of a Bloom filter in which each entry of a code has its own segment of the rows."""

import bisect
import math

from assocmem.hashing._base import MAX_SPARSE_SIZE

# A small filter's own rate scatters widely around the mean over all sets of keys. So the rate
# this many standard deviations up must also stay within this factor of the one asked for.
_DEVIATIONS, _ALLOWANCE = 4, 1.25

# Each entry costs time, so take fewer of them for up to this factor of space.
_SPARE_SPACE = 1.03


def choose_shape(n: int, error_rate: float) -> tuple[int, int]:
    """Return `size` and `active` for `n` keys."""
    # Two keys with one 64-bit digest are one key, however large the filter is.
    if error_rate < n * 2.0**-59:
        raise ValueError(
            f"error_rate must be at least {n * 2.0**-59:.2g} for {n:,} keys, which are known by "
            f"64-bit digests, got {error_rate:g}"
        )
    usual = math.ceil(-math.log2(error_rate))
    sizes = {
        active: active * _shortest_segment(n, active, error_rate)
        for active in range(max(1, usual // 2), usual + 1)
    }
    allowed = min(_SPARE_SPACE * min(sizes.values()), MAX_SPARSE_SIZE)
    for active, size in sizes.items():
        if size <= allowed:
            return size, active
    raise ValueError(f"{n:,} keys at error_rate {error_rate:g} need more than 2**40 bits")


def _shortest_segment(n: int, active: int, error_rate: float) -> int:
    def suffices(rows: int) -> bool:
        return _log_rate(n, rows, active) <= math.log(error_rate)

    return bisect.bisect_left(range(MAX_SPARSE_SIZE + 1), True, lo=2, key=suffices)


def _log_rate(n: int, rows: int, active: int) -> float:
    """Return the log of the rate to plan for, with `n` keys in `active` segments of `rows`."""
    log_empty = n * math.log1p(-1 / rows)
    empty, filled = math.exp(log_empty), -math.expm1(log_empty)
    # The variance of a segment's filled share: that of each row, and the covariance of each pair.
    excess = math.expm1(n * math.log1p(-1 / (rows - 1) ** 2)) if rows > 2 else -1.0
    variance = empty * filled / rows + (1 - 1 / rows) * empty**2 * excess
    scatter = math.sqrt(active * max(variance, 0.0)) / filled
    unlucky = max(0.0, _DEVIATIONS * scatter - math.log(_ALLOWANCE))
    # No segment can have more than n bits set.
    return min(active * math.log(filled) + unlucky, active * math.log(n / rows))
