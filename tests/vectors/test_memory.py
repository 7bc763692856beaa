"""Ids, input, removal, merging and saving."""

import pickle
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import assocmem as am
from support import SAVED, copies, run_example

POOL = np.random.default_rng(1).standard_normal((300, 16)) + 20 * (np.arange(300) // 100)[:, None]
NAMES = [*range(-100, 100), *map(str, range(98)), "", "a long name \ud800 " * 3]


def snapshot(memory):
    return {name: np.asarray(value).tobytes() for name, value in memory._state().items()}


@pytest.fixture
def memory():
    memory = am.VectorMemory(16, metric="euclidean")
    memory.store(NAMES, POOL)
    return memory


runs = st.tuples(st.integers(0, 299), st.integers(1, 200), st.integers(0, 7), st.integers(0, 299))


@given(
    st.lists(st.tuples(st.sampled_from(["store", "remove", "merge", "copy"]), runs), max_size=12)
)
def test_it_behaves_as_a_dict(steps):
    options = {"metric": "euclidean", "bits": 8}
    memory, expected = am.VectorMemory(16, **options), {}
    for action, (start, count, step, first) in steps:
        ids = [NAMES[(start + step * i) % 300] for i in range(count)]
        vectors = POOL[np.arange(first, first + count) % 300]
        if action == "remove":
            ids = [id for id in ids if id in expected]
            memory.remove(ids)
            expected = {id: vector for id, vector in expected.items() if id not in ids}
        elif action == "copy":
            memory = pickle.loads(pickle.dumps(memory))
        else:
            target = memory if action == "store" else am.VectorMemory(16, **options)
            target.store(ids, vectors)
            memory.merge(target)
            expected.update(zip(ids, vectors, strict=True))
        assert len(memory) == len(expected)
        assert set(memory) == set(expected) == set(memory.recall(POOL[0], 999)[0].tolist())
        assert memory.contains(NAMES).tolist() == [name in expected for name in NAMES]
        wanted = np.reshape(list(expected.values()), (-1, 16))
        np.testing.assert_allclose(memory[list(expected)], wanted, atol=0.5)


def test_shapes_follow_the_input(memory):
    for shape in [(), (0,), (1,), (2, 3)]:
        ids, scores = memory.recall(np.ones((*shape, 16)), 4)
        assert ids.shape == scores.shape == (*shape, 4)
        assert (ids.dtype, scores.dtype) == (object, np.float32)
        assert memory.score(np.ones((*shape, 16)), [1, "1"]).shape == (*shape, 2)
        assert memory.score(np.ones((*shape, 16)), "1").shape == shape
    assert [memory[ids].shape for ids in (1, [1], [], np.int8(1))] == [
        (16,),
        (1, 16),
        (0, 16),
        (16,),
    ]
    assert memory.recall([])[0].shape == (0, 10)
    memory.store([], [])
    memory.remove(NAMES[200:])
    assert memory.recall(POOL[0])[0].dtype == memory.ids.dtype == np.int64
    assert am.VectorMemory(16).recall(POOL[:3])[0].shape == (3, 0)


def test_ids_keep_every_bit():
    ids = [-(2**63), 2**63 - 1, 2**53 + 1, 1, "1", "a\0", "a"]
    memory = am.VectorMemory(7)
    memory.store(ids, np.eye(7))
    assert memory.recall(np.eye(7), 1)[0].ravel().tolist() == ids
    assert 2**53 not in memory
    memory.store(np.array([-5, 0, -7], ">i2")[::2], np.eye(7)[:2])
    assert memory.contains([-5, -7, 0]).tolist() == [True, True, False]


@pytest.mark.parametrize("dtype", ["f2", "f8", ">f4", "g", "i1", "bfloat16"])
def test_any_type_and_layout_gives_the_same_codes(rng, dtype):
    vectors = rng.integers(-50, 50, (100, 70)).astype(np.float32)
    if dtype == "bfloat16":
        given = pytest.importorskip("torch").tensor(vectors).bfloat16()
    else:
        given = np.asfortranarray(vectors.astype(dtype))
    first, second = am.VectorMemory(70), am.VectorMemory(70)
    first.store(range(100), vectors)
    second.store(range(100), given)
    assert snapshot(first) == snapshot(second)
    np.testing.assert_equal(first.recall(given), first.recall(vectors))


@pytest.mark.parametrize("scale", [1e-300, 1e-30, 1e30, 1e300])
def test_the_cosine_takes_any_length(scale):
    memory = am.VectorMemory(2)
    memory.store([0, 1], np.array([[3, 4], [4, -3]]) * scale)
    np.testing.assert_allclose(memory.recall([3 * scale, 4 * scale])[1], [1, 0], atol=0.05)


def spoilt(count, value):
    vectors = np.tile(POOL, (30, 1))[:count] + 1000
    vectors[-1] = value
    return vectors


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.store(range(3), spoilt(3, np.nan)), ValueError, "finite.*row 2"),
        (lambda m: m.store(range(9000), spoilt(9000, np.inf)), ValueError, "finite.*row 8999"),
        (lambda m: m.store(range(3), spoilt(3, 1e20)), ValueError, "row 2 is longer"),
        (lambda m: m.store(range(3), spoilt(3, 1e-60)), ValueError, "row 2 is shorter"),
        (lambda m: m.store(range(3), POOL[:2]), ValueError, "each of the 3 ids, got 2"),
        (lambda m: m.store(1, POOL[:2]), ValueError, "each of the 1 ids, got 2"),
        (lambda m: m.store(range(4), POOL[:4].reshape(2, 2, 16)), ValueError, r"\(n, 16\)"),
        (lambda m: m.store(1, [1, 2]), ValueError, "last axis of length 16"),
        (lambda m: m.store(1, POOL[0] * 1j), TypeError, "real numbers"),
        (lambda m: m.store({1, 2}, POOL[:2]), TypeError, "set"),
        (lambda m: m.store([1, 2.5], POOL[:2]), TypeError, r"ids\[1\] must be an int or a str"),
        (lambda m: m.store(True, POOL[0]), TypeError, "an int or a str"),
        (lambda m: m.store(2**63, POOL[0]), OverflowError, "int64"),
        (lambda m: m.store(np.uint64([2**63]), POOL[:1]), OverflowError, "int64"),
        (lambda m: m.store(np.array([True]), POOL[:1]), TypeError, "ints or strs"),
        (lambda m: m.remove([1, 777]), KeyError, "777"),
        (lambda m: m[["1", "absent"]], KeyError, "'absent'"),
        (lambda m: m.recall(POOL[0], among=[777]), KeyError, "among holds 777"),
        (lambda m: m.recall(POOL[0], 0), ValueError, "k must be at least 1"),
        (lambda m: m.recall(spoilt(99, np.nan), among=[]), ValueError, "queries must be finite"),
        (lambda m: m.merge(am.VectorMemory(16)), ValueError, "same arguments"),
        (lambda m: m.merge({}), TypeError, "must be a VectorMemory"),
    ],
)
def test_bad_input_is_refused_whole(memory, call, error, message):
    before = snapshot(memory)
    with pytest.raises(error, match=message):
        call(memory)
    assert snapshot(memory) == before


