from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import assocmem as am
from support import SAVED, copies


def links_of(keys, values):
    return keys.T.astype(float) @ values > 0


def recalled_from(links, cues):
    active = cues.sum(axis=1, keepdims=True)
    return (cues.astype(float) @ links == active) & (active > 0)


@given(
    st.integers(1, 200), st.integers(1, 200), st.integers(0, 30), st.sampled_from([0.02, 0.2, 1])
)
def test_against_matrix_products(key_dim, value_dim, pairs, density):
    rng = np.random.default_rng(pairs)
    keys, values = rng.random((pairs, key_dim)) < density, rng.random((pairs, value_dim)) < 0.1
    matrix = am.Lernmatrix(key_dim, value_dim)
    matrix.store(keys, values)
    cues = np.vstack([keys, keys & (rng.random(keys.shape) < 0.5), rng.random((9, key_dim)) < 0.02])
    assert np.array_equal(matrix.weights, links_of(keys, values))
    assert np.array_equal(matrix.recall(cues), recalled_from(links_of(keys, values), cues))


def test_spurious_ones_follow_willshaws_law(rng, set_threads):
    set_threads(3)
    dim, ones, pairs = 1024, 5, 20_000
    keys, values = np.zeros((2, pairs, dim), bool)
    for patterns in (keys, values):
        np.put_along_axis(patterns, rng.integers(dim, size=(pairs, ones)), True, axis=1)
    matrix = am.Lernmatrix(dim, dim)
    matrix.store(keys, values)
    recalled, fill = matrix.recall(keys), 1 - (1 - (ones / dim) ** 2) ** pairs
    assert recalled[values].all()
    assert matrix.weights.mean() == pytest.approx(fill, rel=0.02)
    assert recalled[~values].mean() == pytest.approx(fill**ones, rel=0.2)


@pytest.mark.parametrize(
    "dtype", ["?", "u1", "i1", "i2", ">i4", "i8", "u8", "f2", "f4", ">f8", "O"]
)
@pytest.mark.parametrize("layout", [np.asarray, np.asfortranarray, lambda x: x[::-1, ::-1]])
def test_any_type_and_layout(dtype, layout, rng):
    keys, values = (
        layout((rng.random((12, dim)) < 0.1).astype(int).astype(dtype)) for dim in (150, 70)
    )
    matrix = am.Lernmatrix(150, 70)
    matrix.store(keys, values)
    links = links_of(keys == 1, values == 1)
    assert np.array_equal(matrix.recall(keys), recalled_from(links, keys == 1))


def test_shapes():
    matrix = am.Lernmatrix(3, 2)
    matrix.store([], [])
    matrix.store([1, -0.0, 0], [0, 1])
    assert matrix.recall([1, 0, 0]).tolist() == [False, True]
    assert matrix.recall([0, 0, 0]).tolist() == [False, False]
    assert matrix.recall([]).shape == (0, 2)
    assert matrix.recall(np.ones((4, 5, 3))).shape == (4, 5, 2)
    assert matrix.recall([1, 0, 0]).dtype == bool


@pytest.mark.parametrize(
    "stray",
    [np.int8(-1), np.uint8(2), 256, 2**32 + 1, np.float32(0.5), 1 + 1e-12, 1e-300, np.nan, np.inf],
)
def test_other_numbers_are_refused_and_change_nothing(stray):
    matrix, good = am.Lernmatrix(70, 70), np.ones((5000, 70), type(stray))
    bad = good.copy()
    bad[-1, 3] = stray
    for name, pair in [("keys", (bad, good)), ("values", (good, bad))]:
        with pytest.raises(ValueError, match=f"{name} must hold only 0 and 1.*row 4999"):
            matrix.store(*pair)
    with pytest.raises(ValueError, match="only 0 and 1"):
        matrix.recall(bad)
    assert not matrix.weights.any()


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: am.Lernmatrix(0, 2), ValueError, "key_dim"),
        (lambda: am.Lernmatrix(2, 2**24 + 1), ValueError, "value_dim"),
        (lambda: am.Lernmatrix(2**24, 2**24), MemoryError, "not enough memory"),
        (lambda: am.Lernmatrix(2, 1).store([[1, 0]], [[1], [1]]), ValueError, r"shape \(1, 1\)"),
        (lambda: am.Lernmatrix(2, 1).recall([1, 0, 0]), ValueError, "last axis of length 2"),
    ],
)
def test_bad_input(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_threads_lose_no_pair(rng):
    keys, values = rng.random((2, 8000, 300)) < 0.01
    matrix = am.Lernmatrix(300, 300)
    with ThreadPoolExecutor(8) as pool:
        list(pool.map(matrix.store, np.split(keys, 80), np.split(values, 80)))
    assert np.array_equal(matrix.weights, links_of(keys, values))


def test_copies_continue_as_the_original(rng, tmp_path):
    keys, values = rng.random((2, 20, 70)) < 0.1
    matrix = am.Lernmatrix(70, 70)
    matrix.store(keys[:10], values[:10])
    for copy in copies(matrix, tmp_path):
        copy.store(keys[10:], values[10:])
        assert np.array_equal(copy.weights, links_of(keys, values))
    assert np.array_equal(matrix.weights, links_of(keys[:10], values[:10]))


@pytest.mark.parametrize("value_dim", [2, 65, 2**40])
def test_saved_links_must_match_the_size(value_dim):
    with pytest.raises(ValueError, match="links"):
        am.Lernmatrix._from_state({"value_dim": value_dim, "links": np.uint64([[4]])})


def test_the_first_format_still_loads():
    matrix = am.load(SAVED / "v1" / "Lernmatrix.npz")
    assert matrix.weights.astype(int).tolist() == [[1, 0, 0], [1, 0, 1], [0, 0, 1], [0, 0, 0]]
