"""Keys, sizes, error rates and saving."""

import math
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import assocmem as am
from reference import tables as reference
from support import SAVED, copies

KEYS = [
    *(0, 7, -7, 2**63, -(2**63), 2**64 - 1, -1),
    *("7", "", "naïve 猫", "\udc80", "a\0", "a", "x" * 5000),
    *(b"7", b"", b"\xff"),
    *(("a", "b"), ("ab", ""), ("a", 7), (1, 2), (2**63 + 1, 5), (2**63 + 2, 5), (0.5, 1.5)),
]


@pytest.fixture(scope="module")
def sharded():
    keys = np.arange(2_100_000) * 3
    return keys, am.StaticMap(keys, keys.astype(np.uint64) % 1000)


def test_every_kind_of_key_alone_and_in_a_batch():
    expected = dict(zip(KEYS, range(100), strict=False))
    table = am.StaticMap(expected)
    assert len(table) == len(KEYS)
    assert table.get(KEYS).tolist() == [table[key] for key in KEYS] == list(expected.values())
    assert table.contains(KEYS).all()
    assert all(key in table for key in KEYS)
    assert table[np.int8(7)] == table.get(np.array(7)) == table[np.str_("7")] - 6 == 1
    assert table[bytearray(b"7")] == expected[b"7"]
    for stranger in (8, "b", b"a", ("b", "a"), (2, 1)):
        assert stranger not in table
        with pytest.raises(KeyError) as caught:
            table[stranger]
        assert caught.value.args == (stranger,)
    assert (table.get("b"), table.get("b", "none"), table.contains("b")) == (None, "none", False)


def test_containers_agree():
    polars = pytest.importorskip("polars")
    words, values = [f"wörd {i}" * (i % 7) + str(i) for i in range(700)], np.arange(700)
    saved = pickle.dumps(am.StaticMap(words, values))
    chunked = pa.chunked_array([words[:300], words[300:]], pa.large_string())
    for keys in (np.array(words), pd.Series(words), polars.Series(words), chunked, tuple(words)):
        assert pickle.dumps(am.StaticMap(keys, values)) == saved
    assert pickle.dumps(am.StaticMap(iter(words), range(700))) == saved
    table = am.StaticMap(pd.Series(values, words))
    for keys in (np.array(words), pd.Index(words), polars.Series(words), chunked, iter(words)):
        assert_array_equal(table.get(keys, -1), values)


@pytest.mark.parametrize("dtype", ["i1", "u1", "i4", ">i4", "i8", "u8"])
def test_integer_keys_go_by_value(dtype):
    keys = np.arange(0 if "u" in dtype else -100, 100).astype(dtype)
    table = am.StaticMap(keys, keys)
    assert table.get(keys.tolist()).tolist() == keys.tolist()
    assert table.get(keys[::-3]).tolist() == keys[::-3].tolist()


def test_compound_keys_from_arrays_frames_and_an_index():
    frame = pd.DataFrame({"city": ["york", "york", "leeds"], "year": [1, 2, 1], "n": [5, 6, 7]})
    by_index = am.StaticMap(frame.set_index(["city", "year"])["n"])
    assert by_index["york", 2] == am.StaticMap(frame[["city", "year"]], frame["n"])["york", 2] == 6
    grid = np.arange(24).reshape(3, 4, 2)
    table = am.StaticMap(grid, grid.sum(axis=-1))
    assert_array_equal(table.get(grid), grid.sum(axis=-1))
    assert table[2, 3] == table[np.array([2.0, 3.0])] == 5


def test_values_settle_whether_a_tuple_is_one_key():
    assert am.StaticMap(("a", "b"), 5)["a", "b"] == 5
    assert am.StaticMap(("a", "b"), [5, 6])["b"] == 6
    assert am.StaticMap({"a", "b"}, "same").get(["a", "b", "c"]).tolist() == ["same", "same", None]
    assert am.StaticMap("a", [5, 6])["a"].tolist() == [5, 6]


def test_every_size_builds():
    for n in [*range(600), *np.geomspace(600, 200_000, 30).astype(int).tolist()]:
        keys = np.arange(n) + n
        table = am.StaticMap(keys, keys * 3, seed=n)
        assert len(table) == n
        assert_array_equal(table.get(np.arange(3 * n), -1), np.r_[[-1] * n, keys * 3, [-1] * n])


