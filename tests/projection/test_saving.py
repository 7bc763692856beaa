import numpy as np
import pytest
from numpy.testing import assert_allclose

import assocmem as am
from assocmem.projection import ConceptualSpace, ContextMemory, MatrixMemory, Subspace
from assocmem.projection._sparse_codebook import SparseCodebook
from support import SAVED, copies


def make(name):
    """Return the object that the pinned file of this class holds."""
    if name == "Subspace":
        return ~Subspace([3, 4j, 0])
    if name == "SparseCodebook":
        return SparseCodebook(["a", "b"], np.int64([0, 2, 2]), np.int32([1, 3]), np.float32([3, 4]))
    if name == "MatrixMemory":
        item = MatrixMemory(2, 1, 2)
        item.store([1, 2], [1j], [3, 4])
    elif name == "ContextMemory":
        item = ContextMemory(3, 2)
        item.store([1, 2, 0], [3, 4])
    else:
        domains = {"colour": ["hue"], "size": ["height"]}
        item = ConceptualSpace(domains, circular={"hue": 360}, sensitivity=2)
        item.add_concept("rosé", [359, 1])
    return item


def store_and_recall(memory):
    memory.store([0, 1, 0], [1, 1])
    return memory.recall([1, 1, 1])


BEHAVIOUR = {
    "Subspace": (lambda s: s.probability(np.eye(3)), [0.64, 0.36, 1]),
    "SparseCodebook": (lambda book: book[["b", "a"]], [[0, 0, 0, 0], [0, 3, 0, 4]]),
    "MatrixMemory": (lambda m: [m.recall([1, 1], [1j]), m.recall(None, [1j])], [[9, 12], [3, 4]]),
    "ContextMemory": (store_and_recall, [10, 13]),
    "ConceptualSpace": (lambda space: space.similarity([1, 2], "rosé"), np.exp(-6)),
}


@pytest.mark.parametrize("name", BEHAVIOUR)
def test_copies_and_pinned_files_behave_as_the_original(name, tmp_path):
    item, (use, expected) = make(name), BEHAVIOUR[name]
    for other in [*copies(item, tmp_path), am.load(SAVED / "v1" / f"{name}.npz"), item]:
        assert_allclose(use(other), expected)


@pytest.mark.parametrize(
    ("name", "damage"),
    [
        ("Subspace", {"rows": np.ones((1, 3))}),
        ("Subspace", {"complement": "no"}),
        ("SparseCodebook", {"columns": np.int32([1, 4])}),
        ("SparseCodebook", {"columns": np.int32([1, 1])}),
        ("SparseCodebook", {"starts": np.int64([0, 3, 2])}),
        ("MatrixMemory", {"weights": np.ones((1, 2, 2))}),
        ("ContextMemory", {"weights": np.full((2, 2), np.nan)}),
        ("ContextMemory", {"weights": np.empty((0, 2**40))}),
        ("ConceptualSpace", {"prototypes": np.ones((1, 5))}),
    ],
)
def test_inconsistent_files_are_refused(name, damage, tmp_path):
    item = make(name)
    state = item._state() | damage
    item._state = lambda: state
    item.save(tmp_path / "file")
    with pytest.raises(ValueError, match="cannot load"):
        am.load(tmp_path / "file")
