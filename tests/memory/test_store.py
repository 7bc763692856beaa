import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import sparse, stats

import assocmem as am
from reference import memory as reference
from support import SAVED, copies

HASHES = [
    am.SignHash(7, 333),
    am.ExactHash(2500),
    am.ExactHash(333, active=5),
    am.TopHash(7, 200, 150),
]


@pytest.mark.parametrize("hash", HASHES, ids=repr)
@pytest.mark.parametrize("value_dim", [None, 2, 3, 4, 5, 8, 17, 83])
@pytest.mark.parametrize(("dtype", "tolerance"), [(np.float32, 2e-4), (np.float64, 1e-11)])
def test_store_and_recall_match_the_reference(target, rng, hash, value_dim, dtype, tolerance):
    memory = am.Memory(hash, value_dim, dtype=dtype)
    expected = np.zeros(memory.weights.shape)
    for count, rate, share in [(3, 1, 1), (20 if hash.size > 2000 else 270, 0.6, 0.7)]:
        keys = rng.standard_normal((count, 7))
        values = rng.standard_normal((count, *expected.shape[1:]))
        where = rng.random(values.shape) < share
        memory.store(keys, values, rate=rate, where=None if share == 1 else where)
        expected = reference.store(expected, hash.encode(keys), values, rate, where)
        assert_allclose(memory.weights, expected, atol=tolerance * abs(expected).max())
        recalled = memory.recall(keys)
        assert recalled.dtype == dtype
        assert_allclose(recalled, hash.encode(keys) @ expected, atol=tolerance)


@pytest.mark.parametrize("active", [None, 8])
@pytest.mark.parametrize("value_dim", [1, 40, 203])
@pytest.mark.parametrize("masked", [False, True])
def test_long_batches_match_on_any_number_of_threads(rng, set_threads, active, value_dim, masked):
    hash, keys = am.ExactHash(1100, active=active), np.arange(2500)
    values = rng.standard_normal((2500, value_dim))
    where = rng.random(values.shape) < (0.9 if masked else 1)
    results = []
    for threads in [1, 3]:
        set_threads(threads)
        memory = am.Memory(hash, value_dim)
        memory.store(keys, values, where=np.asfortranarray(where) if masked else None)
        results.append(np.vstack([memory.weights, memory.recall(keys)]))
    assert_array_equal(*results)
    expected = reference.store(np.zeros((1100, value_dim)), hash.encode(keys), values, 1, where)
    assert_allclose(memory.weights, expected, atol=1e-5)


@pytest.mark.parametrize("size", [1, 1000, 20_001])
@pytest.mark.parametrize("value", [3.3, [1.1, -2, 3], np.arange(50) / 7])
def test_one_store_recalls_its_value(size, value):
    memory = am.Memory(am.ExactHash(size), np.size(value) if np.ndim(value) else None)
    memory.store("key", value)
    assert_allclose(memory.recall("key"), value, rtol=3e-6)
    assert np.shape(memory.recall("key")) == np.shape(value)


def test_a_dict_gives_the_keys_and_the_values():
    days = {"Mercury": 88, "Venus": 225}
    memory = am.Memory(am.ExactHash(64))
    memory.fit(days.keys(), days.values())
    assert_array_equal(memory.recall(["Venus", "Mercury"]).round(), [225, 88])


def test_crosstalk_is_gaussian_with_variance_value_squared_over_size():
    memory = am.Memory(am.ExactHash(16384))
    memory.store(-1, 5.0)
    noise = memory.recall(np.arange(20_000)) / (5 / np.sqrt(16384))
    assert noise.var() == pytest.approx(1, abs=0.03)
    assert stats.kstest(noise, "norm").statistic < 0.015


def test_where_broadcasts_and_ignores_the_other_values():
    memory = am.Memory(am.ExactHash(100), 2)
    memory.store([1, 2], [[3, np.nan], [4, 1e300]], where=[True, False])
    assert_array_equal(memory.weights[:, 1], 0)
    assert memory.recall(2)[0] == pytest.approx(4)


