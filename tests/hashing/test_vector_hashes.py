import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_array_equal

import assocmem as am
from reference import hashes

DIMS = [1, 2, 63, 64, 100, 255, 300, 1000, 2048, 5000]


@pytest.mark.parametrize("dim", DIMS)
@pytest.mark.parametrize("bias", [0.0, 1.5])
def test_codes_match_the_reference(target, rng, dim, bias):
    keys = rng.standard_normal((70 if dim < 100 else 9, dim))
    keys[0] = 0
    options = {"bias": bias, "seed": dim}
    for size in [1, 77, 2500]:
        expected = hashes.sign_codes(keys, size, **options)
        assert_array_equal(am.SignHash(dim, size, **options).encode(keys), expected)
    for size, active in [(1, 1), (77, 77), (77, 5), (1500, 41)]:
        expected = hashes.top_codes(keys, size, active, **options)
        assert_array_equal(am.TopHash(dim, size, active, **options).encode(keys), expected)
    expected = hashes.bucket_codes(keys, 23, 7, **options)
    assert_array_equal(am.BucketHash(dim, 23, 7, **options).encode(keys), expected)


def test_top_hash_when_few_projections_are_large(rng):
    keys = rng.standard_normal((4000, 40))
    assert_array_equal(am.TopHash(40, 200, 1).encode(keys), hashes.top_codes(keys, 200, 1))


@pytest.mark.parametrize("dim", [2, 50, 256, 1000])
@pytest.mark.parametrize("kind", ["one-hot", "constant", "random"])
@pytest.mark.parametrize("angle", [0.1, 0.7, np.pi / 2, 2.5])
def test_bits_differ_with_probability_angle_over_pi(rng, dim, kind, angle):
    first = {"one-hot": np.eye(dim)[0], "constant": np.ones(dim), "random": rng.random(dim)}[kind]
    plane = np.linalg.qr(np.column_stack([first, np.eye(dim)[-1]]))[0].T
    codes = am.SignHash(dim, 40_000).encode([[1, 0], [np.cos(angle), np.sin(angle)]] @ plane)
    assert np.mean(codes[0] != codes[1]) == pytest.approx(angle / np.pi, abs=0.01)


@pytest.mark.parametrize("hash", [am.SignHash(20, 500), am.TopHash(20, 500, 9)])
@pytest.mark.parametrize(
    ("dtype", "power"), [("f4", 120), ("f4", -140), ("f8", 1000), ("f8", -1060)]
)
def test_length_never_counts_without_a_bias(rng, hash, dtype, power):
    keys = rng.integers(-50, 50, (5, 20))
    assert_array_equal(hash.encode(np.ldexp(keys.astype(dtype), power)), hash.encode(keys))


def test_a_bias_makes_length_count():
    codes = am.SignHash(1, 20_000, bias=2).encode([[0], [2]])
    assert np.mean(codes[0] != codes[1]) == pytest.approx(0.25, abs=0.01)


@pytest.mark.parametrize(
    "convert",
    [
        np.ndarray.tolist,
        np.asfortranarray,
        pd.DataFrame,
        lambda keys: np.repeat(keys, 2, axis=1)[:, ::2],
        lambda keys: keys[::-1, ::-1].copy()[::-1, ::-1],
        lambda keys: np.frombuffer(b"\0" + keys.tobytes(), float, offset=1).reshape(keys.shape),
        *(lambda keys, dtype=dtype: keys.astype(dtype) for dtype in ["f2", ">f4", "g", "i1", "O"]),
    ],
)
def test_type_and_layout_do_not_matter(rng, convert):
    keys = rng.integers(-9, 9, (30, 17)).astype(float)
    hash = am.SignHash(17, 100)
    assert_array_equal(hash.bits(convert(keys)), hash.bits(keys))


@pytest.mark.parametrize(
    "hash", [am.SignHash(9, 300), am.TopHash(9, 300, 4), am.BucketHash(9, 30, 3)]
)
def test_batches_and_threads_do_not_matter(rng, set_threads, hash):
    keys = rng.standard_normal((3000, 9))
    set_threads(1)
    codes = hash.encode(keys)
    set_threads(3)
    assert_array_equal(hash.encode(keys.reshape(6, 500, 9)), codes.reshape(6, 500, -1))
    assert_array_equal([hash.encode(key) for key in keys[:70]], codes[:70])
    assert hash.encode([]).shape == (0, hash.size)


def test_bits_are_packed_little_endian(rng):
    hash, keys = am.SignHash(5, 77), rng.standard_normal((4, 5))
    assert_array_equal(hash.bits(keys), np.packbits(hash.encode(keys) > 0, -1, bitorder="little"))


@pytest.mark.parametrize(
    ("keys", "error", "message"),
    [
        (np.ones((2, 4)), ValueError, r"length 3, got shape \(2, 4\)"),
        (1.0, ValueError, "length 3"),
        ([[0, 0, 0], [1, np.inf, 0]], ValueError, "row 1 holds inf"),
        (np.array([1, np.nan, 0], np.float16), ValueError, "finite"),
        (["a", "b", "c"], TypeError, "real numbers"),
    ],
)
def test_bad_keys_are_refused(keys, error, message):
    with pytest.raises(error, match=message):
        am.SignHash(3, 64).bits(keys)
