"""The shape of a `BlockHash` that gives a Bloom filter its error rate."""

import bisect
import math
from collections import Counter
from functools import cache, lru_cache

from assocmem.hashing._base import MAX_SPARSE_SIZE

_LANES, _BLOCK = 8, 512

# A small filter's own rate scatters widely around the mean over all sets of keys. So the rate
# this many standard deviations up must also stay within this factor of the one asked for.
_DEVIATIONS, _ALLOWANCE = 4, 1.25

# Each block of a key costs a cache miss. So take fewer of them for up to this factor of the space
# of the best filter without blocks, or for up to so many bits more.
_SPARE_SPACE, _SPARE_BITS = 1.04, 8192


@lru_cache(maxsize=256)
def choose_shape(n: int, error_rate: float) -> tuple[int, int, int]:
    """Return `size`, `active` and `blocks` for `n` keys."""
    # Two keys with one 64-bit digest are one key, however large the filter is.
    if error_rate < n * 2.0**-59:
        raise ValueError(
            f"error_rate must be at least {n * 2.0**-59:.2g} for {n:,} keys, which are known by "
            f"64-bit digests, got {error_rate:g}"
        )
    rate = error_rate - n * 2.0**-64
    usual = math.ceil(-math.log2(rate))
    unblocked = min(-k * n / math.log1p(-(rate ** (1 / k))) for k in {max(1, usual - 1), usual})
    allowed = min(max(_SPARE_SPACE * unblocked, unblocked + _SPARE_BITS), MAX_SPARSE_SIZE)
    shapes = []
    for blocks in range(1, usual + 1):
        most = min(_LANES, -(-usual // blocks))
        for each in range(max(1, most - 2), most + 1):
            length = _shortest_segment(n, blocks, each, rate)
            shapes.append((_BLOCK * blocks * length, each * blocks, blocks))
        if min(shapes)[0] <= allowed:
            break
    if min(shapes)[0] > MAX_SPARSE_SIZE:
        raise ValueError(f"{n:,} keys at error_rate {error_rate:g} need more than 2**40 bits")
    return min(shapes)


def _shortest_segment(n: int, blocks: int, each: int, rate: float) -> int:
    """Return how many blocks each segment needs, for `each` bits in each of a key's `blocks`."""

    def suffices(length: int) -> bool:
        scatter = math.sqrt(blocks * _relative_variance(n, length, each))
        unlucky = max(0.0, _DEVIATIONS * scatter - math.log(_ALLOWANCE))
        return blocks * math.log(_pass_chance(n, length, each)) + unlucky <= math.log(rate)

    # Search from below, since the estimate of the scatter is too high for nearly empty blocks.
    enough = 1 + n * each // _BLOCK
    while not suffices(enough) and enough * _BLOCK <= MAX_SPARSE_SIZE:
        enough *= 2
    return bisect.bisect_left(range(enough), True, lo=1, key=suffices)


def _pass_chance(n: int, length: int, each: int) -> float:
    """Return the mean chance that a new key finds its bits set, in a segment of `length` blocks."""
    terms = [weight * math.exp(n * math.log1p(-hit / length)) for hit, weight in _subsets(each)]
    return math.fsum(terms) + 1e-13  # more than the rounding of the terms


@cache
def _subsets(each: int) -> list[tuple[float, int]]:
    """Return the terms of inclusion and exclusion over the subsets of a key's bits in one block.

    Each is the chance that another key of that block sets a bit of a subset, and the signed number
    of subsets with that chance.
    """
    lanes = 2**each - 1
    turns = [(lanes | lanes << _LANES) >> first for first in range(_LANES)]
    weights: Counter[float] = Counter()
    for subset in range(2**each):
        miss = sum((63 / 64) ** (subset & turn).bit_count() for turn in turns) / _LANES
        weights[1 - miss] += (-1) ** subset.bit_count()
    return list(weights.items())


def _relative_variance(n: int, length: int, each: int) -> float:
    """Estimate the variance of a segment's own `_pass_chance`, over its square, from above.

    The chance in one block is about ``filled ** each``, and is taken to be log-normal. It varies
    with the block's number of keys, and with how often their bits coincide.
    """
    keys, rows = n / length, _BLOCK / each
    load = keys / rows
    empty, filled = math.exp(-load), -math.expm1(-load)
    by_keys = (each * load * empty / filled) ** 2 * (1 - 1 / length) / keys
    by_bits = each * empty * max(0.0, filled - load * empty) / rows / filled**2
    return math.expm1(min(by_keys + by_bits, 100)) / length
