"""The C table for callers that cannot include its header, such as numba and ctypes.

``table`` has the entries of ``assocmem/c_api.h`` under their own names. Handles and arrays are
passed as addresses, and the constants are those of the header without ``ASSOCMEM_``.

Examples
--------
>>> from assocmem.backend import table
>>> x = np.array([1.0, 0.0, 1.0, 0.0])
>>> table.fwht_f64(x.ctypes.data, x.ctypes.data, 1, 4, 1, 1.0)
0
>>> x
array([2., 2., 0., 0.])
"""

import ctypes
from ctypes import CFUNCTYPE, PYFUNCTYPE, c_char_p, c_double, c_float, c_int, c_size_t, c_void_p

from assocmem import _core

__all__ = ["Forget", "Node", "String", "check", "table"]

OK, INVALID_ARGUMENT, NOT_FOUND, OUT_OF_MEMORY, FAILURE = range(5)
KEYS_F32, KEYS_F64, KEYS_I64, KEYS_U64, KEYS_DIGESTS, KEYS_TEXT, KEYS_BYTES = range(7)
VALUES_BOOL, VALUES_I8, VALUES_I16, VALUES_I32, VALUES_I64 = range(5)
VALUES_U8, VALUES_U16, VALUES_U32, VALUES_U64 = range(5, 9)
VALUES_F16, VALUES_F32, VALUES_F64, VALUES_TEXT, VALUES_BYTES = range(9, 14)


class Node(ctypes.Structure):
    """The name of a node: ``Node(None, 7)``, or UTF-8 and its length, as in ``Node(b"ab", 2)``."""

    _fields_ = (("text", ctypes.POINTER(ctypes.c_char)), ("number", ctypes.c_int64))

    def __init__(self, text: bytes | None, number: int) -> None:
        super().__init__(None if text is None else ctypes.create_string_buffer(text), number)


class String(ctypes.Structure):
    """A key or a label of a static map, as in ``String(b"cat")``. ``bytes(string)`` reads it."""

    _fields_ = (("data", ctypes.POINTER(ctypes.c_char)), ("size", c_size_t))

    def __init__(self, content: bytes = b"") -> None:
        super().__init__(ctypes.create_string_buffer(content), len(content))

    def __bytes__(self) -> bytes:
        return ctypes.string_at(self.data, self.size)


Forget = CFUNCTYPE(None, c_void_p, ctypes.POINTER(Node), ctypes.POINTER(Node))

_Borrow = PYFUNCTYPE(c_void_p, ctypes.py_object)
_Size = CFUNCTYPE(c_size_t, c_void_p)
_Digest = CFUNCTYPE(ctypes.c_uint64, c_void_p, c_size_t)
_Rotate = CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_size_t)
_ON_AXIS = (c_void_p, c_void_p, c_size_t, c_size_t, c_size_t)
_ON_KEYS = (c_void_p, c_int, c_void_p, c_size_t, c_size_t)
_SEARCH = (c_void_p, c_void_p, c_size_t, c_size_t, c_void_p, c_size_t)
_FORGET = (c_void_p, c_void_p)


class _Table(ctypes.Structure):
    _fields_ = (
        ("version", ctypes.c_uint32),
        ("last_error", CFUNCTYPE(c_char_p)),
        ("rotation_of", _Borrow),
        ("hash_of", _Borrow),
        ("memory_of", _Borrow),
        ("graph_of", _Borrow),
        ("fwht_f32", CFUNCTYPE(c_int, *_ON_AXIS, c_float)),
        ("fwht_f64", CFUNCTYPE(c_int, *_ON_AXIS, c_double)),
        ("rotation_dim", _Size),
        ("rotation_apply_f32", _Rotate),
        ("rotation_apply_f64", _Rotate),
        ("rotation_invert_f32", _Rotate),
        ("rotation_invert_f64", _Rotate),
        ("digest_text", _Digest),
        ("digest_bytes", _Digest),
        ("hash_dim", _Size),
        ("hash_size", _Size),
        ("hash_active", _Size),
        ("hash_bits", CFUNCTYPE(c_int, *_ON_KEYS, c_void_p)),
        ("hash_entries", CFUNCTYPE(c_int, *_ON_KEYS, c_void_p, c_void_p)),
        ("memory_hash", CFUNCTYPE(c_void_p, c_void_p)),
        ("memory_width", _Size),
        ("memory_item_size", _Size),
        ("memory_store_f32", CFUNCTYPE(c_int, *_ON_KEYS, c_void_p, c_double)),
        ("memory_store_f64", CFUNCTYPE(c_int, *_ON_KEYS, c_void_p, c_double)),
        ("memory_recall_f32", CFUNCTYPE(c_int, *_ON_KEYS, c_void_p)),
        ("memory_recall_f64", CFUNCTYPE(c_int, *_ON_KEYS, c_void_p)),
        ("graph_add_edge", CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_double, *_FORGET)),
        ("graph_add_edges", CFUNCTYPE(c_int, *[c_void_p] * 4, c_size_t, *_FORGET)),
        ("graph_fade", CFUNCTYPE(c_int, c_void_p, c_double, *_FORGET)),
        ("graph_mass", CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p)),
        ("graph_weight", CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_void_p)),
        ("static_map_of", _Borrow),
        ("vector_memory_of", _Borrow),
        ("static_map_size", _Size),
        ("static_map_width", _Size),
        ("static_map_value_type", CFUNCTYPE(c_int, c_void_p, c_void_p)),
        ("static_map_get", CFUNCTYPE(c_int, *_ON_KEYS, c_void_p, c_void_p)),
        ("static_map_label", CFUNCTYPE(c_int, c_void_p, ctypes.c_uint32, c_void_p)),
        ("vector_memory_dim", _Size),
        ("vector_memory_store_f32", CFUNCTYPE(c_int, c_void_p, c_void_p, c_void_p, c_size_t)),
        ("vector_memory_recall_f32", CFUNCTYPE(c_int, *_SEARCH, c_void_p, c_void_p, c_void_p)),
    )


_capsule_pointer = PYFUNCTYPE(c_void_p, ctypes.py_object, c_char_p)(
    ("PyCapsule_GetPointer", ctypes.pythonapi)
)
table = _Table.from_address(_capsule_pointer(_core.c_api, b"assocmem._core.c_api"))

_ERRORS = {INVALID_ARGUMENT: ValueError, NOT_FOUND: KeyError, OUT_OF_MEMORY: MemoryError}


def check(status: int) -> None:
    """Raise the exception for a status that this thread just got, unless that is `OK`.

    Examples
    --------
    >>> from assocmem.backend import check, table
    >>> check(table.fwht_f32(None, None, 1, 3, 1, 1.0))
    Traceback (most recent call last):
    ValueError: length must be a power of two
    """
    if status != OK:
        raise _ERRORS.get(status, RuntimeError)(table.last_error().decode())
