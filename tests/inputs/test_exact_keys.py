import gc

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import assocmem as am
from assocmem import _core
from assocmem._inputs.keys import exact_keys

HASH = am.ExactHash(128)
WORDS = ["", "a", "twelve bytes", "thirteen byte", "naïve", "猫" * 400, "😀", "a\0", "a"] * 3
BYTES = [word.encode() for word in WORDS]


def assert_same_keys(found, expected):
    assert_array_equal(HASH.bits(found), HASH.bits(expected))


@pytest.mark.parametrize(
    ("keys", "kind"),
    [(WORDS, kind) for kind in (pa.string(), pa.large_string(), pa.string_view())]
    + [(BYTES, kind) for kind in (pa.binary(), pa.large_binary(), pa.binary_view())],
)
def test_arrow_strings_are_read_in_place(keys, kind):
    array = pa.array(keys, kind)
    assert isinstance(exact_keys(array), _core.ArrowColumn)
    assert_same_keys(array, keys)
    assert_same_keys(array[3:14], keys[3:14])
    assert_same_keys(pa.chunked_array([array[5:], array[:0], array[1:5]]), keys[5:] + keys[1:5])
    assert_same_keys(pa.chunked_array([], kind), [])
    with pytest.raises(ValueError, match="nulls"):
        HASH.bits(pa.array([*keys, None], kind)[9:])
    assert_same_keys(pa.array([None, *keys], kind)[1:], keys)


@pytest.mark.parametrize("index", ["i1", "u1", "i2", "u2", "i4", "u4", "i8", "u8"])
def test_arrow_dictionaries(index):
    dictionary = pa.array(["skipped", "b", None, "é"])[1:]
    column = pa.DictionaryArray.from_arrays(np.array([1, 2, 0, 0, 2], index), dictionary)
    assert_same_keys(column[1:], ["é", "b", "b", "é"])
    with pytest.raises(ValueError, match="nulls"):
        HASH.bits(column)


@pytest.mark.parametrize(
    "column",
    [
        pl.Series(WORDS),
        pl.Series(WORDS, dtype=pl.Categorical),
        pl.Series(WORDS, dtype=pl.Enum(sorted(set(WORDS)))),
        pl.concat([pl.Series(WORDS[:4]), pl.Series(WORDS[4:])], rechunk=False),
        pd.Series(WORDS, dtype="string[pyarrow]"),
        pd.Series(WORDS, dtype=pd.ArrowDtype(pa.string())),
        pd.Series(WORDS, dtype="string[pyarrow]").astype("category"),
        pd.Index(WORDS, dtype="string[pyarrow]"),
        pd.array(WORDS, dtype="string[pyarrow]"),
    ],
)
def test_string_columns_are_read_in_place(column):
    assert isinstance(exact_keys(column), _core.ArrowColumn)
    assert_same_keys(column, WORDS)
    assert_same_keys(column[7:20], WORDS[7:20])


def test_a_null_among_categories():
    with pytest.raises(ValueError, match="nulls"):
        HASH.bits(pd.Series(["a", None], dtype="string[pyarrow]").astype("category"))


def test_a_long_column_is_cut_across_its_chunks():
    words = [f"word {i}" * (i % 3) for i in range(30_000)]
    chunks = [words[start : start + 777] for start in range(0, len(words), 777)]
    assert_same_keys(pa.chunked_array(chunks), words)
    assert_same_keys(pa.chunked_array(chunks).dictionary_encode(), words)


def test_arrow_memory_is_held_and_then_given_back():
    gc.collect()
    before = pa.total_allocated_bytes()
    columns = [exact_keys(pa.array(WORDS)), exact_keys(pa.chunked_array([WORDS]))]
    assert pa.total_allocated_bytes() > before
    assert all(
        np.array_equal(HASH.native.bits(column, True), HASH.bits(WORDS)) for column in columns
    )
    del columns
    assert pa.total_allocated_bytes() == before


