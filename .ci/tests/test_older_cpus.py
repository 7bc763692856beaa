"""On emulated older CPUs, the installed build picks a target that runs and gives the same bits."""

import platform
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = pytest.mark.skipif(platform.machine() != "x86_64", reason="the targets are x86-64's")

CODE = """
import zlib, numpy as np, assocmem as am
x = np.random.RandomState(0).randint(-99, 99, (40, 128)).astype(np.float32)
results = [am.fwht(x), am.Rotation(100).apply(x[:, :100])]
for hash in am.SignHash(128, 256), am.TopHash(128, 256, 8):
    memory = am.Memory(hash, 20)
    memory.fit(x, x[:, :20].copy(), tol=1e-5)
    memory.store(x, x[:, :20])
    results += [hash.encode(x), memory.recall(x).round().astype(int)]
print(am.simd_target(), *am.simd_targets())
print([zlib.crc32(result) for result in results])
"""


def run(*emulator):
    command = [*emulator, sys.executable, "-c", CODE]
    return subprocess.check_output(command, text=True, timeout=300).splitlines()


@pytest.mark.parametrize(
    ("cpu", "targets"),
    [
        ("Nehalem", "baseline baseline"),  # no AVX
        ("SandyBridge", "baseline baseline"),  # AVX without AVX2
        ("Haswell", "avx2 baseline avx2"),
    ],
)
def test_emulated_cpu(cpu, targets):
    assert run("qemu-x86_64", "-cpu", cpu) == [targets, run()[1]]


def test_this_cpu_gets_its_best_target():
    flags = set(Path("/proc/cpuinfo").read_text("utf-8").split())
    avx2 = {"avx2", "fma", "bmi1", "bmi2"} <= flags
    avx512 = {"avx512f", "avx512bw", "avx512dq", "avx512vl"} <= flags
    assert run()[0].split()[0] == ("avx512" if avx512 else "avx2" if avx2 else "baseline")
