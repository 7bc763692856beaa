import pickle
import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am
from reference.ridge import counts, ridge_weights
from support import SAVED, copies

HASHES = [
    am.SignHash(3, 70, bias=1),
    am.ExactHash(300),
    am.ExactHash(130, active=5),
    am.TopHash(3, 100, 9),
    am.BucketHash(3, 12, 3),
    am.TileHash([0.5, 0.5, 0.5], 200, tilings=4),
]
each_hash = pytest.mark.parametrize("hash", HASHES, ids=repr)


def pairs(count, *value_shape):
    rng = np.random.default_rng(count)
    return rng.normal(size=(count, 3)), rng.integers(-9, 9, (count, *value_shape))


def filled(hash, keys, values, **options):
    memory = am.RidgeMemory(hash, *values.shape[1:], **options)
    memory.store(keys, values)
    return memory


@each_hash
@pytest.mark.parametrize(("count", "shape"), [(1, ()), (50, (7,)), (280, (2,)), (700, ())])
def test_weights_are_the_ridge_solution(hash, count, shape):
    keys, values = pairs(count, *shape)
    memory = filled(hash, keys, values / 3, alpha=0.03)
    expected = ridge_weights(hash, keys, values / 3, 0.03)
    assert_allclose(memory.weights, expected, atol=1e-9)
    assert_allclose(memory.recall(keys + 0.1), hash.encode(keys + 0.1) @ expected, atol=1e-8)
    assert_array_equal(memory.to_memory().recall(keys), memory.recall(keys))


@pytest.mark.parametrize("size", [1, 63, 257, 600])
@pytest.mark.parametrize("count", [1, 65, 513])
def test_dense_counts_on_every_target(target, size, count):
    hash = am.ExactHash(size)
    memory = filled(hash, np.arange(count), np.zeros(count))
    assert_array_equal(memory.gram, counts(hash, np.arange(count)))


@each_hash
@pytest.mark.parametrize("count", [40, 9000])
def test_order_batches_and_threads_change_nothing(hash, count, rng, set_threads):
    keys, values = pairs(count, 2)
    set_threads(1)
    whole = filled(hash, keys, values)
    set_threads(3)
    pieces = am.RidgeMemory(hash, 2)
    for rows in np.array_split(rng.permutation(count), 13):
        pieces.store(keys[rows], values[rows])
        pieces.recall(keys[:1])
    assert_array_equal(pieces.gram, counts(hash, keys))
    assert_array_equal(pieces.weights, whole.weights)


@pytest.mark.parametrize("hash", HASHES[::3], ids=repr)
@pytest.mark.parametrize("left", [0, 20, 11000])
@pytest.mark.parametrize("right", [30, 11000])
def test_merge_and_remove(hash, left, right):
    keys, values = pairs(left + right)
    memory = filled(hash, keys[:left], values[:left])
    other = filled(hash, keys[left:], values[left:], alpha=5)
    memory.merge(other)
    assert (memory.count, other.count) == (left + right, right)
    assert_array_equal(memory.weights, filled(hash, keys, values).weights)
    memory.remove(keys[left:], values[left:])
    assert_array_equal(memory.gram, counts(hash, keys[:left]))
    assert_allclose(memory.weights, filled(hash, keys[:left], values[:left]).weights, atol=1e-10)


def test_lone_and_repeated_keys():
    memory = am.RidgeMemory(am.ExactHash(32768))
    assert memory.recall("a") == 0
    memory.store("a", 11)
    assert memory.recall("a") == pytest.approx(10)
    memory.store(["a", "a"], [20, 0])
    assert memory.recall("a") == pytest.approx(31 / 3.1)
    memory.alpha = 1
    assert memory.recall("a") == pytest.approx(31 / 4)
    assert memory.recall([]).shape == (0,)


def test_a_tiny_alpha_interpolates_or_says_why_not():
    keys, values = pairs(150)
    memory = filled(am.ExactHash(300), keys, values, alpha=1e-12)
    assert_allclose(memory.recall(keys), values, atol=1e-9)
    memory.alpha = 1e-200
    with pytest.raises(ValueError, match="too small"):
        memory.recall(keys)


def test_counts_pass_32_bits_and_stop_at_53():
    keys, values = pairs(100)
    memory = filled(HASHES[0], keys, values)
    memory.recall(keys)
    for _ in range(46):
        memory.merge(memory)
    with pytest.raises(OverflowError, match="pairs"):
        memory.merge(memory)
    assert_array_equal(pickle.loads(pickle.dumps(memory)).gram, counts(HASHES[0], keys) << 46)