@pytest.mark.parametrize(
    ("keys", "expected"),
    [
        (pl.Series(["a", 1, 2.0], dtype=pl.Object), ["a", 1, 2]),
        (pd.Series(["a", 1, 2.0]), ["a", 1, 2]),
        (pd.Series(["a", "b"], dtype="category"), ["a", "b"]),
        (pd.MultiIndex.from_tuples([("a", 1), ("b", 2)]), [("a", 1), ("b", 2)]),
        (pl.Series([{"a": 2**60 + 1, "b": 0.5}]), [(2**60 + 1, 0.5)]),
        (pl.Series([{"a": "x", "b": 5}]), [("x", 5)]),
        (pl.Series([[1, 2], [3]]), [(1, 2), (3,)]),
        (pa.array([b"a\0", b"bc"], pa.binary(2)), [b"a\0", b"bc"]),
        (list(pa.array(["a", "b"])), ["a", "b"]),
        ([bytearray(b"ab"), memoryview(b"c.d")[::2], np.bytes_(b"e")], [b"ab", b"cd", b"e"]),
        ([["a", np.int8(1)], ("b", 2.0), np.array(["c", "d"])], [("a", 1), ("b", 2), ("c", "d")]),
        (np.array([["a", "b"], ["c", "d"]]), [("a", "b"), ("c", "d")]),
        (np.array([("a", 1)], "U1,i4"), [("a", 1)]),
        (((1, 2), (3, 4)), np.array([[1, 2], [3, 4]])),
        ([[[1, 2]], [[3, 4]]], np.array([[[1, 2]], [[3, 4]]])),
        ([np.array([2**60 + 1, 5]), np.array([0.5, 1])], [(2**60 + 1, 5), (0.5, 1)]),
        (np.array([[2**63 + 1, 5]], np.uint64), [(2**63 + 1, 5)]),
        (range(2**64 - 2, 2**64), [2**64 - 2, 2**64 - 1]),
    ],
)
def test_a_code_does_not_depend_on_the_container(keys, expected):
    assert_same_keys(keys, expected)


@pytest.mark.parametrize("table", [pd.DataFrame, pl.DataFrame, pa.table])
@pytest.mark.parametrize(
    "columns",
    [
        {"name": ["a", "b"], "id": [2**60 + 1, 2]},
        {"weight": [0.5, 1.0], "id": [2**60 + 1, 2]},
        {"weight": [0.5, 1.0], "id": [1, 2]},
        {"high": np.array([2**63 + 1, 1], np.uint64).tolist(), "low": [-1, 2**60 + 1]},
    ],
)
def test_the_rows_of_a_table_are_keys(table, columns):
    arrays = {k: np.array(v, np.uint64) if k == "high" else v for k, v in columns.items()}
    assert_same_keys(table(arrays), list(zip(*columns.values(), strict=True)))


def test_the_parts_of_a_tuple_do_not_run_together():
    keys = [("ab", "c"), ("a", "bc"), ("abc",), "abc", ("abc", ""), (b"ab", "c"), ("c", "ab")]
    assert len(np.unique(HASH.bits(keys), axis=0)) == len(keys)


@pytest.mark.parametrize("column", [pd.Series, pl.Series, pa.array])
def test_floats_in_a_column(column):
    assert_same_keys(column([1.0, -2.0, -0.0]), [1, -2, 0])
    for bad, message in [
        (0.5, "whole"),
        (np.nan, "missing"),
        (None, "missing"),
        (2.0**53, "rounds"),
    ]:
        with pytest.raises(ValueError, match=message):
            HASH.bits(column([1.0, bad]))
    with pytest.raises(TypeError, match="booleans"):
        HASH.bits(column([True, False]))


@pytest.mark.parametrize("keys", [(1, 2), [1.0, 2.0], [1, 2.0], np.array([1.0, 2.0], np.float32)])
def test_the_values_settle_one_key_or_many(keys):
    one, many, vector = am.Memory(HASH), am.Memory(HASH), am.Memory(HASH, 2)
    one.fit(keys, 5)
    many.fit(keys, [5, 6])
    vector.fit(keys, [5, 6])
    assert one.recall([(1, 2)]).round().tolist() == [5]
    assert many.recall([1, 2]).round().tolist() == [5, 6]
    assert vector.recall([(1, 2)]).round().tolist() == [[5, 6]]


@pytest.mark.parametrize("wrap", [list, np.array])
def test_many_floats_must_be_whole(wrap):
    with pytest.raises(ValueError, match=r"keys\[:, None\]"):
        am.Memory(HASH).store(wrap([1.0, 2.5]), [5, 6])


@pytest.mark.parametrize("container", [set, dict.fromkeys, lambda x: dict.fromkeys(x).keys()])
def test_the_numbers_of_a_set_or_mapping_are_never_one_row(container):
    seen = am.BloomFilter.for_capacity(10, 1e-9)
    seen.add(container([1.0, 2, np.float32(3)]))
    for found in (seen, am.StaticMap(container([1, 2.0, 3]), True)):
        assert found.contains([1, 2, 3, 4]).tolist() == [True, True, True, False]
    for call in (seen.add, lambda keys: am.StaticMap(keys, True)):
        with pytest.raises(TypeError, match="got booleans"):
            call(container([True, False]))
        with pytest.raises(ValueError, match="whole numbers"):
            call(container([1.5, 2.5]))


def test_arrow_structs_are_tuples():
    fields = pa.struct([("word", pa.string()), ("id", pa.int64())])
    structs = pa.array([None, {"word": "a", "id": 2**60 + 1}], fields)
    assert_same_keys(structs[1:], [("a", 2**60 + 1)])
    assert_same_keys(pa.chunked_array([structs[1:]] * 2), [("a", 2**60 + 1)] * 2)
    with pytest.raises(ValueError, match="missing entries"):
        HASH.bits(structs)
