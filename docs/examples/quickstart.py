"""Store Unicode character names against their code points, look them up, and save the table."""

import sys
import tempfile
import time
import unicodedata
from pathlib import Path

import assocmem as am

points = [point for point in range(sys.maxunicode + 1) if unicodedata.name(chr(point), "")]
names = [unicodedata.name(chr(point)) for point in points]

start = time.perf_counter()
table = am.StaticMap(names, points)
elapsed = time.perf_counter() - start
print(
    f"Stored {len(table):,} names in {elapsed:.3f} s: {table.nbytes / len(table):.1f} bytes each."
)

start = time.perf_counter()
found = table.get(names)
elapsed = time.perf_counter() - start
print(f"Looked up {len(names) / elapsed:,.0f} a second; all exact: {found.tolist() == points}.")

with tempfile.TemporaryDirectory() as folder:
    path = Path(folder) / "unicode.npz"
    table.save(path)
    reloaded = am.load(path)
    print(f"Saved the table in {path.stat().st_size / 1000:.0f} kB.")

for name in ("GREEK SMALL LETTER LAMDA", "GREEK SMALL LETTER LAMBDA"):
    print(f"{name} is U+{reloaded[name]:04X}." if name in reloaded else f"{name} is unknown.")
print(f"SIMD target: {am.simd_target()}; threads: {am.get_num_threads()}.")
