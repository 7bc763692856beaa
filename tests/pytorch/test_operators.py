import copy
import functools
import io
import pickle

import numpy as np
import pytest

import assocmem as am
from support import run_code

torch = pytest.importorskip("torch")
ops = pytest.importorskip("assocmem.torch")

HALVES = [torch.bfloat16, torch.float16]
# Paley's first construction is not symmetric, so a missing transpose shows.
MATRIX = torch.from_numpy(am.fwht(np.eye(12), factor=12))
ROTATION = ops.Rotation(24, seed=2**64 - 3, block=12)
MAPS = {
    "block": functools.partial(ops.fwht, block=8),
    "order": functools.partial(ops.fwht, norm="ortho", factor=12),
    "matrix": functools.partial(ops.ifwht, factor=MATRIX),
    "rotation": ROTATION,
    "inverse": ROTATION.invert,
}
each_map = pytest.mark.parametrize("call", MAPS.values(), ids=MAPS)


@pytest.fixture(autouse=True)
def seeded():
    torch.manual_seed(0)


def matrix_of(call):
    return call(torch.eye(24, dtype=torch.float64))


def assert_same_bits(result, expected):
    assert (result.dtype, result.shape) == (expected.dtype, expected.shape)
    assert torch.equal(result.isnan(), expected.isnan())
    assert torch.equal(
        *(
            x.nan_to_num(0, np.inf, -np.inf).contiguous().view(torch.uint8)
            for x in (result, expected)
        )
    )


def rounded_once(call, x, **options):
    wide = x.float() if x.dtype in HALVES else x
    return torch.from_numpy(call(wide.numpy(), **options)).to(x.dtype)


@pytest.mark.parametrize("dtype", [*HALVES, torch.float32, torch.float64, torch.complex64], ids=str)
@pytest.mark.parametrize(
    ("length", "options"),
    [
        *[(2**k, {}) for k in (0, 1, 3, 4, 5, 6, 7, 8, 9, 12, 13, 15)],
        (96, {"block": 32}),
        (768, {"factor": 12}),
        (80, {"block": 40, "factor": 20}),
    ],
)
def test_results_are_numpys_rounded_once(length, options, dtype, target):
    x = torch.randn(37 if length < 1000 else 3, 2 * length).to(dtype)
    for ours, numpys, norm in [(ops.fwht, am.fwht, "ortho"), (ops.ifwht, am.ifwht, "forward")]:
        expected = rounded_once(numpys, x[:, :length], norm=norm, **options)
        for view in (x[:, :length], x[:, :length].clone(), x[:, :length].T.contiguous().T):
            assert_same_bits(ours(view, norm=norm, **options), expected)
            assert_same_bits(ours(view.T, 0, norm, **options), expected.T)


@pytest.mark.parametrize("dtype", HALVES, ids=str)
@pytest.mark.parametrize("block", [1, 2, 32])
def test_every_half_precision_number_converts_as_in_torch(block, dtype, target):
    """With ties, subnormals, overflow, infinities and NaN."""
    numbers = torch.arange(-(2**15), 2**15, dtype=torch.int16).view(dtype)
    for x in (numbers, numbers[torch.randperm(2**16)], numbers.repeat_interleave(2)[1:-31]):
        for norm in ("backward", "forward"):
            wide = torch.from_numpy(am.fwht(x.float().numpy(), block=block, norm=norm))
            assert_same_bits(ops.fwht(x, norm=norm, block=block), wide.to(dtype))


