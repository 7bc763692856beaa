"""Store Unicode character names against their code points, recall them, and save the memory."""

import tempfile
import time
import unicodedata
from pathlib import Path

import numpy as np

import assocmem as am

points = np.array([point for point in range(0x2000) if unicodedata.name(chr(point), "")])
names = [unicodedata.name(chr(point)) for point in points]

memory = am.Memory(am.ExactHash(16384))
start = time.perf_counter()
report = memory.fit(names, points)
elapsed = time.perf_counter() - start
print(f"Stored {len(names):,} names in {elapsed:.2f} s ({report.iterations} iterations).")

start = time.perf_counter()
recalled = memory.recall(names).round()
elapsed = time.perf_counter() - start
print(f"Recalled {np.sum(recalled == points):,} exactly, at {len(names) / elapsed:,.0f} a second.")

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "unicode.npz"
    memory.save(path)
    reloaded = am.load(path)
    print(f"Saved the memory in {path.stat().st_size / 1000:.0f} kB.")

name = "GREEK SMALL LETTER LAMDA"
print(f"After loading, {name} is U+{round(reloaded.recall(name)):04X}.")
print(f"SIMD target: {am.simd_target()}; threads: {am.get_num_threads()}.")
