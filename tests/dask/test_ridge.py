import os

import dask.array as da
import dask.dataframe as dd
import numpy as np
import pandas as pd
import pytest
from distributed import Client, LocalCluster
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am
import assocmem.dask

HASH = am.SignHash(8, 96, bias=1)


@pytest.fixture
def pairs(rng):
    return rng.normal(size=(12000, 8)), rng.integers(10, size=(12000, 2))


def assert_holds(memory, keys, values):
    expected = am.RidgeMemory(memory.hash, memory.value_dim, alpha=memory.alpha)
    expected.store(keys, values)
    assert memory.count == len(keys)
    assert_array_equal(memory.gram, expected.gram)
    assert_array_equal(memory.weights, expected.weights)


def test_chunks_need_not_match_and_earlier_pairs_stay(pairs):
    keys, values = pairs
    memory = am.RidgeMemory(HASH, 2, alpha=2)
    memory.store(keys[:9], values[:9])
    chunked = da.from_array(keys[9:], (700, 3)), da.from_array(values[9:], (1100, 1))
    assert am.dask.fit(memory, *chunked) is memory
    assert_holds(memory, keys, values)


@pytest.mark.parametrize("keys", [np.arange(50), np.arange(50).astype(str), np.arange(0)])
def test_exact_keys(keys):
    memory, values = am.RidgeMemory(am.ExactHash(64, active=4)), np.arange(len(keys))
    assert_holds(am.dask.fit(memory, da.from_array(keys, 7), values), keys, values)


@pytest.fixture
def frame(rng):
    table = pd.DataFrame(rng.normal(size=(300, 8)), columns=list("abcdefgh"))
    return table.assign(
        name=[f"item {i % 200}" for i in range(300)], id=2**60 + np.arange(300), y=np.arange(300)
    )


@pytest.mark.parametrize(
    ("hash", "columns"),
    [
        (HASH, list("abcdefgh")),
        (am.ExactHash(64), "name"),
        (am.ExactHash(64), "id"),
        (am.ExactHash(64), ["name", "id"]),
    ],
)
def test_frames_and_their_columns(frame, hash, columns):
    lazy = dd.from_pandas(frame, 5)
    for keys, values in [
        (lazy[columns], lazy.y),
        (lazy[columns], dd.from_pandas(frame, 3).y),
        (lazy[columns], frame.y.to_numpy()),
        (frame[columns], da.from_array(frame.y.to_numpy(), 70)),
    ]:
        assert_holds(am.dask.fit(am.RidgeMemory(hash), keys, values), frame[columns], frame.y)
    some, kept = lazy[lazy.y % 150 > 100], frame[frame.y % 150 > 100]  # with empty partitions
    memory = am.dask.fit(am.RidgeMemory(hash, 2), some[columns], some[["y", "y"]].to_dask_array())
    assert_holds(memory, kept[columns], kept[["y", "y"]].to_numpy())


def test_a_half_life_follows_the_rows(pairs):
    memory, expected = (am.RidgeMemory(HASH, 2, half_life=2000) for _ in range(2))
    expected.store(*pairs)
    am.dask.fit(memory, *(da.from_array(array, (1100, -1)) for array in pairs))
    assert_allclose(memory.weights, expected.weights, atol=1e-9)


def test_refusals_leave_the_memory_empty(pairs):
    keys, values = (da.from_array(array, (1000, -1)) for array in pairs)
    memory = am.RidgeMemory(HASH, 2)
    for bad_keys, bad_values, message in [
        (keys, values[1:], "values must have shape"),
        (keys[:, 0], values, "keys must have shape"),
        (keys[keys[:, 0] > 0], values, "values must have shape"),
        (keys, values[:, 0], "values must have shape"),
        (da.concatenate([keys[1:], np.full((1, 8), np.nan)]), values, "finite"),
    ]:
        with pytest.raises(ValueError, match=message):
            am.dask.fit(memory, bad_keys, bad_values)
    with pytest.raises(TypeError, match="RidgeMemory"):
        am.dask.fit(am.Memory(HASH, 2), keys, values)
    assert memory.count == 0


def test_worker_processes_one_of_which_ends_midway(pairs, tmp_path):
    keys, values = pairs
    started, ended = tmp_path / "started", tmp_path / "ended"

    def end_one_worker(block):
        with started.open("a") as log:
            log.write(".")
        if started.stat().st_size >= 12:
            try:
                ended.touch(exist_ok=False)
            except FileExistsError:
                return block
            os._exit(1)
        return block

    chunked = da.from_array(keys, (500, -1))
    cluster = LocalCluster(
        n_workers=2,
        threads_per_worker=1,
        host="127.0.0.1",
        dashboard_address=None,
        scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"},
        local_directory=tmp_path,
    )
    with cluster, Client(cluster):
        memory = am.dask.fit(am.RidgeMemory(HASH, 2), chunked, values)
        assert_holds(memory, keys, values)
        recalled = chunked.map_blocks(memory.recall, chunks=(500, 2), meta=np.empty((0, 2)))
        assert_allclose(recalled.compute(), memory.recall(keys), atol=1e-12)

        risky = chunked.map_blocks(end_one_worker, meta=keys[:0])
        assert_holds(am.dask.fit(am.RidgeMemory(HASH, 2), risky, values), keys, values)
    assert ended.exists()
