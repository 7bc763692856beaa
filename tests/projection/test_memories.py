import copy
import signal
import tracemalloc
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from numpy.testing import assert_allclose

import assocmem as am
from assocmem.projection import ContextMemory, MatrixMemory, Subspace
from reference.projection import draws, projector

dims = st.integers(1, 9)
counts = st.sampled_from([1, 3, 200])


def close(actual, expected):
    assert_allclose(actual, expected, atol=1e-9, rtol=1e-10)


@given(draws, dims, dims, dims, counts, st.sampled_from([1, 2, 200]))
def test_matrix_model_equation_5(draw, context_dim, cue_dim, item_dim, count, lists):
    x = draw(lists, context_dim)[np.arange(count) * lists // count]
    a, b = draw(count, cue_dim), draw(count, item_dim)
    memory = MatrixMemory(context_dim, cue_dim, item_dim)
    memory.store(x, a, b)
    cue_overlaps = a @ a.conj().T
    recalls = (x @ x.conj().T * cue_overlaps) @ b
    close(memory.recall(x, a), recalls)
    close(memory.recall(x[0], a[0]), recalls[0])
    close(memory.recall(None, a), cue_overlaps @ b)
    close(memory.match(x, a, b), (b.conj() * recalls).sum(axis=1))
    close(memory.match(x[0], a[0], b), b.conj() @ recalls[0])
    close(memory.match(None, a, b), (b.conj() * (cue_overlaps @ b)).sum(axis=1))
    close(memory.weights, np.einsum("ni,nj,nk->ijk", x.conj(), a.conj(), b))


def some_context(draw, dim, kind):
    if kind == "none":
        return None, np.eye(dim)
    if kind == "rotation":
        rotation = am.Rotation(dim, seed=int(draw.rng.integers(9)))
        return rotation, rotation.apply(np.eye(dim)).T
    vectors = draw(draw.rng.integers(dim + 1), dim)
    if kind == "subspace":
        return Subspace(vectors), projector(vectors)
    return ~Subspace(vectors), np.eye(dim) - projector(vectors)


@pytest.mark.parametrize("kind", ["none", "subspace", "complement", "rotation"])
@given(draws, dims, dims, counts)
def test_context_memory_is_m_v_a(kind, draw, cue_dim, item_dim, count):
    memory, dense = ContextMemory(cue_dim, item_dim), 0
    for _ in range(2):
        context, v = some_context(draw, cue_dim, kind)
        a, b = draw(count, cue_dim), draw(count, item_dim)
        memory.store(a, b, context)
        dense = dense + b.T @ (a @ v.T).conj()
    close(memory.weights, dense)
    cues = draw(count, cue_dim)
    close(memory.recall(cues, context), cues @ (dense @ v).T)


@given(draws, dims)
def test_signal_and_error_terms_equation_23(draw, rank):
    vectors, a, b = draw(rank, 10), draw(4, 10), draw(4, 3)
    memory, v = ContextMemory(10, 3), projector(vectors)
    memory.store(a, b, Subspace(vectors))
    signal = np.linalg.norm(v @ a[0]) ** 2 * b[0]
    error = sum(np.vdot(a[i], v @ a[0]) * b[i] for i in range(1, 4))
    close(memory.recall(a[0], Subspace(vectors)), signal + error)
    close(memory.recall(a, ~Subspace(vectors)), 0)


@given(draws, st.floats(0, np.pi))
def test_turning_the_context_scales_the_signal_by_the_squared_cosine(draw, angle):
    inside, outside = draw.unitary(6).reshape(2, 3, 6)
    cue, item, memory = draw(3) @ inside, draw(4), ContextMemory(6, 4)
    memory.store(cue, item, Subspace(inside))
    turned = Subspace(np.cos(angle) * inside + np.sin(angle) * outside)
    close(memory.recall(cue, turned), np.cos(angle) ** 2 * np.vdot(cue, cue) * item)


@given(draws)
def test_the_matrix_model_is_a_special_case(draw):
    contexts, cues, items = draw(3, 4), draw(3, 5), draw(3, 2)
    general, special = ContextMemory(20, 2), MatrixMemory(4, 5, 2)
    special.store(contexts, cues, items)
    probes = [
        (np.kron(x, a), Subspace(np.kron(x, np.eye(5))))
        for x, a in zip(contexts, cues, strict=True)
    ]
    for (cue, context), item in zip(probes, items, strict=True):
        general.store(cue, item, context)
    close([general.recall(*probe) for probe in probes], special.recall(contexts, cues))


@pytest.mark.parametrize(
    "change",
    [
        np.asfortranarray,
        np.ndarray.tolist,
        lambda x: x.astype(">f8"),
        lambda x: x.astype(np.float16),
        lambda x: x.astype(np.int8),
        lambda x: x.repeat(2, axis=-1)[..., ::2],
    ],
)
def test_layouts_types_and_broadcasting(rng, change):
    x, a, b = (rng.integers(-99, 99, shape) * 1.0 for shape in [(2, 1, 3), (70, 4), (2, 70, 5)])
    matrix, plain = MatrixMemory(3, 4, 5), ContextMemory(4, 5)
    matrix.store(change(x), change(a), change(b))
    plain.store(change(a), change(b))
    dense = np.einsum("li,nj,lnk->ijk", x[:, 0], a, b)
    close(matrix.recall(change(x), change(a)), np.einsum("li,nj,ijk->lnk", x[:, 0], a, dense))
    close(plain.recall(change(a)), np.einsum("mj,nj,lnk->mk", a, a, b))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("kind", ["none", "subspace", "complement", "rotation"])
@given(draw=draws, count=counts)
@settings(max_examples=12)
def test_lone_vectors_and_batches_agree_in_either_precision(dtype, kind, draw, count):
    context, v = some_context(draw, 5, kind)
    x, a, b = draw(count, 2), draw(count, 5), draw(count, 3)
    plain, matrix = ContextMemory(5, 3, dtype=dtype), MatrixMemory(2, 5, 3, dtype=dtype)
    for part in 0, slice(1, None):
        plain.store(a[part], b[part], context)
        matrix.store(x[part], a[part], b[part])
    recalls = (x @ x.conj().T * (a @ a.conj().T)) @ b
    for part in 0, slice(None):
        for found, expected in [
            (plain.recall(a[part], context), a @ v.T @ (a @ v.T).conj().T @ b),
            (matrix.recall(x[part], a[part]), recalls),
            (matrix.match(x[part], a[part], b[part]), (b.conj() * recalls).sum(axis=1)),
        ]:
            assert found.real.dtype == dtype
            rounding = 300 * np.finfo(dtype).eps * max(abs(expected).max(), count)
            assert_allclose(found, expected[part], atol=rounding)
    assert copy.deepcopy(plain).dtype == copy.deepcopy(matrix).dtype == dtype


@pytest.mark.parametrize(("dtype", "large"), [(np.float32, 1e18), (np.float64, 1e150)])
def test_overflow_is_refused_in_either_precision(dtype, large):
    memory = ContextMemory(1, 1, dtype=dtype)
    memory.store([1e12], [large])
    for call in [
        lambda: memory.store([large], [large]),
        lambda: memory.store(np.full((9, 1), large), [1e9 * large]),
        lambda: memory.recall(np.array([9e8 if dtype is np.float32 else large])),
    ]:
        with pytest.raises(OverflowError, match="too large"):
            call()
    assert memory.weights == pytest.approx(1e12 * large)


def test_empty_batches():
    matrix, plain = MatrixMemory(2, 3, 4), ContextMemory(3, 4)
    matrix.store([1, 0], [], [])
    plain.store([], [])
    assert matrix.recall([1, 0], []).shape == plain.recall([]).shape == (0, 4)
    assert matrix.match([], [], []).shape == (0,)
    assert not matrix.weights.any()


def test_long_batches_and_large_weights_are_worked_in_blocks(rng):
    x, wide = rng.normal(size=(20_000, 24)), rng.normal(size=(3, 2048))
    matrix, plain = MatrixMemory(24, 24, 24), ContextMemory(2048, 2048)
    tracemalloc.start()
    matrix.store(x, x, x)
    strengths = matrix.match(x, x, x)
    plain.store(wide, wide)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert peak < 20e6
    close(strengths[-1], ((x @ x[-1]) ** 3).sum())
    close(plain.recall(wide), wide @ wide.T @ wide)


@pytest.mark.parametrize("count", [1, 500])
@pytest.mark.parametrize(
    ("value", "error", "message"),
    [(np.nan, ValueError, "cues must be finite"), (1e200, OverflowError, "too large")],
)
def test_a_refused_batch_changes_nothing(count, value, error, message):
    cues, items = np.ones((count, 8)), np.full((count, 8), 1e120)
    cues[-1, -1] = value
    matrix, plain = MatrixMemory(8, 8, 8), ContextMemory(8, 8)
    with pytest.raises(error, match=message):
        matrix.store(np.ones(8) * 1j, cues, items)
    for context in None, Subspace(np.ones(8)), ~Subspace(np.eye(8)[0]), am.Rotation(8):
        with pytest.raises(error, match=message):
            plain.store(cues, items, context)
    for memory in matrix, plain:
        assert not memory.weights.any()
        assert memory.weights.dtype == float


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: MatrixMemory(2, 3, 4).recall([1], [1, 2, 3]), ValueError, "contexts.*length 2"),
        (lambda: MatrixMemory(1, 1, 1).store(None, [1], [1]), TypeError, "contexts"),
        (lambda: MatrixMemory(1, 1, 1).recall([np.inf], [1]), ValueError, "contexts.*finite"),
        (lambda: MatrixMemory(1, 1, 1).match([1], [1], [np.nan]), ValueError, "items.*finite"),
        (lambda: MatrixMemory(2**20, 2**20, 2**20), ValueError, "at most"),
        (lambda: ContextMemory(1, 1, dtype=int), ValueError, "float32 or float64"),
        (lambda: ContextMemory(1, 1).store([[1]] * 2, [[1]] * 3), ValueError, "batch shapes"),
        (lambda: ContextMemory(2, 1).recall([0, np.nan]), ValueError, "cues.*finite"),
        (lambda: ContextMemory(1, 1).recall([1], Subspace([1, 1])), ValueError, "dim 1, got 2"),
        (lambda: ContextMemory(1, 1).recall([1], [1]), TypeError, "Subspace, a Rotation"),
    ],
)
def test_bad_input_is_named(call, error, message):
    with pytest.raises(error, match=message):
        call()


@pytest.mark.parametrize("count", [1, 200])
def test_threads_lose_no_update(count):
    matrix, plain, ones = MatrixMemory(2, 32, 32), ContextMemory(32, 32), np.ones((count, 32))

    def store(_):
        matrix.store([1, 1], ones, ones)
        plain.store(ones, ones)

    with ThreadPoolExecutor(8) as pool:
        list(pool.map(store, range(200)))
    assert np.all(matrix.weights == 200 * count)
    assert np.all(plain.weights == 200 * count)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
def test_an_interrupt_leaves_only_whole_pairs():
    memory, ones = ContextMemory(2048, 1024), np.ones(2048)

    def store_for_ever():
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        while True:
            memory.store(ones, ones[:1024])

    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            store_for_ever()
    finally:
        signal.signal(signal.SIGALRM, before)
    assert np.ptp(memory.weights) == 0
