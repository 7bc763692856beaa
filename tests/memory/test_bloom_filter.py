from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import assocmem as am
from reference.tables import block_entries
from support import SAVED, copies

HASHES = [
    am.ExactHash(1001, active=3),
    am.ExactHash(30_001, active=70),
    am.BlockHash(2048, active=6),
    am.BlockHash(512 * 9000, active=24, blocks=3),
    am.TopHash(5, 700, 6),
    am.BucketHash(5, 9, 7),
    am.TileHash([1] * 5, 3000, tilings=8),
]


def exact_rate(seen):
    """Return the chance that an unknown key is found in a filter on a BlockHash."""
    hash = seen.hash
    bits = np.unpackbits(seen._state()["bits"].view(np.uint8))
    fills = bits.reshape(hash.blocks, -1, 8, 64).mean(axis=-1)
    lanes = (np.arange(8)[:, None] + np.arange(hash.active // hash.blocks)) % 8
    return fills[..., lanes].prod(axis=-1).mean(axis=(1, 2)).prod()


@pytest.mark.usefixtures("target")
@pytest.mark.parametrize("hash", HASHES, ids=repr)
@pytest.mark.parametrize("threads", [1, 3])
def test_it_keeps_one_bit_for_each_row(hash, threads, set_threads, rng):
    set_threads(threads)
    keys = rng.normal(size=(6000, 5))
    rows, _ = hash.entries(keys)
    is_set = np.isin(rows, rows[:150])
    seen = am.BloomFilter(hash)
    assert not seen.score(keys).any()
    seen.add(keys[:1])
    seen.add(keys[1:150])
    assert np.array_equal(seen.score(keys), is_set.mean(axis=1))
    assert np.array_equal(seen.contains(keys), is_set.all(axis=1))
    assert [key in seen for key in keys[140:200]] == is_set[140:200].all(axis=1).tolist()


@pytest.mark.usefixtures("target")
@pytest.mark.parametrize("hash", HASHES[:4], ids=repr)
def test_lone_keys_set_the_rows_of_their_hash(hash):
    keys = [*range(-40, 40), *(f"key {i}" * (i % 9) for i in range(80)), b"", b"7"]
    seen, rows = am.BloomFilter(hash), hash.entries(keys)[0]
    for key in keys[::2]:
        seen.add(key)
    bits = np.unpackbits(seen._state()["bits"].view(np.uint8), bitorder="little")
    assert np.array_equal(np.flatnonzero(bits), np.unique(rows[::2]))
    assert [key in seen for key in keys] == bits[rows].all(axis=1).tolist()


@pytest.mark.usefixtures("target")
def test_block_codes_are_the_documented_ones():
    hash = am.BlockHash(512 * 3 * 700_000_001, active=15, blocks=3, seed=11)
    for keys in (np.arange(-9, 9), [2**64 - 1, b"x", *("é" * n for n in range(40))]):
        expected = np.array(
            [block_entries(key, hash.size, 15, 3, 11) for key in np.array(keys, object)]
        )
        assert np.array_equal(np.stack(hash.entries(keys), axis=-1), expected)


def test_the_hash_of_a_filter_serves_a_memory():
    memory = am.Memory(am.BloomFilter.for_capacity(1000, 0.01).hash)
    memory.fit(["a", 7, ("b", 1)], [1, 2, 3])
    assert memory.recall([("b", 1), "a"]).round().tolist() == [3, 1]
    assert memory.recall(np.array([7])).round() == memory.recall(7).round() == 2


@pytest.mark.parametrize("error_rate", [0.3, 0.01, 1e-3, 1e-5, 1e-9])
def test_a_full_filter_has_the_rate_asked_for(error_rate):
    seen = am.BloomFilter.for_capacity(300_000, error_rate)
    seen.add(np.arange(300_000))
    assert exact_rate(seen) == pytest.approx(error_rate, rel=0.05)


@pytest.mark.parametrize("error_rate", [0.6, 0.1, 0.01, 0.001])
@pytest.mark.parametrize("step", [1, 2**32])
def test_false_positives_on_evenly_spaced_integers(error_rate, step):
    seen = am.BloomFilter.for_capacity(50_000, error_rate)
    keys = np.arange(550_000) * step
    seen.add(keys[:50_000])
    found = seen.contains(keys)
    assert found[:50_000].all()
    assert found[50_000:].mean() == pytest.approx(error_rate, rel=0.15)


@pytest.mark.parametrize("n", [1, 2, 3, 10, 30, 100, 1000])
@pytest.mark.parametrize("error_rate", [0.5, 0.05, 1e-3, 1e-9])
def test_each_small_filter_keeps_its_rate(n, error_rate):
    hash, rates = am.BloomFilter.for_capacity(n, error_rate).hash, []
    for start in range(100):
        seen = am.BloomFilter(hash)
        seen.add(np.arange(n) + start * n)
        rates.append(exact_rate(seen))
    assert max(rates) <= 1.3 * error_rate
    assert np.mean(rates) <= 1.02 * error_rate


@pytest.mark.parametrize("error_rate", [0.1, 0.01, 1e-6])
def test_a_large_filter_is_near_the_least_size(error_rate):
    least = -100_000 * np.log(error_rate) / np.log(2) ** 2
    assert least <= am.BloomFilter.for_capacity(100_000, error_rate).hash.size <= 1.04 * least


@pytest.mark.parametrize("key", [7, -7, 2**64 - 1, "7", "", "naïve 猫", "\udc80", b"7", np.int8(7)])
def test_lone_keys_and_batches_agree(key):
    alone, batched = (am.BloomFilter.for_capacity(10, 1e-9) for _ in range(2))
    assert key not in alone
    alone.add(key)
    batched.add([key])
    assert key in batched
    assert alone.contains(key)
    assert alone.score(key).shape == ()
    assert alone.contains([key, "other"]).tolist() == [True, False]


def test_batches_of_any_kind():
    seen = am.BloomFilter.for_capacity(100, 1e-9)
    for keys in (range(3), {3}, (key for key in [4, "a"]), np.array(["b"]), np.uint8([5]), []):
        seen.add(keys)
    assert seen.contains([0, 1, 2, 3, 4, 5, "a", "b"]).all()
    assert not seen.contains([6, "0", b"a"]).any()
    seen.add(keys=[("new", "york")])
    assert ("new", "york") in seen
    assert ("new", "jersey") not in seen
    assert seen.contains([]).shape == seen.score([]).shape == (0,)


def test_score_falls_with_the_angle_as_the_law_says():
    seen = am.BloomFilter(am.BucketHash(2, 4000, 4))
    seen.add([1, 0])
    angles = np.array([0, 0.1, 0.4, 1])
    scores = seen.score(np.c_[np.cos(angles), np.sin(angles)])
    assert scores == pytest.approx((1 - angles / np.pi) ** 4, abs=0.03)


def test_merge_is_the_union():
    first, second, both = (am.BloomFilter.for_capacity(1000, 0.01) for _ in range(3))
    first.add(range(500))
    second.add(range(500, 1000))
    both.add(range(1000))
    first.merge(second)
    first.merge(first)
    assert np.array_equal(first.score(range(5000)), both.score(range(5000)))
    assert second.contains(range(500)).mean() < 0.01
    with pytest.raises(ValueError, match="equal hashes"):
        first.merge(am.BloomFilter.for_capacity(1000, 0.01, seed=1))
    with pytest.raises(TypeError, match="other must be a BloomFilter"):
        first.merge({1})


def test_threads_lose_no_key():
    seen, keys = am.BloomFilter.for_capacity(400_000, 0.1), np.arange(400_000)

    def add(part):
        own = am.BloomFilter(seen.hash)
        own.add(part[:1000])
        seen.merge(own)
        for key in part[1000:1100].tolist():
            seen.add(key)
        seen.add(part[1100:])

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, np.split(keys, 40)))
    assert seen.contains(keys).all()


