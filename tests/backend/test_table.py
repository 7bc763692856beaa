"""The C table gives what the Python calls give, and refuses what it cannot use."""

import ctypes
import re
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_array_equal
from scipy.linalg import hadamard

import assocmem as am
from assocmem import backend
from assocmem.backend import Node, check, table
from support import run_code

HEADER = Path(__file__).parents[2] / "cpp" / "include" / "assocmem" / "c_api.h"
TYPES = [("f32", np.float32), ("f64", np.float64)]

# Compiled packages find entries by their place. Only ever append to this list.
VERSION_1 = """
    last_error rotation_of hash_of memory_of graph_of fwht_f32 fwht_f64 rotation_dim
    rotation_apply_f32 rotation_apply_f64 rotation_invert_f32 rotation_invert_f64 digest_text
    digest_bytes hash_dim hash_size hash_active hash_bits hash_entries memory_hash memory_width
    memory_item_size memory_store_f32 memory_store_f64 memory_recall_f32 memory_recall_f64
    graph_add_edge graph_add_edges graph_fade graph_mass graph_weight
"""
VERSION_2 = """
    static_map_of vector_memory_of static_map_size static_map_width static_map_value_type
    static_map_get static_map_label vector_memory_dim vector_memory_store_f32
    vector_memory_recall_f32
"""


def at(array):
    return array.ctypes.data


def node(name):
    return ctypes.pointer(Node(name, len(name)) if isinstance(name, bytes) else Node(None, name))


def test_header_and_module_list_the_same_entries_in_their_first_order():
    header = HEADER.read_text(encoding="utf-8")
    entries = re.findall(r"\(\*([a-z]\w+)\)\(([^)]*)\)", header)
    assert [name for name, _ in entries] == (VERSION_1 + VERSION_2).split()
    counts = [(name, 0 if listed == "void" else listed.count(",") + 1) for name, listed in entries]
    assert counts == [(name, len(kind._argtypes_)) for name, kind in table._fields_[1:]]
    assert f"#define ASSOCMEM_API_VERSION {table.version}\n" in header
    constants = {name: int(value) for name, value in re.findall(r"ASSOCMEM_(\w+) = (\d+)", header)}
    assert len(constants) == 26
    assert constants == {name: getattr(backend, name) for name in constants}


@pytest.mark.parametrize(("suffix", "dtype"), TYPES)
@pytest.mark.parametrize("shape", [(1, 1, 1), (3, 64, 1), (2, 16, 5), (0, 8, 1)])
def test_transform(rng, suffix, dtype, shape):
    x = rng.integers(-9, 9, shape).astype(dtype)
    expected, y = hadamard(shape[1]) @ x / 2, np.empty_like(x)
    for out in (y, x):
        check(getattr(table, f"fwht_{suffix}")(at(x), at(out), *shape, 0.5))
        assert_array_equal(out, expected)


@pytest.mark.parametrize(("suffix", "dtype"), TYPES)
@pytest.mark.parametrize("direction", ["apply", "invert"])
def test_rotation(rng, suffix, dtype, direction):
    rotation, x = am.Rotation(100, seed=3), rng.standard_normal((7, 100)).astype(dtype)
    handle, y = table.rotation_of(rotation), np.empty_like(x)
    assert table.rotation_dim(handle) == 100
    check(getattr(table, f"rotation_{direction}_{suffix}")(handle, at(x), at(y), 7))
    assert_array_equal(y, getattr(rotation, direction)(x))


@pytest.mark.parametrize(("key_type", "dtype"), [(0, np.float32), (1, np.float64)])
def test_sign_codes(rng, key_type, dtype):
    hash, keys = am.SignHash(10, 75), rng.standard_normal((9, 10)).astype(dtype)
    handle, bits = table.hash_of(hash), np.empty((9, 10), np.uint8)
    assert (table.hash_dim(handle), table.hash_size(handle)) == (10, 75)
    check(table.hash_bits(handle, key_type, at(keys), 9, 10, at(bits)))
    assert_array_equal(bits, hash.bits(keys))


def test_exact_keys_of_every_kind():
    hash, text = am.ExactHash(1000, active=4), "caf\u00e9".encode()
    handle = table.hash_of(hash)
    assert (table.hash_dim(handle), table.hash_active(handle)) == (0, 4)
    digests = [table.digest_text(text, len(text)), table.digest_bytes(None, 0)]
    for key_type, keys, same in [
        (backend.KEYS_I64, np.array([-1, 7]), [-1, 7]),
        (backend.KEYS_U64, np.array([2**64 - 1, 7], np.uint64), [2**64 - 1, 7]),
        (backend.KEYS_DIGESTS, np.array(digests, np.uint64), ["caf\u00e9", b""]),
        (backend.KEYS_F64, np.array([0.5, 7]), [[0.5], [7.0]]),
    ]:
        rows, signs = np.empty((2, 4), np.int64), np.empty((2, 4), np.int8)
        check(table.hash_entries(handle, key_type, at(keys), 2, 1, at(rows), at(signs)))
        assert_array_equal([rows, signs], hash.entries(same))