@pytest.mark.parametrize("hash", [am.SignHash(3, 64), am.BucketHash(3, 4, 4)], ids=repr)
def test_an_empty_batch(hash):
    memory = am.Memory(hash, 2)
    memory.store([], [])
    assert memory.fit([], []).iterations == 0
    assert memory.recall(np.zeros((0, 3))).shape == (0, 2)


def test_weights_are_a_read_only_view():
    memory = am.Memory(am.ExactHash(64))
    weights = memory.weights
    memory.fit([1], [2.0])
    del memory
    assert_allclose(abs(weights), 2 / 64)
    with pytest.raises(ValueError, match="read-only"):
        weights[0] = 1


def with_last(array, value):
    array[-1] = value
    return array


@pytest.mark.parametrize(
    ("change", "error", "message"),
    [
        ({"keys": with_last(np.ones((5000, 3)), np.nan)}, ValueError, "keys must be finite.*4999"),
        ({"keys": np.ones((5000, 4))}, ValueError, "length 3"),
        ({"values": with_last(np.ones(5000), -np.inf)}, ValueError, "values must be finite.*4999"),
        ({"values": with_last(np.ones(5000), 1e39)}, ValueError, r"at most 1e\+30"),
        ({"values": np.ones((5000, 1))}, ValueError, r"shape \(5000,\).*\(5000, 1\)"),
        ({"values": np.ones(5000, complex)}, TypeError, "real numbers"),
        ({"values": [1] * 4999 + [None]}, TypeError, "values .* type NoneType"),
        ({"values": [1] * 4999 + [2**70]}, TypeError, "more than 64 bits"),
        ({"keys": sparse.eye_array(5000, 3, format="csr")}, TypeError, "keys .* type csr_array"),
        ({"keys": np.ones(3)}, ValueError, "one key, a vector of 3 numbers"),
        ({"rate": 2.0}, ValueError, "rate"),
        ({"rate": np.nan}, ValueError, "rate"),
        ({"where": np.ones(5000, int)}, TypeError, "booleans"),
        ({"where": [True, False]}, ValueError, "where"),
    ],
)
def test_a_refused_store_changes_nothing(change, error, message):
    memory = am.Memory(am.SignHash(3, 64))
    with pytest.raises(error, match=message):
        memory.store(**{"keys": np.ones((5000, 3)), "values": np.ones(5000)} | change)
    assert not memory.weights.any()


@pytest.mark.parametrize(
    ("make", "error", "message"),
    [
        (lambda: am.Memory(64), TypeError, "hash"),
        (lambda: am.Memory(HASHES[0], 0), ValueError, "value_dim"),
        (lambda: am.Memory(HASHES[0], 2**62), ValueError, "value_dim"),
        (lambda: am.Memory(HASHES[0], dtype=int), ValueError, "dtype"),
        (lambda: am.Memory(am.BucketHash(3, 16, 32)), ValueError, "too large"),
        (lambda: am.Memory(am.BucketHash(3, 16, 26), 2**20), MemoryError, "GB"),
    ],
)
def test_bad_arguments_are_named(make, error, message):
    with pytest.raises(error, match=message):
        make()


@pytest.mark.parametrize("hash", HASHES, ids=repr)
@pytest.mark.parametrize(("shape", "dtype"), [((), "f4"), ((1,), "f8"), ((9,), "f4")])
def test_copies_continue_alike(rng, tmp_path, hash, shape, dtype):
    keys, values = rng.standard_normal((40, 7)), rng.standard_normal((40, *shape))
    memory = am.Memory(hash, *shape, dtype=dtype)
    memory.store(keys[:20], values[:20])
    others = copies(memory, tmp_path)
    memory.store(keys[20:], values[20:])
    for other in others:
        other.store(keys[20:], values[20:])
        assert_array_equal(other.weights, memory.weights, strict=True)


def test_a_version_1_file_opens():
    memory = am.load(SAVED / "v1" / "Memory.npz")
    assert_allclose(memory.recall(["one", 2, b"3"]), [[1, -1], [2, -2], [3, -3]], atol=1e-3)
