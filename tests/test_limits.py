"""What holds for the whole library: Ctrl-C, absurd sizes and leaks."""

import signal

import numpy as np
import pytest
from numpy.testing import assert_array_equal

import assocmem as am
from support import needs_plain_allocator, run_code


def interrupt(call):
    """Press Ctrl-C once `call` has looked for signals three times, and require that it ends."""
    looks = 0

    def look(*_):
        nonlocal looks
        looks += 1
        if looks == 3:
            raise KeyboardInterrupt

    before = signal.signal(signal.SIGALRM, look)
    signal.setitimer(signal.ITIMER_REAL, 0.05, 0.05)
    try:
        with pytest.raises(KeyboardInterrupt):
            call()
    finally:
        signal.setitimer(signal.ITIMER_REAL, 0)
        signal.signal(signal.SIGALRM, before)


def ones(*shape):
    return np.broadcast_to(np.float32(1), shape)


LONG_CALLS = {
    "bits": lambda: am.SignHash(2**16, 8).bits(ones(10**7, 2**16)),
    "entries": lambda: am.TopHash(8, 2**20, 1).entries(ones(10**6, 8)),
    "recall": lambda: am.Memory(am.SignHash(8, 2**20)).recall(ones(10**7, 8)),
    "store": lambda: am.Memory(am.ExactHash(2**16), 16).store(np.arange(10**6), ones(10**6, 16)),
    "add": lambda: am.BloomFilter(am.TopHash(8, 2**20, 1)).add(ones(10**6, 8)),
    "score": lambda: am.BloomFilter(am.TopHash(8, 2**20, 1)).score(ones(10**6, 8)),
    "Lernmatrix": lambda: am.Lernmatrix(2**12, 2**12).store(ones(10**5, 2**12), ones(10**5, 2**12)),
}


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
class TestCtrlC:
    @pytest.mark.parametrize("name", LONG_CALLS)
    def test_it_ends_a_long_call(self, name):
        interrupt(LONG_CALLS[name])

    @pytest.mark.parametrize("active", [None, 64])
    def test_an_interrupted_fit_changes_nothing(self, rng, active):
        memory = am.Memory(am.ExactHash(8000, active=active), 64)
        memory.store(1, np.ones(64))
        before, values = memory.weights.copy(), rng.random((8000, 64))
        interrupt(lambda: memory.fit(np.arange(8000), values, max_iter=10**9))
        assert_array_equal(memory.weights, before)
        assert memory.fit(2, np.ones(64)).converged


ABSURD = """
am.fwht([1.0], n=2**40)
am.Rotation(10**15)
am.ExactHash(10**15)
am.SignHash(10**9, 10**9)
am.ExactHash(2**40, active=8).encode(range(100))
am.Memory(am.ExactHash(2**30, active=8), 4)
am.Memory(am.ExactHash(2**20), 10**6)
am.Memory(am.ExactHash(2**20)).fit(np.arange(10**6), np.zeros(10**6))
am.BloomFilter.for_capacity(10**11, 0.01)
am.Lernmatrix(10**6, 10**6)
am.RidgeMemory(am.ExactHash(10**5))
am.ErrorCorrectingMemory(am.BucketHash(8, 256, 22)).fit(np.eye(8), range(8))
am.Codebook.random(["a"], 10**12)
am.projection.MatrixMemory(10**4, 10**4, 10**4)
am.projection.ContextMemory(10**6, 10**6)
am.tpr.Space(["a"], ["r"], filler_dim=10**12)
am.tpr.Grammar("S -> S S | a", size=10**6)
"""


@needs_plain_allocator
def test_absurd_sizes_are_refused_under_a_cap_of_4_gb():
    code = f"""
        import resource
        resource.setrlimit(resource.RLIMIT_AS, (2**32, 2**32))
        for line in {ABSURD.strip().splitlines()!r}:
            try:
                eval(line)
                print("accepted:", line)
            except (ValueError, MemoryError, OverflowError) as error:
                if len(str(error)) < 20:
                    print("unclear:", line, error)
        print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])
    """
    *faults, peak_kilobytes = run_code(code, OPENBLAS_NUM_THREADS="1").splitlines()
    assert faults == []
    assert int(peak_kilobytes) < 300_000


@needs_plain_allocator
def test_a_million_calls_leak_nothing():
    code = """
        import contextlib
        x, rotation, graph = np.ones(8), am.Rotation(8), am.MassGraph(max_edges=4)
        dense, tiles = am.Memory(am.ExactHash(64)), am.Memory(am.TileHash([1.0], 64), 2)
        bloom = am.BloomFilter.for_capacity(9, 0.1)

        def resident_pages_after(rounds):
            for i in range(rounds):
                name = f"é{i}"
                am.fwht(x), rotation.apply(x), dense.hash.bits([name, 2**63 + i])
                dense.store(name, 0.5), dense.recall(name), bloom.add(name), name in bloom
                tiles.recall([i + 0.5]), graph.add_edge(name, i)
                with contextlib.suppress(ValueError):
                    tiles.store([0.5], [1.0, np.nan])
            return int(open("/proc/self/statm").read().split()[1])

        print(-resident_pages_after(2000) + resident_pages_after(100_000))
    """
    assert int(run_code(code)) < 200  # 16 bytes a round would be 400 pages