@pytest.mark.parametrize("error_rate", [1, 0.5, 2**-32])
def test_an_empty_table_knows_no_key(error_rate):
    table = am.StaticMap({}, error_rate=error_rate)
    assert not table
    assert not any(key in table for key in range(50))
    assert table.get(["a", 1], "none").tolist() == ["none", "none"]
    floats = am.StaticMap([], np.empty((0, 2), np.float32), error_rate=error_rate)
    assert floats.get([1], 7).tolist() == [[7, 7]]
    assert floats.get([], 7).shape == (0, 2)


@pytest.mark.parametrize("error_rate", [1, 0.5, 0.3, 0.01, 2**-10])
@pytest.mark.parametrize("form", [lambda i: i, lambda i: i << 40, lambda i: i.astype("U7")])
def test_unknown_keys_pass_at_the_error_rate(error_rate, form):
    keys = form(np.arange(330_000))
    table = am.StaticMap(keys[:30_000], np.arange(30_000) % 5 + 10, error_rate=error_rate)
    rate = 2.0 ** math.floor(math.log2(error_rate))
    passed = table.contains(keys[30_000:])
    assert abs(passed.mean() - rate) <= 4.5 * math.sqrt(rate * (1 - rate) / 300_000)
    values = table.get(keys[30_000:], -1)
    assert_array_equal(values >= 10, passed)
    assert values.max() <= 14


def test_keys_that_differ_in_one_bit_or_in_length_have_unrelated_digests():
    keys = [bytes(n) for n in range(100)]
    keys += [(1 << bit).to_bytes(n, "little") for n in range(1, 100) for bit in range(8 * n)]
    low, high = am._core.digest_keys(keys, True, 0).split()
    assert len(set(low.tolist())) == len(keys)
    for part in (low, high):
        shares = np.unpackbits(part[:, None].view(np.uint8), axis=1).mean(axis=0)
        assert abs(shares - 0.5).max() < 4.5 * 0.5 / math.sqrt(len(keys))


def test_repeats_with_one_value_count_once(rng):
    keys = np.r_[rng.integers(5000, size=50_000), [3] * 100_000]
    table = am.StaticMap(keys, keys * 0.5)
    distinct = np.unique(keys)
    assert len(table) == len(distinct)
    assert table.nbytes == am.StaticMap(distinct, distinct * 0.5).nbytes
    assert_array_equal(table.get(keys), keys * 0.5)
    assert len(am.StaticMap(["a", "a"], [np.nan, np.nan])) == 1


@pytest.mark.parametrize(
    ("keys", "values", "message"),
    [
        (["a", "b", "a"], [1, 2, 3], "key 'a' has two values: 1 and 3"),
        (pa.array(["a", "b", "b"]), ["x", "y", "z"], "key 'b' has two values: 'y' and 'z'"),
        ([("a", 1)] * 2, [[1, 2], [1, 3]], r"key \('a', 1\) has two values: \[1, 2\] and \[1, 3\]"),
        (np.r_[:50_000, 77, 5], np.arange(50_002), "key 77 has two values: 77 and 50000"),
        ([5, np.int8(5)], [0.0, -0.0], "key 5 has two values: 0.0 and -0.0"),
    ],
)
def test_a_key_with_two_values_is_named(keys, values, message):
    with pytest.raises(ValueError, match=message):
        am.StaticMap(keys, values)


@pytest.mark.parametrize("error_rate", [1, 2**-32])
def test_two_keys_with_one_digest_cause_another_try(error_rate, tmp_path):
    keys = reference.colliding_keys(seed=5)
    assert keys[0] != keys[1]
    assert keys[1] in am.StaticMap(keys[:1], [1], seed=5)
    table = am.StaticMap([*keys, "other"], [1, 2, 3], seed=5, error_rate=error_rate)
    for each in (table, *copies(table, tmp_path)):
        assert (each.get(keys).tolist(), len(each), each.seed) == ([1, 2], 3, 5)


def test_a_large_table_is_within_8_percent_of_its_bits(sharded):
    keys, table = sharded
    assert 8 * table.nbytes <= 1.08 * len(keys) * (32 + 10)
    assert_array_equal(table.get(keys), keys % 1000)
    assert [table[key] for key in keys[::9973].tolist()] == (keys[::9973] % 1000).tolist()
    assert not table.contains(keys + 1).any()
    flags = am.StaticMap(keys[:1_000_000], keys[:1_000_000] % 2 == 0, error_rate=1)
    assert 8 * flags.nbytes <= 1.08 * 1_000_000


