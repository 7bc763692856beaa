import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am


@pytest.mark.parametrize("active", [None, 8])
@pytest.mark.parametrize("value_dim", [1, 3, 21])
@pytest.mark.parametrize(("dtype", "tol"), [(np.float32, 1e-4), (np.float64, 1e-10)])
def test_a_load_of_nine_tenths_holds(target, rng, active, value_dim, dtype, tol):
    keys = np.arange(594)
    values = rng.standard_normal((594, value_dim)) * np.logspace(-20, 20, value_dim)
    memory = am.Memory(am.ExactHash(660, active=active), value_dim, dtype=dtype)
    report = memory.fit(keys, values)
    errors = memory.recall(keys) - values
    residual = (np.linalg.norm(errors, axis=0) / np.linalg.norm(values, axis=0)).max()
    assert report.converged
    assert residual <= tol
    assert report.residual == pytest.approx(residual, rel=0.01)
    assert report.max_error == pytest.approx(abs(errors).max(), rel=0.05)


@pytest.mark.parametrize(
    "hash", [am.SignHash(30, 300), am.TopHash(30, 300, 20), am.BucketHash(30, 37, 3)], ids=repr
)
@pytest.mark.parametrize("warm_start", [False, True])
@pytest.mark.parametrize("count", [6, 100, 700])
def test_the_change_is_the_least_squares_one_of_least_norm(rng, hash, warm_start, count):
    keys, values = rng.standard_normal((count, 30)), rng.standard_normal((count, 2))
    memory = am.Memory(hash, 2, dtype=np.float64)
    memory.store(rng.standard_normal((50, 30)), rng.standard_normal((50, 2)))
    start, codes = memory.weights * warm_start, hash.encode(keys).astype(float)
    report = memory.fit(keys, values, warm_start=warm_start, strict=False)
    change = np.linalg.lstsq(codes, values - codes @ start, rcond=1e-10)[0]
    assert_allclose(memory.weights, start + change, atol=1e-7)
    assert report.converged == (count <= 100)


@pytest.mark.parametrize("active", [None, 8])
def test_integers_round_back(rng, active):
    values = rng.integers(0, 100_000, 2000)
    memory = am.Memory(am.ExactHash(3000, active=active))
    memory.fit(range(2000), values)
    assert_array_equal(memory.recall(range(2000)).round(), values)
    assert [round(memory.recall(key)) for key in range(50)] == list(values[:50])


def test_columns_of_zeros():
    memory = am.Memory(am.ExactHash(64), 2)
    memory.fit([1, 2], [[0, 1.0], [0, 2.0]])
    memory.fit([1, 2], np.zeros((2, 2)), warm_start=True)
    assert_allclose(memory.recall([1, 2]), 0, atol=1e-3)


