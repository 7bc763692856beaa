"""The biases and links of a harmonic grammar."""

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._forest import Forest
from assocmem.tpr._sparse import incidence, stack

DEAD_BIAS = -5.0
_LINK = 2.0


class Weights:
    """The vector b, and the matrix W as the product ``left.T @ right`` of sparse matrices.

    Every binding that calls a slot is linked to every binding that can answer it, and a bias is -1
    for each link that the binding needs.
    """

    def __init__(self, forest: Forest) -> None:
        chart, calls, answers = forest.chart, forest.calls, forest.answers
        width, count = len(chart.form.fillers), chart.live.size
        has_mother = answers[:-1].sum(axis=0) > 0
        self.biases = np.where(chart.live.ravel(), -calls.sum(axis=0) - has_mother, DEAD_BIAS)

        # Rivals in different roles claim one span, both as its mother or both as its content.
        triples = np.flatnonzero(calls.sum(axis=0) == 2)
        sides = 3 * chart.spans[triples // width] + [0, 1, 1]
        ends = 3 * np.array([chart.number[0, k] for k in range(chart.sizes[0], chart.size + 1)])
        end, sentences = answers[forest.end_slots].nonzero()
        claims = np.r_[sides.ravel(), ends[:-1] + 1, ends[end] + 2]
        claimants = np.r_[np.repeat(triples, 3), forest.end_nulls, sentences]
        rivals = incidence(claims, claimants, count)
        own = incidence(claims * len(chart.roles) + claimants // width, claimants, count)
        self.left = _LINK * stack(calls, answers, -rivals, own)
        self.right = stack(answers, calls, rivals, own)

    def harmony(self, state: Array) -> float:
        """Return ``c'Wc/2 + b'c``."""
        return float((self.left @ state) @ (self.right @ state) / 2 + self.biases @ state)
