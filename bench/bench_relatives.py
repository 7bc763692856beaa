"""Bloom filter, Lernmatrix and error-correcting memory

The Bloom filter's peer is `rbloom`, which is written in Rust. The other two have none on PyPI, so
their peers are what a user would write in NumPy.
"""

import numpy as np
import pytest
import rbloom

import assocmem as am

ERROR_RATE = 0.01
FORMS = {
    "int64 array": lambda numbers: numbers,
    "list of int": lambda numbers: numbers.tolist(),
    "list of str": lambda numbers: [f"user-{number}" for number in numbers.tolist()],
    "str array": lambda numbers: np.char.add("user-", numbers.astype("U8")),
}
BATCHES = [(form, count) for form in FORMS for count in (1000, 1_000_000)]


def as_list(keys):
    return keys.tolist() if isinstance(keys, np.ndarray) else keys


def filters(capacity):
    return am.BloomFilter.for_capacity(capacity, ERROR_RATE), rbloom.Bloom(capacity, ERROR_RATE)


@pytest.mark.parametrize(("keys", "count"), BATCHES)
def test_bloom_add(row, keys, count):
    """Adding a batch to a Bloom filter

    `add` against `rbloom`'s `update`, both sized for `count` keys at 1%. The peer gets arrays
    through `tolist`, its fastest way. It uses Python's `hash`, which a string caches, and which
    differs between processes, so such a filter cannot be saved. Target: 2×.
    """
    batch = FORMS[keys](np.arange(count))
    ours, peer = filters(count)
    row.race(lambda: ours.add(batch), lambda: peer.update(as_list(batch)))
    assert ours.contains(batch).all()


def test_bloom_add_fresh_strings(row):
    """Adding strings that were just read

    The same, on 100,000 strings that `str.split` has just made, so that none has a cached hash.
    Both times include the splitting, which is the limit.
    """
    text = " ".join(FORMS["list of str"](np.arange(100_000)))
    ours, peer = filters(100_000)
    row.race(lambda: ours.add(text.split()), lambda: peer.update(text.split()), limit=text.split)
    assert ours.contains(text.split()).all()


@pytest.mark.parametrize(("keys", "count"), BATCHES)
def test_bloom_contains(row, rng, keys, count):
    """Looking up a batch in a Bloom filter

    The same filters, full, and keys of which a random half were added. The peer has no batch
    call, and runs `in` in a list comprehension. Target: 2×.
    """
    numbers = rng.integers(2 * count, size=count)
    added, batch = FORMS[keys](np.arange(count)), FORMS[keys](numbers)
    ours, peer = filters(count)
    ours.add(added)
    peer.update(as_list(added))

    def ask_peer():
        return [key in peer for key in as_list(batch)]

    for found in (ours.contains(batch), np.array(ask_peer())):
        assert found[numbers < count].all()
        assert found[numbers >= count].mean() < 3 * ERROR_RATE
    row.race(lambda: ours.contains(batch), ask_peer)


@pytest.mark.parametrize("keys", ["list of int", "list of str"])
@pytest.mark.parametrize("call", ["add", "in"])
def test_bloom_single_keys(row, rng, call, keys):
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


def sparse_patterns(rng, count, dim, dtype):
    patterns = np.zeros((count, dim), dtype)
    np.put_along_axis(patterns, rng.integers(dim, size=(count, 10)), 1, axis=1)
    return patterns


def store_packed(links, keys, values):
    for key, value in zip(keys, np.packbits(values.astype(bool, copy=False), axis=1), strict=True):
        links[key.nonzero()] |= value
    return links


def recall_packed(links, cues):
    words = [np.bitwise_and.reduce(links[cue.nonzero()]) for cue in cues]
    return np.unpackbits(np.array(words).view(np.uint8), axis=1).view(bool)


LERNMATRICES = [
    (256, 300, "bool"),
    (2048, 1, "bool"),
    (2048, 5000, "bool"),
    (2048, 5000, "uint8"),
    (2048, 5000, "int64"),
    (2048, 5000, "float32"),
]


