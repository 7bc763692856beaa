"""Vector memory

Cosine search at 4 bits for the 10 nearest, unless a column says otherwise. turbovec is calibrated,
and faiss's `RR,RaBitQfs4` trained, on a random sample of 4,096 vectors, which is not timed.
[The guide](../vectors.md#recall) describes the data, and gives recall at each number of bits.
"""

import functools

import numpy as np
import pytest

import assocmem as am
import vector_sets as sets
from assocmem import _core

BATCH, SINGLES = 256, 32
REAL = sets.NAMES[:3]
each_call = pytest.mark.parametrize("queries", ["batch", "single"])


@pytest.fixture
def read(data_file):
    return lambda name: (name, data_file(sets.FILES[name]) if name in sets.FILES else None)


@functools.cache
def built(build, source):
    return build(sets.read(*source)[0])


@functools.cache
def truth(source, k):
    vectors, queries = sets.read(*source)
    return queries[:BATCH], sets.nearest(queries[:BATCH], vectors, k)


def race_recall(row, memory, peer, asked, true, queries):
    k = true.shape[1]
    parts = [asked] if queries == "batch" else np.split(asked[:SINGLES], SINGLES)
    row.race(
        lambda: [memory.recall(part, k) for part in parts],
        lambda: [peer.search(part, k=k) for part in parts],
        rounds=5,
    )
    for name in ("assocmem_seconds", "peer_seconds"):
        row.columns[name] /= sum(map(len, parts))
    row.record(
        recall=f"{sets.recall(memory.recall(asked, k)[0], true):.3f}",
        peer_recall=f"{sets.recall(peer.search(asked, k=k)[1], true):.3f}",
    )


@pytest.mark.peer("turbovec")
@each_call
@pytest.mark.parametrize(("data", "k"), [("MiniLM", 100), *((name, 10) for name in REAL)])
def test_recall(row, read, data, k, queries):
    """`VectorMemory.recall` on real data

    The time of one query, in a batch of 256 or alone. Recall is measured on that batch.
    """
    source = read(data)
    peer = built(sets.filled_turbovec, source)
    race_recall(row, built(sets.ours, source), peer, *truth(source, k), queries)


@pytest.mark.peer("faiss")
@each_call
def test_random(row, read, queries):
    """`VectorMemory.recall` on random vectors

    No neighbour stands out, so the bound rules out fewer vectors. turbovec is faster here, but its
    fixed shortlist loses a tenth of the recall.
    """
    source = read("random")
    peer = built(sets.filled_faiss, source)
    race_recall(row, built(sets.ours, source), peer, *truth(source, 10), queries)


@pytest.mark.peer("faiss")
@each_call
def test_avx2(row, read, queries):
    """`VectorMemory.recall` on AVX2

    On MiniLM. assocmem is held to AVX2, and faiss uses the best that the CPU has.
    """
    if "avx2" not in am.simd_targets():
        pytest.skip("needs AVX2")
    source, before = read("MiniLM"), am.simd_target()
    peer = built(sets.filled_faiss, source)
    _core.use_target("avx2")
    try:
        race_recall(row, built(sets.ours, source), peer, *truth(source, 10), queries)
    finally:
        _core.use_target(before)


@pytest.mark.peer("turbovec")
@pytest.mark.parametrize("among", [100, 10_000])
def test_among(row, read, rng, among):
    """`VectorMemory.recall` among some ids

    One query on MiniLM, against turbovec's `allowlist`.
    """
    source = read("MiniLM")
    memory, peer = built(sets.ours, source), built(sets.filled_turbovec, source)
    query, ids = truth(source, 10)[0][:1], rng.choice(len(memory), among, replace=False)
    unsigned = ids.astype(np.uint64)
    row.race(
        lambda: memory.recall(query, among=ids),
        lambda: peer.search(query, k=10, allowlist=unsigned),
    )


@pytest.mark.peer("turbovec")
@pytest.mark.parametrize(("count", "calls"), [(100_000, 1), (20_000, 20_000)])
def test_store(row, read, count, calls):
    """`VectorMemory.store`

    The time for one MiniLM vector, into an empty memory. The size includes the ids.
    """
    vectors = sets.read(*read("MiniLM"))[0][:count]
    pairs = list(
        zip(
            np.split(np.arange(count, dtype=np.uint64), calls),
            np.split(vectors, calls),
            strict=True,
        )
    )
    rounds = 4
    peers = [sets.empty_turbovec(vectors) for _ in range(rounds + 1)]

    def store():
        memory = am.VectorMemory(vectors.shape[1])
        for ids, part in pairs:
            memory.store(ids, part)
        return memory

    def add():
        peer = peers.pop()
        for ids, part in pairs:
            peer.add_with_ids(part, ids)

    row.race(store, add, rounds=rounds)
    for name in ("assocmem_seconds", "peer_seconds"):
        row.columns[name] /= count
    row.record(bytes_a_vector=f"{store().nbytes / count:.1f}")


@functools.lru_cache(1)
def widened(source, count, dim):
    """Sum random pairs of embeddings, and join several such sums for more dimensions."""
    rng, base = np.random.default_rng(2), sets.read(*source)[0]
    vectors = np.empty((count + BATCH, dim), np.float32)
    for part in np.array_split(vectors, 100):
        first, others = rng.integers(len(base), size=len(part)), dim // base.shape[1]
        part[:] = np.hstack(
            [np.roll(base[first] + base[rng.permutation(first)] / 2, i, 1) for i in range(others)]
        )
    asked, vectors = np.split(sets.unit(vectors), [BATCH])
    return sets.ours(vectors), sets.filled_turbovec(vectors), asked, sets.nearest(asked, vectors)


@pytest.mark.large
@pytest.mark.peer("turbovec")
@each_call
@pytest.mark.parametrize(("count", "dim"), [(1_000_000, 384), (100_000, 768), (100_000, 1536)])
def test_larger(row, read, count, dim, queries):
    """`VectorMemory.recall` on more and longer vectors

    These are made from MiniLM's: each run of 384 numbers is a shift of one embedding, plus half of
    another.
    """
    race_recall(row, *widened(read("MiniLM"), count, dim), queries)


@each_call
def test_threads(row, read, queries):
    """`VectorMemory.recall` on two threads

    On MiniLM. The peer is the same call on one thread.
    """
    source = read("MiniLM")
    memory, asked = built(sets.ours, source), truth(source, 10)[0]
    parts = [asked] if queries == "batch" else asked[:SINGLES]

    def recall_on(threads):
        am.set_num_threads(threads)
        return [memory.recall(part) for part in parts]

    row.race(lambda: recall_on(2), lambda: recall_on(1))
    for name in ("assocmem_seconds", "peer_seconds"):
        row.columns[name] /= BATCH if queries == "batch" else SINGLES
