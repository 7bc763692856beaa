"""The C table

The loops are in C++, in `bench/backend`. The first run compiles them, with a copy of the core.
"""

import ctypes
import math
import subprocess
import timeit
from pathlib import Path

import numpy as np
import pytest

import assocmem as am
from assocmem.backend import table

SOURCE = Path(__file__).parent / "backend"
BUILD = SOURCE.parent.parent / "build" / "bench-backend"
DIM, CODE_SIZE, ROWS, ACTIVE = 128, 256, 2**16, 8
TURN_SECONDS = 0.002

ON_NUMBERS = ["fwht", "rotation_apply", "rotation_invert", "memory_store", "memory_recall"]
BATCHED = [f"{name}_{suffix}" for name in ON_NUMBERS for suffix in ("f32", "f64")]
BATCHED += ["hash_bits", "hash_entries", "graph_add_edges"]
LONE = ["graph_add_edge", "graph_fade", "graph_mass", "graph_weight", "digest_text", "digest_bytes"]
LOOKUPS = [f"{kind}_of" for kind in ("rotation", "hash", "memory", "graph")]
LOOKUPS += ["rotation_dim", "hash_size", "memory_width"]


class Call(ctypes.Structure):
    _fields_ = (
        ("api", ctypes.c_void_p),
        ("handle", ctypes.c_void_p),
        ("count", ctypes.c_size_t),
        ("repeats", ctypes.c_size_t),
        ("arrays", ctypes.c_void_p * 3),
    )


@pytest.fixture(scope="module")
def loops():
    """The library twice: called without the GIL, and with it."""
    configure = ["-S", SOURCE, "-B", BUILD, "-G", "Ninja", "-DCMAKE_BUILD_TYPE=Release"]
    for arguments in (configure, ["--build", BUILD]):
        subprocess.run(["cmake", *arguments], check=True)
    libraries = [kind(str(BUILD / "loops.so")) for kind in (ctypes.CDLL, ctypes.PyDLL)]
    for library in libraries:
        library.time_entry.restype = library.time_lookup.restype = ctypes.c_double
    return libraries


def prepare(entry, count, rng):
    """Return the entry's handle, its arrays, and the Python call, which keeps the object alive."""
    dtype = np.float64 if entry.endswith("f64") else np.float32
    x = rng.standard_normal((count, DIM)).astype(dtype)
    y, keys = np.empty_like(x), rng.integers(2**62, size=count)
    exact = am.ExactHash(ROWS, active=ACTIVE)
    if entry.startswith("fwht"):
        return None, [x, y], lambda: am.fwht(x, out=y)
    if entry.startswith("rotation"):
        rotation = am.Rotation(DIM)
        rotate = rotation.apply if "apply" in entry else rotation.invert
        return table.rotation_of(rotation), [x, y], lambda: rotate(x, out=y)
    if entry.startswith("memory"):
        memory, values = am.Memory(exact, dtype=dtype), x[:, 0].copy()
        store, recall = lambda: memory.store(keys, values), lambda: memory.recall(keys)
        return table.memory_of(memory), [keys, values], store if "store" in entry else recall
    if entry == "hash_bits":
        signs = am.SignHash(DIM, CODE_SIZE)
        return table.hash_of(signs), [x, signs.bits(x)], lambda: signs.bits(x)
    if entry == "hash_entries":
        return table.hash_of(exact), [keys, *exact.entries(keys)], lambda: exact.entries(keys)
    if entry.startswith("digest"):
        return None, [np.frombuffer(b"k", np.uint8), np.zeros(1, np.uint64)], None

    graph = am.MassGraph()
    graph.add_edge(0, 1, 2)
    us, vs = 2 * rng.integers(min(count, 100), size=(2, count)) + [[0], [1]]
    weights = np.full(count, 2.0)
    python = {
        "graph_add_edges": lambda: graph.add_edges(us, vs, weights),
        "graph_add_edge": lambda: graph.add_edge(0, 1, 2.0),
        "graph_fade": lambda: graph.fade(1e-9),
        "graph_mass": lambda: graph.mass(0),
        "graph_weight": lambda: graph.weight(0, 1),
    }
    return table.graph_of(graph), [us, vs, weights], python[entry]


def best_in_turns(timers):
    """Each timer takes a number of calls and returns the seconds of one."""
    repeats = {name: math.ceil(TURN_SECONDS / timer(3)) for name, timer in timers.items()}
    turns = [{name: timer(repeats[name]) for name, timer in timers.items()} for _ in range(15)]
    return {name: min(turn[name] for turn in turns) for name in timers}


def time_entry(row, loops, entry, count, rng, *, with_gil):
    handle, arrays, python = prepare(entry, count, rng)
    addresses = tuple(array.ctypes.data for array in arrays)
    loops[0].reset_graph()

    def from_c(library, api):
        def timer(repeats):
            call = Call(api, handle, count, repeats, addresses)
            seconds = library.time_entry(entry.encode(), ctypes.byref(call))
            assert seconds > 0, table.last_error()
            return seconds

        return timer

    timers = {
        "kernel_seconds": from_c(loops[0], None),
        "table_seconds": from_c(loops[0], ctypes.addressof(table)),
    }
    if with_gil:
        timers["table_with_gil_seconds"] = from_c(loops[1], ctypes.addressof(table))
    if python is not None:
        timers["python_seconds"] = lambda repeats: timeit.timeit(python, number=repeats) / repeats
    if not entry.startswith(("graph", "memory")):
        results = []
        for name in ("kernel_seconds", "table_seconds"):
            arrays[1].fill(0)
            timers[name](1)
            results.append(arrays[1].copy())
        assert np.array_equal(*results)
    best = row.once(lambda: best_in_turns(timers))
    row.record(**best)
    return best


@pytest.mark.parametrize("entry", BATCHED + LONE)
def test_one_item(row, loops, rng, entry):
    """One item a call

    Seconds a call of the core's own function, of the table's entry without the GIL and with it,
    and of the Python method. Vectors have 128 numbers, sign codes 256 bits, and the memory has
    integer keys with 8 of 65,536 rows. A digest is of one byte, and has no Python method.
    The process has one Python thread.
    """
    best = time_entry(row, loops, entry, 1, rng, with_gil=True)
    row.record(added_nanoseconds=round(1e9 * (best["table_seconds"] - best["kernel_seconds"])))


@pytest.mark.parametrize("entry", BATCHED)
def test_many_items(row, loops, rng, entry):
    """10,000 items a call

    The same calls on a batch, on one thread.
    """
    best = time_entry(row, loops, entry, 10_000, rng, with_gil=False)
    row.record(over_kernel_ratio=best["table_seconds"] / best["kernel_seconds"])


@pytest.mark.parametrize("entry", LOOKUPS)
def test_lookups(row, loops, entry):
    """Handles and sizes

    Seconds a call of entries that a loop need not repeat.
    """
    hash = am.SignHash(DIM, CODE_SIZE)
    owners = {"rotation": am.Rotation(DIM), "hash": hash, "memory": am.Memory(hash)}
    subject = entry.split("_")[0]
    owner = owners.get(subject, am.MassGraph())
    takes_handle = subject in owners and not entry.endswith("_of")
    argument = getattr(table, f"{subject}_of")(owner) if takes_handle else id(owner)

    def timer(repeats):
        call = Call(ctypes.addressof(table), argument, 1, repeats)
        return loops[1].time_lookup(getattr(table, entry), ctypes.byref(call))

    best = row.once(lambda: best_in_turns({"table_seconds": timer}))
    assert best["table_seconds"] > 0
    row.record(**best)
