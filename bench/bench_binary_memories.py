"""Lernmatrix and error-correcting memory

Neither has a peer on PyPI, so the peers are what a user would write in NumPy.
"""

import numpy as np
import pytest

import assocmem as am


def sparse_patterns(rng, count, dim, dtype):
    patterns = np.zeros((count, dim), dtype)
    np.put_along_axis(patterns, rng.integers(dim, size=(count, 10)), 1, axis=1)
    return patterns


def store_packed(links, keys, values):
    for key, value in zip(keys, np.packbits(values.astype(bool, copy=False), axis=1), strict=True):
        links[key.nonzero()] |= value
    return links


def recall_packed(links, cues):
    words = [np.bitwise_and.reduce(links[cue.nonzero()]) for cue in cues]
    return np.unpackbits(np.array(words).view(np.uint8), axis=1).view(bool)


LERNMATRICES = [
    (256, 300, "bool"),
    (2048, 1, "bool"),
    (2048, 5000, "bool"),
    (2048, 5000, "uint8"),
    (2048, 5000, "int64"),
    (2048, 5000, "float32"),
]


@pytest.mark.parametrize(("dim", "pairs", "dtype"), LERNMATRICES)
@pytest.mark.peer("NumPy")
def test_lernmatrix_store(row, rng, dim, pairs, dtype):
    """Storing in a Lernmatrix

    Square matrices and patterns with ten ones. The peer ORs each packed value into the rows of
    its key, which is faster than a matrix product.
    """
    keys, values = (sparse_patterns(rng, pairs, dim, dtype) for _ in range(2))
    ours, links = am.Lernmatrix(dim, dim), np.zeros((dim, dim // 8), np.uint8)
    row.race(lambda: ours.store(keys, values), lambda: store_packed(links, keys, values))
    assert np.array_equal(np.packbits(ours.weights, axis=1), links)


@pytest.mark.parametrize(("dim", "pairs", "dtype"), LERNMATRICES)
@pytest.mark.peer("NumPy")
def test_lernmatrix_recall(row, rng, dim, pairs, dtype):
    """Recalling from a Lernmatrix

    The same pairs. The peer ANDs the packed rows of each cue, 64 bits at a time.
    """
    keys, values = (sparse_patterns(rng, pairs, dim, dtype) for _ in range(2))
    ours = am.Lernmatrix(dim, dim)
    ours.store(keys, values)
    links = np.packbits(ours.weights, axis=1).view(np.uint64)
    assert np.array_equal(ours.recall(keys), recall_packed(links, keys))
    row.race(lambda: ours.recall(keys), lambda: recall_packed(links, keys))


class NumPyCorrector:
    """Both stages in NumPy, on Gaussian projections, with the first fitted in its dual form."""

    def __init__(self, rng, keys, values, tables=256, bits=8):
        self.values, self.centre = values, keys.mean(axis=0)
        self.planes = rng.standard_normal((keys.shape[1], tables * bits), np.float32)
        self.starts = np.arange(tables) << bits
        self.codes = rng.choice(np.float32([-1, 1]), (len(keys), 256))
        rows = self.rows(keys)
        shared = sum(column[:, None] == column for column in rows.T.astype(np.uint8).copy())
        steps = np.linalg.solve(shared.astype(np.float32), self.codes)
        self.weights = np.zeros((tables << bits, 256), np.float32)
        for key_rows, step in zip(rows, steps, strict=True):
            self.weights[key_rows] += step

    def rows(self, keys):
        return np.packbits((keys - self.centre) @ self.planes > 0, axis=1) + self.starts

    def recall(self, keys):
        recalled = np.array([self.weights[rows].sum(axis=0) for rows in self.rows(keys)])
        return self.values[(np.sign(recalled) @ self.codes.T).argmax(axis=1)]


@pytest.mark.parametrize(
    ("call", "pairs", "cues"),
    [("fit", 100, 100), ("fit", 1000, 1000), ("recall", 1000, 1000), ("recall", 1000, 1)],
)
@pytest.mark.peer("NumPy")
def test_error_correction(row, rng, call, pairs, cues):
    """Error-correcting memory

    Keys of 256 signs on `BucketHash(256, 256, 8)`, and cues with 5% of them flipped. The peer
    has the same two stages in NumPy, and solves for the weights directly.
    """
    keys, values = rng.choice(np.float32([-1, 1]), (pairs, 256)), rng.normal(size=pairs)
    noisy = np.where(rng.random(keys.shape) < 0.05, -keys, keys)[:cues]
    ours, peer = (
        am.ErrorCorrectingMemory(am.BucketHash(256, 256, 8)),
        NumPyCorrector(rng, keys, values),
    )
    ours.fit(keys, values)
    assert np.array_equal(ours.recall(noisy), peer.recall(noisy))
    if call == "fit":
        row.race(lambda: ours.fit(keys, values), lambda: NumPyCorrector(rng, keys, values))
    else:
        row.race(lambda: ours.recall(noisy), lambda: peer.recall(noisy))
    row.record(right=f"{np.mean(ours.recall(noisy) == values[:cues]):.1%}")
