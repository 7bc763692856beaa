"""Everyday calls

Hashes, memories and files on inputs as people have them, beside what one would write in NumPy.
"""

import hashlib
import os
import subprocess
import sys

import numpy as np
import pytest

import assocmem as am
from numpy_memory import NumpyMemory

LAYOUTS = {
    "float64": lambda keys: keys,
    "float16": lambda keys: keys.astype(np.float16),
    "uint8": lambda keys: keys.astype(np.uint8),
    "Fortran order": np.asfortranarray,
    "every other column": lambda keys: np.repeat(keys, 2, axis=1)[:, ::2],
    "nested lists": np.ndarray.tolist,
}


@pytest.mark.parametrize("keys", LAYOUTS)
@pytest.mark.peer("NumPy")
def test_layouts(row, rng, keys):
    """`recall` by the type and layout of the keys

    5,000 keys of 300 on `SignHash(300, 2500)`, with 5 values each, against the dense memory's peer.
    """
    clean = rng.integers(0, 200, (5000, 300)).astype(float)
    memory, peer = am.Memory(am.SignHash(300, 2500), 5), NumpyMemory(300, 2500, 5)
    memory.store(clean[:99], clean[:99, :5])
    peer.weights[:] = memory.weights
    batch = LAYOUTS[keys](clean)
    assert np.allclose(memory.recall(batch), peer.recall(clean), atol=0.1)
    row.race(lambda: memory.recall(batch), lambda: peer.recall(np.asarray(batch)))


@pytest.mark.parametrize("count", [1, 3000])
@pytest.mark.parametrize("hash", ["ExactHash", "SignHash", "TopHash", "BucketHash"])
@pytest.mark.peer("NumPy")
def test_codes(row, rng, hash, count):
    """Codes

    `encode` of strings on `ExactHash(3000)` against SHAKE-128, and `encode` or `entries` of vectors
    of 90 against a dense product with 3,000 random directions (30 active; 300 tables of 10 bits).
    """
    names = [f"name {number}" for number in range(count)]
    keys, directions = rng.standard_normal((count, 90)), rng.standard_normal((90, 3000), np.float32)

    def project():
        return keys.astype(np.float32) @ directions

    def shake():
        digests = b"".join(hashlib.shake_128(name.encode()).digest(375) for name in names)
        return np.unpackbits(np.frombuffer(digests, np.uint8)).view(np.int8) * 2 - 1

    call, batch, peer = {
        "ExactHash": (am.ExactHash(3000).encode, names, shake),
        "SignHash": (
            am.SignHash(90, 3000).encode,
            keys,
            lambda: (project() >= 0).view("i1") * 2 - 1,
        ),
        "TopHash": (
            am.TopHash(90, 3000, 30).entries,
            keys,
            lambda: np.argpartition(abs(project()), -30)[:, -30:],
        ),
        "BucketHash": (
            am.BucketHash(90, 300, 10).entries,
            keys,
            lambda: (project() >= 0).reshape(count, 300, 10) @ 2 ** np.arange(10, dtype=np.float32),
        ),
    }[hash]
    row.race(lambda: call(batch), peer)


@pytest.mark.parametrize("count", [1, 10**6])
@pytest.mark.parametrize("call", ["recall", "store"])
@pytest.mark.peer("NumPy")
def test_sparse_calls(row, rng, call, count):
    """Sparse `recall` and `store`

    Integer keys on `ExactHash(1_300_001, active=6)` with 3 values each in float64. The peer gets
    the entries for free, and its `store` updates all pairs at once, which is easier.
    """
    keys, values = rng.integers(0, 2**62, count), rng.standard_normal((count, 3))
    memory = am.Memory(am.ExactHash(1_300_001, active=6), 3, dtype=np.float64)
    memory.store(keys, values)
    (rows, signs), weights = memory.hash.entries(keys), memory.weights.copy()

    def recall():
        return np.einsum("nk,nkv->nv", signs, weights[rows])

    def store():
        np.add.at(weights, rows, signs[..., None] * (values - recall())[:, None] / 60)

    assert np.allclose(memory.recall(keys), recall())
    if call == "recall":
        row.race(lambda: memory.recall(keys), recall)
    else:
        row.race(lambda: memory.store(keys, values, rate=0.1), store)


@pytest.mark.parametrize("megabytes", [0.01, 100])
@pytest.mark.parametrize("call", ["save", "load"])
@pytest.mark.peer("`np.savez`, `np.load`")
def test_files(row, tmp_path, call, megabytes):
    """`save` and `load`

    A `Memory` against `np.savez` with `fsync`, and `np.load`, of its weights alone. Ours also take
    a consistent snapshot, replace the old file atomically and check what they read.
    """
    memory = am.Memory(am.ExactHash(int(megabytes * 250_000), active=8))
    memory.store(range(100), range(100))

    def save():
        with (tmp_path / "peer.npz").open("wb") as file:
            np.savez(file, weights=memory.weights)
            file.flush()
            os.fsync(file.fileno())

    def load():
        with np.load(tmp_path / "peer.npz") as archive:
            return archive["weights"]

    save()
    memory.save(tmp_path / "ours")
    assert np.array_equal(am.load(tmp_path / "ours").weights, load())
    if call == "save":
        row.race(lambda: memory.save(tmp_path / "ours"), save)
    else:
        row.race(lambda: am.load(tmp_path / "ours"), load)


@pytest.mark.peer("`import numpy`")
def test_import(row):
    """`import assocmem`

    A new interpreter, against one that imports NumPy alone.
    """

    def importing(name):
        return lambda: subprocess.run([sys.executable, "-c", f"import {name}"], check=True)

    row.race(importing("assocmem"), importing("numpy"), rounds=5)