def test_a_refused_first_batch_leaves_no_centre():
    memory = am.VectorMemory(16)
    with pytest.raises(ValueError, match=r"direction.*row 2999 is zero"):
        memory.store(range(3000), spoilt(3000, 0))
    assert snapshot(memory) == snapshot(am.VectorMemory(16))


@pytest.mark.parametrize("bad", [{"dim": 0}, {"dim": 65537}, {"bits": 3}, {"metric": "l2"}])
def test_bad_arguments_are_named(bad):
    with pytest.raises(ValueError, match=f"{next(iter(bad))} must be"):
        am.VectorMemory(**{"dim": 4} | bad)


def test_arguments_read_back():
    memory = am.VectorMemory(5, bits=2, metric="dot", seed=9, center=False)
    assert (memory.dim, memory.bits, memory.metric, memory.seed) == (5, 2, "dot", 9)
    assert repr(memory) == "VectorMemory(5, bits=2, metric='dot', seed=9, center=False)"


def test_room_is_reused(rng):
    memory, vectors = am.VectorMemory(64), rng.standard_normal((4000, 64))
    memory.store(range(4000), vectors)
    size = memory.nbytes
    for start in range(0, 20_000, 2000):
        memory.remove(range(start, start + 2000))
        memory.store(range(start + 4000, start + 6000), vectors[:2000])
        memory.store(memory.ids, vectors)
    assert memory.nbytes < 1.05 * size


