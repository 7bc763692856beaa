"""The projection models with dense projectors and plain loops, and random input for them."""

from collections import Counter

import numpy as np
from hypothesis import strategies as st


class Draw:
    """Gaussian arrays. Each is real or complex as `share_complex` and chance have it."""

    def __init__(self, seed, share_complex):
        self.rng = np.random.default_rng(seed)
        self.share_complex = share_complex

    def __call__(self, *shape):
        real, imaginary = self.rng.normal(size=(2, *shape))
        return real + 1j * imaginary if self.rng.random() < self.share_complex else real

    def unitary(self, dim):
        return np.linalg.qr(self(dim, dim))[0]


draws = st.builds(Draw, st.integers(0, 2**32), st.sampled_from([0, 0.5, 1]))


def projector(vectors):
    """Return the matrix that projects a column on the span of the rows."""
    return vectors.T @ np.linalg.pinv(vectors.T, 1e-10)


def meet(first, second):
    """Return the projector on what two projectors both leave unchanged."""
    values, axes = np.linalg.eigh(first + second)
    shared = axes[:, values > 2 - 1e-11]
    return shared @ shared.conj().T


def hal(tokens, names, window, weighting):
    counts = Counter()
    for place, word in enumerate(tokens):
        for distance in range(1, min(window, place) + 1):
            counts[tokens[place - distance], word] += window - distance + 1
    right = np.array([[counts[word, other] for other in names] for word in names], float)
    matrix = np.hstack([right.T, right])
    if weighting == "counts":
        return matrix
    with np.errstate(divide="ignore", invalid="ignore"):
        expected = np.outer(matrix.sum(axis=1), matrix.sum(axis=0)) / matrix.sum()
        return np.where(matrix > expected, np.log(matrix / expected), 0)
