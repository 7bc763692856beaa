"""Storing in and recalling from a VectorMemory through the C table."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import assocmem as am
from assocmem.backend import check, table


def store(memory, ids, vectors):
    handle = table.vector_memory_of(memory)
    check(table.vector_memory_store_f32(handle, ids.ctypes, vectors.ctypes, len(ids)))


def recall(memory, queries, k, among=None):
    shape, matches = (len(queries), k), ctypes.c_size_t()
    ids, scores = np.full(shape, -1, np.int64), np.zeros(shape, np.float32)
    candidates = (None, 0) if among is None else (among.ctypes, len(among))
    results = ids.ctypes, scores.ctypes, ctypes.byref(matches)
    handle = table.vector_memory_of(memory)
    check(table.vector_memory_recall_f32(handle, queries.ctypes, *shape, *candidates, *results))
    assert (ids[:, matches.value :] == -1).all()
    return ids[:, : matches.value], scores[:, : matches.value]


@pytest.mark.parametrize("among", [None, np.int64([30, 3, 300]), np.int64([])])
def test_it_gives_what_python_gives(rng, among):
    ids, vectors = np.arange(200, dtype=np.int64) * 3, rng.standard_normal((200, 50), np.float32)
    from_c, from_python = am.VectorMemory(50), am.VectorMemory(50)
    assert table.vector_memory_dim(table.vector_memory_of(from_c)) == 50
    store(from_c, ids, vectors)
    from_python.store(ids, vectors)
    expected = from_python.recall(vectors[:7], 5, among=among)
    for found, wanted in zip(recall(from_c, vectors[:7], 5, among), expected, strict=True):
        assert_array_equal(found, wanted)


def test_bad_arguments():
    memory, ones = am.VectorMemory(4), np.ones((1, 4), np.float32)
    with pytest.raises(ValueError, match="finite"):
        store(memory, np.int64([1]), ones * np.nan)
    assert len(memory) == 0
    with pytest.raises(ValueError, match="k must be"):
        recall(memory, ones, 0)
    memory.store("name", ones[0])
    with pytest.raises(ValueError, match="only integers as ids"):
        recall(memory, ones, 1)
    with pytest.raises(TypeError, match="VectorMemory, got Memory"):
        table.vector_memory_of(am.Memory(am.ExactHash(8)))
