"""Check that the files which the C++ program wrote have checksums that the Python tests pin."""

import hashlib
import sys
import zlib
from pathlib import Path

TESTS = Path(__file__).parent.parent
CHECKSUMS = {
    ".codes": ("hashing", lambda content: f"0x{zlib.crc32(content):08X}"),
    ".rotation": ("transform", lambda content: hashlib.sha256(content).hexdigest()[:16]),
}


def is_pinned(path):
    subject, checksum = CHECKSUMS[path.suffix]
    found = checksum(path.read_bytes())
    return any(found in test.read_text("utf-8") for test in (TESTS / subject).glob("*.py"))


if __name__ == "__main__":
    paths = sorted(Path(sys.argv[1]).iterdir())
    wrong = [path.name for path in paths if not is_pinned(path)]
    if wrong or not paths:
        sys.exit(f"{len(paths)} files, of which these are not golden: {wrong}")
    print(f"{len(paths)} golden values match")
