import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_array_equal

import assocmem as am
from reference import hashes

HASH = am.ExactHash(200)
INTEGERS = st.integers(-(2**63), 2**64 - 1)
PARTS = INTEGERS | st.text(st.characters()) | st.binary(max_size=100)
NUMBERS = INTEGERS | st.floats(allow_nan=False, allow_infinity=False)
KEYS = PARTS | (st.lists(PARTS, min_size=1) | st.lists(NUMBERS, min_size=1)).map(tuple)


@given(
    st.lists(KEYS, min_size=1),
    st.integers(7, 300),
    st.sampled_from([None, 1, 7]),
    st.integers(0, 2**64 - 1),
)
def test_codes_match_the_reference(keys, size, active, seed):
    codes = am.ExactHash(size, active=active, seed=seed).encode(keys)
    assert codes.dtype == np.int8
    assert_array_equal(codes, [hashes.exact_code(key, size, active, seed) for key in keys])


def test_every_length_of_input_agrees_with_xxhash(rng):
    keys = [rng.bytes(length) for length in range(200)] + ["\udc80 é", "a\0"]
    assert_array_equal(HASH.encode(keys), [hashes.exact_code(key, 200) for key in keys])


@pytest.mark.parametrize(
    "keys",
    [
        [np.int32(7), np.uint64(0), 100],
        pd.Series([7, 0, 100]),
        pd.Series([7, 0, 100], dtype="Int64"),
        np.array([7, 0, 100], object),
        np.array([7, 1, 0, 1, 100])[::2],
        dict.fromkeys([7, 0, 100]).keys(),
        *(np.array([7, 0, 100], dtype) for dtype in ["i1", "u1", "i2", ">u2", "i4", "u8", ">i8"]),
    ],
)
def test_integers_go_by_value(keys):
    assert_array_equal(HASH.encode(keys), HASH.encode([7, 0, 100]))


def test_integers_at_the_edges_of_python_digits():
    keys = [s * (2**n + d) for n in (0, 30, 60, 62) for d in (-1, 0, 1) for s in (1, -1)]
    keys += [2**63 - 1, 1 - 2**63, -(2**63)]
    assert_array_equal(HASH.encode(keys), HASH.encode(np.array(keys, np.int64)))


def test_extreme_integers_agree_between_lists_and_arrays():
    assert_array_equal(HASH.encode(np.array([-1, -(2**63)])), HASH.encode([-1, -(2**63)]))
    assert_array_equal(HASH.encode(np.array([-1], np.int8)), HASH.encode([-1]))
    assert_array_equal(HASH.encode(np.array([2**64 - 1], np.uint64)), HASH.encode([2**64 - 1]))


@pytest.mark.parametrize("wrap", [np.array, pd.Series, iter, lambda keys: np.array(keys, object)])
@pytest.mark.parametrize("keys", [["a", "naïve", ""], [b"a", b"\xff\0b"]])
def test_text_goes_by_value(wrap, keys):
    assert_array_equal(HASH.encode(wrap(keys)), HASH.encode(keys))


def test_kinds_of_key_differ():
    codes = HASH.encode([7, "7", b"7", -1, 2**64 - 1, "", b""])
    assert len(np.unique([*codes, *HASH.encode([(7,), ("7",), (b"7",)])], axis=0)) == 10


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f8", "g", "i1", "u4", "?"])
def test_rows_compare_as_float64(dtype):
    rows = np.asfortranarray([[1, -0.0, 1], [0, 0, 1]]).astype(dtype)
    expected = [hashes.exact_code(row, 200) for row in [[1, 0, 1], [0, 0, 1]]]
    assert_array_equal(HASH.encode(rows), expected)
    assert_array_equal(HASH.encode(rows.tolist()), expected)


@pytest.mark.parametrize(
    "key",
    [7, "seven", b"7", np.uint8(7), np.array(7), np.array("x"), bytearray(b"x"), [True, False]],
)
def test_a_lone_key_drops_the_batch_axis(key):
    assert HASH.encode(key).shape == (200,)


