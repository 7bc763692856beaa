"""Reading a StaticMap through the C table."""

import ctypes

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import assocmem as am
from assocmem import backend
from assocmem.backend import String, check, table


def get(static_map, key_type, keys, dtype):
    handle, count = table.static_map_of(static_map), len(keys)
    length = keys.shape[1] if getattr(keys, "ndim", 1) == 2 else 1
    address = keys.ctypes.data if isinstance(keys, np.ndarray) else keys
    values, found = np.ones((count, table.static_map_width(handle)), dtype), np.ones(count, bool)
    check(
        table.static_map_get(handle, key_type, address, count, length, values.ctypes, found.ctypes)
    )
    return values, found.tolist()


def value_type(static_map):
    kind = ctypes.c_int()
    check(table.static_map_value_type(table.static_map_of(static_map), ctypes.byref(kind)))
    return kind.value


def strings(*contents):
    return (String * len(contents))(*map(String, contents))


@pytest.mark.parametrize("name", [name[7:] for name in vars(backend) if "VALUES_" in name][:12])
def test_values_of_each_type(name):
    dtype = bool if name == "BOOL" else f"{name[0].lower()}{int(name[1:]) // 8}"
    stored = (np.arange(1200).reshape(600, 2) % 97).astype(dtype)
    static_map = am.StaticMap(np.arange(600) - 300, stored)
    assert value_type(static_map) == getattr(backend, f"VALUES_{name}")
    assert table.static_map_size(table.static_map_of(static_map)) == 600
    values, found = get(static_map, backend.KEYS_I64, np.arange(601, dtype=np.int64) - 300, dtype)
    assert_array_equal(values, [*stored, [0, 0]])
    assert found == [True] * 600 + [False]


def test_keys_of_each_type():
    static_map = am.StaticMap({"é": 1, "é".encode(): 2, "": 3, 2**64 - 1: 4, (5, 6): 5})
    for key_type, keys, expected in [
        (backend.KEYS_TEXT, strings("é".encode(), b"", b"e"), [1, 3, 0]),
        (backend.KEYS_BYTES, strings("é".encode(), b""), [2, 0]),
        (backend.KEYS_U64, np.uint64([2**64 - 1]), [4]),
        (backend.KEYS_I64, np.int64([-1]), [0]),
        (backend.KEYS_I64, np.int64([[5, 6], [6, 5]]), [5, 0]),
        (backend.KEYS_F32, np.float32([[5, 6]]), [5]),
    ]:
        values, found = get(static_map, key_type, keys, np.int64)
        assert (values.ravel().tolist(), found) == (expected, [x > 0 for x in expected])


def test_labels():
    static_map, label = am.StaticMap([1, 2], ["cat", "猫"]), String()
    assert value_type(static_map) == backend.VALUES_TEXT
    assert value_type(am.StaticMap([1], [b"cat"])) == backend.VALUES_BYTES
    values, _ = get(static_map, backend.KEYS_I64, np.int64([2]), np.uint32)
    handle = table.static_map_of(static_map)
    check(table.static_map_label(handle, int(values[0, 0]), ctypes.byref(label)))
    assert bytes(label).decode() == "猫"
    with pytest.raises(ValueError, match="value must be one that"):
        check(table.static_map_label(handle, 2, ctypes.byref(label)))


def test_bad_arguments():
    static_map, keys, found = am.StaticMap([1], [2]), np.int64([1, 1]), np.zeros(1, np.uint8)
    handle, at, flag = table.static_map_of(static_map), keys.ctypes.data, found.ctypes.data
    for arguments, message in [
        ((None, backend.KEYS_I64, at, 1, 1, None, flag), "table must not be NULL"),
        ((handle, backend.KEYS_DIGESTS, at, 1, 1, None, flag), "must not be digests"),
        ((handle, 7, at, 1, 1, None, flag), "AssocmemKeyType"),
        ((handle, backend.KEYS_TEXT, at, 1, 2, None, flag), "length must be 1"),
        ((handle, backend.KEYS_I64, at, 1, 1, at + 1, flag), "values must be aligned"),
        ((handle, backend.KEYS_I64, at, 1, 1, None, None), "found must not be NULL"),
    ]:
        with pytest.raises(ValueError, match=message):
            check(table.static_map_get(*arguments))
    check(table.static_map_get(handle, backend.KEYS_I64, at, 1, 1, None, flag))
    assert found[0] == 1
    with pytest.raises(ValueError, match="must have labels"):
        check(table.static_map_label(handle, 0, at))
    with pytest.raises(TypeError, match="StaticMap, got dict"):
        table.static_map_of({})
