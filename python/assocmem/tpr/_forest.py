"""All the trees of a grammar as one packed forest, and the inside-outside algorithm on it."""

from collections.abc import Sequence
from itertools import pairwise

import numpy as np
from scipy import sparse

from assocmem._inputs.arrays import Array
from assocmem.tpr._chart import Chart
from assocmem.tpr._sparse import Matrix

MAX_EDGES = 10_000_000


class Forest:
    """A hypergraph of bindings and *slots*, the places in a tree where a symbol is called for.

    A binding calls up to two slots, and an *edge* leads from a slot to each binding that can answer
    it. A tree starts at the root, the last slot, and takes one edge from each slot that it calls.
    The nulls after a short sentence form a chain from the root to the start symbol.

    Attributes
    ----------
    slot, answer, probability
        For each edge, in order of slot. The probability is that of the rules which it stands for.
    chains
        For each edge, how many chains of one-symbol rules it stands for.
    starts
        The first edge of each slot, and the number of edges.
    calls, answers
        Sparse matrices of ones, slots by bindings.
    """

    def __init__(self, chart: Chart) -> None:
        self.chart = chart
        form = chart.form
        self._width = width = len(form.fillers)
        self._count = count = chart.live.size
        self._lengths = np.array([role[-1] - role[0] for role in chart.roles], np.int64)
        triples = np.array([len(role) == 3 for role in chart.roles])
        triple, rule = np.nonzero(chart.live[:, chart.branchings[:, 1]] & triples[:, None])
        mother, bracketed, left, right = chart.branchings[rule].T
        above, first, second = width * chart.spans[triple].T + [mother, left, right]
        bracketed = bracketed + width * triple
        mothers, daughters = np.unique(above), np.unique(np.r_[first, second])
        # The slot `ends[k]` calls for a sentence that ends within k words.
        sizes = np.arange(chart.sizes[0], chart.size + 1)
        spans = width * np.array([chart.number[0, k] for k in sizes.tolist()], np.int64)
        ends, self.end_nulls = self._key(spans + form.null), width * sizes[:-1] + form.null

        rules = np.array([form.rules[tuple(row)][1] for row in chart.branchings[:, :2].tolist()])
        edges = [
            self._rewrites(self._key(daughters), daughters),
            self._rewrites(ends, spans + form.start),
            (self._key(above) - count, bracketed, rules[rule], np.ones(len(rule))),
            (ends[1:], self.end_nulls, *np.ones((2, len(self.end_nulls)))),
        ]
        key, answer, probability, chains = map(np.concatenate, zip(*edges, strict=True))
        order = np.lexsort([answer, key])
        keys, self.slot = np.unique(key[order], return_inverse=True)
        self.answer, self.probability, self.chains = (
            answer[order],
            probability[order],
            chains[order],
        )
        self.starts = np.searchsorted(self.slot, np.arange(len(keys) + 1))
        self.end_slots = np.searchsorted(keys, ends)
        self.answers = self.matrix(np.ones(len(order)))

        callers = np.r_[bracketed, bracketed, mothers, self.end_nulls]
        called = np.r_[self._key(first), self._key(second), self._key(mothers) - count, ends[:-1]]
        entries = (np.ones(len(callers)), (np.searchsorted(keys, called), callers))
        self.calls = sparse.csr_array(entries, self.answers.shape)
        self._called = np.repeat(np.arange(len(keys)), np.diff(self.calls.indptr))
        bounds = np.r_[np.unique(keys // count, return_index=True)[1], len(keys)]
        self._levels = [
            (slice(a, b), slice(*self.starts[[a, b]]), slice(*self.calls.indptr[[a, b]]))
            for a, b in pairwise(bounds)
        ]

    def matrix(self, values: Array) -> Matrix:
        """Return a value for each edge as a matrix of slots by bindings."""
        return sparse.csr_array(
            (values, self.answer, self.starts), (len(self.starts) - 1, self._count)
        )

    def leaves(self, words: Sequence[int | None], ended: bool = False) -> Array:
        """Return 0 for each binding that these first words contradict, and else 1. None is any."""
        leaves = np.ones((len(self.chart.roles), self._width))
        ending = [self.chart.form.null] * (ended and len(words) < self.chart.size)
        for place, word in enumerate([*words, *ending]):
            if word is not None:
                leaves[place] = np.arange(self._width) == word
        return leaves.ravel()

    def inside(self, leaves: Array, weights: Array | float = 1.0) -> tuple[Array, Array]:
        """Return the weight of the subtrees through each edge, and that of each slot's."""
        values, totals = leaves.copy(), np.empty(len(self.starts) - 1)
        through = np.ones(len(self.slot)) * weights
        for slots, edges, calls in self._levels:
            through[edges] *= values[self.answer[edges]]
            totals[slots] = np.add.reduceat(through[edges], self.starts[slots] - edges.start)
            np.multiply.at(values, self.calls.indices[calls], totals[self._called[calls]])
        return through, totals

    def marginals(self, leaves: Array, weights: Array | float = 1.0) -> Array:
        """Return each binding's share of the trees' weight. That of an unused role's null is 0."""
        through, totals = self.inside(leaves, weights)
        marginals = np.zeros(self._count)
        reached = (np.arange(len(totals)) == len(totals) - 1).astype(float)
        totals[totals == 0] = 1
        for _, edges, calls in reversed(self._levels):
            np.add.at(reached, self._called[calls], marginals[self.calls.indices[calls]])
            slot = self.slot[edges]
            np.add.at(marginals, self.answer[edges], through[edges] / totals[slot] * reached[slot])
        return marginals

    def held(self, leaves: Array) -> Array:
        """Tell which bindings, nulls included, some tree on these leaves holds."""
        held = self.marginals(leaves).reshape(-1, self._width) > 0
        shortest = int(np.r_[held[: self.chart.size, -1], True].argmax())
        held[:, -1] = self.chart.optional_roles(held, shortest)
        return held.ravel()

    def used_edges(self, structures: Matrix) -> tuple[Array, Array]:
        """Return the row and the edge for each edge of each row of bindings that is just a tree."""
        rows, slots = structures.shape[0], len(self.starts) - 1
        calls, found = (structures @ self.calls.T).tocoo(), structures[:, self.answer].tocoo()
        called = np.r_[
            calls.row.astype(np.int64) * slots + calls.col,
            np.arange(1, rows + 1, dtype=np.int64) * slots - 1,
        ]
        answered = found.row.astype(np.int64) * slots + self.slot[found.col]
        used = np.isin(answered, called)
        parts = np.arange(self._count) % self._width != self.chart.form.null
        parts[self.end_nulls] = True
        # In a tree each call has its own slot and one answer, and no part is left over.
        needed = np.bincount(calls.row, calls.data, rows) + 1
        is_tree = np.bincount(np.unique(answered[used]) // slots, minlength=rows) == needed
        is_tree &= structures @ parts == needed
        is_tree &= np.bincount(found.row[used], minlength=rows) == needed
        is_tree &= structures @ self.chart.live.ravel() == len(self.chart.roles)
        used &= is_tree[found.row]
        return found.row[used], found.col[used]

    def _key(self, calls: Array) -> Array:
        """Number the slots for these symbols in these roles by level, from the words up.

        The slot under a nonterminal, which its bracketed fillers answer, is one level lower.
        """
        keys: Array = 2 * self._lengths[calls // self._width] * self._count + calls
        return keys

    def _rewrites(self, keys: Array, calls: Array) -> tuple[Array, ...]:
        form = self.chart.form
        roles, symbols = np.divmod(calls, self._width)
        counts = [len(form.rewrites[symbol]) for symbol in symbols.tolist()]
        if sum(counts) > MAX_EDGES:
            raise ValueError(f"the grammar needs {sum(counts):,} links; the limit is {MAX_EDGES:,}")
        # The null has no rewrites, and gives an empty list its type.
        fillers, sums = (
            np.concatenate([table[symbol] for symbol in [form.null, *symbols.tolist()]])
            for table in (form.rewrites, form.rewrite_sums)
        )
        answers = fillers + self._width * np.repeat(roles, counts)
        live = self.chart.live.ravel()[answers]
        return np.repeat(keys, counts)[live], answers[live], *sums[live].T
