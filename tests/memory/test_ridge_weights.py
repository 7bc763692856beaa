"""Sample weights, decay, huge values, and updates of the solution."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am
from assocmem.memory import _ridge
from reference.ridge import decays, ridge_weights
from support import SAVED, copies

each_hash = pytest.mark.parametrize(
    "hash", [am.SignHash(3, 70, bias=1), am.TopHash(3, 100, 9), am.ExactHash(130)], ids=repr
)


@pytest.fixture
def solves(monkeypatch):
    """A list that gains an entry for each factorisation."""
    calls, solution = [], _ridge.Solution
    monkeypatch.setattr(_ridge, "Solution", lambda *each: calls.append(1) or solution(*each))
    return calls


@pytest.mark.parametrize("size", [1, 65, 600])
def test_weighted_gram_on_every_target(target, size, rng):
    hash, keys = am.ExactHash(size), np.arange(900)
    weights = rng.permutation(np.r_[[0.0] * 50, [1] * 200, [2.5] * 300, rng.random(350)])
    memory = am.RidgeMemory(hash)
    memory.store(keys, 0, sample_weight=weights)
    codes = hash.encode(keys).astype(float)
    assert_allclose(memory.gram, (codes.T * weights) @ codes, atol=1e-9)


@each_hash
@pytest.mark.parametrize("count", [40, 9000])
def test_decay_is_a_weight_for_each_age(hash, count, rng, tmp_path):
    keys, values, weights = rng.normal(size=(count, 3)), rng.normal(size=count), rng.random(count)
    memory, later = (am.RidgeMemory(hash, half_life=count / 5) for _ in range(2))
    for rows in np.array_split(np.arange(count // 2), 7):
        memory.store(keys[rows], values[rows], sample_weight=weights[rows])
    memory.recall(keys[:1])
    rows = slice(count // 2, None)
    later.store(keys[rows], values[rows], sample_weight=weights[rows])
    expected = ridge_weights(hash, keys, values, 0.1, weights * decays(count, count / 5))
    for each in [*copies(memory, tmp_path), memory]:
        each.merge(later)
        assert_allclose(each.weights, expected, atol=1e-9)
        with pytest.raises(ValueError, match="half_life"):
            each.remove(keys[:1], values[:1])


def test_a_new_half_life_holds_from_the_next_pair():
    memory = am.RidgeMemory(am.ExactHash(64), alpha=1e-9)
    memory.store(["x", "x"], [0, 0])
    memory.half_life = 1
    memory.store("x", 6)
    assert memory.recall("x") == pytest.approx(3)
    memory.half_life = 1e-300
    memory.store(["x", "x"], [1, 2])
    assert memory.recall("x") == pytest.approx(2)


@each_hash
@pytest.mark.parametrize("count", [40, 400])
def test_weighted_pairs_can_be_removed(hash, count, rng):
    keys, values, weights = rng.normal(size=(count, 3)), rng.normal(size=count), rng.random(count)
    memory = am.RidgeMemory(hash)
    memory.store(keys, values, sample_weight=weights)
    memory.recall(keys)
    memory.remove(keys[30:], values[30:], sample_weight=weights[30:])
    expected = ridge_weights(hash, keys[:30], values[:30], 0.1, weights[:30])
    assert_allclose(memory.weights, expected, atol=1e-9)


def test_refused_weights_change_nothing():
    memory = am.RidgeMemory(am.ExactHash(16))
    memory.store(range(40), 1)
    memory.recall(0)
    memory.store("heavy", 1, sample_weight=1e20)
    before = pickle.dumps(memory)
    for weights in (-1, np.nan, 1e60, [1, 2, 3]):
        with pytest.raises(ValueError, match="sample_weight"):
            memory.store([1, 2], [1, 2], sample_weight=weights)
    with pytest.raises(ValueError, match="rounded away"):
        memory.remove("heavy", 1, sample_weight=1e20)
    with pytest.raises(ValueError, match="half_life"):
        memory.merge(am.RidgeMemory(am.ExactHash(16), half_life=3))
    with pytest.raises(ValueError, match="half_life"):
        memory.half_life = 0
    assert pickle.dumps(memory) == before


@pytest.mark.parametrize("count", [5, 200])
@pytest.mark.parametrize(("scale", "huge"), [(1, 1e12), (1, 9.97e36), (1e-12, 1), (1e9, 1e199)])
def test_huge_values_leave_no_trace(count, scale, huge, rng, tmp_path):
    hash, keys = am.ExactHash(64), np.arange(count)
    values = scale * rng.normal(size=(count, 2))
    fills = np.column_stack([huge * rng.random(9), scale * rng.random(9)])
    memory = am.RidgeMemory(hash, 2)
    memory.store(range(-9, -4), fills[:5])
    memory.store(np.r_[keys, -4:0], np.vstack([values, fills[5:]]))
    memory.recall(0)
    for each in [*copies(memory, tmp_path), memory]:
        for key in rng.permutation(9):
            each.remove(key - 9, fills[key])
        assert_allclose(
            each.weights / scale, ridge_weights(hash, keys, values / scale, 0.1), atol=1e-9
        )


def test_a_file_of_the_first_release_outlives_a_huge_value():
    memory = am.load(SAVED / "v1" / "RidgeMemory.npz")
    before = memory.sums
    memory.store([50, 51], [1e30, 3])
    memory.remove([50, 51], [1e30, 3])
    assert_array_equal(memory.sums, before)


@pytest.mark.parametrize("hash", [am.SignHash(8, 511, bias=1), am.TopHash(8, 512, 30)], ids=repr)
@pytest.mark.parametrize("start", [400, 490, 800])
@pytest.mark.parametrize("half_life", [None, 500])
def test_few_pairs_update_the_solution(hash, start, half_life, solves, rng):
    count = start + 45
    keys, values = rng.normal(size=(count, 8)), rng.normal(size=(count, 2))
    weights = rng.integers(4, size=count)
    memory, whole = (am.RidgeMemory(hash, 2, half_life=half_life) for _ in range(2))
    for rows in np.split(np.arange(count), start + np.array([0, 1, 2, 5, 6, 30, 44])):
        memory.store(keys[rows], values[rows], sample_weight=weights[rows])
        assert memory.recall(keys[0]).shape == (2,)
        freedom = memory.degrees_of_freedom
    assert len(solves) == 1
    aged = weights * decays(count, half_life or np.inf)
    assert_allclose(memory.weights, ridge_weights(hash, keys, values, 0.1, aged), atol=1e-9)
    whole.store(keys, values, sample_weight=weights)
    assert freedom == pytest.approx(whole.degrees_of_freedom, rel=1e-6)


def test_updates_give_way_to_a_new_solve(solves, rng):
    hash, keys, values = am.ExactHash(400), np.arange(620), rng.normal(size=620)
    memory = am.RidgeMemory(hash)
    memory.store(keys[:500], values[:500])
    for key in keys[500:]:
        memory.recall(0)
        memory.store(key, values[key])
    assert_allclose(memory.weights, ridge_weights(hash, keys, values, 0.1), atol=1e-10)
    assert len(solves) == 3  # one for each 50 pairs
    memory.store(-1, 1e100)
    memory.recall(0)
    memory.remove(-1, 1e100)
    for memory.alpha in (0.1, 0.105, 3):
        assert_allclose(memory.weights, ridge_weights(hash, keys, values, memory.alpha), atol=1e-9)


@pytest.mark.parametrize(
    ("count", "size", "error"), [(0, 9, 0), (99, 400, 1e-9), (900, 71, 1e-9), (900, 600, 0.03)]
)
def test_degrees_of_freedom(count, size, error, rng):
    memory = am.RidgeMemory(am.SignHash(5, size))
    memory.store(rng.normal(size=(count, 5)), 0)
    eigenvalues = np.linalg.eigvalsh(memory.gram)
    expected = np.sum(eigenvalues / (eigenvalues + 0.1 * size))
    assert memory.degrees_of_freedom == pytest.approx(expected, rel=error)
