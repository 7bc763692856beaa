"""The installed core: its SIMD target, its number of threads and its C header."""

import os
from pathlib import Path

from assocmem import _core
from assocmem._inputs.scalars import check_int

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
    the process may run on.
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