@pytest.mark.parametrize(("size", "active"), [(2000, None), (40_000, 8)])
def test_threads_do_not_change_the_weights(rng, set_threads, size, active):
    values = rng.standard_normal((size // 2, 5))
    weights = []
    for threads in [1, 3]:
        set_threads(threads)
        memory = am.Memory(am.ExactHash(size, active=active), 5)
        memory.fit(np.arange(size // 2), values)
        weights.append(memory.weights)
    assert_array_equal(*weights)


@pytest.mark.parametrize("active", [None, 8])
@pytest.mark.parametrize(
    ("keys", "values", "options", "message"),
    [
        (range(400), np.sin(np.arange(400)), {}, r"too many pairs \(400\) for the size \(200\)"),
        ([5, 6, 7, 6], [1.0, 2.0, 3.0, 4.0], {}, "keys 1 and 3 share a code"),
        (range(50), np.arange(50) + 10**9, {}, "float32 has too little precision"),
        (range(50), np.sin(np.arange(50)), {"tol": 1e-12}, "too little precision"),
        (range(50), np.sin(np.arange(50)), {"max_iter": 2}, "max_iter"),
    ],
)
def test_a_failure_names_its_cause_and_changes_nothing(active, keys, values, options, message):
    memory = am.Memory(am.ExactHash(200, active=active))
    memory.store("kept", 1.0)
    before = memory.weights.copy()
    with pytest.raises(am.ConvergenceError, match=message):
        memory.fit(keys, values, **options)
    assert_array_equal(memory.weights, before)


def test_opposite_vectors_conflict_unless_their_values_are_opposite():
    memory = am.Memory(am.SignHash(2, 100))
    assert memory.fit([[1, 2], [-1, -2], [2, 4]], [1, -1, 1]).converged
    with pytest.raises(am.ConvergenceError, match="keys 0 and 1"):
        memory.fit([[1, 2], [-1, -2]], [1, 1])


def test_progress_shows_the_residual(capsys):
    am.Memory(am.ExactHash(64)).fit(range(9), range(9), progress=True)
    assert "residual" in capsys.readouterr().err


def test_complete_restores_noisy_patterns(rng):
    patterns = rng.choice([-1, 1], (1000, 256))
    memory = am.Memory(am.TopHash(256, 20480, 80), 256)
    memory.fit(patterns, patterns)
    for flipped, least in [(0.05, 0.97), (0.10, 0.75)]:
        cues = np.where(rng.random(patterns.shape) < flipped, -patterns, patterns)
        assert (memory.complete(cues) == patterns).all(axis=1).mean() >= least
    assert_array_equal(memory.complete(patterns[0]), patterns[0])


def test_complete_needs_values_like_the_keys():
    with pytest.raises(ValueError, match="as long as the keys"):
        am.Memory(am.SignHash(4, 64), 3).complete([1, 1, 1, 1])


def assert_each_pair_holds(memory, values, tol):
    allowed = tol * np.maximum(abs(values), np.median(abs(values), axis=0))
    keys = range(len(values))
    for recalled in (memory.recall(keys), np.array([memory.recall(key) for key in keys])):
        assert (abs(recalled - values) <= allowed).all()
        whole = values == values.round()
        assert_array_equal(recalled.round()[whole], values[whole])


@pytest.mark.parametrize("active", [None, 8])
def test_small_values_hold_beside_large_ones(rng, active):
    values = rng.lognormal(8, [1, 3], (800, 2))
    memory = am.Memory(am.ExactHash(1024, active=active), 2, dtype=np.float64)
    assert memory.fit(range(800), values, tol=1e-4).converged
    assert_each_pair_holds(memory, values, 1e-4)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("fractions", [0, 100])
def test_whole_floats_round_back(rng, dtype, fractions):
    values = rng.integers(0, 60_000, 800).astype(dtype)
    values[:fractions] += 0.25
    memory = am.Memory(am.ExactHash(1024))
    memory.fit(range(800), values)
    assert_each_pair_holds(memory, values, 1e-4)


def test_timestamps_need_double_precision(rng):
    seconds = 1.7e9 + rng.integers(0, 10**7, 100)
    with pytest.raises(am.ConvergenceError, match=r"dtype=np\.float64"):
        am.Memory(am.ExactHash(256)).fit(range(100), seconds)
    memory = am.Memory(am.ExactHash(256), dtype=np.float64)
    memory.fit(range(100), seconds)
    assert_each_pair_holds(memory, seconds, 1e-10)
    with pytest.raises(am.ConvergenceError, match="StaticMap"):
        memory.fit(range(100), seconds.astype(np.int64) * 10**9)


def test_a_column_of_mostly_zeros_is_judged_by_its_other_values(rng):
    values = np.eye(10)[rng.integers(10, size=300)] / 8
    memory = am.Memory(am.ExactHash(512), 10)
    memory.fit(range(300), values)
    assert abs(memory.recall(range(300)) - values).max() <= 1e-4 / 8


@pytest.mark.parametrize("active", [None, 8, 32])
def test_at_the_edge_of_precision_a_fit_holds_or_raises(target, rng, active):
    converged = 0
    for seed in range(100):
        count = rng.choice([2, 3, 5, 20])
        values = rng.integers(0, 2 * 10**6, count) if seed % 2 else rng.normal(size=count)
        values[0] *= 1 if seed % 2 else 10 ** rng.uniform(2, 6)
        memory = am.Memory(am.ExactHash(1024, active=active, seed=seed))
        if memory.fit(range(count), values, strict=False).converged:
            converged += 1
            assert_each_pair_holds(memory, values, 1e-4)
    assert 30 < converged < 100


@pytest.mark.parametrize("flag", ["warm_start", "strict", "progress"])
def test_flags_are_booleans(flag):
    with pytest.raises(TypeError, match=flag):
        am.Memory(am.ExactHash(64)).fit(["a"], [1], **{flag: "no"})


def test_pickles_and_tracebacks_hold_public_names():
    report = am.Memory(am.ExactHash(64)).fit(["a"], [1])
    for thing in (report, am.ConvergenceError("why"), am.hashing.Hash):
        pickled = pickle.dumps(thing)
        assert b"._" not in pickled
        assert repr(pickle.loads(pickled)) == repr(thing)
