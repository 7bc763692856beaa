from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import assocmem as am
from assocmem.projection import word_space
from assocmem.projection._sparse_codebook import SparseCodebook
from reference.projection import hal

weightings = st.sampled_from(["ppmi", "counts"])


@given(st.lists(st.sampled_from(["a", "b", "7", 7]), min_size=1), st.integers(1, 12), weightings)
def test_short_texts_agree_with_a_plain_loop(tokens, window, weighting):
    book = word_space(iter(tokens), window=window, min_count=1, weighting=weighting)
    assert_allclose(book.vectors, hal(tokens, book.names, window, weighting), atol=1e-12)


@pytest.mark.parametrize("weighting", ["ppmi", "counts"])
@pytest.mark.parametrize(("count", "window"), [(20_000, 10), (700, 10_000)])
def test_long_texts_with_rare_words_agree_with_a_plain_loop(rng, weighting, count, window):
    tokens = rng.zipf(1.4, count)
    book = word_space(tokens, window=window, min_count=3, weighting=weighting)
    assert list(book) == [word for word, n in Counter(tokens.tolist()).most_common() if n >= 3]
    assert_allclose(book.vectors, hal(tokens.tolist(), book.names, window, weighting), atol=1e-12)


def test_projection_keeps_inner_products_and_follows_the_seed(rng):
    tokens = rng.zipf(1.3, 20_000)
    full, small = word_space(tokens).vectors, word_space(tokens, dim=1001).vectors
    sizes = np.linalg.norm(full, axis=1)
    errors = (small @ small.T - full @ full.T) / np.outer(sizes, sizes)
    assert np.sqrt(np.mean(errors**2)) < 1.3 / np.sqrt(1001)
    assert np.array_equal(small, word_space(tokens, dim=1001).vectors)
    assert not np.allclose(small, word_space(tokens, dim=1001, seed=2**64 - 1).vectors)
    assert word_space(tokens, dim=1).dim == 1


def test_a_large_book_is_sparse_and_acts_like_a_dense_one(rng):
    tokens = rng.integers(4200, size=60_000)
    book = word_space(tokens, min_count=2)
    assert isinstance(book, SparseCodebook)
    dense = am.Codebook(book.names, book.vectors)
    assert np.array_equal(book[[7, 3]], dense[[7, 3]])
    for count in 2, 20:
        x = dense.vectors[:count] + dense.vectors[-count:]
        assert_allclose(book.rank(x, 3), dense.rank(x, 3), rtol=1e-5)


@pytest.mark.parametrize("weighting", ["ppmi", "counts"])
def test_sparse_vectors_agree_with_a_plain_loop(rng, monkeypatch, weighting):
    monkeypatch.setattr("assocmem.projection._word_space._MAX_DOUBLES", 0)
    tokens = [*rng.zipf(1.4, 9000).tolist(), -1, -2, 0, 0, 0, -3]
    book = word_space(tokens, window=2, min_count=3, weighting=weighting)
    assert_allclose(book.vectors, hal(tokens, book.names, 2, weighting), rtol=1e-6, atol=1e-12)
    lonely = word_space(
        [1, 7, 7, 2, 0, 3, 4, 0, 5, 6, 6], window=1, min_count=2, weighting=weighting
    )
    assert lonely.rank(lonely[6]) == [(6, pytest.approx(1)), (7, 0), (0, 0)]


def test_a_huge_vocabulary_is_never_written_out():
    tokens = np.tile(np.arange(100_000), 2)
    book = word_space(tokens, window=1, min_count=1)
    assert book.nearest(book[77]) == 77
    with pytest.raises(ValueError, match="a small dim"):
        _ = book.vectors
    book = word_space(tokens, window=1, min_count=1, dim=8, weighting="counts")
    assert np.mean(book.vectors**2) * 8 == pytest.approx(2**2 + 2**2, rel=0.02)


def test_unicode_forms_are_one_word():
    assert word_space(["caf\u00e9", "x", "cafe\u0301"], min_count=2).names == ("caf\u00e9",)


@pytest.mark.parametrize(
    ("tokens", "options", "error", "message"),
    [
        ("a whole text", {}, TypeError, "sequence"),
        ([["a", "sentence"]], {}, TypeError, "flat sequence"),
        (["a", None], {}, TypeError, "text or integers"),
        ([], {}, ValueError, "no word"),
        (["a"], {}, ValueError, "min_count=10"),
        (["a"], {"window": 0}, ValueError, "window"),
        (["a"], {"weighting": "tfidf"}, ValueError, "weighting"),
    ],
)
def test_bad_input_is_named(tokens, options, error, message):
    with pytest.raises(error, match=message):
        word_space(tokens, **options)
