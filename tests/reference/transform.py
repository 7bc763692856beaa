"""The transform and the rotation in plain NumPy, with the core's order of operations."""

import itertools
import math

import numpy as np
import scipy.linalg


def walsh_matrix(n, ordering="natural"):
    """Return the Walsh functions as rows, ordered by the definition of `ordering`."""
    matrix = scipy.linalg.hadamard(n, np.int8)
    if ordering == "sequency":
        return matrix[np.argsort((np.diff(matrix) != 0).sum(1))]
    if ordering == "dyadic":
        return matrix[[int(f"{k:0{n.bit_length() - 1}b}"[::-1], 2) for k in range(n)]]
    return matrix


def butterflies(x, axis=-1):
    """Run the stages of strides 1, 2, 4, ... in the type of `x`."""
    y = np.moveaxis(x, axis, -1).copy()
    for stage in range(y.shape[-1].bit_length() - 1):
        pairs = y.reshape(-1, 2, 2**stage)
        pairs[:, 0], pairs[:, 1] = pairs[:, 0] + pairs[:, 1], pairs[:, 0] - pairs[:, 1]
    return np.moveaxis(y, -1, axis)


def split_mix(seed):
    mask = 2**64 - 1
    for step in itertools.count(1):
        bits = (seed + step * 0x9E3779B97F4A7C15) & mask
        bits = (bits ^ bits >> 30) * 0xBF58476D1CE4E5B9 & mask
        bits = (bits ^ bits >> 27) * 0x94D049BB133111EB & mask
        yield bits ^ bits >> 31


def rotate(x, seed):
    """Apply the rotation as docs/transform.md defines it."""
    words = split_mix(seed)

    def diagonal(count, terms):
        drawn = np.array(list(itertools.islice(words, -(-count // 64))), "<u8")
        bits = np.unpackbits(drawn.view(np.uint8), bitorder="little")[:count]
        return (np.where(bits, -1, 1) * math.sqrt(1 / terms)).astype(x.dtype)

    y = x.copy()
    dim = x.shape[-1]
    window, half = 2 ** (dim.bit_length() - 1), dim // 2
    for turn in range(3):
        if window < dim and turn > 0:
            signs = diagonal(half, 2)
            a, b = y[..., :half] * abs(signs), y[..., -half:] * signs
            y[..., :half], y[..., -half:] = a + b, a - b
        for start in sorted({0, dim - window}):
            part = y[..., start : start + window]
            part[...] = butterflies(part * diagonal(window, window))
    return y
