"""Error-driven learning of the biases that make free runs follow a grammar's probabilities."""

from collections.abc import Callable

import numpy as np
from scipy import sparse
from scipy.sparse.linalg import lsqr

from assocmem._inputs.arrays import Array
from assocmem.memory._fitting import ConvergenceError
from assocmem.tpr._forest import Forest
from assocmem.tpr._sparse import Matrix

_RATE = 0.8
_FIRST_TRIALS = 250
_LAST_TRIALS = (4000, 8000)  # at least and at most, with this many for each degree of freedom:
_TRIALS_PER_FREEDOM = 250
_MAX_ROUNDS = 40
_RAREST = 1e-6


def biases_and_pairs(forest: Forest, weights: Array) -> tuple[Array, Matrix | None]:
    """Turn a weight for each edge into biases on the squares, and links between them.

    A weight that splits into a part for the slot and a part for the answer is a bias on each.
    Only answers that several slots share, such as a word of two classes, leave a remainder.
    """
    slots, edges = len(forest.starts) - 1, np.arange(len(weights))
    shared = edges[np.bincount(forest.answer)[forest.answer] > 1]
    biases = np.bincount(forest.answer, weights, forest.chart.live.size)
    if not len(shared):
        return biases, None
    answers, answer = np.unique(forest.answer[shared], return_inverse=True)
    rows, columns = np.tile(np.arange(len(shared)), 2), np.r_[forest.slot[shared], slots + answer]
    design = sparse.csr_array((np.ones(len(rows)), (rows, columns)))
    parts = lsqr(design, weights[shared])[0]
    rest = weights - parts[forest.slot]
    biases[forest.answer] = rest
    biases[answers] = parts[slots:]
    rest -= biases[forest.answer]
    pairs = forest.calls.T @ forest.matrix(rest * (abs(rest) > 1e-3))
    return biases + parts[:slots] @ forest.calls, sparse.csr_array(pairs + pairs.T)


def learn(
    forest: Forest,
    free_runs: Callable[[Array, int], Array],
    show: Callable[[int, float], None] | None,
) -> Array:
    """Return a weight for each edge. `free_runs(weights, trials)` counts the runs on each edge.

    Each round adds the log of how much more often the grammar takes each edge from its slot than
    the runs did: iterative scaling, which would be exact in one step for a log-linear sampler. The
    rounds grow whenever sampling error could explain what is left.
    """
    through, totals = forest.inside(forest.leaves([]), forest.probability)
    if not totals[-1]:
        raise ValueError("every tree of the grammar has probability 0")
    wanted = through / np.where(totals, totals, 1)[forest.slot]
    weights: Array = np.log(np.maximum(forest.probability, _RAREST))
    trials = _FIRST_TRIALS
    for number in range(1, _MAX_ROUNDS + 1):
        counts = free_runs(weights, trials)
        visits = np.add.reduceat(counts, forest.starts[:-1])
        expected = wanted * visits[forest.slot]
        weights += _RATE * np.log((expected + 1) / (counts + 1))
        # Pearson's statistic, less what sampling alone would give.
        excess = np.sum(((counts - expected) ** 2 - expected * (1 - wanted)) / (expected + 1))
        freedom = np.sum(expected * (1 - wanted) / (expected + 1))
        if show:
            show(number, max(excess, 0) / trials)
        if excess <= max(freedom, 0.004 * trials):
            if trials < np.clip(_TRIALS_PER_FREEDOM * freedom, *_LAST_TRIALS):
                trials *= 2
            elif visits[-1] >= 0.95 * trials:
                return weights
            else:
                break
    raise ConvergenceError(
        f"after {number} rounds, free runs still stray from the grammar's probabilities, and "
        f"{1 - visits[-1] / trials:.0%} end in no tree: use the default temperature, "
        "max_commitment and bias_noise"
    )
