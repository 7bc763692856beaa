import doctest
import importlib
import pkgutil

import numpy as np
import pytest

import assocmem as am

MODULES = [module.name for module in pkgutil.walk_packages(am.__path__, "assocmem.")]


@pytest.mark.parametrize("name", MODULES)
def test_examples_in_docstrings(name, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    outcome = doctest.testmod(
        importlib.import_module(name),
        extraglobs={"am": am, "np": np},
        optionflags=doctest.NORMALIZE_WHITESPACE | doctest.ELLIPSIS,
    )
    assert outcome.failed == 0
