import subprocess
import sys
from pathlib import Path

import consumer
import numpy as np
import pytest

import assocmem as am


def test_transform():
    x = np.array([1.0, 0, 1, 0, 0, 1, 1, 0])
    consumer.transform(x)
    assert x.tolist() == [4, 2, 0, -2, 0, 2, 0, 2]
    with pytest.raises(ValueError, match="power of two"):
        consumer.transform(np.ones(3))


def test_python_sees_what_c_stored():
    memory = am.Memory(am.ExactHash(2**16, active=4))
    assert [consumer.count(memory, word) for word in ("to", "be", "to")] == [1, 1, 2]
    assert memory.recall(["to", "be"]).tolist() == [2, 1]
    with pytest.raises(TypeError, match=r"expected an assocmem\.Memory, got dict"):
        consumer.count({}, "to")


def test_graph():
    graph, twin = am.MassGraph(), am.MassGraph()
    consumer.link(graph, "tea", "cup", 3.0)
    twin.add_edge("tea", "cup", 3.0)
    assert graph.neighbors("tea") == twin.neighbors("tea")


def test_the_header_is_installed():
    assert (Path(am.get_include()) / "assocmem" / "c_api.h").is_file()


def test_an_older_table_is_an_import_error():
    code = """if True:
        import ctypes, assocmem
        version, name = ctypes.c_uint32(0), b"assocmem._core.c_api"
        make = ctypes.pythonapi.PyCapsule_New
        make.restype = ctypes.py_object
        assocmem._core.c_api = make(ctypes.byref(version), name, None)
        import consumer
    """
    done = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "ImportError: this module was built for version" in done.stderr
    assert "has version 0: upgrade assocmem" in done.stderr
