"""Context as projection"""

from collections import Counter, defaultdict

import numpy as np
import pytest
import scipy.linalg
from numpy.testing import assert_allclose

import assocmem as am
from assocmem.projection import ContextMemory, MatrixMemory, Subspace, measure, negate, word_space
from measuring import peak_megabytes


def close(actual, expected):
    assert_allclose(actual, expected, atol=1e-9 * np.abs(expected).max())


@pytest.mark.parametrize("call", ["store", "recall"])
@pytest.mark.parametrize("context", ["none", "subspace", "rotation"])
@pytest.mark.parametrize(("dim", "pairs"), [(64, 50_000), (256, 5000), (1500, 500)])
@pytest.mark.peer("bare NumPy")
def test_context_memory(row, rng, dim, pairs, context, call):
    """ContextMemory against its bare matrix products

    Cues and items have `dim` numbers, and the subspace has a quarter of that rank. The peer is
    NumPy with no checks or blocks, in the cheapest order of products (`numpy.linalg.multi_dot`); it
    rotates the cues or the weights, whichever are fewer.
    """
    cues, items = rng.normal(size=(2, pairs, dim))
    memory, weights = ContextMemory(dim, dim), np.zeros((dim, dim))
    view, between = None, []
    if context == "subspace":
        view = Subspace(rng.normal(size=(dim // 4, dim)))
        between = [view.basis.T, view.basis]
    elif context == "rotation":
        view = am.Rotation(dim)

    def store():
        if context != "rotation":
            change = np.linalg.multi_dot([items.T, cues, *between])
        else:
            change = view.apply(items.T @ cues) if pairs > dim else items.T @ view.apply(cues)
        np.add(weights, change, out=weights)

    def recall():
        if context != "rotation":
            return np.linalg.multi_dot([cues, *between, weights.T])
        return cues @ view.invert(weights).T if pairs > dim else view.apply(cues) @ weights.T

    store()
    memory.store(cues, items, view)
    close(memory.recall(cues, view)[-9:], recall()[-9:])
    if call == "store":
        row.race(lambda: memory.store(cues, items, view), store, rounds=4)
    else:
        row.race(lambda: memory.recall(cues, view), recall, rounds=4)


@pytest.mark.parametrize("call", ["store", "recall"])
@pytest.mark.parametrize(
    ("dim", "triples", "contexts"),
    [
        (64, 50_000, "shared"),
        (200, 2000, "shared"),
        (32, 10_000, "own"),
        (64, 2000, "own"),
        (128, 300, "own"),
    ],
)
@pytest.mark.peer("bare NumPy")
def test_matrix_memory(row, rng, dim, triples, contexts, call):
    """MatrixMemory against its bare matrix products

    All three vectors have `dim` numbers. The peer is NumPy with no checks or blocks, and keeps no
    sum without contexts. Where each triple has its own context, the peer forms all outer products
    of context and cue, and the limit is the one matrix product that is left when they are given
    free.
    """
    x, cues, items = rng.normal(size=(3, triples, dim))
    x = x[0] if contexts == "shared" else x
    memory, weights = MatrixMemory(dim, dim, dim), np.zeros((dim * dim, dim))

    def outer():
        return (x[:, :, None] * cues[:, None, :]).reshape(triples, -1)

    def store(keys=None):
        if contexts == "shared":
            change = np.multiply.outer(x, cues.T @ items).reshape(weights.shape)
        else:
            change = (outer() if keys is None else keys).T @ items
        np.add(weights, change, out=weights)

    def recall(keys=None):
        if contexts == "shared":
            return cues @ (x @ weights.reshape(dim, -1)).reshape(dim, dim)
        return (outer() if keys is None else keys) @ weights

    store()
    memory.store(x, cues, items)
    close(memory.recall(x, cues)[-9:], recall()[-9:])
    ours, peer = {
        "store": (lambda: memory.store(x, cues, items), store),
        "recall": (lambda: memory.recall(x, cues), recall),
    }[call]
    keys = outer() if contexts == "own" else None
    row.race(ours, peer, limit=None if keys is None else lambda: peer(keys), rounds=4)


def length(x):
    return np.linalg.norm(x, axis=-1, keepdims=True)


def everyday_calls(rng, dim, vectors, dtype):
    """Return each call by name, with what a user would write in its place."""

    def draw(*shape):
        return rng.normal(size=shape).astype(dtype)

    x, y = draw(2, dim) if vectors == 1 else draw(2, vectors, dim)
    space, axes, unwanted = (
        Subspace(draw(dim // 4, dim)),
        np.linalg.qr(draw(dim, dim))[0],
        draw(3, dim),
    )
    basis, table, context = space.basis, draw(211, dim), draw(11)
    names = np.array([f"w{number}" for number in range(len(table))], object)
    table /= length(table)
    book = am.Codebook(names, table)
    plain, matrix = ContextMemory(dim, dim, dtype=dtype), MatrixMemory(11, dim, dim, dtype=dtype)
    plain.store(x, y)
    matrix.store(context, x, y)
    flat, deep = plain.weights, matrix.weights

    def product(left, right):
        return np.outer(left, right) if vectors == 1 else left.T @ right

    def rank():
        cosines = np.atleast_2d(x / length(x) @ table.T)
        best = np.argsort(-cosines)[:, :5]
        scores = np.take_along_axis(cosines, best, axis=1).tolist()
        return [list(zip(*pair, strict=True)) for pair in zip(names[best], scores, strict=True)]

    return {
        "project": (lambda: space.project(x), lambda: x @ basis.T @ basis),
        "probability": (
            lambda: space.probability(x),
            lambda: ((x @ basis.T) ** 2).sum(-1) / (x * x).sum(-1),
        ),
        "collapse": (lambda: space.collapse(x), lambda: (p := x @ basis.T @ basis) / length(p)),
        "measure": (
            lambda: measure(x, axes),
            lambda: (x @ axes.T) ** 2 / (x * x).sum(-1, keepdims=True),
        ),
        "negate": (
            lambda: negate(x, unwanted),
            lambda: x - x @ (q := np.linalg.qr(unwanted.T)[0]) @ q.T,
        ),
        "nearest": (lambda: book.nearest(x), lambda: names[(x @ table.T).argmax(-1)]),
        "rank": (lambda: book.rank(x), rank),
        "ContextMemory.store": (
            lambda: plain.store(x, y),
            lambda: np.add(flat, product(y, x), out=flat),
        ),
        "ContextMemory.recall": (lambda: plain.recall(x), lambda: x @ flat.T),
        "MatrixMemory.store": (
            lambda: matrix.store(context, x, y),
            lambda: np.add(deep, np.multiply.outer(context, product(x, y)), out=deep),
        ),
        "MatrixMemory.recall": (
            lambda: matrix.recall(context, x),
            lambda: x @ (context @ deep.reshape(11, -1)).reshape(dim, dim),
        ),
    }


@pytest.mark.parametrize(
    ("dim", "vectors", "dtype"),
    [(61, 1, "float64"), (37, 10_007, "float64"), (301, 1009, "float32")],
)
@pytest.mark.parametrize("call", everyday_calls(np.random.default_rng(0), 4, 1, float))
@pytest.mark.peer("bare NumPy")
def test_everyday_calls(row, rng, call, dim, vectors, dtype):
    """Projections and codebooks, on one vector and on many

    The peer is a line of NumPy with no checks and no lock. The subspace has a quarter of the
    dimensions, `negate` removes 3 vectors, the codebook has 211 names, and a context 11 numbers.
    Memories have the input's `dtype`. `measure` also checks that its basis is orthonormal.
    """
    ours, peer = everyday_calls(rng, dim, vectors, dtype)[call]
    found, expected = ours(), peer()
    if call == "rank":
        found, expected = (
            np.array(x, object)[..., 1].astype(float).ravel() for x in (found, expected)
        )
    if call == "nearest":
        assert np.mean(np.array(found) == expected) > 0.99
    elif not call.endswith("store"):
        assert_allclose(found, expected, atol=1e-4 * np.abs(expected).max())
    row.race(ours, peer, rounds=4)


@pytest.mark.parametrize("operation", ["span", "meet", "join", "complement"])
@pytest.mark.peer("SciPy")
def test_subspace(row, rng, operation):
    """Subspaces of rank 16 in 100,000 dimensions

    The two subspaces share 8 dimensions, and each basis takes 12.8 MB, where a projector would take
    80 GB. The peers are `scipy.linalg.orth` for span and join, `scipy.linalg.svd` of the stacked
    bases for meet, and two products for projecting 16 states on the complement.
    """
    vectors = rng.normal(size=(24, 100_000))
    s, t = Subspace(vectors[:16]), Subspace(vectors[8:])

    def meet():
        _, values, axes = scipy.linalg.svd(np.vstack([s.basis, t.basis]).T, full_matrices=False)
        return np.sqrt(2) * axes[values < 1e-10, :16] @ s.basis

    ours, peer = {
        "span": (lambda: Subspace(vectors[:16]).basis, lambda: scipy.linalg.orth(vectors[:16].T).T),
        "meet": (lambda: (s & t).basis, meet),
        "join": (
            lambda: (s | t).basis,
            lambda: scipy.linalg.orth(np.vstack([s.basis, t.basis]).T).T,
        ),
        "complement": (
            lambda: (~s).project(vectors[8:]),
            lambda: vectors[8:] - vectors[8:] @ s.basis.T @ s.basis,
        ),
    }[operation]
    close(*(rows.T @ (rows @ vectors[-1]) for rows in (ours(), peer())))
    row.race(ours, peer, rounds=2)
    row.record(peak_megabytes=peak_megabytes(ours))


def zipf_text(rng, count):
    chances = 1 / np.arange(1, 50_001)
    words = np.array([f"w{rank}" for rank in range(len(chances))], object)
    return rng.choice(words, count, p=chances / chances.sum()).tolist()


def count_in_a_loop(tokens, window=10, min_count=10):
    frequent = {word for word, count in Counter(tokens).items() if count >= min_count}
    before = defaultdict(lambda: defaultdict(int))
    for place, word in enumerate(tokens):
        if word in frequent:
            counts, weight = before[word], window
            for other in reversed(tokens[max(place - window, 0) : place]):
                if other in frequent:
                    counts[other] += weight
                weight -= 1
    return before


@pytest.mark.parametrize("dim", [None, 256])
@pytest.mark.peer("a Python loop")
def test_word_space(row, rng, dim):
    """word_space on a million tokens

    The tokens follow Zipf's law over 50,000 words, with the default window and `min_count`. The
    peer is a Python loop over dictionaries, which only counts left neighbours: it builds, weights
    and projects no vectors.
    """
    tokens = zipf_text(rng, 1_000_000)
    book, counted = (
        word_space(tokens[:20_000], weighting="counts"),
        count_in_a_loop(tokens[:20_000]),
    )
    close(book.vectors[:, : len(book)], [[counted[word][other] for other in book] for word in book])
    row.race(lambda: word_space(tokens, dim=dim), lambda: count_in_a_loop(tokens), rounds=1)
    row.record(peak_megabytes=peak_megabytes(lambda: word_space(tokens, dim=dim)))


@pytest.mark.peer("ten calls on a tenth")
def test_word_space_growth(row, rng):
    """word_space on ten million tokens

    The same text with `dim=256`. The peer is ten calls on a million tokens each, so linear time is
    a speed ratio near 1. The long text has five times as many words that reach `min_count`.
    """
    tokens = zipf_text(rng, 10_000_000)
    tenths = [tokens[start : start + 1_000_000] for start in range(0, len(tokens), 1_000_000)]
    row.race(
        lambda: word_space(tokens, dim=256),
        lambda: [word_space(tenth, dim=256).dim for tenth in tenths],
        rounds=1,
    )
