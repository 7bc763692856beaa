import platform
from pathlib import Path

import pytest

from support import run_code


@pytest.mark.skipif(platform.machine() != "x86_64", reason="other CPUs have one target")
def test_the_installed_build_picks_the_best_target():
    flags = set(Path("/proc/cpuinfo").read_text("utf-8").split())
    avx2 = {"avx2", "fma", "bmi1", "bmi2"} <= flags
    avx512 = {"avx512f", "avx512bw", "avx512dq", "avx512vl"} <= flags
    best = "avx512" if avx512 else "avx2" if avx2 else "baseline"
    assert run_code("print(am.simd_target())", ASSOCMEM_SIMD="").strip() == best
