"""Ridge regression on explicit codes."""

import numpy as np


def counts(hash, keys):
    codes = hash.encode(keys).astype(np.float64)
    return (codes.T @ codes).astype(np.int64)


def ridge_weights(hash, keys, values, alpha):
    """By the singular values of B, so that it shares no step with the normal equations."""
    left, singular, right = np.linalg.svd(hash.encode(keys).astype(np.float64), False)
    gains = singular / (singular**2 + alpha * hash.active)
    return (right.T * gains) @ (left.T @ values)
