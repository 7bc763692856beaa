"""The update rule, literally and in float64."""

import numpy as np


def store(weights, codes, values, rate=1.0, where=True):
    weights = weights.astype(float)
    for code, value, mask in zip(codes, values, np.broadcast_to(where, values.shape), strict=True):
        error = np.where(mask, value - code @ weights, 0)
        weights += rate * np.multiply.outer(code, error) / np.count_nonzero(code)
    return weights
