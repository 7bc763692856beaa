"""Bloom filter

The peer is `abloom` with `serializable=True`, a blocked filter in C. Both are sized for `count`
keys at 1%. The peer always gets a ready list, also where ours gets an array or a column. The
integers count from 0, and the strings are such as "user-123".
"""

import abloom
import numpy as np
import pyarrow as pa
import pytest

import assocmem as am

ERROR_RATE = 0.01
FORMS = {
    "list of int": lambda numbers: numbers.tolist(),
    "int64 array": lambda numbers: numbers,
    "list of str": lambda numbers: [f"user-{number}" for number in numbers.tolist()],
    "Arrow strings": lambda numbers: pa.array(FORMS["list of str"](numbers)),
}
COUNTS = [1000, 1_000_000, pytest.param(10_000_000, marks=pytest.mark.large)]


def as_list(keys):
    return keys if isinstance(keys, list) else keys.tolist()


def filters(count):
    ours = am.BloomFilter.for_capacity(count, ERROR_RATE)
    return ours, abloom.BloomFilter(count, ERROR_RATE, serializable=True)


@pytest.mark.peer("abloom")
@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("keys", FORMS)
def test_add(row, keys, count):
    """Adding a batch to a Bloom filter

    `add` against `update`.
    """
    batch = FORMS[keys](np.arange(count))
    listed, (ours, peer) = as_list(batch), filters(count)
    row.race(lambda: ours.add(batch), lambda: peer.update(listed))
    assert ours.contains(batch).all()


@pytest.mark.peer("abloom")
@pytest.mark.parametrize("count", COUNTS)
@pytest.mark.parametrize("keys", FORMS)
def test_contains(row, rng, keys, count):
    """Looking up a batch in a Bloom filter

    Full filters, and keys of which a random half were added. The peer has no batch call, and runs
    `in` in a list comprehension.
    """
    numbers = rng.integers(2 * count, size=count)
    added, batch = FORMS[keys](np.arange(count)), FORMS[keys](numbers)
    listed, (ours, peer) = as_list(batch), filters(count)
    ours.add(added)
    peer.update(as_list(added))

    def ask_peer():
        return [key in peer for key in listed]

    for found in (ours.contains(batch), np.array(ask_peer())):
        assert found[numbers < count].all()
        assert found[numbers >= count].mean() < 3 * ERROR_RATE
    row.race(lambda: ours.contains(batch), ask_peer)


@pytest.mark.peer("abloom")
@pytest.mark.parametrize("keys", ["list of int", "list of str"])
@pytest.mark.parametrize("call", ["add", "in"])
def test_single_keys(row, rng, call, keys):
    """A Bloom filter, one key per call

    A Python loop over 1,000 keys, on half-full filters for 100,000.
    """
    ours, peer = filters(100_000)
    added = FORMS[keys](np.arange(50_000))
    ours.add(added)
    peer.update(added)
    batch = FORMS[keys](rng.integers(100_000, size=1000))

    def loop(seen):
        if call == "in":
            return lambda: [key in seen for key in batch]
        return lambda: [seen.add(key) for key in batch]

    row.race(loop(ours), loop(peer))
