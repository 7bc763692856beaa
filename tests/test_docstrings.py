import ast
import doctest
import importlib
import pkgutil
import sys
from pathlib import Path

import numpy as np
import pytest

import assocmem as am

MODULES = [
    module.name
    for module in pkgutil.walk_packages(am.__path__, "assocmem.")
    if module.name != "assocmem._core"
]


@pytest.mark.parametrize("name", MODULES)
def test_examples_in_docstrings(name, tmp_path, monkeypatch):
    if name.startswith("assocmem.torch"):
        pytest.importorskip("torch")
    monkeypatch.chdir(tmp_path)
    # From the source, since doctest skips a class whose `__module__` is its public package.
    path = Path(importlib.import_module(name).__file__)
    runner = doctest.DocTestRunner(optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS)
    for node in ast.walk(ast.parse(path.read_text("utf-8"))):
        if isinstance(node, (ast.Module, ast.ClassDef, ast.FunctionDef)):
            names = vars(sys.modules[name]) | {"am": am, "np": np}
            text, line = ast.get_docstring(node) or "", getattr(node, "lineno", 0)
            runner.run(doctest.DocTestParser().get_doctest(text, names, name, str(path), line))
    assert runner.failures == 0
