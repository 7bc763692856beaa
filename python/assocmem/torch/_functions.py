"""The public calls. `torch.compile` traces them, so lengths are checked inside the operators."""

from __future__ import annotations

import numbers
from typing import Any

import numpy as np
import torch
from torch import Tensor

from assocmem import transform
from assocmem._inputs.scalars import check_int
from assocmem.torch import _operators
from assocmem.transform._hadamard import Norm, norm_power

_REALS = (torch.float32, torch.bfloat16, torch.float16, torch.float64)
_NUMBERS = (*_REALS, torch.complex64, torch.complex128)


def fwht(
    x: Tensor,
    dim: int = -1,
    norm: Norm = "backward",
    block: int | None = None,
    factor: Any = None,
) -> Tensor:
    """Return the Walsh-Hadamard transform of `x` along one dimension, as `assocmem.fwht` does.

    Parameters
    ----------
    x : Tensor
        Floating-point or complex numbers on the CPU, of any shape and strides.
    dim : int
        The dimension to transform.
    norm : {"backward", "ortho", "forward"}
        The direction that is divided by the length n. "ortho" divides both by sqrt(n).
    block : int, optional
        Transforms each run of `block` numbers by itself, and takes the place of n.
    factor : int, Tensor or array_like, optional
        For an n of m times a power of two: the order m of a Hadamard matrix to build, or such a
        matrix H itself, which gets no gradient. The transform is then ``kron(H, H_(n/m))``.

    Returns
    -------
    Tensor
        Contiguous, with the shape and type of `x`, also under autocast. float16 and bfloat16 are
        computed in float32 and rounded once.

    Examples
    --------
    >>> import torch, assocmem.torch
    >>> assocmem.torch.fwht(torch.tensor([1, 2, 3, 4], dtype=torch.bfloat16), block=2)
    tensor([ 3., -1.,  7., -1.], dtype=torch.bfloat16)
    """
    return _transform(x, dim, False, norm_power(norm), block, factor)


def ifwht(
    x: Tensor,
    dim: int = -1,
    norm: Norm = "backward",
    block: int | None = None,
    factor: Any = None,
) -> Tensor:
    """Return the inverse of `fwht` with the same arguments.

    Examples
    --------
    >>> import torch, assocmem.torch
    >>> x = torch.randn(5, 3584)
    >>> y = assocmem.torch.fwht(x, factor=28)
    >>> torch.allclose(assocmem.torch.ifwht(y, factor=28), x, atol=1e-5)
    True
    """
    return _transform(x, dim, True, 2 - norm_power(norm), block, factor)


class Rotation(torch.nn.Module):
    """The map of `assocmem.Rotation` along the last dimension, as a module without parameters.

    Its three arguments define it, so it adds nothing to a ``state_dict``.

    Parameters
    ----------
    dim : int
        The length of the vectors, from 1 to 2**26.
    seed : int
        Picks the rotation.
    block : int, optional
        A divisor of `dim`. Each run of `block` numbers is then rotated by itself.

    Examples
    --------
    >>> import torch, assocmem.torch
    >>> rotation, x = assocmem.torch.Rotation(768, seed=1), torch.randn(5, 768)
    >>> torch.allclose(rotation.invert(rotation(x)), x, atol=1e-5)
    True
    """

    def __init__(self, dim: int, seed: int = 0, block: int | None = None) -> None:
        super().__init__()
        checked = transform.Rotation(dim, seed=seed, block=block)
        self._dim, self._seed, self._block = checked.dim, checked.seed, checked.block

    @property
    def dim(self) -> int:
        """The length of the vectors."""
        return self._dim

    @property
    def seed(self) -> int:
        """The seed that picked the rotation."""
        return self._seed

    @property
    def block(self) -> int | None:
        """The length of the runs that are rotated separately, or None."""
        return self._block

    def forward(self, x: Tensor) -> Tensor:
        """Return ``x @ Q.T`` in the type of `x`, where Q is this rotation's matrix."""
        return _rotate(x, self._dim, self._seed, self._block, False)

    def invert(self, y: Tensor) -> Tensor:
        """Return ``y @ Q``, which undoes the rotation."""
        return _rotate(y, self._dim, self._seed, self._block, True)

    def extra_repr(self) -> str:
        return f"dim={self._dim}, seed={self._seed}, block={self._block}"


@torch.fx.wrap
def _rotate(x: Tensor, dim: int, seed: int, block: int | None, transposed: bool) -> Tensor:
    name = "y" if transposed else "x"
    _check_tensor(x, name, _REALS)
    if x.ndim == 0 or x.shape[-1] != dim:
        raise ValueError(
            f"{name} must have a last dimension of length {dim}, got shape {tuple(x.shape)}"
        )
    signed_seed = seed - 2**64 if seed >= 2**63 else seed
    block = dim if block is None else block
    return _operators.call("rotate", x, x.ndim - 1, transposed, block, signed_seed)


@torch.fx.wrap
def _transform(
    x: Tensor, dim: int, transposed: bool, power: int, block: int | None, factor: Any
) -> Tensor:
    _check_tensor(x, "x", _NUMBERS)
    dim = check_int(dim, "dim", minimum=-(2**63))
    if not -x.ndim <= dim < x.ndim:
        raise IndexError(f"dim must be a dimension of x, which has {x.ndim}, got {dim}")
    block = None if block is None else check_int(block, "block")
    order = matrix = None
    if isinstance(factor, (numbers.Number, str)):
        order = check_int(factor, "factor")
    elif factor is not None:
        if not isinstance(factor, Tensor):
            factor = torch.as_tensor(np.array(factor), device="cpu")
        matrix = factor.detach()
        _check_device(matrix, "factor")
    arguments = (dim % x.ndim, transposed, power, block, order, matrix)
    return _operators.call("hadamard", x, *arguments)


def _check_tensor(x: Tensor, name: str, dtypes: tuple[torch.dtype, ...]) -> None:
    if not isinstance(x, Tensor):
        raise TypeError(f"{name} must be a tensor, got {type(x).__name__}")
    _check_device(x, name)
    if x.dtype not in dtypes:
        names = ", ".join([str(dtype).removeprefix("torch.") for dtype in dtypes])
        raise TypeError(f"{name} must have one of the dtypes {names}, got {x.dtype}")
    if x.layout != torch.strided or x.is_nested:
        raise TypeError(f"{name} must be a dense tensor, got a sparse or nested one")


def _check_device(x: Tensor, name: str) -> None:
    if not x.is_cpu:
        raise ValueError(
            f"{name} must be on the CPU, got a tensor on device '{x.device}': "
            f"assocmem has no kernels for it, so pass {name}.cpu()"
        )
