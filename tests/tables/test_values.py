"""Values come back as they went in, and take only the bits that they need."""

import array

import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

import assocmem as am

DTYPES = ["i1", "i2", "i4", "i8", "u1", "u2", "u4", "u8", "f2", "f4", "f8"]


def bits_a_key(values):
    """Compare with a table of one bit a key."""
    keys = np.arange(len(values))
    one_bit = am.StaticMap(keys, keys % 2, error_rate=1).nbytes
    return round(am.StaticMap(keys, values, error_rate=1).nbytes / one_bit)


@pytest.mark.usefixtures("target")
@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("tail", [(), (1,), (5,)])
def test_any_bits_come_back(rng, dtype, tail):
    values = np.frombuffer(rng.bytes(40 * 301), dtype, 301 * (tail or (1,))[0]).reshape(301, *tail)
    table = am.StaticMap(range(301), values)
    found = table.get(range(302), 1)
    assert (table.dtype, found.dtype, table.value_dim) == (dtype, dtype, *(tail or (None,)))
    assert found[:-1].tobytes() == values.tobytes()
    assert (found[-1] == 1).all()
    assert np.array([table[key] for key in range(301)], dtype).tobytes() == values.tobytes()


@pytest.mark.usefixtures("target")
@pytest.mark.parametrize("check_bits", [0, 1, 25, 32, 33, 56, 57, 58, 64])
def test_every_width_of_value_and_check(rng, check_bits):
    for bits in range(65):
        values = rng.integers(2**bits, size=70, dtype=np.uint64)
        table = am.StaticMap(range(70), values, error_rate=2.0**-check_bits)
        assert table.get(range(70)).tolist() == [table[i] for i in range(70)] == values.tolist()
        if check_bits >= 25:
            assert not table.contains(range(70, 99)).any()
            assert 70 not in table


def test_rows_whose_columns_differ_in_width(rng):
    values = rng.integers(-(2**62), 2**62, (200, 150)) >> rng.integers(64, size=150)
    for layout in (values, np.asfortranarray(values), values.astype(">i8"), values.tolist()):
        assert_array_equal(am.StaticMap(range(200), layout).get(range(200)), values)
    table = am.StaticMap(["a", "b"], pd.DataFrame({"x": [1, 2], "y": [0.5, 1.5]}))
    assert table.get(["b", "c"], [-1, -2]).tolist() == [[2, 1.5], [-1, -2]]
    assert table.get("c") is None


def test_a_value_takes_the_bits_of_its_range():
    cycle = np.arange(200_000)
    assert bits_a_key(cycle % 256 + 10**15) == bits_a_key(cycle % 256 - 128) == 8
    assert bits_a_key(cycle % 257) == 9
    assert bits_a_key(cycle % 16 * 1024) == bits_a_key(cycle % 16 + 16.0) == 4
    assert bits_a_key(cycle % 3 == 0) == 1
    assert bits_a_key(np.full(200_000, 0.1)) == 0
    assert bits_a_key(np.c_[cycle % 4, cycle % 8 + 1000]) == 5
    assert bits_a_key(np.array(list("abcde"))[cycle % 5]) == 3


@pytest.mark.parametrize(
    "values",
    [[1, -2], [2**64 - 1, 1], [True, False], [0.1, -np.inf], ["a", "\udc80"], [b"\0", b""]],
)
def test_python_values_keep_their_type(values):
    table = am.StaticMap(dict(enumerate(values)))
    for found in ([table[0], table[1]], table.get([0, 1]).tolist()):
        assert (found, type(found[0])) == (values, type(values[0]))


def test_labels_from_any_container():
    polars = pytest.importorskip("polars")
    labels = ["red", "", "grün", "red"]
    columns = [pd.Series(labels, dtype=kind) for kind in (None, object, "category")]
    columns += [pa.array(labels), pa.array(labels).dictionary_encode(), polars.Series(labels)]
    for values in (*columns, np.array(labels), np.array(labels, object), tuple(labels)):
        table = am.StaticMap(range(4), values)
        assert table.get(range(5), 0).tolist() == [*labels, 0]
        assert table.dtype == object


