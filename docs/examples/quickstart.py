"""Store Unicode character names against their code points, look them up, and save the table."""

import tempfile
import time
import unicodedata
from pathlib import Path

import assocmem as am

points = [point for point in range(0x2000) if unicodedata.name(chr(point), "")]
names = [unicodedata.name(chr(point)) for point in points]

start = time.perf_counter()
table = am.StaticMap(names, points)
elapsed = time.perf_counter() - start
print(f"Stored {len(table):,} names in {1000 * elapsed:.1f} ms and {table.nbytes / 1000:.0f} kB.")

start = time.perf_counter()
recalled = table.get(names)
elapsed = time.perf_counter() - start
print(f"Recalled {sum(recalled == points):,} exactly, at {len(names) / elapsed:,.0f} a second.")

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "unicode.npz"
    table.save(path)
    reloaded = am.load(path)

for name in ("GREEK SMALL LETTER LAMDA", "GREEK SMALL LETTER LAMBDA"):
    answer = f"U+{reloaded[name]:04X}" if name in reloaded else "unknown"
    print(f"After saving and loading, {name} is {answer}.")
print(f"SIMD target: {am.simd_target()}; threads: {am.get_num_threads()}.")
