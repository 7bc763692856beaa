"""StaticMap

The peer is `fastconstmap`'s checked map at its fastest: `PairedVerifiedConstMap` with
`hash="xxh3"`. It is built from a ready dict and read from a ready list. It takes only strings, so
for integer keys it gets their eight bytes. Its check has 64 bits, and ours the default 32. The
strings are the names of Unicode characters, in random order, with a number appended where there
are too few. The values count from 0.
"""

import sys
import time
import unicodedata
from functools import cache, lru_cache

import numpy as np
import pyarrow as pa
import pytest
from fastconstmap import PairedVerifiedConstMap

import assocmem as am
from measuring import peak_megabytes

COUNTS = [1000, 30_000, 1_000_000, pytest.param(10_000_000, marks=pytest.mark.large)]


@cache
def character_names():
    names = (unicodedata.name(chr(point), "") for point in range(sys.maxunicode + 1))
    names = [name for name in names if name and not name.startswith(("CJK", "HANGUL SYLLABLE"))]
    return [names[i] for i in np.random.default_rng(0).permutation(len(names))]


@lru_cache(maxsize=1)
def inputs(count):
    """Return our keys in each form, and the peer's keys for that form."""
    names = character_names()
    strings = [f"{names[i % len(names)]} {i // len(names) or ''}".strip() for i in range(count)]
    integers = np.random.default_rng(0).integers(2**63, size=count)
    packed = integers.view("V8").tolist()
    return {
        "dict of str": (dict(zip(strings, range(count), strict=True)), strings),
        "list of str": (strings, strings),
        "Arrow strings": (pa.array(strings), strings),
        "list of int": (integers.tolist(), packed),
        "int64 array": (integers, packed),
    }


def peer_of(mapping):
    return PairedVerifiedConstMap(mapping, hash="xxh3")


@pytest.fixture(scope="module", params=COUNTS)
def count(request):
    return request.param


@pytest.mark.peer("fastconstmap")
@pytest.mark.parametrize("keys", ["dict of str", "Arrow strings", "int64 array"])
def test_build(row, keys, count):
    """Building a StaticMap

    `over_bits` is the size over the bits of the values and checks. `peak_bytes_a_key` is how far
    the resident memory rises during the call, the table included.
    """
    ours, theirs = inputs(count)[keys]
    mapping = dict(zip(theirs, range(count), strict=True))
    arguments = (ours,) if isinstance(ours, dict) else (ours, np.arange(count))
    table = am.StaticMap(*arguments)
    row.race(lambda: am.StaticMap(*arguments), lambda: peer_of(mapping), rounds=2)
    row.record(
        bytes_a_key=table.nbytes / count,
        peer_bytes_a_key=peer_of(mapping).nbytes() / count,
        over_bits=8 * table.nbytes / count / (32 + (count - 1).bit_length()),
    )
    if count >= 1_000_000:
        peak = peak_megabytes(lambda: am.StaticMap(*arguments))
        row.record(peak_bytes_a_key=peak * 2**20 / count)


def tables(keys, count):
    ours, theirs = inputs(count)[keys]
    peer = peer_of(dict(zip(theirs, range(count), strict=True)))
    return am.StaticMap(ours, np.arange(count)), ours, peer, theirs


@pytest.mark.peer("fastconstmap")
@pytest.mark.parametrize("keys", ["list of str", "Arrow strings", "list of int", "int64 array"])
def test_get(row, keys, count):
    """Reading a batch from a StaticMap

    `get` of all the keys, against `get_many_into` with its buffer made beforehand.
    """
    table, ours, peer, theirs = tables(keys, count)
    out = np.empty(count, np.uint64)
    row.race(lambda: table.get(ours, -1), lambda: peer.get_many_into(theirs, out))
    assert np.array_equal(table.get(ours, -1), out)


@pytest.mark.peer("fastconstmap")
@pytest.mark.parametrize("keys", ["list of str", "list of int"])
def test_single_keys(row, keys, count):
    """A StaticMap, one key per call

    `table[key]` in a Python loop over the keys, or over the first 300,000.
    """
    table, ours, peer, theirs = tables(keys, count)

    def loop(mapping, batch):
        return lambda: [mapping[key] for key in batch]

    calls = loop(table, ours[:300_000]), loop(peer, theirs[:300_000])
    row.race(*calls)
    assert calls[0]() == calls[1]()


@pytest.mark.large
@pytest.mark.parametrize(
    ("keys", "error_rate"), [("int64 array", 2**-32), ("Arrow strings", 2**-16)]
)
def test_a_hundred_million_keys(row, keys, error_rate):
    """A StaticMap of a hundred million keys

    With no peer, whose dict alone would take over 10 GB. The keys are the multiples of 7, as
    integers or in decimal. `passed` is how many of as many other keys are found, beside the number
    that `error_rate` leads one to expect.
    """
    count, table = 100_000_000, None
    values = np.arange(count, dtype=np.int32)

    def keys_from(start):
        numbers = np.arange(start, 7 * count, 7)
        return numbers if keys == "int64 array" else pa.array(numbers).cast(pa.string())

    def build():
        nonlocal table
        start = time.perf_counter()
        table = am.StaticMap(known, values, error_rate=error_rate)
        row.record(build_seconds=time.perf_counter() - start)

    known = keys_from(0)
    peak = row.once(lambda: peak_megabytes(build))
    start = time.perf_counter()
    found = table.get(known, -1)
    row.record(
        get_seconds=time.perf_counter() - start,
        over_bits=8 * table.nbytes / count / (27 - np.log2(error_rate)),
        peak_bytes_a_key=peak * 2**20 / count,
        passed=np.count_nonzero(table.contains(keys_from(1))),
        expected=count * error_rate,
    )
    assert np.array_equal(found, values)