@pytest.mark.parametrize(("suffix", "dtype"), TYPES)
@pytest.mark.parametrize(("value_suffix", "value_dtype"), TYPES)
@pytest.mark.parametrize("hash", [am.SignHash(6, 200), am.TopHash(6, 200, 5)])
def test_memory(rng, suffix, dtype, value_suffix, value_dtype, hash):
    memory, twin = am.Memory(hash, 3, dtype=dtype), am.Memory(hash, 3, dtype=dtype)
    keys, values = rng.standard_normal((40, 6)), rng.standard_normal((40, 3)).astype(value_dtype)
    handle, recalled = table.memory_of(memory), np.empty((40, 3), dtype)
    assert table.memory_hash(handle) == table.hash_of(hash)
    assert (table.memory_width(handle), table.memory_item_size(handle)) == (3, recalled.itemsize)

    batch = (handle, backend.KEYS_F64, at(keys), 40, 6)
    check(getattr(table, f"memory_store_{value_suffix}")(*batch, at(values), 0.5))
    check(getattr(table, f"memory_recall_{suffix}")(*batch, at(recalled)))
    twin.store(keys, values, rate=0.5)
    assert_array_equal(memory.weights, twin.weights)
    assert_array_equal(recalled, twin.recall(keys))


def test_graph_phases_and_what_they_forget(rng):
    graph, twin = (am.MassGraph(max_edges=10, threshold=1.5) for _ in range(2))
    handle, heard = table.graph_of(graph), []

    @backend.Forget
    def forget(_context, *ends):
        ends = [end.contents for end in ends]
        heard.append(tuple(e.text[: e.number].decode() if e.text else e.number for e in ends))

    us, vs, weights = rng.integers(0, 9, 50), rng.integers(9, 18, 50), rng.uniform(2, 9, 50)
    check(table.graph_add_edges(handle, at(us), at(vs), at(weights), 50, forget, None))
    check(table.graph_add_edge(handle, node("\u732b".encode()), node(3), 40.0, forget, None))
    forgotten = [twin.add_edges(us, vs, weights), twin.add_edge("\u732b", 3, 40.0)]
    value = ctypes.c_double()
    check(table.graph_mass(handle, node(3), ctypes.byref(value)))
    assert value.value == twin.mass(3)
    check(table.graph_weight(handle, node(3), node("\u732b".encode()), ctypes.byref(value)))
    assert value.value == twin.weight(3, "\u732b")

    check(table.graph_fade(handle, 1e6, forget, None))
    forgotten.append(twin.fade(1e6))
    assert heard == [pair for ends in forgotten for pair in zip(*ends, strict=True)]
    assert any("\u732b" in pair for pair in heard)
    assert (graph.phase, graph.num_edges) == (twin.phase, 0)


@pytest.mark.parametrize("entry", ["rotation_of", "hash_of", "memory_of", "graph_of"])
def test_handles_come_only_from_their_own_class(entry):
    objects = {
        "rotation_of": am.Rotation(4),
        "hash_of": am.ExactHash(8),
        "memory_of": am.Memory(am.ExactHash(8)),
        "graph_of": am.MassGraph(),
    }
    own = objects.pop(entry)
    assert getattr(table, entry)(own)
    for other in [*objects.values(), None, object.__new__(type(own))]:
        with pytest.raises(TypeError, match="expected an assocmem"):
            getattr(table, entry)(other)


