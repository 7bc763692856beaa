"""The installed build beside PyTorch, faiss, scikit-learn and numba."""

import re
import tracemalloc

import numpy as np
import pytest
import torch
from numpy.testing import assert_array_equal

import assocmem as am
from support import run_example, run_python

NEIGHBOURS = "import torch, faiss, sklearn.cluster"

WORK_THEN_FORK = """
import multiprocessing, numpy as np

am.set_num_threads(2)
x = np.random.RandomState(0).randn(4096, 256).astype(np.float32)

def work(_):
    try:
        am.Memory(am.ExactHash(8)).store(1, np.nan)
    except ValueError:  # a C++ exception, among the C++ libraries of all four packages
        return float(am.fwht(x).sum() + am.SignHash(256, 512).bits(x).sum())

expected = work(0)
torch.from_numpy(x).exp().sum()
faiss.knn(x[:64], x, 1)
sklearn.cluster.KMeans(2, n_init=1, max_iter=2).fit(x)
with multiprocessing.get_context("fork").Pool(2) as pool:
    assert pool.map_async(work, range(4)).get(60) == [expected] * 4
print(work(0) == expected is not None)
"""


@pytest.mark.parametrize("order", [1, -1])
def test_importing_in_either_order_and_forking(order):
    imports = "\n".join(["import assocmem as am", NEIGHBOURS][::order])
    assert run_python("-c", imports + WORK_THEN_FORK) == "True\n"


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64])
@pytest.mark.parametrize("call", [am.fwht, am.ifwht, am.Rotation(1024).apply])
def test_tensors_are_read_and_written_without_a_copy(call, dtype):
    x = torch.randn(512, 1024, dtype=dtype, generator=torch.Generator().manual_seed(0))
    out, expected = torch.empty_like(x), call(np.array(x.tolist(), x.numpy().dtype))
    tracemalloc.start()
    try:
        assert call(x, out=out) is out
        assert call(x, out=x) is x
        assert tracemalloc.get_traced_memory()[1] < x.nbytes / 20
    finally:
        tracemalloc.stop()
    assert_array_equal(out.numpy(), expected)
    assert_array_equal(x.numpy(), expected)


def test_the_numba_example_learns(tmp_path):
    output = run_example("numba_backend.py", cwd=tmp_path)
    first, last = map(float, re.findall(r"\d\.\d+", output))
    assert last < first / 5
