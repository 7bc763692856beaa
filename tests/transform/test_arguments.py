"""What the transform accepts, where it writes, and what it refuses."""

import os
import sys

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import assocmem as am
from reference.transform import butterflies
from support import needs_plain_allocator, run_code


class Exporter:
    """An array that is known only through DLPack."""

    def __init__(self, array):
        self._array = array

    def __dlpack__(self, **options):
        return self._array.__dlpack__(**options)

    def __dlpack_device__(self):
        return self._array.__dlpack_device__()


@pytest.mark.parametrize("ordering", ["natural", "sequency"])
@pytest.mark.parametrize("size", [64, 2**17])
def test_out_may_overlap_the_input_in_any_way(size, ordering, rng):
    memory = rng.standard_normal(2 * size)
    square = memory[: 4 ** (size.bit_length() // 2)].reshape(2 ** (size.bit_length() // 2), -1)
    for x, out in [
        (memory, memory),
        (memory, memory[::-1]),
        (memory[:size], memory[1 : size + 1]),
        (memory[1 : size + 1], memory[:size]),
        (memory[:size], memory[::2]),
        (memory[::2], memory[size // 2 : -size // 2]),
        (memory[:size], memory),
        (square, square.T),
        (memory.view(np.int64) >> 40, memory),
        (memory.view(np.int16)[: 2 * size], memory),
    ]:
        options = {"n": out.shape[-1], "norm": "ortho", "ordering": ordering}
        expected = am.fwht(x.copy(), **options)
        assert am.fwht(x, out=out, **options) is out
        assert_array_equal(out, expected)


@pytest.mark.parametrize("dtype", ["float32", "complex128", "int64"])
@pytest.mark.parametrize("shape", [(8,), (2**17,), (700, 256), (3, 2**15, 5)])
def test_a_strided_view_in_place_leaves_its_gaps_alone(shape, dtype, rng):
    memory = rng.integers(-99, 99, (*shape, 2)).astype(dtype)
    view, before, axis = memory[..., 0], memory.copy(), min(1, len(shape) - 1)
    norm = "backward" if dtype == "int64" else "ortho"
    am.fwht(view, axis=axis, norm=norm, out=view)
    assert_array_equal(view, am.fwht(before[..., 0].copy(), axis=axis, norm=norm))
    assert_array_equal(memory[..., 1], before[..., 1])


@needs_plain_allocator
def test_in_place_takes_under_a_megabyte_a_thread():
    code = """
        import pathlib
        def peak():
            status = pathlib.Path("/proc/self/status").read_text()
            return int(status.split("VmHWM:")[1].split()[0])
        memory = np.ones(2**21)
        for shape in [(-1, 1), (1024, -1)]:
            for x in [memory.reshape(shape)[view] for view in np.s_[:, ::2, ::-1]]:
                small = np.ones((256, 64))[::2]
                am.ifwht(small, axis=0, out=small)
                memory[:] = 1
                before = peak()
                am.ifwht(x, axis=0, out=x)
                print(peak() - before, int((x[0] == 1).all() and not x[1:].any()))
    """
    rows = np.array(run_code(code, ASSOCMEM_NUM_THREADS="1").split(), int).reshape(6, 2)
    assert rows[:, 0].max() < 1024
    assert rows[:, 1].all()


def test_unaligned_and_mapped_arrays(tmp_path, rng):
    x = rng.standard_normal((3, 64))
    unaligned = np.zeros(x.nbytes + 1, np.uint8)[1:].view(float).reshape(x.shape)
    for array in (unaligned, np.memmap(tmp_path / "x", float, "w+", shape=x.shape)):
        array[...] = x
        assert am.fwht(array, out=array) is array
        assert_array_equal(array, butterflies(x))


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("kind", ["f4", "f8", "i8"])
def test_a_byte_order_that_is_spelled_out(kind, order):
    plain = np.arange(8, dtype=kind)
    x = plain.astype(plain.dtype.newbyteorder(order))
    assert_array_equal(am.Rotation(8).apply(x), am.Rotation(8).apply(plain))
    assert_array_equal(am.fwht(x), butterflies(plain))
    assert_array_equal(am.fwht(x, out=x), butterflies(plain))


def test_dlpack_objects(rng):
    x, out = rng.standard_normal(64), np.zeros(64)
    assert_array_equal(am.fwht(Exporter(x)), butterflies(x))
    if np.from_dlpack(out).flags.writeable:
        am.fwht(x, out=Exporter(out))
        assert_array_equal(out, butterflies(x))
    else:
        with pytest.raises(ValueError, match="read-only"):
            am.fwht(x, out=Exporter(out))


def test_tensors_are_read_and_written_where_they_are(rng):
    torch = pytest.importorskip("torch")
    x = rng.standard_normal((8, 16), np.float32)
    for call in (am.fwht, am.Rotation(8).apply):
        tensor = torch.tensor(x).T
        assert_array_equal(call(tensor), call(x.T))
        assert call(tensor, out=tensor) is tensor
        assert_array_equal(tensor.numpy(), call(x.T))
    with pytest.raises(ValueError, match="grad"):
        am.fwht(torch.ones(8, requires_grad=True))


@pytest.mark.parametrize("call", [am.fwht, am.ifwht, am.Rotation(4).apply, am.Rotation(4).invert])
def test_autograd_notices_a_write_through_out(call):
    torch = pytest.importorskip("torch")
    weights, x = torch.ones(4, requires_grad=True), torch.arange(4.0)
    loss = (weights * x).sum()
    with pytest.raises(ValueError, match=r"shape|length"):
        call(torch.ones(8), out=x)
    loss.backward(retain_graph=True)
    call(x, out=x)
    with pytest.raises(RuntimeError, match="inplace"):
        loss.backward()
    with torch.inference_mode():
        x = torch.ones(4)
        assert call(x, out=x) is x


@pytest.mark.parametrize("call", [am.fwht, am.Rotation(64).apply])
def test_bfloat16_is_read_as_float32(call, target):
    torch = pytest.importorskip("torch")
    x = torch.linspace(-3, 3, 64 * 128).reshape(64, 128).bfloat16()
    for view in (x[:, :64], x[:, ::2], x.T, x.reshape(-1, 64)):
        result = call(view)
        assert result.dtype == np.float32
        assert_array_equal(result, call(view.float()))
    assert_array_equal(am.fwht(x, 256), am.fwht(x.float(), 256))
    with pytest.raises(TypeError, match="float32, got bfloat16"):
        call(x[:, :64], out=x[:, :64])


def read_only(array):
    array.flags.writeable = False
    return array


@pytest.mark.parametrize("call", [am.fwht, am.Rotation(8).apply], ids=["fwht", "rotation"])
@pytest.mark.parametrize(
    ("out", "error", "message"),
    [
        (read_only(np.ones((2, 8))), ValueError, "read-only"),
        (np.ones((2, 4)), ValueError, r"shape \(2, 8\), got \(2, 4\)"),
        (np.ones(16), ValueError, "shape"),
        (np.ones((2, 8), np.float32), TypeError, "dtype float64, got float32"),
        (np.ones((2, 8), np.int64), TypeError, "dtype"),
        (np.lib.stride_tricks.as_strided(np.ones(8), (2, 8), (0, 8)), ValueError, "share memory"),
        ([[1.0] * 8] * 2, TypeError, "got list"),
    ],
)
def test_a_bad_out_is_refused_and_unchanged(call, out, error, message):
    with pytest.raises(error, match=message):
        call(np.ones((2, 8)), out=out)
    assert np.all(np.equal(out, 1))


def test_a_table_is_no_out():
    with pytest.raises(TypeError, match="plain numbers"):
        am.fwht(np.ones((3, 2)), out=np.zeros(3, "f8,f8"))


def test_in_place_is_refused_for_read_only_or_narrow_input():
    for x, error in [(read_only(np.ones(8)), ValueError), (np.ones(8, np.int8), TypeError)]:
        with pytest.raises(error, match="out"):
            am.fwht(x, out=x)
        assert (x == 1).all()


@pytest.mark.parametrize("call", [am.fwht, am.ifwht])
@pytest.mark.parametrize(
    ("x", "options", "error", "message"),
    [
        (np.ones(12), {}, ValueError, "power of two, got 12: pad with n=16, or use Rotation"),
        (np.ones(3584), {}, ValueError, "factor=28 fits"),
        (np.ones(11008), {}, ValueError, "factor=344 fits"),
        (np.ones(13696), {}, ValueError, "block=128 fits"),
        (np.ones(24), {"block": 12}, ValueError, "block must be a power of two, got 12; factor=12"),
        (np.ones(24), {"block": 16}, ValueError, "block must divide the length of the axis"),
        (np.ones(8), {"block": 16}, ValueError, "block must divide"),
        (np.ones(8), {"block": 0}, ValueError, "block must be at least 1"),
        (np.ones(8), {"block": -(2**63)}, ValueError, "block must be at least 1"),
        (np.ones(8), {"block": True}, TypeError, "block must be an integer"),
        (np.ones(36), {"factor": 12}, ValueError, "12 times a power of two, got 36; factor=36"),
        (np.ones(6), {"factor": 6}, ValueError, "no Hadamard matrix has that order"),
        (np.ones(92), {"factor": 92}, ValueError, "pass the matrix itself"),
        (np.ones(12), {"factor": 12.0}, TypeError, "factor must be an integer"),
        (np.ones(12), {"factor": 2**40}, ValueError, "factor must be at most 1,024"),
        (np.ones(12), {"factor": 12, "ordering": "dyadic"}, ValueError, "'natural' with a factor"),
        (np.ones(4), {"factor": np.ones((4, 4))}, ValueError, "rows 0 and 1 are not orthogonal"),
        (np.ones(4), {"factor": np.eye(4)}, ValueError, r"entries are \+1 and -1, got 0"),
        (np.ones(4), {"factor": np.ones((2, 4))}, ValueError, "square matrix"),
        (np.ones((4, 0)), {}, ValueError, "power of two, got 0"),
        (np.ones(8), {"n": 6}, ValueError, "n must be a power of two"),
        (np.ones(8), {"n": 0}, ValueError, "n must be at least 1"),
        (np.ones(8), {"n": 8.0}, TypeError, "n must be an integer"),
        (np.ones((8, 8)), {"axis": 5}, np.exceptions.AxisError, "axis 5"),
        (np.ones((8, 8)), {"axis": -3}, np.exceptions.AxisError, "axis -3"),
        (np.ones((8, 8)), {"axis": 2**70}, ValueError, "axis"),
        (np.ones((8, 8)), {"axis": 1.0}, TypeError, "axis must be an integer"),
        (np.array(1.0), {}, np.exceptions.AxisError, "dimension 0"),
        (np.ones(8), {"norm": "unit"}, ValueError, "norm must be one of"),
        (np.ones(8), {"ordering": "walsh"}, ValueError, "ordering must be one of"),
        (np.ones(8, np.longdouble), {}, TypeError, "double precision"),
        (["a", "b"], {}, TypeError, "must hold numbers"),
        (np.ma.array([1.0, 2.0], mask=[0, 1]), {}, ValueError, "masked"),
    ],
)
def test_refusals(call, x, options, error, message):
    with pytest.raises(error, match=message):
        call(x, **options)


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_forked_child_transforms_on_threads():
    code = """
        import os, signal
        x = np.ones((64, 2**14))
        am.fwht(x)
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(int(am.fwht(x).sum() != x.size))
        print(os.wait()[1])
    """
    assert run_code(code, ASSOCMEM_NUM_THREADS="3").strip() == "0"


@pytest.mark.skipif(sys.platform == "win32", reason="needs interval timers")
def test_a_signal_ends_a_call_midway():
    code = """
        import signal, time
        rotation, x = am.Rotation(1000), np.zeros((30_000, 1000), np.float32)
        x[:, 0] = 1
        signal.signal(signal.SIGVTALRM, signal.default_int_handler)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0.001)
        try:
            while True:
                rotation.apply(x, out=x)
        except KeyboardInterrupt:
            print(np.allclose((x**2).sum(1), 1), rotation.invert(rotation.apply(x[0])).shape)
    """
    assert run_code(code).strip() == "True (1000,)"
