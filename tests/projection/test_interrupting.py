import signal
import threading

import numpy as np
import pytest

from assocmem import tpr
from assocmem._interruptible import interruptibly
from assocmem.projection import Subspace


def network_on_similar_codes(_):
    grammar = tpr.Grammar("S -> " + " | ".join(f"w{i}" for i in range(450)), size=1)
    space = tpr.Space(grammar.fillers, grammar.roles, filler_similarity=0.1)
    return tpr.Network(grammar, space=space)


@pytest.mark.skipif(not hasattr(signal, "setitimer"), reason="needs interval timers")
@pytest.mark.parametrize("call", [Subspace, network_on_similar_codes])
def test_ctrl_c_does_not_wait_for_a_factorisation(call, monkeypatch):
    interrupted, threads = threading.Event(), []

    def endless(_):
        threads.append(threading.current_thread())
        signal.setitimer(signal.ITIMER_REAL, 0.01)
        interrupted.wait(60)
        raise np.linalg.LinAlgError

    monkeypatch.setattr(np.linalg, "eigh", endless)
    before = signal.signal(signal.SIGALRM, signal.default_int_handler)
    try:
        with pytest.raises(KeyboardInterrupt):
            call(np.eye(450))
    finally:
        interrupted.set()
        signal.signal(signal.SIGALRM, before)
    assert threads[0] is not threading.main_thread()
    threads[0].join()


def test_results_and_errors_come_back_from_the_thread():
    assert interruptibly(10**12, divmod, 7, 2) == (3, 1)
    with pytest.raises(ZeroDivisionError):
        interruptibly(10**12, divmod, 7, 0)
