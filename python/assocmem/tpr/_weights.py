"""The biases and links of a harmonic grammar."""

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._chart import Chart
from assocmem.tpr._sparse import incidence, stack

MAX_LINKS = 10_000_000
_LINK = 2.0
_DEAD = -5.0


class Weights:
    """The vector b, and the matrix W as the product ``left.T @ right`` of sparse matrices.

    A *slot* is a place in a tree where a symbol is called for. Every binding that calls for it,
    `above`, is linked to every binding that can answer, `below`. In a tree, one of each is present
    or none.
    """

    def __init__(self, chart: Chart) -> None:
        self._chart = chart
        self.size = chart.size
        self.filler_count = len(chart.form.fillers)
        self.live = np.flatnonzero(chart.live)
        self.optional = np.repeat(chart.live[:, chart.form.null], self.filler_count)
        self.biases = self._biases()

        triples = np.array([len(role) == 3 for role in chart.roles])
        triple, rule = np.nonzero(chart.live[:, chart.branchings[:, 1]] & triples[:, None])
        mother, bracketed, left, right = chart.branchings[rule].T
        spans = np.array(
            [
                [chart.number[span] for span in ((role[0], role[-1]), role[:2], role[-2:])]
                for role in chart.roles
            ]
        )[triple].T
        bindings = bracketed + self.filler_count * triple

        # Slots are numbered as bindings: odd under a nonterminal, even under a bracketed symbol.
        mothers = mother + self.filler_count * spans[0]
        daughters = np.concatenate(
            [left + self.filler_count * spans[1], right + self.filler_count * spans[2]]
        )
        nonterminals = np.unique(mothers)
        count = len(self.biases)
        slots, answers = self._answers(np.unique(daughters))
        callers = np.r_[nonterminals, bindings, bindings]
        self.above = incidence(np.r_[2 * nonterminals + 1, 2 * daughters], callers, count)
        self.below = incidence(np.r_[2 * mothers + 1, slots], np.r_[bindings, answers], count)

        # Two triples share at most one side, and each shares all three with itself.
        sides = np.concatenate([2 * spans[0] + 1, 2 * spans[1], 2 * spans[2]])
        rivals = incidence(sides, np.tile(bindings, 3), count)
        own = incidence(triple, bindings, count)
        self.left = _LINK * stack(self.above, self.below, -rivals, 3 * own)
        self.right = stack(self.below, self.above, rivals, own)

    def harmony(self, state: Array) -> float:
        """Return ``c'Wc/2 + b'c``."""
        return float((self.left @ state) @ (self.right @ state) / 2 + self.biases @ state)

    def _biases(self) -> Array:
        chart = self._chart
        kinds = [-3.0 if len(r) == 3 else -1.0 if r[1] == r[0] + 1 else -2.0 for r in chart.roles]
        kinds[-1] += 1
        biases = np.repeat(np.array(kinds)[:, None], self.filler_count, axis=1)
        biases[:, chart.form.null] = 0
        biases[~chart.live] = _DEAD
        return biases.ravel()

    def _answers(self, calls: Array) -> tuple[Array, Array]:
        chart = self._chart
        roles, symbols = np.divmod(calls, self.filler_count)
        rewrites = [np.empty(0, np.intp), *(chart.form.rewrites[symbol] for symbol in symbols)]
        counts = list(map(len, rewrites[1:]))
        if sum(counts) > MAX_LINKS:
            raise ValueError(f"the grammar needs {sum(counts):,} links; the limit is {MAX_LINKS:,}")
        members = np.concatenate(rewrites) + self.filler_count * np.repeat(roles, counts)
        live = chart.live.ravel()[members]
        return 2 * np.repeat(calls, counts)[live], members[live]
