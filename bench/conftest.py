"""Fixtures of the benchmarks.

A suite is a page under docs/performance/, a test function is a table, and each of its cases is a
row. Their docstrings give the heading and the method, and a case's parameters its first columns.
The `peer` mark names the peer in the summary, docs/performance.md.
"""

import os

# Idle OpenBLAS threads spin for 2**24 cycles, not 2**28, or they would run on into our turn.
os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "24")

import inspect
from pathlib import Path

import numpy as np
import pytest
from threadpoolctl import threadpool_limits

import assocmem as am
from measuring import Row


def pytest_addoption(parser):
    parser.addoption("--data", type=Path, help="folder with the real data sets")
    parser.addoption("--large", action="store_true", help="also run the cases that take minutes")


def pytest_runtest_setup(item):
    if item.get_closest_marker("large") and not item.config.getoption("--large"):
        pytest.skip("needs --large")


@pytest.fixture
def data_file(request):
    """Find a file under --data, or skip the case."""

    def find(name):
        folder = request.config.getoption("--data")
        if folder is None or not (folder / name).exists():
            pytest.skip(f"needs {name} under --data")
        return folder / name

    return find


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.fixture(params=sorted({1, len(os.sched_getaffinity(0))}))
def threads(request):
    """Run the case on one thread and on all. Without this fixture it runs on one."""
    return request.param


@pytest.fixture
def row(benchmark, request):
    parameters = request.node.callspec.params if hasattr(request.node, "callspec") else {}
    peer = request.node.get_closest_marker("peer")
    benchmark.extra_info.update(
        peer=peer.args[0] if peer else "",
        section=inspect.getdoc(request.module),
        table=inspect.getdoc(request.function),
        columns={name: getattr(value, "__name__", value) for name, value in parameters.items()},
    )
    count = parameters.get("threads", 1)
    am.set_num_threads(count)
    with threadpool_limits(count):
        yield Row(benchmark, count)


def pytest_terminal_summary(terminalreporter, config):
    for case in config._benchmarksession.benchmarks:
        columns = case.extra_info["columns"]
        cells = [f"{k}={v:.3g}" if isinstance(v, float) else f"{k}={v}" for k, v in columns.items()]
        terminalreporter.line(f"{case.name.split('[')[0]}: {'  '.join(cells)}")