def test_refused_calls_change_nothing():
    keys, values = pairs(5000)
    memory = filled(HASHES[0], keys[:20], values[:20])
    before = memory.weights
    late_nan = np.vstack([keys[1:], [0, np.nan, 0]])
    for call, message in [
        (lambda: memory.store(late_nan, values), "keys"),
        (lambda: memory.store(keys, late_nan[:, 1]), "values"),
        (lambda: memory.store(keys, values[1:]), "shape"),
        (lambda: memory.remove(keys, values), "holds 20"),
        (lambda: memory.remove(keys[[3, 4, 3]], values[:3]), "key 2"),
        (lambda: memory.merge(am.RidgeMemory(am.SignHash(3, 70, bias=1, seed=1))), "hash"),
        (lambda: memory.merge(am.RidgeMemory(HASHES[0], 1)), "value_dim"),
        (lambda: setattr(memory, "alpha", 0), "alpha"),
        (lambda: am.RidgeMemory(am.ExactHash(32769)), "32,768"),
    ]:
        with pytest.raises(ValueError, match=message):
            call()
    with pytest.raises(TypeError, match="RidgeMemory"):
        memory.merge(am.Memory(HASHES[0]))
    assert_array_equal(memory.weights, before)


def test_storing_undoes_a_wrong_removal():
    memory = filled(am.ExactHash(64), np.zeros(100, int), np.ones(100))
    before = memory.weights
    memory.remove("stranger", 1)
    with pytest.raises(ValueError, match="never been stored"):
        memory.recall(0)
    memory.store("stranger", 1)
    assert_array_equal(memory.weights, before)


def test_eight_threads_lose_nothing():
    keys, values = pairs(16000)
    memory = am.RidgeMemory(HASHES[0])

    def work(rows):
        memory.store(keys[rows[:50]], values[rows[:50]])
        memory.recall(keys[0])
        memory.merge(filled(HASHES[0], keys[rows[50:]], values[rows[50:]]))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(work, np.arange(16000).reshape(80, -1)))
    assert_array_equal(memory.weights, filled(HASHES[0], keys, values).weights)


def test_an_interrupt_keeps_whole_pairs():
    # Every key is the same, so that any count of them has a known answer.
    hash = am.ExactHash(2048)
    memory = am.RidgeMemory(hash, alpha=1000)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    signal.setitimer(signal.ITIMER_REAL, 0.15)
    try:
        with pytest.raises(KeyboardInterrupt):
            memory.store(np.broadcast_to(7, 10**7), np.broadcast_to(True, 10**7))
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)
    memory.store(7, 1)
    assert_array_equal(memory.gram, memory.count * counts(hash, [7]))
    assert memory.recall(7) == pytest.approx(memory.count / (memory.count + 1000))


@each_hash
@pytest.mark.parametrize("count", [0, 30, 10300])
def test_copies_continue_alike(hash, count, tmp_path):
    keys, values = pairs(count + 5, 2)
    memory = filled(hash, keys[5:], values[5:] / 7, alpha=0.5)
    twins = copies(memory, tmp_path)
    memory.recall(keys)
    twins.append(pickle.loads(pickle.dumps(memory)))
    assert_array_equal(twins[-1].weights, memory.weights)
    for each in [memory, *twins]:
        each.store(keys[:5], values[:5])
        assert_array_equal(each.weights, memory.weights)


@pytest.mark.parametrize(
    ("hash", "count", "damage"),
    [
        (HASHES[0], 5, {"codes": np.full(2, 2**63, np.uint64)}),
        (HASHES[0], 5, {"codes": np.zeros(3, np.uint64)}),
        (HASHES[2], 5, {"codes": np.array([0, 2, 4, 6, 260], np.uint64)}),
        (HASHES[2], 5, {"codes": np.array([900, 2, 4, 6, 8], np.uint64)}),
        (HASHES[0], 500, {"triangle": np.zeros(9, np.int32)}),
        (HASHES[0], 500, {"count": -1}),
        (HASHES[0], 500, {"bins": np.array([99])}),
        (HASHES[0], 500, {"checksums": np.zeros((1, 2), np.uint64)}),
        (HASHES[0], 5, {"weighted": True, "sample_weight": -np.ones(5)}),
        (HASHES[0], 5, {"weighted": True, "sample_weight": np.ones(4)}),
        (HASHES[0], 500, {"sums": np.zeros(69)}),
        (HASHES[0], 500, {"weights": np.zeros((70, 2))}),
    ],
)
def test_damaged_files_are_refused(hash, count, damage, tmp_path):
    memory = filled(hash, *pairs(count))
    memory.recall([0, 0, 0])
    state = memory._state() | damage
    memory._state = lambda: state
    memory.save(tmp_path / "damaged")
    with pytest.raises(ValueError, match="cannot load"):
        am.load(tmp_path / "damaged")


def test_the_pinned_file():
    memory, keys = am.load(SAVED / "v1" / "RidgeMemory.npz"), np.arange(41)
    memory.store(40, 1600)
    assert_allclose(memory.weights, ridge_weights(am.ExactHash(16), keys, keys**2, 0.5))
