from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import assocmem as am
from support import SAVED, copies

HASH = am.BucketHash(16, 32, 6)


def fitted(keys, values, hash=HASH, **options):
    memory = am.ErrorCorrectingMemory(hash, *np.shape(values)[1:], **options)
    memory.fit(keys, values)
    return memory


def test_a_thousand_noisy_keys_recall_their_values(rng):
    keys, values = rng.choice([-1, 1], (1000, 256)), rng.normal(size=(1000, 3))
    memory = fitted(keys, values, am.BucketHash(256, 256, 8))
    noisy, unrelated = np.where(rng.random(keys.shape) < 0.05, -keys, keys), keys[:, ::-1]
    assert np.array_equal(memory.recall(noisy), values)
    assert (memory.confidence(keys) == 1).all()
    assert memory.confidence(unrelated).max() < memory.confidence(noisy).min()
    chance = 0.5 + np.sqrt(np.log(1000) / (2 * 256))
    assert memory.confidence(unrelated).mean() == pytest.approx(chance, abs=0.02)


@pytest.mark.parametrize("code_bits", [40, 64, 200])
def test_the_two_stages_against_numpy(code_bits, target, rng):
    keys, cues = rng.normal(3, 1, (2, 600, 16))
    memory = fitted(keys, np.arange(600), code_bits=code_bits, seed=5)
    codes, weights = am.ExactHash(code_bits, seed=5).encode(keys), memory._state()["weights"]
    assert np.abs(HASH.encode(keys - keys.mean(axis=0)) @ weights - codes).max() < 0.3
    recalled = HASH.encode(cues - keys.mean(axis=0)) @ weights
    clear = np.abs(recalled).min(axis=1) > 1e-5
    agreements = (np.sign(recalled[clear]) @ codes.T.astype(float) / code_bits + 1) / 2
    assert clear.mean() > 0.9
    assert np.array_equal(memory.recall(cues[clear]), agreements.argmax(axis=1))
    assert memory.confidence(cues[clear]) == pytest.approx(agreements.max(axis=1))


@pytest.mark.parametrize("count", [1, 2, 3, 50])
@pytest.mark.parametrize(
    "hash",
    [HASH, am.TopHash(16, 512, 20), am.SignHash(16, 512), am.TileHash([4] * 16, 4096)],
    ids=repr,
)
def test_any_hash_of_vectors_and_keys_far_from_the_origin(hash, count, rng):
    keys = rng.normal(1e9, 1, (count, 16))
    memory = fitted(keys, np.arange(count), hash)
    assert memory.recall(keys + rng.normal(0, 0.02, keys.shape)).tolist() == list(range(count))


@pytest.mark.parametrize("values", [[2**62 + 1, -1], [True, False], np.array([0.1, 1e300], ">f8")])
def test_values_come_back_exactly(values):
    keys = np.eye(16, dtype=np.uint8)[:2]
    assert fitted(keys, values).recall(keys).tolist() == list(values)


def test_shapes_and_ownership(rng):
    keys, values = rng.normal(size=(6, 16)), np.ones((6, 2))
    memory = fitted(keys, values)
    values[:] = memory.recall(keys[0])[:] = 0
    assert memory.recall(keys[0]).tolist() == [1, 1]
    assert memory.recall(keys.reshape(2, 3, 16)).shape == (2, 3, 2)
    assert memory.recall([]).shape == (0, 2)
    assert isinstance(memory.confidence(keys[0]), float)
    memory = am.ErrorCorrectingMemory(HASH)
    memory.fit(keys[0], 2.5)
    assert memory.recall(keys[0]).shape == ()
    assert memory.recall(keys[0]) == 2.5


def test_a_repeated_key_needs_the_same_value(rng):
    keys = rng.normal(size=(5, 16))[[0, 1, 2, 3, 4, 1]]
    memory = fitted(keys, [0, 1, 2, 3, 4, 1])
    with pytest.raises(am.ConvergenceError, match="key 5 would recall the value of key 1"):
        memory.fit(keys, np.arange(10, 16))
    assert memory.recall(keys).tolist() == [0, 1, 2, 3, 4, 1]


@pytest.mark.parametrize(("hash", "code_bits"), [(am.BucketHash(16, 2, 2), 256), (HASH, 4)])
def test_too_many_pairs_are_refused(hash, code_bits, rng):
    with pytest.raises(am.ConvergenceError, match="too many pairs"):
        fitted(rng.normal(size=(100, 16)), np.arange(100), hash, code_bits=code_bits)


def test_keys_on_one_line_need_a_bias():
    keys = np.arange(5)[:, None]
    with pytest.raises(am.ConvergenceError, match="bias"):
        fitted(keys, range(5), am.BucketHash(1, 32, 6))
    memory = fitted(keys, range(5), am.BucketHash(1, 32, 6, bias=2))
    assert memory.recall(keys + 0.1).tolist() == [0, 1, 2, 3, 4]


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: am.ErrorCorrectingMemory(am.ExactHash(64)), "locality-sensitive"),
        (lambda: am.ErrorCorrectingMemory(HASH, code_bits=0), "code_bits"),
        (lambda: am.ErrorCorrectingMemory(am.BucketHash(4, 8, 30)), "too large"),
        (lambda: am.ErrorCorrectingMemory(HASH).recall(np.ones(16)), "call fit first"),
        (lambda: fitted(np.eye(16), [1, 2]), r"values must have shape \(16,\)"),
        (lambda: fitted(np.eye(3), [1, 2, 3]), "last axis of length 16"),
        (lambda: fitted(np.eye(16), [np.nan] * 16), "values must be finite"),
        (lambda: fitted(np.full((1, 16), np.inf), [1]), "keys must be finite"),
        (lambda: fitted(np.eye(16), range(16)).recall([np.nan] * 16), "keys must be finite"),
    ],
)
def test_bad_input(call, message):
    with pytest.raises(ValueError, match=message):
        call()


def test_readers_see_one_fit_or_the_other(rng):
    keys = rng.normal(size=(40, 16))
    memory = fitted(keys, np.arange(40))

    def refit_and_recall(seed):
        order = np.random.default_rng(seed).permutation(40)
        memory.fit(keys[order], order)
        return memory.recall(keys)

    with ThreadPoolExecutor(8) as pool:
        assert (np.array(list(pool.map(refit_and_recall, range(32)))) == np.arange(40)).all()


def test_copies_recall_the_same(rng, tmp_path):
    keys, cues = rng.normal(size=(2, 30, 16))
    memory = am.ErrorCorrectingMemory(HASH, 2, code_bits=70, seed=3)
    empty = copies(memory, tmp_path)
    for each in [memory, *empty]:
        each.fit(keys, keys[:, :2])
    for copy in empty + copies(memory, tmp_path):
        assert repr(copy) == repr(memory)
        assert np.array_equal(copy.recall(cues), memory.recall(cues))
        assert np.array_equal(copy.confidence(cues), memory.confidence(cues))


@pytest.mark.parametrize("name", ["centre", "weights", "codes", "values"])
def test_saved_arrays_must_match(name):
    state = fitted(np.eye(16), range(16))._state()
    for wrong in (state[name][1:], state[name] * np.nan):
        with pytest.raises(ValueError, match=r"must|cannot"):
            am.ErrorCorrectingMemory._from_state(state | {name: wrong})


def test_the_first_format_still_loads():
    memory = am.load(SAVED / "v1" / "ErrorCorrectingMemory.npz")
    assert memory.recall(np.eye(4) + 0.05).tolist() == [10, 20, 30, 40]
    assert memory.confidence(np.eye(4)).tolist() == [1, 1, 1, 1]
