"""The grammar's constraints in a form that is fair to blends of differently shaped trees.

Every role has unit length, so a blend gives each binding the square root of its probability. Links
between such roots reward some blends far above any tree, and rival triples gain by taking opposite
signs, which traps a run. Balances count with the squares, and are met by every blend alike.
"""

from typing import NamedTuple

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._sparse import Groups, Term
from assocmem.tpr._weights import Weights, links


class Constraints(NamedTuple):
    """Links and biases, and the sums of squared activations that replace the others.

    Attributes
    ----------
    balances
        Calls less answers, which must be zero. Slots that one binding can answer are pooled.
    shortfalls
        The same for each slot of a pool, which must not be positive.
    """

    terms: list[Term]
    biases: Array
    balances: Groups
    shortfalls: Groups


def as_links(weights: Weights) -> Constraints:
    nothing = Groups.of(weights.live[:0], weights.live[:0])
    return Constraints(weights.terms, weights.biases, nothing, nothing)


def as_balances(weights: Weights) -> Constraints:
    """Keep links only among the roles that every tree fills."""
    slots, below = np.unique(weights.below.group, return_inverse=True)
    above = np.searchsorted(slots, weights.above.group)
    answers, answer = np.unique(weights.below.member, return_inverse=True)
    pool, answer_pool = _pools(len(slots), below, len(answers), answer)

    sums = Groups.join(
        Groups.of(pool[above], weights.above.member), Groups.of(answer_pool, answers, -1.0)
    )
    balanced = np.zeros(len(slots), bool)
    balanced[sums.group[weights.optional[sums.member]]] = True
    balances = sums.where(balanced[sums.group])
    linked = ~balanced[pool]
    pooled = (balanced & (np.bincount(pool, minlength=len(slots)) > 1))[pool]
    return Constraints(
        links(weights.above.where(linked[above]), weights.below.where(linked[below])),
        # A bias is -1 for each link that the binding needs.
        weights.biases + np.bincount(balances.member, minlength=len(weights.biases)),
        balances,
        Groups.join(
            weights.above.where(pooled[above]), weights.below.where(pooled[below]).scaled(-1)
        ),
    )


def _pools(slots: int, slot: Array, answers: int, answer: Array) -> tuple[Array, Array]:
    """Label the connected parts of the graph with edges (slot, answer) by their lowest slot."""
    of_slot = np.arange(slots)
    while True:
        of_answer = np.full(answers, slots)
        np.minimum.at(of_answer, answer, of_slot[slot])
        if np.array_equal(of_answer[answer], of_slot[slot]):
            return of_slot, of_answer
        np.minimum.at(of_slot, of_slot[slot], of_answer[answer])
        np.minimum.at(of_slot, slot, of_answer[answer])
        of_slot = of_slot[of_slot]
