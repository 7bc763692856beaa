"""Reads trees off the states of a network, which are columns over the active bindings."""

from collections import defaultdict
from collections.abc import Iterator

import numpy as np
from scipy import sparse

from assocmem._inputs.arrays import Array
from assocmem.tpr._forest import Forest
from assocmem.tpr._sparse import Matrix
from assocmem.tpr._trees import Tree, variants


def winners(forest: Forest, active: Array, state: Array) -> Matrix:
    """Return a row for each trial, with a one at the most active filler of each role."""
    roles = active // len(forest.chart.form.fillers)
    _, starts, role = np.unique(roles, return_index=True, return_inverse=True)
    binding, trial = np.nonzero((state == np.maximum.reduceat(state, starts)[role]) & (state > 0))
    shape = (state.shape[1], forest.chart.live.size)
    return sparse.csr_array((np.ones(len(trial)), (trial, active[binding])), shape)


def read_trees(forest: Forest, rows: Matrix, random: np.random.Generator) -> list[Tree | None]:
    """Return each row's tree, if it is one. Its one-symbol rules are drawn by their probability."""
    trees: list[Tree | None] = [None] * rows.shape[0]
    bindings = np.split(rows.indices, rows.indptr[1:-1])
    alike = defaultdict(list)
    for trial in np.unique(forest.used_edges(rows)[0]).tolist():
        alike[bindings[trial].tobytes()].append(trial)
    for trials in alike.values():
        options, shares = variants(forest.chart, bindings[trials[0]])
        choices = random.choice(len(options), len(trials), p=shares)
        for trial, choice in zip(trials, choices, strict=True):
            trees[trial] = options[choice]
    return trees


def blended_trees(
    forest: Forest, active: Array, state: Array, minimum: float
) -> Iterator[tuple[Tree, float]]:
    """Yield the trees whose bindings have a mean probability of at least `minimum`, with theirs."""
    leaves = np.bincount(active, minlength=forest.chart.live.size).astype(float)
    edges = forest.matrix(forest.inside(leaves)[0] > 0)[:, active]
    edges.eliminate_zeros()
    calls = forest.calls[:, active].tocsc()
    squares = state.astype(float) ** 2 + 1e-30  # so a slot that is left empty is shared equally
    root = edges.shape[0] - 1
    stack: list[tuple[list[int], list[int], Array]] = [([root], [], np.ones(state.shape[1]))]
    while stack and state.size:
        slots, chosen, probabilities = stack.pop()
        if not slots:
            trees, shares = variants(forest.chart, active[chosen])
            yield from zip(trees, (shares * probabilities.mean()).tolist(), strict=True)
            continue
        answers = edges.indices[edges.indptr[slots[-1]] : edges.indptr[slots[-1] + 1]]
        shares = probabilities * squares[answers] / squares[answers].sum(axis=0)
        likely = shares.mean(axis=1) >= minimum
        for answer, share in zip(answers[likely].tolist(), shares[likely], strict=True):
            called = calls.indices[calls.indptr[answer] : calls.indptr[answer + 1]].tolist()
            stack.append((slots[:-1] + called, [*chosen, answer], share))


def surprisal(active: Array, state: Array, binding: int, filler_count: int) -> float:
    """Return ``-log2`` of a binding's mean share of the squared activations in its role."""
    in_role = active // filler_count == binding // filler_count
    squares = state[in_role].astype(float) ** 2
    with np.errstate(divide="ignore", invalid="ignore"):
        return float(np.log2(squares.sum() / squares[active[in_role] == binding].sum()))