def test_threads_change_no_bit(sharded, set_threads):
    keys, table = sharded
    set_threads(3)
    again = am.StaticMap(keys, keys.astype(np.uint64) % 1000)
    assert pickle.dumps(again) == pickle.dumps(table)
    with ThreadPoolExecutor(4) as pool:
        assert_array_equal(
            np.concatenate(list(pool.map(again.get, np.split(keys, 8)))), keys % 1000
        )
    with pytest.raises(KeyError, match=r"^4$"):
        again.get(np.r_[keys[:90_000], 4, keys[:90_000], 5])


def test_the_saved_form_is_the_documented_one(sharded):
    keys = [*range(-20, 20), *("é" * n for n in range(60)), *(bytes(range(n)) for n in range(99))]
    values = np.arange(len(keys), dtype=np.uint64) ** 7 * 4 + 8
    state = am.StaticMap(keys, values, error_rate=2**-40, seed=9)._state()
    assert [reference.look_up(state, key, 40) for key in [*keys, 20]] == [*values.tolist(), None]
    state = sharded[1]._state()
    assert len(state["shards"]) == 2
    assert [reference.look_up(state, key, 32) for key in range(0, 60, 3)] == list(range(0, 60, 3))


@pytest.mark.parametrize("values", [[1, 2], [b"x", b""], ["é", "e"], [[0.5, 1], [2, 3]]])
def test_copies_and_mapped_files_give_the_same(values, tmp_path):
    table = am.StaticMap(["a", 1], values, error_rate=0.001, seed=4)
    for copy in (*copies(table, tmp_path), am.load(tmp_path / "copy", mmap=True)):
        assert copy.get(["a", 1]).tolist() == values
        assert (repr(copy), copy.error_rate, copy.seed) == (repr(table), 0.001, 4)


def test_the_first_format_still_loads():
    table = am.load(SAVED / "v1" / "StaticMap.npz")
    keys = ["cat", "a key that is longer than thirty-two bytes", 7, -7, b"x", ("new", "york"), 8]
    assert table.get(keys).tolist() == ["a", "é", "a", "b", "", "c", None]


@pytest.mark.parametrize(
    "change",
    [
        lambda state: {"words": state["words"][:-1]},
        lambda state: {"shards": state["shards"] * np.uint64([1, 8, 1])},
        lambda state: {"shards": state["shards"][:0]},
        lambda state: {"ranges": state["ranges"] + np.uint64([0, 1, 0])},
        lambda state: {"label_ends": state["label_ends"][::-1]},
        lambda state: {"dtype": "float32"},
        lambda state: {"value_dim": 1},
    ],
)
def test_parts_that_do_not_match_are_refused(change):
    state = am.StaticMap([1, 2, 3], ["a", "b", "c"])._state()
    with pytest.raises(ValueError, match="match"):
        am.StaticMap._from_state(state | change(state))


TABLE = am.StaticMap([1, 2], [3, 4])


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: am.StaticMap([1, 2]), TypeError, "values is missing"),
        (lambda: am.StaticMap({1, 2}, [3, 4]), TypeError, "got a set"),
        (lambda: am.StaticMap([1, None], [3, 4]), (TypeError, ValueError), "None|missing"),
        (lambda: am.StaticMap([1, 2], [3, 4, 5]), ValueError, r"values must have shape \(2,\)"),
        (lambda: am.StaticMap([1], [3], error_rate=0), ValueError, "error_rate"),
        (lambda: am.StaticMap([1], [3], error_rate=1.5), ValueError, "error_rate"),
        (lambda: am.StaticMap([1], [3], seed=None), TypeError, "seed"),
        (lambda: TABLE[[1, 2]], TypeError, "one key"),
        (lambda: [1, 2] in TABLE, TypeError, "one key"),
        (lambda: TABLE[1.5], TypeError, "keys must be"),
        (lambda: TABLE["a", None], (TypeError, ValueError), "None|missing"),
        (lambda: TABLE[2**64], OverflowError, "integer keys"),
        (lambda: TABLE.get((1, 2), 0), TypeError, "one key or many"),
        (lambda: TABLE.get([1, 5, 6]), KeyError, "5"),
        (lambda: list(TABLE), TypeError, "not iterable"),
        (lambda: TABLE.__init__([1], [9]), TypeError, "initialised once"),
        (lambda: am.StaticMap.__new__(am.StaticMap)[1], AttributeError, "not initialised"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()
    assert TABLE[1] == 3