def test_many_labels():
    labels = [f"label {i % 70_001}" for i in range(140_000)]
    table = am.StaticMap(range(140_000), labels, error_rate=1)
    assert table.get(range(140_000)).tolist() == labels
    assert table[70_000] == "label 70000"
    assert set(table.get(range(140_000, 150_000))) <= set(labels)


@pytest.mark.parametrize(
    ("values", "error", "message"),
    [
        ({1, 2}, TypeError, "got a set"),
        (["a", 1], TypeError, "all str or all bytes"),
        (["a", b"b"], TypeError, "all str or all bytes"),
        (["a", None], (TypeError, ValueError), "values.*missing"),
        ([1, "a"], TypeError, "values must hold"),
        ([1, None], (TypeError, ValueError), "values"),
        (pa.array([1, None]), ValueError, "values has missing"),
        (pa.array(["a", None]), ValueError, "values has missing"),
        (np.ma.masked_equal([1, 2], 2), ValueError, "masked"),
        ([-1, 2**63], TypeError, "no integer type holds"),
        ([2**60 + 1, 0.5], ValueError, "a float would round"),
        (pd.DataFrame({"a": [2**60 + 1, 1], "b": [0.5, 1]}), ValueError, "a float would round"),
        ([1j, 2], TypeError, "real numbers"),
        (np.ones((2, 0)), ValueError, "1 number or more"),
        (np.ones((2, 2, 2)), ValueError, "must have shape"),
        (np.array([["a", "b"], ["c", "d"]]), TypeError, "all str or all bytes"),
    ],
)
def test_bad_values(values, error, message):
    with pytest.raises(error, match=message):
        am.StaticMap(["a", "b"], values)


@pytest.mark.parametrize(
    ("dtype", "default"),
    [("u1", -1), ("i1", 128), ("i8", np.nan), ("i8", 0.5), ("?", 2), ("f2", 1e9), ("i8", [1, 2])],
)
def test_a_default_is_never_changed_to_fit(dtype, default):
    table = am.StaticMap([1], np.ones(1, dtype))
    assert table.get([1, 2], 0).tolist() == [1, 0]
    with pytest.raises(ValueError, match="default must"):
        table.get([1, 2], default)
    assert table.get(2, default) is default


@pytest.mark.parametrize(
    "values",
    [
        ["a", None],
        [None, "a"],
        ["a", np.nan],
        [1, None],
        pd.Series([None, "a"], dtype=object),
        pa.array([[1, None], [3, 4]]),
        pd.Series([[1, None], [3, 4]], dtype=pd.ArrowDtype(pa.list_(pa.int64()))),
        pa.array([{"x": 1}, None]),
    ],
)
def test_a_null_is_refused_wherever_it_stands(values):
    with pytest.raises(ValueError, match="values has missing entries"):
        am.StaticMap(["a", "b"], values)


def test_nested_polars_columns_lose_nothing():
    pl = pytest.importorskip("polars")
    with pytest.raises(ValueError, match="values has missing entries"):
        am.StaticMap(["a", "b"], pl.Series([[2**60 + 1, None], [3, 4]]))
    with pytest.raises(ValueError, match="a float would round"):
        am.StaticMap(["a"], pl.Series([{"x": 2**60 + 1, "y": 0.5}]))
    assert_array_equal(am.StaticMap(["a"], pl.Series([[np.nan, 1.0]]))["a"], [np.nan, 1])


def test_a_mapping_is_not_read_as_its_keys():
    with pytest.raises(TypeError, match="got a mapping"):
        am.StaticMap(["a", "b"], {"a": 5, "b": 6})


def test_an_array_of_the_standard_library_keeps_its_type():
    assert am.StaticMap(["a", "b"], array.array("f", [1, 2])).dtype == np.float32


@pytest.mark.parametrize(
    "arguments",
    [({True: 1, False: 2},), ([True, False], [1, 2]), (np.array([True, False]), [1, 2])],
)
def test_boolean_keys_and_their_values_do_not_become_one_pair_of_rows(arguments):
    with pytest.raises(TypeError, match="got booleans"):
        am.StaticMap(*arguments)
