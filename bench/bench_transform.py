"""Walsh-Hadamard transform and rotation

The peer of `fwht` is `fht-cpu`, at the same thread count. Arrays are ordinary NumPy allocations,
checked against the peer on random values and then zeroed, so that they stay finite in place.

A case's limit is the larger of two times. One is a pass over its memory: NumPy negating the array,
in place or into the same output, less NumPy's overhead for a call. The other is its additions, at
the rate at which one core does arithmetic in a float32 matrix product (half that in float64),
divided among the threads. That product counts a multiply-add as two operations, which matches a
core with as many adders as multipliers. Shuffles, loads and stores are not counted. NumPy does
not prefetch, so a case that waits for main memory can come out a little under its limit.
"""

import functools
import timeit

import faiss
import fht_cpu
import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import assocmem as am
from assocmem import _core
from measuring import peak_megabytes

MEGABYTE = 2**20
ROUNDS = 9

each_dtype = pytest.mark.parametrize("dtype", ["float32", "float64"])
pytestmark = pytest.mark.filterwarnings("ignore:Array is not F-contiguous")

against_fht = pytest.mark.peer("fht-cpu")


@pytest.fixture(params=am.simd_targets()[1:] or am.simd_targets())
def target(request):
    before = am.simd_target()
    _core.use_target(request.param)
    yield
    _core.use_target(before)


def best_seconds(call):
    calls = max(1, int(0.001 / timeit.timeit(call, number=1)))
    return min(timeit.repeat(call, number=calls, repeat=3)) / calls


@functools.cache
def seconds_per_float32_addition():
    matrix = np.ones((1024, 1024), np.float32)
    with threadpool_limits(1):
        return best_seconds(lambda: matrix @ matrix) / (2 * 1024**3)


