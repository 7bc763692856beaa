"""Filling a VectorMemory from Dask arrays, and shards on a local cluster."""

import dask.array as da
import numpy as np
import pytest

import assocmem as am
import assocmem.dask

ROWS, DIM = 3000, 48


@pytest.fixture
def vectors(rng):
    return rng.standard_normal((ROWS, DIM)) + 3


@pytest.fixture(autouse=True)
def small_parts(monkeypatch):
    monkeypatch.setattr("assocmem.dask._vectors._MIN_PART_ROWS", 400)


@pytest.mark.parametrize("name", [int, str])
def test_store_keeps_every_vector_and_what_was_there(vectors, name):
    memory = am.VectorMemory(DIM, metric="euclidean", bits=8)
    memory.store(["old", name(5)], np.ones((2, DIM)))
    ids = np.array([name(i) for i in range(ROWS)])
    chunked = da.from_array(vectors, (130, 20))
    assert assocmem.dask.store(memory, da.from_array(ids, 999), chunked) is memory
    assert set(memory) == {"old", *ids.tolist()}
    np.testing.assert_allclose(memory[ids], vectors, atol=0.05)


@pytest.mark.parametrize("name", [int, str])
def test_the_last_of_repeated_ids_counts(vectors, name):
    ids = [name(i % 300) for i in range(ROWS)]
    memory = am.VectorMemory(DIM, metric="dot", bits=8)
    assocmem.dask.store(memory, ids, da.from_array(vectors, 500))
    assert len(memory) == 300
    np.testing.assert_allclose(memory[ids[:300]], vectors[-300:], atol=0.05)


def test_a_failure_leaves_the_memory_as_it_was(vectors):
    memory = am.VectorMemory(DIM)
    vectors[-1, 0] = np.nan
    with pytest.raises(ValueError, match="finite"):
        assocmem.dask.store(memory, range(ROWS), da.from_array(vectors, 500))
    with pytest.raises(ValueError, match="to match the ids"):
        assocmem.dask.store(memory, range(5), vectors)
    with pytest.raises(ValueError, match="compute_chunk_sizes"):
        assocmem.dask.store(memory, range(5), da.ones((5, DIM))[da.arange(5) > 1])
    with pytest.raises(TypeError, match="must be a VectorMemory"):
        assocmem.dask.store(None, range(ROWS), vectors)
    assert len(assocmem.dask.store(memory, [], vectors[:0])) == 0


@pytest.fixture(scope="module")
def client():
    distributed = pytest.importorskip("distributed")
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(
            n_workers=2, processes=False, protocol="tcp", **options
        ) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.mark.parametrize(("metric", "name"), [("cosine", int), ("euclidean", str)])
def test_shards_answer_as_one_memory_and_stay_where_they_are(client, vectors, metric, name):
    ids = [name(i % 2900) for i in range(ROWS)]
    sharded = assocmem.dask.ShardedVectorMemory(
        ids, da.from_array(vectors, 500), client=client, metric=metric
    )
    homes = dict(client.who_has(sharded.shards))
    whole, queries = sharded.gather(), vectors[200:220]
    assert len(sharded) == len(whole) == 2900
    assert len({tuple(workers) for workers in homes.values()}) == 2

    found, scores = sharded.recall(queries, 3)
    assert found[:, 0].tolist() == ids[200:220]
    for query, row, row_scores in zip(queries, found, scores, strict=True):
        np.testing.assert_array_equal(row_scores, whole.score(query, row))
    assert (found == whole.recall(queries, 3)[0]).mean() > 0.9

    for among in (ids[::50], ids[7], []):
        for ours, theirs in zip(
            sharded.recall(queries[0], among=among),
            whole.recall(queries[0], among=among),
            strict=True,
        ):
            np.testing.assert_array_equal(ours, theirs)
    with pytest.raises(KeyError, match="'absent'"):
        sharded.recall(queries, among=[ids[0], "absent"])
    with pytest.raises(ValueError, match="last axis"):
        sharded.recall([1.0])
    assert dict(client.who_has(sharded.shards)) == homes


def test_a_bad_chunk_is_reported_by_the_constructor(client, vectors):
    vectors[-1] = 0
    with pytest.raises(ValueError, match="direction"):
        assocmem.dask.ShardedVectorMemory(range(ROWS), vectors, client=client)


def test_the_shard_of_a_lost_worker_is_rebuilt(client, vectors):
    sharded = assocmem.dask.ShardedVectorMemory(range(ROWS), vectors, client=client)
    before = sharded.recall(vectors[:20])
    lost = next(iter(client.cluster.workers.values()))
    client.sync(lost.close)
    np.testing.assert_equal(sharded.recall(vectors[:20]), before)
