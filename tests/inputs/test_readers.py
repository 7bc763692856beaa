import collections

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from numpy.testing import assert_array_equal

from assocmem import _core
from assocmem._inputs.arrays import as_numbers, as_vectors, float_type, one_each
from assocmem._inputs.blocks import BLOCK_NUMBERS, blocks
from assocmem._inputs.columns import as_mapping, named_columns
from assocmem._inputs.ids import as_list, read_id, read_ids
from assocmem._inputs.scalars import check_float, check_int
from assocmem._inputs.state import pack_ids, saved_array, saved_ids

MASKED = np.ma.masked_equal([1.0, 2.0], 2.0)
ALL_16_BITS = np.arange(2**16).astype(np.uint16).reshape(256, 256)


@pytest.mark.parametrize(
    "x",
    [
        MASKED,
        [MASKED],
        [[np.ones(2)], (MASKED,)],
        [1.0, np.ma.masked],
        collections.deque([MASKED]),
        {"a": MASKED}.values(),
        pl.Series([1, None]),
        pa.table({"a": [1.0, None]}),
        pd.DataFrame({"a": pd.array([1, None])}),
    ],
)
def test_masks_and_nulls_are_refused_at_any_depth(x):
    with pytest.raises(ValueError, match=r"x has (masked|missing)"):
        as_numbers(x, "x")


@pytest.mark.parametrize(
    "x",
    [
        [[2**63 + 1, 5]],
        [[np.uint64(2**63 + 1), np.int8(5)]],
        pd.DataFrame({"a": np.array([2**63 + 1], np.uint64), "b": [5]}),
        pl.DataFrame({"a": np.array([2**63 + 1], np.uint64), "b": [5]}),
    ],
)
def test_integers_never_pass_through_floats(x):
    assert as_numbers(x, "x").tolist() == [[2**63 + 1, 5]]


@pytest.mark.parametrize(
    ("x", "message"),
    [([2**63, -1], "no integer type"), ([2**64], "64 bits"), ({1}, "set"), ([1, "2"], "str")],
)
def test_what_is_not_numbers(x, message):
    with pytest.raises(TypeError, match=message):
        as_numbers(x, "x")


def test_a_list_that_holds_itself():
    loop = []
    loop.append(loop)
    with pytest.raises(ValueError, match="nested too deeply"):
        as_numbers(loop, "x")


@pytest.mark.parametrize("flush", [False, True])
def test_every_float16_is_read_exactly(flush):
    torch = pytest.importorskip("torch")
    halves = ALL_16_BITS.view(np.float16)
    expected = halves.astype(np.float32)
    torch.set_flush_denormal(flush)
    try:
        found = _core.copy_rows32(halves)
    finally:
        torch.set_flush_denormal(False)
    assert_array_equal(found, expected)
    assert_array_equal(np.signbit(found), np.signbit(expected))


@pytest.mark.parametrize("library", ["torch", "ml_dtypes"])
def test_every_bfloat16_is_read_exactly_and_in_place(library):
    module = pytest.importorskip(library)
    if library == "torch":
        x = module.from_numpy(ALL_16_BITS.view(np.int16)).view(module.bfloat16).T
        expected = x.float().numpy()
    else:
        x = ALL_16_BITS.view(module.bfloat16).T
        expected = x.astype(np.float32)
    kept = as_numbers(x, "x", keep_bfloat16=True)
    assert np.shares_memory(kept, ALL_16_BITS)
    assert float_type(kept) == np.float32
    for found in (_core.copy_rows32(kept), as_numbers(x, "x"), as_numbers(list(x), "x")):
        assert_array_equal(found, expected)


def test_the_core_refuses_8_bit_floats():
    with pytest.raises(TypeError, match="8-bit floats"):
        _core.copy_rows32(np.ones((1, 2), pytest.importorskip("ml_dtypes").float8_e5m2))