def test_refused_calls_name_the_cause_and_change_nothing():
    hash, graph = am.SignHash(4, 64), am.MassGraph()
    memory = am.Memory(hash)
    h, m, g = table.hash_of(hash), table.memory_of(memory), table.graph_of(graph)
    ones, nans, ids = np.ones(64, np.float32), np.full(4, np.nan, np.float32), np.arange(2)
    x, weights = at(ones), np.array([2.0, 0.5])
    for entry, arguments, message in [
        (table.fwht_f32, (x, x, 1, 0, 1, 1), "power of two"),
        (table.fwht_f32, (None, x, 1, 4, 1, 1), "source must not be NULL"),
        (table.fwht_f32, (x, x + 4, 1, 4, 1, 1), "overlap"),
        (table.fwht_f32, (x + 1, x + 1, 1, 4, 1, 1), "aligned"),
        (table.fwht_f32, (x, x, 2**40, 2**40, 1, 1), "fewer than"),
        (table.rotation_apply_f32, (None, x, x, 1), "rotation must not be NULL"),
        (table.hash_bits, (h, 9, x, 1, 4, x), "key_type"),
        (table.hash_bits, (h, 0, x, 1, 5, x), "length 4, got 5"),
        (table.hash_bits, (h, backend.KEYS_I64, at(ids), 1, 1, x), "only an ExactHash"),
        (table.hash_entries, (h, 0, x, 1, 4, x, x), "use hash_bits"),
        (table.memory_store_f32, (m, 0, at(nans), 1, 4, x, 1), "keys must be finite"),
        (table.memory_store_f32, (m, 0, x, 1, 4, at(nans), 1), "values must be finite"),
        (table.memory_store_f32, (m, 0, x, 1, 4, x, 2), "rate"),
        (table.memory_store_f32, (None, 0, x, 1, 4, x, 1), "memory must not be NULL"),
        (table.memory_recall_f64, (m, 0, x, 1, 4, x), "use memory_recall_f32"),
        (table.graph_add_edges, (g, at(ids), at(ids), at(weights), 2, None, None), "index 1"),
        (table.graph_add_edge, (g, node(1), node(1), 2, None, None), "self-loop"),
        (table.graph_add_edge, (g, None, node(1), 2, None, None), "u must not be NULL"),
    ]:
        with pytest.raises(ValueError, match=message):
            check(entry(*arguments))
    assert (ones == 1).all()
    assert not memory.weights.any()
    assert (graph.phase, graph.num_nodes) == (0, 0)
    assert table.rotation_dim(None) == table.hash_size(None) == table.memory_width(None) == 0


@pytest.mark.parametrize(
    "name", [b"caf\xe9", b"\x80", b"\xc0\xaf", b"\xf4\x90\x80\x80", b"\xe7\x8c"]
)
def test_names_that_python_could_not_read_are_refused(name):
    graph = am.MassGraph()
    with pytest.raises(ValueError, match="UTF-8"):
        check(table.graph_add_edge(table.graph_of(graph), node(name), node(1), 2, None, None))


def test_each_thread_has_its_own_message_and_long_ones_stay_text():
    graph, mass = am.MassGraph(), np.zeros(1)
    status = table.graph_mass(table.graph_of(graph), node("\u732b".encode() * 999), at(mass))
    with ThreadPoolExecutor(1) as pool:
        assert pool.submit(table.fwht_f32, None, None, 1, 3, 1, 1).result() != backend.OK
    with pytest.raises(KeyError, match="\u732b"):
        check(status)


def test_threads_without_the_gil_lose_no_phase():
    graph = am.MassGraph()
    handle = table.graph_of(graph)

    def add(first):
        for second in range(8, 208):
            check(table.graph_add_edge(handle, node(first), node(second), 2, None, None))

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(add, range(8)))
    assert graph.phase == graph.num_edges == 1600


def test_a_caller_with_the_gil_does_not_block_the_thread_that_has_the_lock():
    run_code("""
        import ctypes, faulthandler, threading
        from assocmem.backend import KEYS_I64, check, table

        faulthandler.dump_traceback_later(60, exit=True)
        entry = table.memory_recall_f32
        recall = ctypes.cast(entry, ctypes.PYFUNCTYPE(entry.restype, *entry.argtypes))
        memory = am.Memory(am.ExactHash(256))
        keys, value, locked = np.arange(200), np.zeros(1, np.float32), threading.Event()

        def progress(iteration, residual):
            locked.set()
            threading.Event().wait(0.002)

        arguments = (keys, np.ones(200), 0, 1e-4, 20, False, False, progress)
        threading.Thread(target=memory._native.fit, args=arguments).start()
        assert locked.wait(30)
        check(recall(table.memory_of(memory), KEYS_I64, keys.ctypes.data, 1, 1, value.ctypes.data))
        assert value[0] != 0
    """)


def test_a_daemon_thread_in_a_callback_lets_the_interpreter_exit():
    run_code("""
        import ctypes, threading, time
        from assocmem.backend import Forget, table

        graph, started = am.MassGraph(max_edges=1), threading.Event()
        us, weights = np.arange(200_000), np.full(200_000, 2.0)
        vs, forget = us + 1, Forget(lambda *_: (started.set(), time.sleep(1e-4)))
        arrays = (array.ctypes.data for array in (us, vs, weights))
        arguments = (table.graph_of(graph), *arrays, len(us), forget, None)
        threading.Thread(target=table.graph_add_edges, args=arguments, daemon=True).start()
        assert started.wait(30)
    """)


def test_a_block_hash_takes_integers_but_no_digests():
    hash, keys = am.BlockHash(1024, active=4), np.arange(3)
    rows, signs = np.empty((3, 4), np.int64), np.empty((3, 4), np.int8)
    rest = at(keys), 3, 1, at(rows), at(signs)
    check(table.hash_entries(table.hash_of(hash), backend.KEYS_I64, *rest))
    assert_array_equal(rows, hash.entries(keys)[0])
    with pytest.raises(ValueError, match="digests of its own"):
        check(table.hash_entries(table.hash_of(hash), backend.KEYS_DIGESTS, *rest))
