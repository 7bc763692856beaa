"""Searches, against exact ones in NumPy."""

import numpy as np
import pytest

import assocmem as am
from assocmem import _core

each_metric = pytest.mark.parametrize("metric", ["cosine", "dot", "euclidean"])
each_width = pytest.mark.parametrize("bits", [1, 2, 4, 8])

# The squared error of the Lloyd-Max quantiser of a unit normal variable.
DISTORTION = {1: 0.3634, 2: 0.1175, 4: 0.009497}


def filled(vectors, **options):
    memory = am.VectorMemory(vectors.shape[1], **options)
    memory.store(np.arange(len(vectors)), vectors)
    return memory


def unit(vectors):
    return vectors / np.linalg.norm(vectors, axis=-1, keepdims=True)


def exact_scores(queries, vectors, metric):
    if metric == "cosine":
        return unit(queries) @ unit(vectors).T
    products = queries @ vectors.T
    if metric == "dot":
        return products
    squares = (queries**2).sum(1)[:, None] + (vectors**2).sum(1) - 2 * products
    return np.sqrt(np.maximum(squares, 0))


def best(scores, metric, k=10):
    return np.argsort(scores if metric == "euclidean" else -scores)[:, :k]


def shared(found, wanted):
    return (found[:, :, None] == wanted[:, None, :]).any(2).mean()


def quality(memory, queries, vectors):
    wanted = best(exact_scores(queries, vectors, memory.metric), memory.metric)
    return shared(memory.recall(queries)[0], wanted)


@pytest.mark.parametrize("bits", DISTORTION)
def test_the_error_is_that_of_the_best_scalar_quantiser(rng, bits):
    vectors = rng.standard_normal((500, 512)) * np.geomspace(30, 0.1, 512)
    restored = filled(vectors, bits=bits, metric="dot", center=False)[range(500)]
    cosines = (unit(restored) * unit(vectors)).sum(1)
    assert 1 - np.mean(cosines**2) == pytest.approx(DISTORTION[bits], rel=0.04)
    np.testing.assert_allclose((restored * vectors).sum(1), (vectors**2).sum(1), rtol=2e-4)


@each_width
@pytest.mark.parametrize("dim", [1, 3, 64, 100, 1000])
def test_a_score_is_the_product_with_the_reconstruction(rng, target, bits, dim):
    vectors, queries = rng.standard_normal((2, 40, dim)) + 1
    memory = filled(vectors, bits=bits, metric="dot")
    wanted = queries @ memory[range(40)].T
    np.testing.assert_allclose(memory.score(queries, range(40)), wanted, atol=2e-3 * dim**0.5)


@each_metric
def test_eight_bits_give_nearly_exact_scores(rng, metric):
    vectors, queries = rng.standard_normal((2, 200, 96)) * rng.uniform(0.5, 2, (2, 200, 1))
    scores = filled(vectors, bits=8, metric=metric).score(queries, range(200))
    wanted = exact_scores(queries, vectors, metric)
    assert np.abs(scores - wanted).max() < 0.1 * wanted.std()
    assert np.std(scores - wanted) < 0.01 * wanted.std()


@each_metric
@each_width
def test_the_bound_loses_few_of_the_best_codes(rng, metric, bits):
    vectors = rng.standard_normal((8000, 128)) * rng.uniform(0.8, 1.25, (8000, 1))
    queries = rng.standard_normal((100, 128))
    memory = filled(vectors, bits=bits, metric=metric)
    ids, scores = memory.recall(queries)
    all_scores = memory.score(queries, range(8000))
    assert shared(ids, best(all_scores, metric)) > 0.985
    np.testing.assert_array_equal(scores, np.take_along_axis(all_scores, ids, 1))
    assert (np.diff(scores if metric == "euclidean" else -scores) >= 0).all()


@pytest.mark.parametrize(
    ("metric", "bits", "dim", "k"),
    [("cosine", 4, 384, 10), ("euclidean", 2, 500, 20), ("dot", 8, 20, 1), ("cosine", 1, 900, 99)],
)
def test_an_answer_depends_on_no_batch_target_or_threads(rng, set_threads, metric, bits, dim, k):
    vectors = rng.standard_normal((14_000, dim), np.float32)
    vectors[9000:] += 3
    queries = vectors[::197] + rng.standard_normal((72, dim), np.float32)
    before, answers = am.simd_target(), []
    try:
        for threads, target in zip([3, 1, 2], am.simd_targets()[::-1] * 3, strict=False):
            _core.use_target(target)
            set_threads(threads)
            memory = filled(vectors, bits=bits, metric=metric)
            pieces = [memory.recall(part, k) for part in np.split(queries, [1, 2, 4, 7, 12])]
            answers += [memory.recall(queries, k), list(map(np.vstack, zip(*pieces, strict=True)))]
    finally:
        _core.use_target(before)
    for answer in answers[1:]:
        np.testing.assert_array_equal(answer[0], answers[0][0])
        np.testing.assert_array_equal(answer[1], answers[0][1])


def test_without_centres_the_order_of_storing_does_not_matter(rng):
    vectors = rng.standard_normal((4000, 64)).round()[rng.integers(4000, size=6000)]
    order = rng.permutation(6000)
    other = am.VectorMemory(64, center=False)
    for part in np.array_split(order, 7):
        other.store(part, vectors[part])
    np.testing.assert_equal(
        other.recall(vectors[:50]), filled(vectors, center=False).recall(vectors[:50])
    )


