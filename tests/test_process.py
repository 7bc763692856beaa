"""Every model beside signal handlers, other threads, forks and the interpreter's exit."""

import os
import signal
import textwrap
import threading
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import assocmem as am
from assocmem._runtime import Lock
from support import run_code

# Each makes `model` and `change`, one long call that changes it.
MODELS = {
    "Memory": """
        model, keys = am.Memory(am.ExactHash(2**14), 8), np.arange(20_000)
        change = lambda: model.store(keys, np.ones(8))
    """,
    "RidgeMemory": """
        model, keys = am.RidgeMemory(am.SignHash(16, 1024)), rng.normal(size=(30_000, 16))
        change = lambda: model.store(keys, keys[:, 0])
    """,
    "BloomFilter": """
        model, keys = am.BloomFilter.for_capacity(10**6, 0.01), np.arange(3 * 10**6)
        change = lambda: model.add(keys)
    """,
    "Lernmatrix": """
        model, keys = am.Lernmatrix(1024, 1024), rng.random((3000, 1024)) < 0.1
        change = lambda: model.store(keys, keys)
    """,
    "MassGraph": """
        model, ends = am.MassGraph(), rng.integers(0, 1000, 300_000)
        change = lambda: model.add_edges(ends, ends[::-1] + 1000)
    """,
    "VectorMemory": """
        model, vectors = am.VectorMemory(64), rng.normal(size=(50_000, 64))
        change = lambda: model.store(np.arange(50_000), vectors)
    """,
    "MatrixMemory": """
        model, x = am.projection.MatrixMemory(32, 32, 32), rng.normal(size=(5000, 32))
        change = lambda: model.store(x, x, x)
    """,
    "ContextMemory": """
        model, x = am.projection.ContextMemory(256, 256), rng.normal(size=(5000, 256))
        change = lambda: model.store(x, x)
    """,
}
each_model = pytest.mark.parametrize("name", MODELS)
posix_only = pytest.mark.skipif(os.name != "posix", reason="needs signals and fork")


def run_with(name, code):
    start = "import os, pickle, signal, threading, time\nrng = np.random.default_rng(0)\n"
    return run_code(start + textwrap.dedent(MODELS[name]) + textwrap.dedent(code))


@posix_only
@each_model
def test_saving_from_a_signal_handler_works_or_raises_and_harms_nothing(name):
    code = """
        blank, handled = pickle.dumps(model), []

        def checkpoint(*_):
            try:
                handled.append(len(pickle.dumps(pickle.loads(pickle.dumps(model)))))
            except RuntimeError as error:
                handled.append(str(error))
            if len(handled) < 5:
                signal.setitimer(signal.ITIMER_REAL, 0.003)

        signal.signal(signal.SIGALRM, checkpoint)
        signal.setitimer(signal.ITIMER_REAL, 0.003)
        changes = 0
        while len(handled) < 5:
            change()
            changes += 1
        disturbed, model = model, pickle.loads(blank)
        for _ in range(changes):
            change()
        assert pickle.dumps(disturbed) == pickle.dumps(model)
        print(all(isinstance(x, int) or "signal handler" in x for x in handled))
    """
    assert run_with(name, code) == "True\n"


BUSY = """
        def work():
            while True:
                change()
                started.set()

        started = threading.Event()
        threading.Thread(target=work, daemon=True).start()
        started.wait()
"""


@posix_only
@each_model
def test_a_child_forked_during_a_change_works_or_raises_and_exit_is_clean(name):
    code = """
        for _ in range(3):
            time.sleep(0.005)
            if os.fork() == 0:
                signal.alarm(60)
                try:
                    change()
                    pickle.loads(pickle.dumps(model))
                except RuntimeError as error:
                    os._exit("forked" not in str(error))
                os._exit(0)
            print(os.wait()[1])
    """
    assert run_with(name, BUSY + code).split() == ["0"] * 3


@posix_only
def test_a_child_forked_during_a_read_can_write():
    code = """
        change = lambda: model.recall(keys)
    """
    code += BUSY
    code += """
        time.sleep(0.005)
        if os.fork() == 0:
            model.store("new", np.ones(8))
            os._exit(0)
        print(os.wait()[1])
    """
    assert run_with("Memory", code) == "0\n"


def test_exit_while_daemon_threads_are_in_the_core():
    code = """
        def fit():
            while True:
                am.Memory(am.ExactHash(512)).fit(range(400), range(400), progress=True)

        threading.Thread(target=fit, daemon=True).start()
        change = lambda: am.fwht(np.ones((64, 1024), np.float32))
    """
    assert run_with("Memory", code + BUSY + "        print('done')") == "done\n"


@pytest.mark.parametrize("crowd", ["readers", "writers"])
def test_a_crowd_starves_nobody(crowd):
    memory, keys, served = am.Memory(am.ExactHash(4096), 8), np.arange(10_000), threading.Event()
    calls = [lambda: memory.recall(keys), lambda: memory.store(keys, np.ones(8))]
    busy, lone = calls if crowd == "readers" else calls[::-1]
    started = threading.Barrier(5)

    def work(_):
        started.wait()
        for _ in range(500):
            if served.is_set():
                return True
            busy()
        return False

    with ThreadPoolExecutor(4) as pool:
        ended_early = pool.map(work, range(4))
        started.wait()
        for _ in range(3):
            lone()
        served.set()
        assert all(ended_early)


@posix_only
def test_ctrl_c_ends_the_wait_for_a_lock_and_leaves_it_usable():
    lock, held, finish = Lock(), threading.Event(), threading.Event()

    def hold():
        with lock:
            held.set()
            finish.wait()

    def wait():
        signal.setitimer(signal.ITIMER_REAL, 0.05)
        with lock:
            pass

    threading.Thread(target=hold).start()
    held.wait()
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            wait()
    finally:
        signal.signal(signal.SIGALRM, before)
        finish.set()
    with lock, pytest.raises(RuntimeError, match="signal handler"), lock:
        pass


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_codes_ignore_the_callers_denormal_mode(rng, dtype):
    torch = pytest.importorskip("torch")
    keys = (rng.uniform(-1, 1, (500, 256)) * np.finfo(dtype).tiny).astype(dtype)
    hashes = [am.SignHash(256, 1024), am.ExactHash(64)]
    before = [hash.bits(keys) for hash in hashes]
    torch.set_flush_denormal(True)
    try:
        after = [hash.bits(keys) for hash in hashes]
        assert np.float32(1e-20) * np.float32(1e-20) == 0  # the caller's mode is back
    finally:
        torch.set_flush_denormal(False)
    assert all(map(np.array_equal, before, after))
