"""Dense memories

`Memory` on `SignHash`, in float32. Unless a table names another, the peer is the same mathematics
in NumPy, BLAS and `fht-cpu`, in batches of 128 keys (`bench/numpy_memory.py`).
"""

import faiss
import numpy as np
import pytest
from scipy.sparse.linalg import LinearOperator, lsqr

import assocmem as am
from measuring import peak_megabytes
from numpy_memory import NumpyMemory

SHAPES = pytest.mark.parametrize(
    ("dim", "size", "value_dim"),
    [
        (64, 1024, 1),
        (64, 16384, 16),
        (100, 3000, 3),
        (256, 1024, 256),
        (256, 4096, 1),
        (256, 4096, 64),
        (784, 5000, 10),
        (1024, 1024, 16),
        (1024, 16384, 1),
        (1024, 16384, 256),
    ],
)


def make_case(rng, dim, size, value_dim, count=1024):
    keys = rng.standard_normal((count, dim), np.float32)
    values = rng.standard_normal((count, value_dim), np.float32)
    memory, peer = am.Memory(am.SignHash(dim, size), value_dim), NumpyMemory(dim, size, value_dim)
    memory.store(keys, values)
    peer.store(keys, values)
    assert np.allclose(memory.recall(keys), peer.recall(keys), atol=0.01)
    return memory, peer, keys, values


@SHAPES
@pytest.mark.peer("NumPy")
def test_recall(row, rng, dim, size, value_dim, threads):
    """`recall`

    1,024 keys a call.
    """
    memory, peer, keys, _ = make_case(rng, dim, size, value_dim)
    row.race(lambda: memory.recall(keys), lambda: peer.recall(keys))


@SHAPES
@pytest.mark.peer("NumPy")
def test_store(row, rng, dim, size, value_dim, threads):
    """`store`

    1,024 pairs a call. The peer is not a loop over pairs, but the same rule as matrix products and
    a triangular solve.
    """
    memory, peer, keys, values = make_case(rng, dim, size, value_dim)
    row.race(lambda: memory.store(keys, values), lambda: peer.store(keys, values))


@pytest.mark.parametrize(
    ("dim", "size", "value_dim"), [(64, 1024, 1), (300, 4000, 7), (256, 4096, 200)]
)
@pytest.mark.parametrize("call", ["recall", "store"])
@pytest.mark.peer("NumPy")
def test_one_key(row, rng, call, dim, size, value_dim):
    """One key a call"""
    memory, peer, keys, values = make_case(rng, dim, size, value_dim, count=1)
    if call == "recall":
        row.race(lambda: memory.recall(keys), lambda: peer.recall(keys))
    else:
        row.race(lambda: memory.store(keys, values), lambda: peer.store_singly(keys, values))


@pytest.mark.parametrize(
    ("dim", "size", "pairs", "value_dim"),
    [(64, 1024, 500, 1), (256, 1024, 700, 16), (256, 4096, 3000, 1), (1024, 16384, 4000, 1)],
)
@pytest.mark.peer("SciPy lsqr")
def test_fit(row, rng, dim, size, pairs, value_dim, threads):
    """`fit`

    Until each pair holds to 1e-4. The peer is `scipy.sparse.linalg.lsqr`, a column at a time, on
    the explicit float32 code matrix, which it gets for free. It stops at a residual of 1e-4.
    """
    keys = rng.standard_normal((pairs, dim), np.float32)
    values = rng.standard_normal((pairs, value_dim), np.float32)
    memory = am.Memory(am.SignHash(dim, size), value_dim)
    codes = memory.hash.encode(keys).astype(np.float32)
    operator = LinearOperator(
        codes.shape,
        matvec=lambda x: codes @ x.astype(np.float32),
        rmatvec=lambda y: y.astype(np.float32) @ codes,
        dtype=np.float32,
    )
    solved = np.zeros((size, value_dim))

    def peer():
        for column in range(value_dim):
            solved[:, column] = lsqr(operator, values[:, column], atol=0, btol=1e-4)[0]

    row.race(lambda: memory.fit(keys, values), peer)
    assert np.linalg.norm(solved - memory.weights) < 0.01 * np.linalg.norm(solved)


@pytest.mark.parametrize(("dim", "bits"), [(768, 2048), (768, 768), (200, 1000)])
@pytest.mark.peer("faiss")
def test_bits(row, rng, dim, bits, threads):
    """`SignHash.bits`

    2,000 keys a call, against `faiss.IndexLSH.sa_encode`.
    """
    keys = rng.standard_normal((2000, dim), np.float32)
    hash, index = am.SignHash(dim, bits), faiss.IndexLSH(dim, bits)
    pair = np.array([keys[0], keys[0] + keys[1]])
    for codes in [hash.bits(pair), index.sa_encode(pair)]:
        assert np.unpackbits(codes[0] ^ codes[1]).mean() == pytest.approx(0.25, abs=0.06)
    row.race(lambda: hash.bits(keys), lambda: index.sa_encode(keys))


@pytest.mark.parametrize("call", ["store", "recall", "fit"])
def test_working_memory(row, rng, call):
    """Working memory

    The rise in resident memory, less the output, at size 16,384 with 16 values a key. Keys are
    strided float64 rows of 256: 100,000 of them, or 4,000 for `fit`, whose codes take 8 MB at one
    bit an entry.
    """
    count = 4000 if call == "fit" else 100_000
    keys, values = rng.random((count, 300))[:, :256] - 0.5, rng.random((count, 16))
    method = getattr(am.Memory(am.SignHash(256, 16384), 16), call)
    arguments, output = ([keys], values.nbytes / 2**21) if call == "recall" else ([keys, values], 0)
    row.record(megabytes=row.once(lambda: peak_megabytes(lambda: method(*arguments))) - output)
