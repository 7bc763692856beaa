"""Lone values, properties and mapped files of the hashed memories."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import assocmem as am
from assocmem._inputs.state import is_mapped


@pytest.mark.parametrize(("value_dim", "value"), [(None, 2.5), (None, 3), (2, [1, 2.5])])
@pytest.mark.parametrize("wrap", [lambda value: value, np.array])
@pytest.mark.parametrize("method", ["store", "fit"])
@pytest.mark.parametrize("count", [0, 1, 2, 3000])
def test_a_lone_value_serves_all_keys(value_dim, value, wrap, method, count):
    lone, each = (am.Memory(am.ExactHash(8192, active=8), value_dim) for _ in range(2))
    getattr(lone, method)(range(count), wrap(value))
    getattr(each, method)(range(count), [value] * count)
    assert_array_equal(lone.weights, each.weights)
    assert lone.weights.any() == (count > 0)


def test_a_lone_value_with_a_mask_for_each_key():
    memory = am.Memory(am.ExactHash(4096, active=4), 2)
    memory.store(["a", "b"], [3, 4], where=[[True, False], [False, True]])
    assert_allclose(memory.recall(["a", "b"]), [[3, 0], [0, 4]])


def test_a_lone_value_in_the_binary_memories(rng):
    matrix = am.Lernmatrix(3, 2)
    matrix.store([[1, 0, 0], [0, 0, 1]], [0, 1])
    assert matrix.weights.tolist() == [[False, True], [False, False], [False, True]]
    keys, memory = rng.normal(size=(5, 8)), am.ErrorCorrectingMemory(am.SignHash(8, 256), 2)
    memory.fit(keys, [7, 8])
    assert memory.recall(keys).tolist() == [[7, 8]] * 5


def test_no_dtype_means_the_default():
    assert am.Memory(am.ExactHash(8), dtype=None).dtype == np.float32


@pytest.mark.parametrize(
    ("kind", "arguments"),
    [
        (am.ExactHash, {"size": 64, "active": 3, "seed": 1}),
        (am.SignHash, {"dim": 3, "size": 64, "bias": 0.5, "seed": 1}),
        (am.TopHash, {"dim": 3, "size": 64, "active": 5}),
        (am.BucketHash, {"dim": 3, "tables": 4, "bits": 5}),
        (am.TileHash, {"widths": [0.3, 1], "size": 64, "tilings": 8, "periods": [1, None]}),
    ],
)
def test_the_arguments_of_a_hash_read_back(kind, arguments):
    hash = kind(**arguments)
    assert {name: getattr(hash, name) for name in arguments} == arguments


@pytest.mark.parametrize(
    ("size", "active", "shared"), [(2**17, None, True), (100_001, None, False), (100_001, 4, True)]
)
def test_a_mapped_memory_works_and_leaves_its_file_alone(tmp_path, size, active, shared):
    path, memory = tmp_path / "memory", am.Memory(am.ExactHash(size, active=active), 3)
    memory.fit(range(50), np.arange(150).reshape(50, 3))
    memory.save(path)
    saved = path.read_bytes()
    mapped = am.load(path, mmap=True)
    assert_array_equal(mapped.recall(range(60)), memory.recall(range(60)))
    if shared and (maps := Path("/proc/self/maps")).exists():
        assert str(path) in maps.read_text()
    for each in (mapped, memory):
        each.store("new", [1, 2, 3])
        each.fit(range(60), 2.5 * np.ones(3), warm_start=True)
    assert_array_equal(mapped.weights, memory.weights)
    assert path.read_bytes() == saved


def test_only_a_mapped_array_is_mapped(tmp_path):
    assert is_mapped(np.memmap(tmp_path / "numbers", mode="w+", shape=8)[2:].view(np.ndarray))
    assert not is_mapped(np.frombuffer(bytes(8))[:])