def limit_seconds(x, out, length, threads):
    additions = x.size * np.log2(length) * x.itemsize / 4

    def pass_seconds(size):
        parts = x.reshape(-1)[:size], out.reshape(-1)[:size]
        return best_seconds(functools.partial(np.negative, *parts))

    # Each thread would pass over its share at once with the others.
    memory = pass_seconds(x.size // threads) - pass_seconds(2)
    return max(memory, additions * seconds_per_float32_addition() / threads)


def sample(shape, dtype):
    """Random values, repeated, which is quicker than drawing a large array."""
    return np.resize(np.random.default_rng(0).random(10_007).astype(dtype), shape).copy()


def rows_of(megabytes, length, dtype):
    return sample((int(megabytes * MEGABYTE) // np.dtype(dtype).itemsize // length, length), dtype)


def race(row, x, *, out="x", axis=-1, threads=1):
    """Race the peer from `x` into itself, into a "given" array or into a "new" one."""
    expected = fht_cpu.fht(x, axis, inplace=False, num_threads=threads)
    assert np.array_equal(am.fwht(x, axis=axis), expected)
    x[...] = 0
    destination = x if out == "x" else expected
    ours = None if out == "new" else destination
    theirs = destination if out == "given" else None
    in_place = out == "x"
    row.race(
        lambda: am.fwht(x, axis=axis, out=ours),
        lambda: fht_cpu.fht(x, axis, in_place, theirs, threads),
        rounds=ROUNDS,
    )
    limit = limit_seconds(x, destination, x.shape[axis], threads)
    row.record(over_limit_ratio=row.columns["assocmem_seconds"] / limit)


@pytest.mark.parametrize("length", [16, 64, 256, 1024, 4096, 16384, 65536])
@each_dtype
@against_fht
def test_rows(row, target, dtype, length):
    """Batches of rows, in place

    One thread and 2 MB of rows, on each of our SIMD targets. The peer keeps its own best one.
    """
    race(row, rows_of(2, length, dtype))


@pytest.mark.parametrize("length", [64, 1024, 16384, 262144])
@each_dtype
@against_fht
def test_single_calls(row, dtype, length):
    """One vector, in place

    One thread. Short calls are mostly Python's overhead.
    """
    race(row, sample(length, dtype))


@pytest.mark.parametrize("length", [16, 1024, 65536, 4194304])
@each_dtype
@against_fht
def test_large_arrays(row, dtype, length):
    """Arrays of 64 MB, in place

    One thread. The arrays exceed the caches, so short rows wait for memory on both sides.
    """
    race(row, rows_of(64, length, dtype))


@pytest.mark.parametrize("length", [64, 1024, 65536])
@pytest.mark.parametrize("out", ["new", "given"])
@each_dtype
@against_fht
def test_out_of_place(row, dtype, out, length):
    """Out of place

    One thread, and 4 MB of rows. The result goes to a new array, or to one given as `out`.
    """
    race(row, rows_of(4, length, dtype), out=out)


@pytest.mark.parametrize(("length", "columns"), [(16, 4096), (256, 256), (1024, 1000), (65536, 3)])
@each_dtype
@against_fht
def test_leading_axis(row, dtype, length, columns):
    """A leading axis, in place

    One thread, and `axis=0` of a C-ordered matrix, which the peer copies to transform.
    """
    race(row, sample((length, columns), dtype), axis=0)


@pytest.mark.parametrize("length", [64, 1024, 65536, "one vector"])
@each_dtype
@pytest.mark.parametrize("threads", [am.get_num_threads()])
@against_fht
def test_all_threads(row, threads, target, dtype, length):
    """All threads, in place

    8 MB as rows, or as one vector, which the peer does not share among threads.
    """
    x = rows_of(8, 1, dtype).reshape(-1)
    shaped = x if length == "one vector" else x.reshape(-1, length)
    race(row, shaped, threads=threads)


@pytest.mark.parametrize(
    ("length", "factor"),
    [
        *[(96, 12), (768, 12), (896, 28), (2560, 20), (3072, 12), (3584, 28), (14336, 28)],
        *[(18944, 148), (10944, 684), (29568, 924)],
    ],
)
@pytest.mark.peer("fwht, then a product")
def test_factor(row, length, factor):
    """Model widths, by a factor

    2 MB of float32 rows, into a new array. The peer is our transform of the power of two, and then
    NumPy's product with the factor's matrix. The limit is our transform of as many rows of the next
    power of two.
    """
    padded = rows_of(2, 1 << length.bit_length(), "float32")
    x, matrix = padded[:, :length].copy(), am.fwht(np.eye(factor, dtype="f"), factor=factor).T

    def peer():
        return (matrix @ am.fwht(x.reshape(len(x), factor, -1))).reshape(x.shape)

    np.testing.assert_allclose(am.fwht(x, factor=factor), peer(), atol=1e-5 * length)
    row.race(lambda: am.fwht(x, factor=factor), peer, limit=lambda: am.fwht(padded), rounds=ROUNDS)


@pytest.mark.parametrize(("length", "step"), [(1024, 1), (2**24, 1), (2**24, 2)])
def test_extra_memory(row, threads, length, step):
    """Extra memory in place

    The rise of resident memory for 64 MB of float32, dense or as every second number of an array.
    """
    x = np.ones((2**24 // length, length * step), np.float32)[:, ::step]
    am.fwht(x, out=x)
    row.record(megabytes=row.once(lambda: peak_megabytes(lambda: am.fwht(x, out=x))))


def race_rotation(row, dim, peer, dtype="float32"):
    x, rotation = sample((1000, dim), dtype), am.Rotation(dim)
    for rotate in (rotation.apply, peer):
        np.testing.assert_allclose((rotate(x) ** 2).sum(1), (x**2).sum(1), rtol=1e-3)
    seconds = row.race(lambda: rotation.apply(x), lambda: peer(x), rounds=ROUNDS)
    window = 2 ** (dim.bit_length() - 1)
    additions = len(x) * (3 if window == dim else 6) * window * np.log2(window) * x.itemsize / 4
    row.record(over_limit_ratio=seconds / (additions * seconds_per_float32_addition()))


@pytest.mark.parametrize("dim", [128, 200, 768, 1000, 1024, 1536, 4095, 4096])
@pytest.mark.peer("faiss")
def test_rotation(row, dim):
    """Rotation against faiss

    `Rotation.apply` on 1,000 float32 vectors and one thread, against `faiss.HadamardRotation`,
    which pads to a power of two. Both are checked to keep lengths.
    """
    race_rotation(row, dim, faiss.HadamardRotation(dim, 0).apply)


@pytest.mark.parametrize("dim", [3, 6, 8, 12, 24, 33, 80, 768])
@each_dtype
@pytest.mark.peer("NumPy product")
def test_rotation_against_a_matrix(row, dtype, dim):
    """Rotation against a dense matrix

    The same, against NumPy's product with the rotation's own matrix.
    """
    matrix = am.Rotation(dim).apply(np.eye(dim, dtype=dtype))
    race_rotation(row, dim, lambda x: x @ matrix, dtype)
