"""The installed core: its SIMD target, its number of threads and its C header."""

import ctypes
import os
import sys
from pathlib import Path

import threadpoolctl

from assocmem import _core
from assocmem._inputs.scalars import check_int

# For state that is held in Python, as ``with lock:``. See cpp/runtime/lock.hpp.
Lock = _core.Lock

if forced_target := os.environ.get("ASSOCMEM_SIMD"):
    _core.use_target(forced_target)


def simd_target() -> str:
    """Name the instruction set in use: ``"baseline"``, ``"avx2"`` or ``"avx512"``.

    It is the fastest that the CPU can run, unless ``ASSOCMEM_SIMD`` names another at import.
    """
    return _core.simd_target()


def simd_targets() -> list[str]:
    """List the instruction sets that this CPU can run, slowest first.

    Examples
    --------
    >>> am.simd_targets()[0]
    'baseline'
    """
    return _core.simd_targets()


def get_num_threads() -> int:
    """Return the number of threads that a large call uses.

    It starts as ``ASSOCMEM_NUM_THREADS``, else ``OMP_NUM_THREADS``, else the number of CPUs that
    the process may run on, within its container's quota. `threadpoolctl` can limit it.
    """
    return _core.num_threads()


def set_num_threads(n: int) -> None:
    """Set the number of threads that a large call uses, from 1 to 1024. Results never change."""
    _core.set_num_threads(check_int(n, "n", maximum=_core.max_threads))


def get_include() -> str:
    """Return the folder to put on a compiler's include path for ``<assocmem/c_api.h>``.

    Examples
    --------
    >>> flags = ["-I", am.get_include()]
    """
    # The header is installed with the extension, which an editable install keeps apart from us.
    return str(Path(_core.__file__).parent / "include")


class _PoolController(threadpoolctl.LibController):  # type: ignore[misc]
    user_api = internal_api = "assocmem"
    filename_prefixes = ("_core.",)
    check_symbols = ("assocmem_num_threads",)

    def get_num_threads(self) -> int:
        return get_num_threads()

    def set_num_threads(self, num_threads: int) -> None:
        set_num_threads(min(max(num_threads, 1), _core.max_threads))

    def get_version(self) -> str:
        from assocmem import __version__

        return __version__


def _cpus_before_binding() -> list[int]:
    """Return this thread's CPUs, and the places of each OpenMP runtime that may have bound it."""
    cpus = os.sched_getaffinity(0)
    for runtime in threadpoolctl.ThreadpoolController().select(user_api="openmp").lib_controllers:
        openmp = runtime.dynlib
        for place in range(openmp.omp_get_num_places()):
            ids = (ctypes.c_int * openmp.omp_get_place_num_procs(place))()
            openmp.omp_get_place_proc_ids(place, ids)
            cpus.update(ids)
    return sorted(cpus)


# With these set, OpenMP binds the main thread to one core, and our threads would inherit that.
if sys.platform == "linux" and {"OMP_PROC_BIND", "OMP_PLACES", "GOMP_CPU_AFFINITY"} & {*os.environ}:
    _core.use_cpus(_cpus_before_binding())

threadpoolctl.register(_PoolController)