@each_metric
@pytest.mark.parametrize("count", [5, 5000])
def test_equal_scores_are_in_the_order_of_their_ids(metric, count):
    memory = am.VectorMemory(8, metric=metric)
    memory.store(["b", *range(count, 0, -1), "a"], np.ones(8))
    assert memory.recall(np.arange(8), 3)[0].tolist() == [1, 2, 3]
    assert memory.recall(np.ones(8), 3)[0].tolist() == [1, 2, 3]
    assert memory.recall(np.ones(8), count + 9)[0].tolist() == [*range(1, count + 1), "a", "b"]


@pytest.mark.parametrize("count", [0, 1, 7, 400, 600, 5000])
def test_among_searches_only_those_ids(rng, count):
    vectors, queries = rng.standard_normal((6000, 64)), rng.standard_normal((30, 64))
    memory, among = filled(vectors), rng.permutation(6000)[:count]
    ids, _ = memory.recall(queries, among=np.tile(among, 3))
    assert ids.shape == (30, min(count, 10))
    assert np.isin(ids, among).all()
    if count:
        assert shared(ids, among[best(memory.score(queries, among), "cosine")]) > 0.98
    np.testing.assert_array_equal(memory.recall(queries, among=set(among.tolist()))[0], ids)


def store_in(batch, vectors, **options):
    memory = am.VectorMemory(vectors.shape[1], **options)
    for start in range(0, len(vectors), batch):
        memory.store(range(start, min(start + batch, len(vectors))), vectors[start : start + batch])
    return memory


OFFSETS = {
    "shared": lambda time, places: 10 * places[0] + 0 * time,
    "drifting": lambda time, places: 10 * places[0] + 2 * time * places[1],
    "jumping": lambda time, places: 10 * places[(3 * time[:, 0]).astype(int)],
    "returning": lambda time, places: 10 * places[(20 * time[:, 0]).astype(int) % 2],
}


@pytest.mark.parametrize("batch", [1, 50, 6000])
@pytest.mark.parametrize("offsets", OFFSETS)
@pytest.mark.parametrize("metric", ["cosine", "euclidean"])
def test_the_centre_is_found(rng, metric, offsets, batch):
    noise = rng.standard_normal((6000, 128))
    vectors = noise + OFFSETS[offsets](np.arange(6000)[:, None] / 6000, rng.normal(size=(3, 128)))
    queries = vectors[::60] - noise[::60] + rng.standard_normal((100, 128))
    memory = store_in(batch, vectors, metric=metric)
    assert quality(memory, queries, vectors) > 0.8  # 0.86 for the noise alone
    assert memory.nbytes < 1.2 * filled(noise).nbytes


def test_an_offset_defeats_a_memory_without_centres(rng):
    vectors = rng.standard_normal((3000, 128)) + 10
    assert quality(filled(vectors[100:], center=False), vectors[:100], vectors[100:]) < 0.6


@pytest.mark.parametrize("batch", [1, 8000])
def test_lengths_that_vary_widely_open_few_centres(rng, batch):
    vectors = rng.standard_normal((8000, 128)) * rng.lognormal(0, 1.5, (8000, 1))
    memory = store_in(batch, vectors, metric="dot")
    assert quality(memory, rng.standard_normal((50, 128)), vectors) > 0.9
    assert len(memory._state()["counts"]) < 30


@pytest.mark.parametrize("scale", [1e-12, 1e12])
@each_metric
def test_the_scale_of_the_data_does_not_matter(rng, metric, scale):
    vectors = rng.standard_normal((3050, 64)) + 1
    memory = filled(vectors[50:] * scale, metric=metric)
    query_scale = scale if metric == "euclidean" else 1 / scale
    wanted = filled(vectors[50:], metric=metric).recall(vectors[:50])[0]
    assert shared(memory.recall(vectors[:50] * query_scale)[0], wanted) > 0.98


@pytest.mark.parametrize("dim", [2, 5])
def test_few_dimensions_with_close_neighbours(rng, dim):
    vectors = rng.uniform(100, 101, (10_050, dim))
    assert quality(filled(vectors[50:], metric="euclidean"), vectors[:50], vectors[50:]) > 0.8


def test_the_largest_dimension(rng):
    vectors = np.vstack([rng.standard_normal((3, 65536)), np.ones(65536), np.eye(1, 65536)])
    for bits in (2, 8):
        ids, scores = filled(vectors, bits=bits).recall(vectors, 2)
        assert ids[:, 0].tolist() == [0, 1, 2, 3, 4]
        np.testing.assert_allclose(scores, [[1, 0]] * 5, atol=0.02)


@pytest.mark.parametrize("metric", ["dot", "euclidean"])
def test_zero_vectors_have_scores(rng, metric):
    vectors = rng.standard_normal((2000, 16))
    vectors[5] = 0
    ids, scores = filled(vectors, metric=metric).recall(np.zeros(16), 2)
    assert ids[0] == (0 if metric == "dot" else 5)
    assert scores[0] == pytest.approx(0, abs=0.01)
