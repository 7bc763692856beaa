"""Linear discriminant analysis (LDA) of the codes, from the sums of a memory of one-hot values.

With the class means M as columns and the classes' weights on the diagonal of N, the within-class
scatter is ``S = G - M N M'``. By Woodbury's identity, ``P = (S + penalty I)^-1`` times M is the
memory's own weights times a small matrix. So LDA is an affine map of what the memory recalls.

`counts` are the sums of each class's sample weights, and `squares` those of their squares.
"""

import math
from functools import cache

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.memory._ridge import RidgeMemory, gram_corner

ABSENT = -1e6  # the score of a class without samples
CORNER = 128
LEAST_ALPHA = 2**-7

_lower_indices = cache(np.tril_indices)


def choose_alpha(memory: RidgeMemory, counts: Array, squares: Array) -> float:
    """Return a shrinkage that grows with the variance within the classes, and its effective rank.

    Entries of a code are exchangeable, so a corner of S tells both. The result is a power of two,
    so that it seldom changes and the memory can update its solution.
    """
    present = _present(counts, squares)
    if not present.any():
        return LEAST_ALPHA
    size, total = memory.hash.size, counts.sum()
    order = min(CORNER, size)
    rows, columns = _lower_indices(order)
    sums = memory.sums[:order, present] / np.sqrt(counts[present])
    with np.errstate(all="ignore"):  # some BLAS libraries raise flags on correct products
        covariance = (gram_corner(memory, order) - (sums @ sums.T)[rows, columns]) / total
    variances, others = covariance[rows == columns], covariance[rows != columns]
    variance = variances.mean()
    if variance < 1e-9:
        return LEAST_ALPHA
    square = np.mean(variances**2) + (size - 1) * np.sum(others**2) / max(1, len(others))
    rank = size * variance**2 / square  # trace(S)^2 / trace(S^2)
    alpha = max(LEAST_ALPHA, variance * math.sqrt(rank) / 16) * _unit_weight(counts, squares)
    return float(2.0 ** round(math.log2(alpha)))


def discriminant(memory: RidgeMemory, counts: Array, squares: Array) -> tuple[Array, Array, float]:
    """Return the matrix and the offsets that turn recalled values into log-probabilities.

    The third result is the temperature, by which both have been divided.
    """
    present = _present(counts, squares)
    matrix, offsets = np.zeros((len(counts), len(counts))), np.where(present, 0, ABSENT)
    if np.count_nonzero(present) < 2:
        return matrix, offsets, 1.0
    with np.errstate(all="ignore"):
        block, some, temperature = _analyse(memory, present, counts[present], squares[present])
    matrix[np.ix_(present, present)], offsets[present] = block / temperature, some / temperature
    return matrix, offsets, temperature


def _present(counts: Array, squares: Array) -> Array:
    present: Array = (counts > 1e-60 * counts.sum()) & (squares > 0)
    return present


def _unit_weight(counts: Array, squares: Array) -> float:
    """Return the weight that stands for one sample: 1, or less by Kish's effective sample size."""
    return min(1.0, float(squares.sum() / counts.sum()))


def _analyse(
    memory: RidgeMemory, present: Array, counts: Array, squares: Array
) -> tuple[Array, Array, float]:
    classes, unit, priors = len(counts), _unit_weight(counts, squares), counts / counts.sum()
    samples, sizes = counts.sum() / unit, np.maximum(counts, counts**2 / squares)
    freedom = max(samples - classes, 1)
    penalty = memory.alpha * memory.hash.active

    means, solved = memory.sums[:, present] / counts, memory.weights[:, present] / counts
    products, solved_squares = means.T @ solved, solved.T @ solved
    # P M = solved @ mixing. The small addition outweighs rounding when the penalty is tiny.
    mixing = np.linalg.inv((1 + 1e-9) * np.eye(classes) - counts[:, None] * products)
    parameters = memory.degrees_of_freedom - penalty * np.sum(mixing * counts * solved_squares)

    # Fitted samples look closer to their mean than new ones will, by the factor of generalised
    # cross-validation. `noise` is the squared Mahalanobis distance of a new one from its mean.
    optimism = 1 - np.clip(parameters / freedom, 0, 0.98)
    noise = freedom * (1 - optimism) / optimism

    # For each mean's offset d from the overall mean, in units of the covariance: d P d, that less
    # the error of a mean of few samples, and the variance of a new sample's score b P d.
    mixing = (mixing - (mixing @ priors)[:, None]) * (freedom * unit)
    inner = products @ mixing
    origin = priors @ inner
    lengths = np.diag(inner) - origin
    distances = lengths - noise * (1 / sizes - 1 / samples).clip(0)
    shrunk = penalty * np.sum(mixing * (solved_squares @ mixing), axis=0) / (freedom * unit)
    variances = (lengths - shrunk).clip(0) / optimism**2

    # The slope that makes the scores log-likelihoods, were the classes Gaussian.
    signal = max(priors @ distances, priors @ lengths / 50, 1e-12)
    slope = signal / max(priors @ variances, signal / 4)
    # A mean of very few samples is mostly noise, and its distance is a guess. Whatever the true
    # one, the likelihood ratio cannot outweigh the prior below this score.
    least = slope * np.sqrt(-2 * variances * np.log(priors))
    offsets = -slope * origin - np.maximum(slope * distances / 2 - np.log(priors), least)

    # Real classes have heavier tails, and few samples prove little.
    separation = slope * signal
    temperature = max(math.sqrt(1 + separation / 2), separation / (2.5 * math.log1p(samples)))
    return slope * mixing / counts[:, None], offsets, temperature