def test_vectors_and_lone_values():
    rows, batch = as_vectors(np.ones((2, 3, 4), np.float16), "x", 4)
    assert (rows.shape, rows.dtype, batch) == ((6, 4), np.float32, (2, 3))
    assert one_each(np.arange(2), "x", (3,), (2,)).tolist() == [[0, 1]] * 3
    with pytest.raises(ValueError, match=r"x must have shape \(3,\), or \(\) for all"):
        one_each(np.arange(2), "x", (3,))


@pytest.mark.parametrize(
    "ids", [(3, 4), range(3, 5), [np.uint8(3), 4], pd.Index([3.0, 4.0]), pl.Series([3, 4])]
)
def test_integer_ids_become_int64(ids):
    assert_array_equal(read_ids(ids, "ids"), np.array([3, 4], np.int64), strict=True)


@pytest.mark.parametrize(
    ("ids", "error"),
    [
        ("ab", TypeError),
        ({1}, TypeError),
        ([1.0], TypeError),
        ([1, True], TypeError),
        ([np.timedelta64(1)], TypeError),
        (np.array([2**63], np.uint64), OverflowError),
        (pd.Series([1, None]), ValueError),
        (pd.Series(["a", None], dtype=object), ValueError),
        (pd.Series([2**24], dtype="f4"), ValueError),
        (np.ones((1, 1), int), ValueError),
    ],
)
def test_bad_ids(ids, error):
    with pytest.raises(error, match="ids"):
        read_ids(ids, "ids")


def test_ids_come_back_plain():
    assert [type(x) for x in read_ids([np.str_("a"), np.int8(1)], "ids")] == [str, int]
    assert read_id(np.array(3), "id") == 3
    assert read_ids({"b", "a"}, "ids", ordered=False) == ["a", "b"]


@pytest.mark.parametrize("ids", [[], [1, -2], ["", "é\udc80", 7, "7"]])
def test_ids_are_saved_whole(ids):
    assert as_list(saved_ids(pack_ids(ids, "id_"), "id_")) == ids


def test_tables_by_name_and_series_as_mappings():
    columns = {"b": [1, 2], "a": [3, 4]}
    for table in (pd.DataFrame, pl.DataFrame, pa.table, pa.RecordBatch.from_pydict, dict):
        named = named_columns(table(columns), "x")
        assert {key: as_numbers(named[key], "x").tolist() for key in named} == columns
    assert named_columns(pd.DataFrame([[1, 2]]), "x") is None
    assert as_mapping(pd.Series([5, 6]), "x") == {0: 5, 1: 6}
    assert as_mapping(pl.Series([5, 6]), "x") is None
    with pytest.raises(ValueError, match="'a' twice"):
        as_mapping(pd.Series([5, 6], ["a", "a"]), "x")


def test_scalars():
    assert (check_int(np.array(3), "n"), check_float(np.float16(0.5), "x")) == (3, 0.5)
    for bad in (np.True_, np.ma.masked, np.timedelta64(1), np.ones(1, int)):
        for check in (check_int, check_float):
            with pytest.raises(TypeError, match="x must be"):
                check(bad, "x")
    with pytest.raises(ValueError, match="finite"):
        check_float(10**400, "x")


@pytest.mark.parametrize("bad", [[1.0], np.ones(2, "f4"), np.ones((2, 3)), np.full(2, np.nan)])
def test_saved_arrays_are_checked(bad):
    good = np.ones((5, 2))
    assert saved_array({"w": good}, "w", np.float64, (2,), (None, 2)) is good
    with pytest.raises(ValueError, match="w must be"):
        saved_array({"w": bad}, "w", np.float64, (2,), (None, 2))


def test_blocks_cover_the_rows():
    assert list(blocks(0)) == []
    assert list(blocks(5, BLOCK_NUMBERS // 2, start=2)) == [slice(2, 4), slice(4, 5)]
    assert list(blocks(2, work=2**40)) == [slice(0, 1), slice(1, 2)]
