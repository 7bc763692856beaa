import unicodedata

import numpy as np
import pytest

import assocmem as am
from support import SAVED, copies


@pytest.fixture
def compass():
    return am.Codebook(["east", "north", "west"], [[2, 0], [0, 1], [-1, 0]])


@pytest.mark.parametrize("imaginary", [0, 1j])
@pytest.mark.parametrize("k", [0, 3, 40, 99])
def test_searches_agree_with_plain_cosines(rng, imaginary, k):
    vectors, x, y = (
        rng.normal(size=(n, 9)) + imaginary * rng.normal(size=(n, 9)) for n in (50, 7, 7)
    )
    book = am.Codebook(range(50), vectors)

    def cosines(rows):
        norm = np.linalg.norm
        return np.array([[np.vdot(v, r).real / norm(v) / norm(r) for v in vectors] for r in rows])

    assert book.nearest(x) == cosines(x).argmax(axis=1).tolist()
    assert book.intersect(x, y) == np.minimum(cosines(x), cosines(y)).argmax(axis=1).tolist()
    for ranked, row in zip(book.rank(x, k), cosines(x), strict=True):
        assert ranked == [(i, pytest.approx(row[i])) for i in np.argsort(-row)[:k]]


def test_results_take_the_shape_of_the_batch(compass):
    assert compass.nearest([1, 0]) == "east"
    assert compass.nearest([[[1, 0]], [[0, 1]]]) == [["east"], ["north"]]
    assert compass.nearest([]) == compass.rank([]) == []
    assert compass.rank([[0, 2]], 1) == [[("north", 1.0)]]
    assert compass.intersect([1, 1], [[-1, 1], [1, -1]]) == ["north", "east"]
    assert compass[[]].shape == (0, 2)


def test_ties_go_to_the_earlier_name():
    book = am.Codebook(range(100), np.ones((100, 1)))
    assert [name for name, _ in book.rank([1], 3)] == [0, 1, 2]


@pytest.mark.parametrize("dtype", [np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("dim", [3, 37, 300, 4099])
def test_ties_survive_the_rounding_of_any_batch(rng, dtype, dim):
    # Multiples of small integers are exact, so all cosines are truly equal.
    direction = rng.integers(1, 99, dim)
    book = am.Codebook(range(43), np.outer(rng.integers(1, 99, 43), direction).astype(dtype))
    queries = (direction + rng.normal(0, 20, (21, dim))).astype(dtype)
    assert book.nearest(queries) == [book.nearest(query) for query in queries] == [0] * 21
    assert book.intersect(queries, queries[0]) == [0] * 21
    for ranked in [*book.rank(queries, 7), book.rank(queries[0], 7)]:
        assert ranked == [(name, ranked[0][1]) for name in range(7)]


def test_vectors_that_single_precision_barely_tells_apart_are_not_tied():
    angles = np.arange(500) * 1e-5
    vectors = np.stack([np.cos(angles), np.sin(angles)], axis=1).astype(np.float32)
    assert am.Codebook(range(500), vectors).nearest(vectors) == list(range(500))


@pytest.mark.parametrize("scale", [1e-200, 1e200])
def test_scale_does_not_matter(scale):
    book = am.Codebook(["zero", "one"], np.array([[0, 0], [3, 4]]) * scale)
    assert book.rank([scale, 0]) == [("one", pytest.approx(0.6)), ("zero", 0)]


def test_names_keep_their_type_and_ignore_unicode_form():
    decomposed = unicodedata.normalize("NFD", "café")
    book = am.Codebook.random([7, "7", decomposed], 8)
    assert book.names == (7, "7", decomposed)
    assert not np.allclose(book[np.int8(7)], book["7"])
    assert "café" in book
    assert np.array_equal(book["café"], am.Codebook.random(["café"], 8).vectors[0])


def test_random_vectors_are_unit_and_follow_the_seed():
    book = am.Codebook.random(range(20), 1000)
    np.testing.assert_allclose(book.vectors @ book.vectors.T, np.eye(20), atol=0.15)
    np.testing.assert_allclose(np.linalg.norm(book.vectors, axis=1), 1)
    assert not np.allclose(book[0], am.Codebook.random([0], 1000, seed=2**64 - 1)[0])


def test_the_book_shares_nothing_writable():
    vectors = np.eye(2)
    book = am.Codebook(["a", "b"], vectors)
    vectors[:] = 5
    book["a"][:] = 5
    assert np.array_equal(book.vectors, np.eye(2))
    assert not book.vectors.flags.writeable


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda book: book["south"], KeyError, "unknown name 'south'"),
        (lambda book: book[1.5], TypeError, "text or integers"),
        (lambda book: 1.5 in book, TypeError, "text or integers"),
        (lambda book: book[{"east", "west"}], TypeError, "no order"),
        (lambda book: book.nearest([0, 0]), ValueError, "zero vector"),
        (lambda book: book.nearest([1, 2, 3]), ValueError, "length 2"),
        (lambda book: book.rank([1, np.nan]), ValueError, "finite"),
        (lambda book: book.intersect(np.ones((2, 2)), np.ones((3, 2))), ValueError, "batch"),
        (lambda _: am.Codebook(["a", "a"], np.eye(2)), ValueError, "twice"),
        (lambda _: am.Codebook(["a"], np.eye(2)), ValueError, "one row per name"),
        (lambda _: am.Codebook("ab", np.eye(2)), TypeError, "sequence"),
        (lambda _: am.Codebook.random([], 2), ValueError, "empty"),
    ],
)
def test_bad_input_is_named(compass, call, error, message):
    with pytest.raises(error, match=message):
        call(compass)


def test_copies_and_the_pinned_file_match_a_fresh_book(tmp_path):
    book = am.Codebook.random(["red", "вино", 7], 4, seed=1)
    for other in [*copies(book, tmp_path), am.load(SAVED / "v1" / "Codebook.npz")]:
        assert other.names == book.names
        np.testing.assert_allclose(other.vectors, book.vectors, rtol=1e-14)