@pytest.mark.parametrize(("dim", "pairs", "dtype"), LERNMATRICES)
def test_lernmatrix_store(row, rng, dim, pairs, dtype):
    """Storing in a Lernmatrix

    Square matrices and patterns with ten ones. The peer ORs each packed value into the rows of
    its key, which is faster than a matrix product.
    """
    keys, values = (sparse_patterns(rng, pairs, dim, dtype) for _ in range(2))
    ours, links = am.Lernmatrix(dim, dim), np.zeros((dim, dim // 8), np.uint8)
    row.race(lambda: ours.store(keys, values), lambda: store_packed(links, keys, values))
    assert np.array_equal(np.packbits(ours.weights, axis=1), links)


@pytest.mark.parametrize(("dim", "pairs", "dtype"), LERNMATRICES)
def test_lernmatrix_recall(row, rng, dim, pairs, dtype):
    """Recalling from a Lernmatrix

    The same pairs. The peer ANDs the packed rows of each cue, 64 bits at a time.
    """
    keys, values = (sparse_patterns(rng, pairs, dim, dtype) for _ in range(2))
    ours = am.Lernmatrix(dim, dim)
    ours.store(keys, values)
    links = np.packbits(ours.weights, axis=1).view(np.uint64)
    assert np.array_equal(ours.recall(keys), recall_packed(links, keys))
    row.race(lambda: ours.recall(keys), lambda: recall_packed(links, keys))


class NumPyCorrector:
    """Both stages in NumPy, on Gaussian projections, with the first fitted in its dual form."""

    def __init__(self, rng, keys, values, tables=256, bits=8):
        self.values, self.centre = values, keys.mean(axis=0)
        self.planes = rng.standard_normal((keys.shape[1], tables * bits), np.float32)
        self.starts = np.arange(tables) << bits
        self.codes = rng.choice(np.float32([-1, 1]), (len(keys), 256))
        rows = self.rows(keys)
        shared = sum(column[:, None] == column for column in rows.T.astype(np.uint8).copy())
        steps = np.linalg.solve(shared.astype(np.float32), self.codes)
        self.weights = np.zeros((tables << bits, 256), np.float32)
        for key_rows, step in zip(rows, steps, strict=True):
            self.weights[key_rows] += step

    def rows(self, keys):
        return np.packbits((keys - self.centre) @ self.planes > 0, axis=1) + self.starts

    def recall(self, keys):
        recalled = np.array([self.weights[rows].sum(axis=0) for rows in self.rows(keys)])
        return self.values[(np.sign(recalled) @ self.codes.T).argmax(axis=1)]


@pytest.mark.parametrize(
    ("call", "pairs", "cues"),
    [("fit", 100, 100), ("fit", 1000, 1000), ("recall", 1000, 1000), ("recall", 1000, 1)],
)
def test_error_correction(row, rng, call, pairs, cues):
    """Error-correcting memory

    Keys of 256 signs on `BucketHash(256, 256, 8)`, and cues with 5% of them flipped. The peer
    has the same two stages in NumPy, and solves for the weights directly. Target: 99% of the
    values right.
    """
    keys, values = rng.choice(np.float32([-1, 1]), (pairs, 256)), rng.normal(size=pairs)
    noisy = np.where(rng.random(keys.shape) < 0.05, -keys, keys)[:cues]
    ours, peer = (
        am.ErrorCorrectingMemory(am.BucketHash(256, 256, 8)),
        NumPyCorrector(rng, keys, values),
    )
    ours.fit(keys, values)
    assert np.array_equal(ours.recall(noisy), peer.recall(noisy))
    if call == "fit":
        row.race(lambda: ours.fit(keys, values), lambda: NumPyCorrector(rng, keys, values))
    else:
        row.race(lambda: ours.recall(noisy), lambda: peer.recall(noisy))
    row.record(right=f"{np.mean(ours.recall(noisy) == values[:cues]):.1%}")
