"""The operators `assocmem::hadamard` and `assocmem::rotate`, and the rules that they share.

Both are linear maps along one dimension, with the arguments ``(x, dim, transposed, *rest)``. So
the gradient is the same operator with `transposed` negated, and the tangent is the operator itself.
Any tensors in `rest` come last, and get no gradient.
"""

import functools
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

from assocmem import _core
from assocmem._inputs.arrays import BFLOAT16, Array
from assocmem.transform._lengths import plan

_library = torch.library.Library("assocmem", "DEF")


def _as_array(x: Tensor) -> Array:
    x = x.detach() if x.requires_grad else x
    array: Array = (x.view(torch.int16) if x.dtype is torch.bfloat16 else x).numpy()
    return array.view(BFLOAT16) if x.dtype is torch.bfloat16 else array


def _empty_result(x: Tensor, *_: Any) -> Tensor:
    return torch.empty_like(x, memory_format=torch.contiguous_format)


def _new_result(x: Tensor) -> tuple[Tensor, Array]:
    result = _empty_result(x)
    array = _as_array(result)
    _core.advise_huge_pages(array)  # as NumPy does: the page faults would outlast the transform
    return result, array


def _hadamard(
    x: Tensor,
    dim: int,
    transposed: bool,
    power: int,
    block: int | None,
    order: int | None,
    matrix: Tensor | None,
) -> Tensor:
    factor = order if matrix is None else _as_array(matrix)
    block, native = plan(x.shape[dim], block, factor, transposed, "the length of the dimension")
    result, array = _new_result(x)
    _core.transform_strided(_as_array(x), array, dim, block, native, power, 0)
    return result


# Operators take no objects, so the tables of signs are kept here.
_rotation_of = functools.lru_cache(maxsize=256)(_core.Rotation)


def _rotate(x: Tensor, dim: int, transposed: bool, block: int, signed_seed: int) -> Tensor:
    result, array = _new_result(x)
    rotation = _rotation_of(x.shape[dim], signed_seed % 2**64, block)
    rotation.rotate_strided(_as_array(x), array, dim, not transposed)
    return result


@torch.compiler.allow_in_graph  # The compiler's front end would drop the Function's tangents.
def call(name: str, x: Tensor, *arguments: Any) -> Tensor:
    """Call an operator, by way of `_LinearMap` if anything may differentiate it."""
    if (
        x.requires_grad
        or torch.func.debug_unwrap(x, recurse=False) is not x
        or forward_ad.unpack_dual(x).tangent is not None
    ):
        return _LinearMap.apply(name, x, *arguments)
    # A Function costs more than the transform of one token's activations.
    return _OPERATORS[name](x, *arguments)


def _save(name: str, ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
    _, ctx.dim, ctx.transposed, *rest = inputs
    ctx.operator_name = name
    ctx.constants = [argument for argument in rest if not isinstance(argument, Tensor)]
    tensors = rest[len(ctx.constants) :]
    ctx.save_for_backward(*tensors)
    ctx.save_for_forward(*tensors)


def _backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
    arguments = (ctx.dim, not ctx.transposed, *ctx.constants, *ctx.saved_tensors)
    return call(ctx.operator_name, gradient, *arguments), *[None] * len(arguments)


class _LinearMap(torch.autograd.Function):
    """Adds what an operator's own autograd rule lacks: `torch.func.grad` and forward mode."""

    generate_vmap_rule = True

    @staticmethod
    def forward(name: str, *arguments: Any) -> Tensor:
        return _OPERATORS[name](*arguments)

    @staticmethod
    def setup_context(ctx: Any, inputs: tuple[Any, ...], output: Tensor) -> None:
        _save(inputs[0], ctx, inputs[1:], output)

    @staticmethod
    def backward(ctx: Any, gradient: Tensor) -> tuple[Tensor | None, ...]:
        return None, *_backward(ctx, gradient)

    @staticmethod
    def jvp(ctx: Any, _: None, tangent: Tensor, *constants: Any) -> Tensor:
        arguments = (ctx.dim, ctx.transposed, *ctx.constants, *ctx.saved_tensors)
        return _LinearMap.apply(ctx.operator_name, tangent, *arguments)


def _batched(
    operator: Any, _: Any, in_dims: tuple[int | None, ...], x: Tensor, dim: int, *rest: Any
) -> tuple[Tensor, int]:
    batch, *others = in_dims
    if any(other is not None for other in others):
        raise ValueError("vmap can map over x, but not over factor")
    return operator(x.movedim(batch, 0), dim + 1, *rest), 0


def _register(name: str, kernel: Any, rest: str) -> Any:
    _library.define(f"{name}(Tensor x, int dim, bool transposed, {rest}) -> Tensor")
    _library.impl(name, kernel, "CPU")
    operator = getattr(torch.ops.assocmem, name).default
    save = functools.partial(_save, name)
    torch.library.register_fake(operator, _empty_result, lib=_library)
    torch.library.register_autograd(operator, _backward, setup_context=save, lib=_library)
    torch.library.register_vmap(operator, functools.partial(_batched, operator), lib=_library)
    return operator


_OPERATORS = {
    name: _register(name, kernel, rest)
    for name, kernel, rest in [
        ("hadamard", _hadamard, "int power, SymInt? block, SymInt? order, Tensor? matrix"),
        ("rotate", _rotate, "SymInt block, SymInt signed_seed"),
    ]
}
