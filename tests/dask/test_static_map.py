import dask.dataframe as dd
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
from distributed import Client
from numpy.testing import assert_array_equal

import assocmem as am
from assocmem.dask import static_map
from reference.tables import colliding_keys
from support import run_code

N = 3000
FRAME = pd.DataFrame(
    {
        "url": [f"https://é/{i}" for i in range(N)],
        "id": np.arange(N) * 2**50 - 2**61,
        "small": np.arange(N, dtype=np.int16) - 1000,
        "score": np.r_[np.nan, -0.0, np.arange(N - 2) / 7],
        "flag": np.arange(N) % 3 == 0,
        "label": [f"label {i // 400}" for i in range(N)],
    }
)


@pytest.fixture(autouse=True)
def _small_shards(monkeypatch):
    monkeypatch.setattr(am._core, "shard_bits_for", lambda rows: 2)


@pytest.mark.parametrize(
    ("key", "value"),
    [
        ("url", "id"),
        ("id", "score"),
        ("id", "flag"),
        (["url", "small"], "label"),
        ("url", ["small", "id"]),
    ],
)
def test_it_holds_what_the_frame_holds(key, value):
    repeated = pd.concat([FRAME, FRAME[:100]], ignore_index=True)
    table = static_map(dd.from_pandas(repeated, npartitions=3), key, value, seed=2)
    found, expected = table.get(FRAME[key]), FRAME[value].to_numpy()
    assert (len(table), table.seed, found.dtype) == (N, 2, expected.dtype)
    assert_array_equal(found, expected)
    assert not table.contains(range(1, 1000)).any()


@pytest.mark.parametrize("rows", [0, 1])
@pytest.mark.parametrize("value", ["small", "label"])
def test_empty_partitions_and_shards(rows, value):
    frame = dd.from_pandas(FRAME, npartitions=3)
    table = static_map(frame[frame["small"] < rows - 1000], "url", value)
    assert len(table) == rows
    assert table.get(FRAME["url"][:2], 5).tolist() == [*FRAME[value][:rows], 5, 5][:2]


def test_workers_write_a_table_that_comes_back_mapped(tmp_path):
    frame, path = dd.from_pandas(FRAME, npartitions=3), tmp_path / "table"
    with Client(n_workers=2, processes=False, dashboard_address=None):
        table = static_map(frame, "url", "label", error_rate=0.001, path=path)
    assert list(tmp_path.iterdir()) == [path]
    for each in (table, am.load(path)):
        assert each.get(FRAME["url"]).tolist() == FRAME["label"].tolist()


def test_a_key_with_two_values_is_named(tmp_path):
    frame = dd.from_dict({"k": ["a", "b", "c", "b"], "v": [1, 2, 3, 4]}, npartitions=2)
    with pytest.raises(ValueError, match="key 'b' has two values: 2 and 4"):
        static_map(frame, "k", "v", path=tmp_path / "table")
    assert not list(tmp_path.iterdir())


def test_two_keys_with_one_digest_cause_another_try():
    keys = colliding_keys(seed=0)
    column = pd.array(keys, dtype="binary[pyarrow]")
    frame = dd.from_pandas(pd.DataFrame({"k": column, "v": [1, 2]}), npartitions=2)
    assert static_map(frame, "k", "v").get(keys).tolist() == [1, 2]


def test_values_that_change_between_readings_are_refused():
    readings = iter(range(1, 99))
    frame = dd.from_map(
        lambda _: pd.DataFrame({"k": [1], "v": [next(readings)]}), [0], meta={"k": int, "v": int}
    )
    with pytest.raises(ValueError, match="read again"):
        static_map(frame, "k", "v", scheduler="sync")


def test_bad_arguments():
    frame = dd.from_pandas(FRAME, npartitions=2)
    with pytest.raises(TypeError, match="Dask DataFrame"):
        static_map(FRAME, "url", "id")
    with pytest.raises(ValueError, match="value must be one of the columns"):
        static_map(frame, "url", "absent")
    with pytest.raises(ValueError, match="key must be one of the columns"):
        static_map(frame, frame["url"], "id")


def test_a_column_of_lists_gives_rows():
    rows = pd.Series([[1, 2], [3, 4], [5, 6, 7]], dtype=pd.ArrowDtype(pa.list_(pa.int64())))
    frame = pd.DataFrame({"id": [7, 8, 9], "row": rows})
    assert static_map(dd.from_pandas(frame[:2], npartitions=2), "id", "row")[8].tolist() == [3, 4]
    with pytest.raises(TypeError, match="rows of 2 and int64 rows of 3"):
        static_map(dd.from_pandas(frame, npartitions=3), "id", "row")


def test_the_plain_models_compute_a_lazy_frame():
    frame = dd.from_pandas(FRAME[:20], npartitions=2)
    assert am.StaticMap(frame["url"], frame["label"])["https://é/3"] == "label 0"
    assert am.StaticMap(frame[["url", "small"]], frame["id"])["https://é/0", -1000] == -(2**61)
    memory = am.Memory(am.ExactHash(64))
    memory.fit(frame["id"], frame["small"])
    assert_array_equal(memory.recall(FRAME["id"][:20]).round(), FRAME["small"][:20])


@pytest.mark.parametrize("missing", ["dask.dataframe", "pandas"])
def test_only_frames_need_the_whole_extra(missing):
    code = f"""
        import sys
        sys.modules[{missing!r}] = None
        import assocmem.dask, dask.array as da
        memory = assocmem.dask.fit(am.RidgeMemory(am.ExactHash(64)), da.arange(9), da.ones(9))
        print(memory.count)
        try:
            assocmem.dask.static_map(None, "key", "value")
        except ImportError as error:
            print("assocmem[dask]" in str(error))
    """
    assert run_code(code).split() == ["9", "True"]
