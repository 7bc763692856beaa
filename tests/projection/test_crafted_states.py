"""A well-formed file with a crafted value is refused, or gives an object that works."""

import tracemalloc

import numpy as np
import pytest

import assocmem as am
from assocmem.projection._sparse_codebook import SparseCodebook
from support import SAVED

USES = {
    "Codebook": lambda book: book.rank(np.ones(book.dim)),
    "SparseCodebook": lambda book: book.rank(np.ones(book.dim)),
    "Subspace": lambda space: (space & ~space).rank,
    "ContextMemory": lambda memory: memory.store(np.ones(memory.cue_dim), np.ones(memory.item_dim)),
    "MatrixMemory": lambda memory: memory.recall(None, np.zeros(memory.cue_dim)),
    "ConceptualSpace": lambda space: space.distance(np.zeros(space.dim), np.ones(space.dim)),
    "Space": lambda space: space.decode(space.encode([(space.fillers[0], space.roles[0])])),
}
NAMES = [str(number) for number in range(2000)]
EMPTY_BOOK = SparseCodebook(NAMES, np.zeros(len(NAMES) + 1, np.int64), np.int32([]), np.float32([]))
VALUES = [
    *[None, True, -1, 10**400, float("nan"), "", "ab", [], {}, {"a": 1}, [[]], [None], ["a", "a"]],
    *[[["a", "b"]], [["a", ["b"]]], [["hue", 0]], [["hue", 5e-324]], [1.5, 2], [[1, 2], [3]]],
    *[np.empty(shape) for shape in [0, (0, 0), (0, 2**40), (2**40, 0), (2, 0, 2**30)]],
    *[np.ones(shape) for shape in [(), 1, (1, 1), (1, 1, 1), (2, 2, 2, 2)]],
    *[am.Rotation(2), am.Codebook(["a"], [[1j]]), am.Codebook(["a"], [[0]]), EMPTY_BOOK],
]


def crafted(value):
    yield from VALUES
    if isinstance(value, np.ndarray):
        yield from [value.T, value[1:], value[None], value[::-1], -value, 0 * value]
        yield from (abs(value).astype(dtype) for dtype in ["?", "u1", ">i8", "f2", ">f4", "c8"])
        yield from (np.full(value.shape, fill) for fill in [np.nan, 1.7e308, 5e-324, 2**63 - 1])


@pytest.mark.parametrize("name", USES)
def test_each_value_replaced(name, tmp_path):
    item = am.load(SAVED / "v1" / f"{name}.npz")
    sound, refused = item._state(), 0
    tracemalloc.start()
    for key, value in [(part, new) for part, old in sound.items() for new in crafted(old)]:
        item._state = (sound | {key: value}).copy
        item.save(tmp_path / "file")
        try:
            loaded = am.load(tmp_path / "file")
        except ValueError:
            refused += 1
        else:
            USES[name](loaded)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert refused > len(VALUES) / 2
    assert peak < 20e6