def test_a_refused_batch_adds_nothing():
    seen = am.BloomFilter.for_capacity(100, 0.01)
    rows = np.ones((50_000, 2))
    rows[-1] = np.nan
    for keys, error in [
        (rows, ValueError),
        ([1, object()], TypeError),
        ([1, 2**64], OverflowError),
    ]:
        with pytest.raises(error, match="keys must be"):
            seen.add(keys)
    assert exact_rate(seen) == seen.score(1) == seen.score(rows[:1])[0] == 0


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: am.BloomFilter(am.ExactHash(64)), ValueError, "must be sparse"),
        (lambda: am.BloomFilter(1000), TypeError, "must be a hash"),
        (lambda: am.BloomFilter.for_capacity(0, 0.1), ValueError, "n must be at least 1"),
        (lambda: am.BloomFilter.for_capacity(9, 0), ValueError, "error_rate"),
        (lambda: am.BloomFilter.for_capacity(9, 1), ValueError, "error_rate"),
        (lambda: am.BloomFilter.for_capacity(9, 1e-20), ValueError, "64-bit digests"),
        (lambda: am.BloomFilter.for_capacity(10**13, 0.1), ValueError, r"more than 2\*\*40"),
        (lambda: am.BlockHash(1000, active=4), ValueError, "multiple of 512"),
        (lambda: am.BlockHash(1024, active=9), ValueError, "from 1 to 8 times"),
        (lambda: am.BlockHash(1024, active=5, blocks=2), ValueError, "from 1 to 8 times"),
        (lambda: am.BloomFilter(HASHES[2]).add(("a", "b")), TypeError, "one key or many"),
        (lambda: am.BloomFilter(HASHES[2]).add(), TypeError, "keys"),
        (lambda: [1, 2] in am.BloomFilter(HASHES[0]), TypeError, "one key"),
        (lambda: True in am.BloomFilter(HASHES[0]), TypeError, "keys must be"),
        (lambda: am.BloomFilter(HASHES[4]).add(7), ValueError, "last axis of length 5"),
        (lambda: "a" in am.BloomFilter(HASHES[4]), TypeError, "real numbers"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("hash", HASHES, ids=repr)
def test_copies_are_equal_and_independent(hash, rng, tmp_path):
    keys, seen = rng.normal(size=(40, 5)), am.BloomFilter(hash)
    seen.add(keys[:20])
    before = seen.score(keys)
    for copy in (*copies(seen, tmp_path), am.load(tmp_path / "copy", mmap=True)):
        assert np.array_equal(copy.score(keys), before)
        copy.add(keys)
        assert all(key in copy for key in keys)
    for unchanged in (seen, am.load(tmp_path / "copy")):
        assert np.array_equal(unchanged.score(keys), before)


@pytest.mark.parametrize("bits", [np.zeros(2, np.uint64), np.zeros(1), np.uint64([1 << 60])])
def test_wrong_saved_bits_are_refused(bits):
    with pytest.raises(ValueError, match="bits"):
        am.BloomFilter._from_state({"hash": am.ExactHash(60, active=2), "bits": bits})


def test_the_first_format_still_loads():
    seen = am.load(SAVED / "v1" / "BloomFilter.npz")
    assert seen.contains(["cat", 7, b"x", "dog", 8]).tolist() == [True, True, True, False, False]
