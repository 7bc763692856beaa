"""Helpers that several test files share."""

import copy
import os
import pickle
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import assocmem as am

SAVED = Path(__file__).parent / "saved"
EXAMPLES = Path(__file__).parent.parent / "docs" / "examples"

needs_plain_allocator = pytest.mark.skipif(
    sys.platform != "linux" or "asan" in os.environ.get("LD_PRELOAD", ""),
    reason="measures Linux's memory, which AddressSanitizer reserves and keeps after a free",
)


def run_python(*arguments, cwd=None, **environment):
    """Run a new interpreter, which must succeed, and return what it printed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)],
        cwd=cwd,
        env=os.environ | environment,
        capture_output=True,
        encoding="utf-8",
        timeout=600,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    return done.stdout


def run_code(code, **environment):
    """Run `code` in a new interpreter that has `np` and `am`."""
    imports = "import numpy as np, assocmem as am\n"
    return run_python("-c", imports + textwrap.dedent(code), **environment)


def run_example(name, *arguments, cwd):
    return run_python(EXAMPLES / name, *arguments, cwd=cwd)


def copies(item, folder):
    """Return `item` as it comes back from a file, from a pickle and from `deepcopy`."""
    item.save(folder / "copy")
    return [am.load(folder / "copy"), pickle.loads(pickle.dumps(item)), copy.deepcopy(item)]
