"""The harmony of continuous states, and its gradient. States are columns here.

Every role has unit length, so a blend gives each binding the square root of its probability. Links
between such roots reward some blends far above any tree, and rival triples gain by taking opposite
signs, which traps a run. Balances count with the squares, and are met by every blend alike.
"""

import math

import numpy as np
from numpy.typing import DTypeLike
from scipy.sparse import csgraph
from scipy.sparse.linalg import LinearOperator, eigsh

from assocmem._inputs.arrays import Array
from assocmem.tpr._sparse import for_products, incidence, stack
from assocmem.tpr._weights import Weights

ROLE_STRENGTH = 30.0
# The bowl's pull, beta z, holds balanced blends together against commitment. This much lasts until
# the last word under the default policy, and still lets a default run come to a decision.
_PULL_PER_WORD = 0.25
_MAX_PULL = 3.0


class Harmony:
    """The terms of H, apart from the input.

    Attributes
    ----------
    balances
        Calls less answers, which must be zero. Slots that one binding can answer are pooled.
    shortfalls
        The same for each slot of a pool, which must not be positive.
    """

    def __init__(self, weights: Weights, balanced: bool) -> None:
        self.filler_count = filler_count = weights.filler_count
        self.left, self.right, self.biases = weights.left, weights.right, weights.biases
        self.balances = self.shortfalls = weights.above[:0]
        # A broken balance must cost more than longer sentences can gain elsewhere by it.
        self.balance_strength = min(max(3 * weights.size - 8, 8), 32)
        lowest, highest = self._extreme_eigenvalues(weights.live)
        centre = 1 / math.sqrt(filler_count)
        self.top_eigenvalue = highest
        self.beta = 0.1 + max(0.0, highest / (1 - centre))
        self.centres = np.full(len(weights.biases), centre)

        self.has_balances = balanced and bool(weights.optional.any())
        if self.has_balances:
            self._balance(weights)
            lowest, highest = self._extreme_eigenvalues(weights.live)
            self.beta = min(self.beta, min(_PULL_PER_WORD * weights.size, _MAX_PULL) / centre)
            # So a class of words pulls as hard as one word, and its size cannot outvote the input.
            pool, word = self.balances[:, : weights.size * filler_count].nonzero()
            self.centres[word] /= np.sqrt(np.bincount(pool)[pool])
        # The bowl and links push a role's length past 1, which stiffens it by up to 2 lam.
        self._link_stiffness = 2 * max(0.0, highest) - min(lowest, 2 * weights.biases.min())

    def stiffness(self, commitment: float) -> float:
        """Bound the downward curvature of H near the blends of trees."""
        # A bracketed filler is in three balances, and each of those has two sides of about 1.
        sums = 6 * self.has_balances + 2 * bool(self.shortfalls.nnz)
        quartic = 8 * (ROLE_STRENGTH + self.balance_strength * sums) + 2 * commitment
        return float(quartic + self.beta + self._link_stiffness)

    def _balance(self, weights: Weights) -> None:
        """Keep links only among the roles that every tree fills."""
        above, below = weights.above, weights.below
        pool = csgraph.connected_components(below @ below.T, directed=False)[1]
        pools = incidence(pool, np.arange(len(pool)), len(pool))
        sums = pools @ above - (pools @ below).sign()
        balanced = abs(sums) @ weights.optional > 0
        self.balances = sums[balanced]
        self.shortfalls = (above - below)[(balanced & (np.bincount(pool) > 1))[pool]]
        above, below = above[~balanced[pool]], below[~balanced[pool]]
        self.left, self.right = 2 * stack(above, below), stack(below, above)
        # A bias is -1 for each link that the binding needs.
        self.biases = weights.biases + abs(self.balances).sum(axis=0)

    def _extreme_eigenvalues(self, live: Array) -> tuple[float, float]:
        left, right, diagonal = self.left[:, live].T, self.right[:, live], 2 * self.biases[live]
        if not left.nnz:
            return diagonal.min(), diagonal.max()
        links = LinearOperator((len(live),) * 2, lambda c: left @ (right @ c) + diagonal * c)
        start = np.random.RandomState(0).standard_normal(len(live))
        values = eigsh(links, 2, which="BE", v0=start, tol=1e-8, return_eigenvectors=False)
        return float(values.min()), float(values.max())


class Gradient:
    """The gradient of the harmony on an active set of bindings. The others are 0."""

    def __init__(self, harmony: Harmony, active: Array, dtype: DTypeLike = np.float32) -> None:
        self.active = active
        roles = incidence(active // harmony.filler_count, np.arange(len(active)), len(active))
        sums = stack(harmony.balances, harmony.shortfalls)[:, active]
        self._sums = for_products(stack(roles, sums), dtype)
        forces = -4 * stack(ROLE_STRENGTH * roles, harmony.balance_strength * sums)
        self._forces = for_products(forces.T, dtype)
        self._first_shortfall = roles.shape[0] + harmony.balances.shape[0]
        self._left = for_products(harmony.left[:, active].T, dtype)
        self._right = for_products(harmony.right[:, active], dtype)
        self._harmony = harmony
        growth = 4 * ROLE_STRENGTH - harmony.beta + 2 * harmony.biases[active, None]
        self._growth = growth.astype(dtype)
        self._pull = (harmony.beta * harmony.centres[active, None]).astype(dtype)

    def __call__(self, state: Array, commitment: float) -> Array:
        work = state * state
        gradient = self._pressure(work)
        work *= -4 * commitment
        gradient += work
        gradient += np.multiply(state, 6 * commitment, out=work)
        gradient += self._growth - 2 * commitment
        gradient *= state
        gradient += self._left @ (self._right @ state)
        gradient += self._pull
        return gradient

    def harmony(self, state: Array, commitment: float) -> Array:
        """Return H for each column, if all bindings are active."""
        harmony = self._harmony
        # The penalties are quadratic in the squares, and the pressure is 4 times their share.
        per_square = self._pressure(state * state) / 4
        per_square += self._growth / 2 - commitment * (1 - state) ** 2
        terms = per_square * state + self._left @ (self._right @ state) / 2 + self._pull
        at_zero = ROLE_STRENGTH * (len(state) // harmony.filler_count)
        at_zero += harmony.beta / 2 * harmony.centres.dot(harmony.centres)
        harmonies: Array = np.einsum("ij,ij->j", terms, state) - at_zero
        return harmonies

    def _pressure(self, squares: Array) -> Array:
        sums = self._sums @ squares
        shortfalls = sums[self._first_shortfall :]
        np.maximum(shortfalls, 0, out=shortfalls)
        pressure: Array = self._forces @ sums
        return pressure