@pytest.mark.parametrize("dtype", [*HALVES, torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(("dim", "block"), [(7, None), (768, None), (768, 64)])
def test_the_module_is_the_numpy_rotation(dim, block, dtype):
    module, rotation = ops.Rotation(dim, 2**63, block), am.Rotation(dim, seed=2**63, block=block)
    x = torch.randn(2, dim, 33).to(dtype).mT
    assert_same_bits(module(x), rounded_once(rotation.apply, x))
    assert_same_bits(module.invert(x), rounded_once(rotation.invert, x))
    for other in (copy.deepcopy(module).half(), pickle.loads(pickle.dumps(module))):
        assert (other.dim, other.seed, other.block) == (dim, 2**63, block)
        assert torch.equal(other(x), module(x))
    assert module(x[:0]).shape == (0, 33, dim)


@each_map
def test_derivatives_to_the_second_order(call):
    x = torch.randn(2, 24, dtype=torch.float64, requires_grad=True)
    options = {"fast_mode": True}
    assert torch.autograd.gradcheck(
        call, x, check_forward_ad=True, check_batched_forward_grad=True, **options
    )
    assert torch.autograd.gradgradcheck(
        lambda x: call(x).sin(), x, check_fwd_over_rev=True, **options
    )


def test_complex_gradients():
    x = torch.randn(24, dtype=torch.complex128, requires_grad=True)
    assert torch.autograd.gradcheck(lambda x: ops.fwht(x.conj(), factor=12), x, fast_mode=True)


@each_map
def test_function_transforms(call):
    matrix, x = matrix_of(call), torch.randn(3, 24, 5, dtype=torch.float64)
    vector = x[0, :, 0]
    close = torch.testing.assert_close
    close(torch.vmap(call, 2)(x), x.permute(2, 0, 1) @ matrix)
    close(torch.vmap(torch.vmap(call, 1))(x), x.mT @ matrix)
    close(torch.func.jacrev(call)(vector), matrix.T)
    close(torch.func.jacfwd(call)(vector), matrix.T)

    def loss(x):
        return (call(x) ** 3).sum() / 6

    close(torch.func.hessian(loss)(vector), matrix * call(vector) @ matrix.T)
    gradients = call(x[0].T) ** 2 / 2 @ matrix.T
    close(torch.vmap(torch.func.grad(loss))(x[0].T), gradients)
    close(torch.func.grad(lambda x: torch.vmap(loss)(x).sum())(x[0].T), gradients)


@each_map
def test_autocast_keeps_the_inputs_type(call):
    layer, x = torch.nn.Linear(24, 24), torch.randn(5, 24)
    with torch.autocast("cpu", torch.bfloat16):
        assert call(x).dtype == torch.float32
        y = call(layer(x))
    assert y.dtype == torch.bfloat16
    y.sum().backward()
    expected = 5 * matrix_of(call).sum(1).float()
    torch.testing.assert_close(layer.bias.grad, expected, rtol=0.02, atol=1e-4)


class Model(torch.nn.Module):
    def __init__(self):
        super().__init__()
        self.layer, self.rotation = torch.nn.Linear(24, 24), ROTATION
        self.register_buffer("matrix", MATRIX.float())

    def forward(self, x):
        x = ops.fwht(self.rotation(self.layer(x)), norm="ortho", factor=12).tanh()
        x = ops.ifwht(x.T, 0, factor=self.matrix).T
        return self.rotation.invert(ops.fwht(x, block=8))


def test_a_full_graph_compiles_once_for_all_batch_sizes():
    model = Model()
    compiled = torch.compile(model, fullgraph=True, dynamic=True, backend="aot_eager")
    for rows, stance in [(5, "default"), (9, "fail_on_recompile")]:
        x = torch.randn(rows, 24, requires_grad=True)
        with torch.compiler.set_stance(stance):
            results = compiled(x), model(x)
        torch.testing.assert_close(*results)
        torch.testing.assert_close(*(torch.autograd.grad(y.sin().sum(), x) for y in results))


def test_compiled_function_transforms_keep_their_derivatives():
    call, x, tangent = MAPS["order"], torch.randn(24), torch.randn(24)

    def derivatives(x):
        return torch.func.jvp(call, (x,), (tangent,))[1], torch.func.vjp(call, x)[1](tangent)

    compiled = torch.compile(derivatives, fullgraph=True, backend="aot_eager")
    torch.testing.assert_close(compiled(x), derivatives(x))


def test_symbolic_tracing():
    model, x = Model(), torch.randn(3, 24)
    assert torch.equal(torch.fx.symbolic_trace(model)(x), model(x))


@pytest.mark.parametrize("strict", [False, True])
def test_an_exported_program_is_saved_and_runs(strict):
    model, x, file = Model(), torch.randn(9, 24), io.BytesIO()
    shapes = ({0: torch.export.Dim("batch")},)
    program = torch.export.export(model, (x[:4],), dynamic_shapes=shapes, strict=strict)
    torch.export.save(program, file)
    file.seek(0)
    x.requires_grad_()
    results = torch.export.load(file).module()(x), model(x)
    assert torch.equal(*results)
    assert torch.equal(*(torch.autograd.grad(y.sin().sum(), x)[0] for y in results))


def test_the_registrations_pass_torchs_own_checks():
    x = torch.randn(24, 3, requires_grad=True).T
    torch.library.opcheck(torch.ops.assocmem.hadamard, (x, 1, False, 1, None, None, MATRIX))
    torch.library.opcheck(torch.ops.assocmem.rotate, (x, 1, True, 12, -3))


def test_a_factor_in_an_array_ignores_the_default_device():
    x, matrix = torch.arange(24.0), MATRIX.numpy()
    with torch.device("meta"):
        result = ops.fwht(x, factor=matrix)
    assert torch.equal(result, ops.fwht(x, factor=MATRIX))


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda: ops.fwht(torch.ones(8, device="meta")), ValueError, "CPU, got .* device 'meta'"),
        (lambda: ROTATION(torch.ones(24, device="meta")), ValueError, "must be on the CPU"),
        (
            lambda: ops.fwht(torch.ones(12), factor=MATRIX.to("meta")),
            ValueError,
            "factor must be on",
        ),
        (lambda: ops.fwht(np.ones(8)), TypeError, "must be a tensor"),
        (lambda: ops.fwht(torch.arange(8)), TypeError, "got torch.int64"),
        (lambda: ops.fwht(torch.eye(8).to_sparse()), TypeError, "dense"),
        (lambda: ops.fwht(torch.ones(8), 1), IndexError, "dim must be"),
        (lambda: ops.fwht(torch.ones(8), norm="unit"), ValueError, "norm must be"),
        (lambda: ops.fwht(torch.ones(768)), ValueError, "factor=12 fits"),
        (lambda: ops.fwht(torch.ones(8), block=3), ValueError, "block must divide"),
        (lambda: ops.fwht(torch.ones(4), factor=torch.ones(4, 4)), ValueError, "not orthogonal"),
        (lambda: ROTATION.invert(torch.ones(12)), ValueError, "y must have a last dimension"),
        (lambda: ops.Rotation(8, block=3), ValueError, "block must divide dim"),
    ],
)
def test_refusals(call, error, message):
    with pytest.raises(error, match=message):
        call()


def test_without_torch_the_error_names_the_extra():
    code = """
        import sys
        sys.modules["torch"] = None
        try:
            import assocmem.torch
        except ImportError as error:
            print(error)
    """
    assert "assocmem[torch]" in run_code(code)
