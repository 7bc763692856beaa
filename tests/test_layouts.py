"""Matrices whose rows lie across the cache lines, as a data frame's do, have their own readers."""

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import assocmem as am


def stored_as_values(x):
    memory = am.Memory(am.ExactHash(200), x.shape[1], dtype=float)
    memory.store(range(len(x)), x)
    return memory.weights


def stored_as_patterns(x):
    matrix = am.Lernmatrix(x.shape[1], x.shape[1])
    matrix.store((x > 97).astype(x.dtype), x > 97)
    return matrix.recall(np.eye(x.shape[1]))


CALLS = {
    "signs": lambda x: am.SignHash(x.shape[1], 100).bits(x),
    "top": lambda x: am.TopHash(x.shape[1], 100, 5).encode(x),
    "exact": lambda x: am.ExactHash(100).bits(x),
    "rotation": lambda x: am.Rotation(x.shape[1]).apply(x),
    "values": stored_as_values,
    "patterns": stored_as_patterns,
}


@pytest.mark.parametrize("call", CALLS.values(), ids=CALLS)
@pytest.mark.parametrize("shape", [(1, 40), (3, 16), (65, 17), (150, 300), (20, 5)])
def test_column_major_input_gives_the_same_bits(target, rng, call, shape):
    for dtype in ["f2", "f4", ">f8", "u1", "i8"]:
        x = rng.integers(0, 100, shape).astype(dtype)
        expected = call(x)
        assert_array_equal(call(np.asfortranarray(x)), expected)
        assert_array_equal(call(np.asfortranarray(x[::-1].repeat(2, 0))[::-2]), expected)
