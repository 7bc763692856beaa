import signal
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

import assocmem as am


def test_eight_threads_lose_no_update():
    graph = am.MassGraph(max_edges=500)
    graph.add_node("hub")

    def work(thread):
        forgotten = 0
        for start in range(1000 * thread, 1000 * (thread + 1), 20):
            forgotten += len(graph.add_edge("hub", start)[0])
            forgotten += len(graph.add_edges(["hub"] * 19, range(start + 1, start + 20))[0])
            assert len(graph.recall("hub", 3)) == 3
        return forgotten

    with ThreadPoolExecutor(8) as pool:
        assert sum(pool.map(work, range(8))) == 7500
    assert (graph.phase, graph.num_edges, graph.num_nodes) == (8000, 500, 501)
    assert graph.mass("hub") == 2 + 8000


@pytest.fixture
def alarm():
    """Give the test a function that runs a signal handler a moment later."""
    before = signal.getsignal(signal.SIGALRM)

    def arm(handler):
        signal.signal(signal.SIGALRM, handler)
        signal.setitimer(signal.ITIMER_REAL, 0.05)

    yield arm
    signal.setitimer(signal.ITIMER_REAL, 0)
    signal.signal(signal.SIGALRM, before)


def test_an_interrupted_batch_can_be_resumed(rng, alarm):
    us, vs = rng.integers(0, 500, 3_000_000), rng.integers(500, 1000, 3_000_000)
    graph, expected = am.MassGraph(max_edges=2000), am.MassGraph(max_edges=2000)
    alarm(signal.default_int_handler)
    with pytest.raises(KeyboardInterrupt):
        graph.add_edges(us, vs, 2.0)
    done = graph.phase
    assert done < len(us)
    graph.add_edges(us[done : done + 99], vs[done : done + 99], 2.0)
    expected.add_edges(us[: done + 99], vs[: done + 99], 2.0)
    np.testing.assert_array_equal(graph.edges(), expected.edges())


def test_a_handler_that_uses_the_busy_graph_ends_the_call(alarm):
    graph = am.MassGraph()
    graph.add_edges(np.arange(50_000), np.arange(1, 50_001))
    alarm(lambda *_: graph.phase)
    with pytest.raises(RuntimeError, match="signal handler"):
        graph.recall(0, 10_000, restart=1e-4, tol=1e-30)
    assert graph.recall(0, 1)[0][0] == 1
