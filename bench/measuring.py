"""Timing beside a peer, and peak memory."""

import ctypes
import math
import re
import time
from pathlib import Path

TURN_SECONDS = 0.004
RACE_SECONDS = 0.5


class Row:
    """One row of a table in docs/performance.md. Call `race` or `once`, and `record` at will."""

    def __init__(self, benchmark, threads):
        self._benchmark = benchmark
        self._threads = threads
        self.columns = benchmark.extra_info["columns"]

    def record(self, **columns):
        """Add columns. A name that ends in ``_seconds`` or ``_ratio`` is printed as one."""
        self.columns.update(columns)

    def once(self, call):
        """Run a measurement that is not a race, and return its result."""
        return self._benchmark.pedantic(call)

    def race(self, ours, peer, *, limit=None, rounds=None):
        """Time the calls in turns, record the best turn of each, and return our seconds a call.

        `limit` is the least work that the job needs, such as one pass over memory.
        Slow calls get two rounds and quick ones up to nine, unless `rounds` says otherwise.
        """
        rivals = [_Timer(call) for call in (peer, limit) if call is not None]
        own = _Timer(ours)
        if rounds is None:
            round_seconds = sum(timer.best * timer.calls for timer in [own, *rivals])
            rounds = max(2, min(9, int(RACE_SECONDS / round_seconds)))

        def rivals_turn():
            self._let_threads_sleep()
            for timer in rivals:
                timer.turn()
            self._let_threads_sleep()

        self._benchmark.pedantic(own.turn, setup=rivals_turn, rounds=rounds)
        self.record(
            assocmem_seconds=own.best,
            peer_seconds=rivals[0].best,
            speed_ratio=rivals[0].best / own.best,
        )
        if limit is not None:
            self.record(over_limit_ratio=own.best / rivals[1].best)
        return own.best

    def _let_threads_sleep(self):
        # Idle BLAS and OpenMP threads spin for a while, on the cores that the next turn needs.
        if self._threads > 1:
            time.sleep(0.015)


class _Timer:
    def __init__(self, call):
        self.call = call
        self.calls = 1
        self.best = math.inf
        self.turn()
        if self.best < TURN_SECONDS:
            self.turn()
            self.calls = math.ceil(TURN_SECONDS / self.best)

    def turn(self):
        call = self.call
        start = time.perf_counter()
        for _ in range(self.calls):
            call()
        self.best = min(self.best, (time.perf_counter() - start) / self.calls)


def peak_megabytes(call):
    """Return how far the resident memory rises during `call` (Linux with glibc)."""

    def megabytes(field):
        return int(re.search(rf"{field}:\s+(\d+)", Path("/proc/self/status").read_text())[1]) / 1024

    ctypes.CDLL(None).malloc_trim(0)
    Path("/proc/self/clear_refs").write_text("5")
    before = megabytes("VmRSS")
    call()
    return megabytes("VmHWM") - before
