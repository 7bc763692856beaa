"""Lets Ctrl-C end the wait for a factorisation, which LAPACK itself cannot leave."""

import atexit
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import Any, TypeVar

Result = TypeVar("Result")

# Multiply-adds that take a small part of a second even in the slowest factorisation.
_BRIEF_WORK = 2**26
_THREAD_NAME = "assocmem factorisation"


def interruptibly(work: int, function: Callable[..., Result], *arguments: Any) -> Result:
    """Return ``function(*arguments)``, which takes about `work` multiply-adds and changes nothing.

    A long call runs on its own thread. After Ctrl-C it goes on to its end, and is thrown away.
    """
    if work <= _BRIEF_WORK or threading.current_thread() is not threading.main_thread():
        return function(*arguments)
    future: Future[Result] = Future()

    def run() -> None:
        try:
            future.set_result(function(*arguments))
        except BaseException as error:
            future.set_exception(error)

    threading.Thread(target=run, name=_THREAD_NAME, daemon=True).start()
    # Short waits, since the signal may land on another thread and not wake this one.
    while not wait([future], 0.1).done:
        pass
    return future.result()


@atexit.register
def _finish_abandoned() -> None:
    # An ordinary exit frees BLAS's buffers under a running call. An exit by Ctrl-C frees nothing.
    if not isinstance(getattr(sys, "last_value", None), KeyboardInterrupt) or hasattr(sys, "ps1"):
        for thread in threading.enumerate():
            if thread.name == _THREAD_NAME:
                thread.join()
