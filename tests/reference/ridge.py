"""Ridge regression on explicit codes."""

import numpy as np


def counts(hash, keys):
    codes = hash.encode(keys).astype(np.float64)
    return (codes.T @ codes).astype(np.int64)


def ridge_weights(hash, keys, values, alpha, sample_weight=1):
    """By the singular values of B, so that it shares no step with the normal equations."""
    roots = np.sqrt(np.broadcast_to(sample_weight, len(keys)))
    left, singular, right = np.linalg.svd(hash.encode(keys) * roots[:, None], False)
    gains = singular / (singular**2 + alpha * hash.active)
    return (right.T * gains) @ ((left.T * roots) @ values)


def decays(count, half_life):
    """The weight of each of `count` samples after the last."""
    return 0.5 ** (np.arange(count)[::-1] / half_life)
