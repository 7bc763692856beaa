"""PyTorch operators

`assocmem.torch` on one thread, into new tensors. The peer is PyTorch's product with the same
matrix, in the same type. The limit is `x.clone()`. From 32 MB up, PyTorch's new tensors spend most
of their time in page faults, and ours ask for huge pages.
"""

import pytest
import torch

import assocmem.torch

pytestmark = pytest.mark.peer("PyTorch product")


@pytest.fixture(autouse=True)
def one_thread():
    before = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(before)


def race(row, call, dtype, tokens, width, block):
    """Race `call` on `tokens` rows against the product of each run of `block` with its matrix."""
    dtype = getattr(torch, dtype)
    x = torch.randn(min(tokens, 64), width, generator=torch.Generator().manual_seed(0)).to(dtype)
    x = x.repeat(tokens // len(x), 1)
    matrix = call(torch.eye(block, width))[:, :block].to(dtype).contiguous()

    def peer():
        return (x.view(-1, block) @ matrix).view(x.shape)

    torch.testing.assert_close(call(x)[:64], peer()[:64], atol=0.05, rtol=0.02)
    row.race(lambda: call(x), peer, limit=x.clone)


@pytest.mark.parametrize("block", [32, 64, 128, 256])
@pytest.mark.parametrize(
    ("dtype", "tokens"), [("bfloat16", 1), ("bfloat16", 512), ("bfloat16", 4096), ("float16", 16)]
)
def test_blocks(row, dtype, tokens, block):
    """Half precision, in blocks

    `fwht(x, block=block, norm="ortho")` on rows of 4,096. On a CPU with bfloat16 instructions
    PyTorch uses them. Without float16 instructions its product is very slow, so that case is small.
    """
    race(
        row, lambda x: assocmem.torch.fwht(x, norm="ortho", block=block), dtype, tokens, 4096, block
    )


@pytest.mark.parametrize("call", ["factor", "Rotation"])
@pytest.mark.parametrize("dtype", ["bfloat16", "float32"])
@pytest.mark.parametrize(("width", "factor"), [(768, 12), (3584, 28)])
def test_whole_rows(row, width, factor, dtype, call):
    """Whole rows of a model's width

    `fwht(x, factor=factor, norm="ortho")` and `Rotation` on 64 rows.
    """

    def transform(x):
        return assocmem.torch.fwht(x, norm="ortho", factor=factor)

    chosen = transform if call == "factor" else assocmem.torch.Rotation(width)
    race(row, chosen, dtype, 64, width, width)