def test_a_vector_takes_at_most_220_bytes(rng, tmp_path):
    memory, vectors = am.VectorMemory(384), rng.standard_normal((1000, 384), np.float32)
    for start in range(0, 60_000, 1000):
        memory.store(range(start, start + 1000), vectors)
        assert len(memory) < 20_000 or 200 < memory.nbytes / len(memory) <= 220
    memory.save(tmp_path / "file")
    assert (tmp_path / "file").stat().st_size <= 220 * len(memory)
    assert sys.getsizeof(memory) >= memory.nbytes


def test_merging_keeps_the_codes_of_both(memory):
    other = am.VectorMemory(16, metric="euclidean")
    other.store(range(50, 150), POOL[:100] - 500)
    kept, before = memory[range(50)], snapshot(other)
    memory.merge(other)
    np.testing.assert_array_equal(memory[range(150)], np.vstack([kept, other[range(50, 150)]]))
    assert snapshot(other) == before


def test_a_copy_goes_on_as_the_original_does(memory, tmp_path):
    memory.remove(NAMES[::3])
    others = [*copies(memory, tmp_path), am.load(tmp_path / "copy", mmap=True)]
    saved = (tmp_path / "copy").read_bytes()
    for each in [memory, *others]:
        each.remove(NAMES[1::3])
        for index, vector in enumerate(POOL * 1.5):
            each.store(index, vector)
    assert all(snapshot(other) == snapshot(memory) for other in others)
    assert (tmp_path / "copy").read_bytes() == saved


def test_a_removed_row_is_not_saved():
    first, second = (am.VectorMemory(16, center=False) for _ in range(2))
    first.store(["kept", "secret"], POOL[:2])
    first.remove("secret")
    second.store("kept", POOL[0])
    assert snapshot(first) == snapshot(second)


def test_the_pinned_file_holds_the_same_codes():
    memory = am.VectorMemory(5, seed=3)
    memory.store([7, -1, "a", "é"], np.random.RandomState(0).standard_normal((4, 5)))
    pinned = am.load(SAVED / "v1" / "VectorMemory.npz")
    np.testing.assert_array_equal(pinned[list(memory)], memory[list(memory)])


@pytest.mark.parametrize(
    ("name", "value", "message"),
    [
        ("coarse", 0x7FC00000, "scale or offset"),
        ("centres", 1e30, "centre is out of range"),
        ("statistics", -1, "out of range"),
        ("counts", 65, "do not match"),
        ("id_numbers", 1, "repeated"),
    ],
)
def test_a_crafted_state_is_refused(name, value, message):
    memory = am.VectorMemory(16)
    memory.store(range(3), POOL[:3])
    state = memory._state()
    state[name] = np.full_like(state[name], value)
    with pytest.raises(ValueError, match=message):
        am.rebuild(am.VectorMemory, 1, state)


def test_threads_may_share_memories():
    memories = [am.VectorMemory(16, metric="euclidean") for _ in range(2)]

    def work(index):
        memory = memories[index % 2]
        memory.store(range(300 * index, 300 * index + 300), POOL)
        memory.merge(memories[1 - index % 2])
        return memory.recall(POOL[:5], 1)[0].ravel() % 300

    with ThreadPoolExecutor(4) as pool:
        assert all(found.tolist() == [0, 1, 2, 3, 4] for found in pool.map(work, range(16)))
    assert len({*memories[0], *memories[1]}) == 4800


def test_the_example_finds_more_neighbours_with_more_bits(tmp_path):
    lines = run_example("rotate_then_quantise.py", cwd=tmp_path).splitlines()
    eight, four, two, plain = (float(line.split("|")[3].strip(" %")) for line in lines[4:8])
    assert eight > four > plain > two