@pytest.mark.parametrize(
    "keys", [[], np.zeros(0), np.zeros(0, int), np.zeros((0, 3)), np.zeros(0, "U1")]
)
def test_an_empty_batch(keys):
    assert HASH.encode(keys).shape == (0, 200)


@pytest.mark.parametrize("keys", [np.arange(500), [f"{'shared' * 9}{i}" for i in range(500)]])
@pytest.mark.parametrize("active", [None, 64])
def test_similar_keys_get_independent_codes(keys, active):
    hash = am.ExactHash(1000, active=active)
    codes = hash.encode(keys).astype(float)
    overlaps = (codes @ codes.T)[np.triu_indices(500, 1)] / (hash.active / np.sqrt(1000))
    assert abs(overlaps.mean()) < 0.02
    assert overlaps.std() == pytest.approx(1, abs=0.02)


def test_rows_of_integers_that_float64_would_round_stay_apart():
    rows = np.array([[1, 2**60], [1, -(2**60)], [1, 2**60 + 1], [1, 2**60 + 2], [1, 1 - 2**60]])
    codes = HASH.encode(rows)
    assert len(np.unique(codes, axis=0)) == 5
    assert_array_equal(codes[:2], HASH.encode(rows[:2].astype(float)))
    assert_array_equal(codes[2:4], HASH.encode(rows[2:4].astype(np.uint64)))


def test_a_list_of_arrays_holds_rows():
    assert_array_equal(HASH.encode(list(np.eye(2, dtype=int))), HASH.encode(np.eye(2)))


def test_rows_reach_past_32_bits():
    rows, _ = am.ExactHash(2**40, active=4).entries(range(100))
    assert_array_equal(rows // 2**38, np.tile(range(4), (100, 1)))


@pytest.mark.parametrize(
    ("keys", "error", "message"),
    [
        (2**64, OverflowError, "integer keys"),
        ([0, -(2**63) - 1], OverflowError, "integer keys"),
        (["a", None], TypeError, "key 1 is None"),
        (["a", 1.5], TypeError, "key 1 is 1.5"),
        (1.5, TypeError, "int, str, bytes"),
        (True, TypeError, "int, str, bytes"),
        ([[1.0], [np.nan]], ValueError, "row 1 holds nan"),
        ([1, True], TypeError, "key 1 is True"),
        ([()], TypeError, "key 0 is"),
        ([("a", ("b",))], TypeError, "key 0 is"),
        ([("a", 0.5)], ValueError, "whole number"),
        ([np.datetime64(1, "ns")], TypeError, "key 0 is"),
        ([np.ones(2), np.array([1, np.inf])], ValueError, "row 1 holds inf"),
        ([np.ones(2), np.ma.masked_equal([1, 2], 2)], ValueError, "masked"),
        ([1, np.ma.masked], ValueError, "masked"),
        ({1, 2}, TypeError, "set"),
        *((keys, TypeError, "one key or many") for keys in [(1, 2), ("a",), [1, 2.5], np.ones(2)]),
        (np.array([[1j]]), TypeError, "real numbers"),
    ],
)
def test_bad_keys_are_refused(keys, error, message):
    with pytest.raises(error, match=message):
        HASH.encode(keys)


@pytest.mark.parametrize("size", [100, 2**32 - 1, 2**35 + 3, 2**40])
@pytest.mark.parametrize("active", [1, 5, 8, 9, 70])
def test_batches_get_the_entries_of_lone_keys(size, active, target):
    hash = am.ExactHash(size, active=active)
    alone = np.stack([hash.entries(key) for key in range(300)], axis=1)
    assert np.array_equal(hash.entries(np.arange(300)), alone)


@pytest.mark.parametrize("order", "<>")
def test_string_arrays_hold_the_keys_of_their_lists(order):
    words = np.array(["", "a", "a\0b", "naïve", "猫", "\udc80", "😀", "x" * 40], order + "U40")
    hash = am.ExactHash(128)
    for array in (words, words[::-2], words[:0], words[:1].astype("U1")):
        assert np.array_equal(hash.bits(array), hash.bits(array.tolist()))
