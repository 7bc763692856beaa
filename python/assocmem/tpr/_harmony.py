"""The harmony of continuous states, and its gradient. States are columns here.

Every role has unit length, so a blend gives each binding the square root of its probability. Links
between such roots reward some blends far above any tree, and rival triples gain by taking opposite
signs, which traps a run. Balances count with the squares, and are met by every blend alike.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.typing import DTypeLike
from scipy import sparse
from scipy.sparse.csgraph import connected_components
from scipy.sparse.linalg import LinearOperator, eigsh

from assocmem._inputs.arrays import Array
from assocmem.tpr._forest import Forest
from assocmem.tpr._sparse import Matrix, for_products, incidence, stack
from assocmem.tpr._weights import DEAD_BIAS, Weights

ROLE_STRENGTH = 30.0
BALANCE_STRENGTH = 60.0  # at 30, one long free run in twenty gets stuck between two trees
BALANCED_BETA = 0.5  # a stronger bowl makes free runs favour some trees
SMALL_MODEL = 100


class Harmony(NamedTuple):
    """The terms of H, apart from the input.

    Attributes
    ----------
    links
        Sparse factors with ``left.T @ right`` equal to W, but for the `diagonal`. None if balanced.
    sums, offsets
        Calls less answers are ``sums @ c**2 + offsets``. The first `balances` of them must be zero:
        one for each pool of slots that share answers. The rest, one for each slot of a larger pool,
        must not be positive.
    stiffness
        A bound on the downward curvature of H near the blends of trees, without commitment.
    """

    filler_count: int
    beta: float
    centres: Array
    diagonal: Array
    links: tuple[Matrix, Matrix] | None
    sums: Matrix
    offsets: Array
    balances: int
    stiffness: float
    balance_strength: float = BALANCE_STRENGTH

    def stiffened(self, factor: float) -> Harmony:
        """Return it with balances that are `factor` times as strong, if it has any."""
        if self.links:
            return self
        return self._replace(
            stiffness=factor * self.stiffness, balance_strength=factor * self.balance_strength
        )


def links_are_fair(forest: Forest) -> bool:
    """Tell whether a model is small, and its trees have one shape and use rival fillers equally."""
    chart = forest.chart
    if chart.live.size > SMALL_MODEL or not chart.one_shape:
        return False
    shares = forest.marginals(forest.leaves([])).reshape(chart.live.shape)
    return bool(np.allclose(shares * (shares.max(axis=1, keepdims=True) - shares), 0))


def with_links(forest: Forest) -> Harmony:
    """Return the harmony of the published model."""
    weights, (_, count) = Weights(forest), forest.chart.live.shape
    lowest, highest = extreme_eigenvalues(weights, forest.chart.live)
    centre, diagonal = 1 / math.sqrt(count), 2 * weights.biases
    beta = 0.1 + max(0.0, highest / (1 - centre))
    # The bowl and links push a role's length past 1, which stiffens it by up to 2 lam.
    stiffness = 8 * ROLE_STRENGTH + beta + 2 * max(0.0, highest) - min(lowest, diagonal.min())
    centres, links = np.full(len(diagonal), centre), (weights.left, weights.right)
    return Harmony(
        count, beta, centres, diagonal, links, forest.calls[:0], centres[:0], 0, stiffness
    )


def with_balances(forest: Forest, edge_weights: Array | float) -> Harmony:
    """Return a harmony whose bowl is centred on the blend of all trees, with these weights."""
    live, slots = forest.chart.live, len(forest.starts) - 1
    shares = forest.marginals(forest.leaves([]), edge_weights).reshape(live.shape)
    shares[:, -1] = live[:, -1] * np.maximum(1 - shares[:, :-1].sum(axis=1), 0)

    some_slot = np.empty(live.size, np.intp)
    some_slot[forest.answer] = forest.slot
    sharing = (np.ones(len(forest.slot)), (forest.slot, some_slot[forest.answer]))
    _, pool = connected_components(sparse.csr_array(sharing, (slots, slots)), directed=False)
    pools, pooled = incidence(pool, np.arange(slots), slots), np.bincount(pool)[pool] > 1
    balances = pools @ forest.calls - (pools @ forest.answers).sign()
    sums = stack(balances, (forest.calls - forest.answers)[pooled])
    offsets = np.zeros(sums.shape[0])
    offsets[pool[-1]] = 1  # the root is always called for
    # A bracketed filler is in three balances, and each of those has two sides of about 1.
    stiffness = 8 * (ROLE_STRENGTH + BALANCE_STRENGTH * (6 + 2 * pooled.any()))
    centres, diagonal = np.sqrt(shares.ravel()), 2 * DEAD_BIAS * ~live.ravel()
    terms = (centres, diagonal, None, sums, offsets, pools.shape[0], float(stiffness))
    return Harmony(live.shape[1], BALANCED_BETA, *terms)


def extreme_eigenvalues(weights: Weights, live: Array) -> tuple[float, float]:
    """Return those of W, with twice the biases on its diagonal, among the live bindings."""
    live = np.flatnonzero(live)
    left, right = weights.left[:, live].T, weights.right[:, live]
    diagonal = 2 * weights.biases[live]
    if not (right.nnz and len(live) > 3):
        values = np.linalg.eigvalsh((left @ right).toarray() + np.diag(diagonal))
    else:
        # The shift keeps the operator from being zero, which ARPACK cannot start on.
        shape, shifted = (len(live), len(live)), diagonal + 1
        links = LinearOperator(shape, lambda c: left @ (right @ c) + shifted * c, dtype=float)
        start = np.random.RandomState(0).standard_normal(len(live))
        values = eigsh(links, 2, which="BE", v0=start, tol=1e-8, return_eigenvectors=False) - 1
    return float(values.min()), float(values.max())


class Gradient:
    """The gradient of the harmony on an active set of bindings. The others are 0.

    `pairs` adds ``p' pairs p / 2`` to H, where p holds the squared activations.
    """

    def __init__(
        self,
        harmony: Harmony,
        active: Array,
        pairs: Matrix | None = None,
        dtype: DTypeLike = np.float32,
    ) -> None:
        self.active = active
        self._harmony = harmony
        roles = incidence(active // harmony.filler_count, np.arange(len(active)), len(active))
        sums = harmony.sums[:, active]
        kept = np.flatnonzero(np.diff(sums.indptr))
        self._first_inequality = roles.shape[0] + int(np.searchsorted(kept, harmony.balances))
        strengths = np.repeat(
            [ROLE_STRENGTH, harmony.balance_strength], [roles.shape[0], len(kept)]
        )
        sums = stack(roles, sums[kept])
        offsets = np.r_[-np.ones(roles.shape[0]), harmony.offsets[kept]]
        forces = sums.T.multiply(-4 * strengths)
        self._sums, self._forces = for_products(sums, dtype), for_products(forces, dtype)
        self._strengths, self._offsets = strengths, offsets.astype(dtype)[:, None]
        self._pairs = None if pairs is None else for_products(2 * pairs[active][:, active], dtype)
        self._links = None
        if harmony.links:
            left, right = (factor[:, active] for factor in harmony.links)
            self._links = for_products(left.T, dtype), for_products(right, dtype)
        # The offsets of the sums act alike on every state, so they join the linear term.
        slopes = harmony.diagonal[active] - harmony.beta + forces @ offsets
        self.slopes = slopes.astype(dtype)[:, None]
        self.pull = (harmony.beta * harmony.centres[active]).astype(dtype)[:, None]

    def __call__(self, state: Array, commitment: float, slopes: Array, pull: Array) -> Array:
        """Return dH/dc. `slopes` and `pull` are its own, with any input to c^2/2 and to c."""
        work = state * state
        gradient: Array = self._forces.dot(self._rectified_sums(work))
        if self._pairs is not None:
            gradient += self._pairs @ work
        np.multiply(state, -4 * commitment, out=work)
        work += 6 * commitment
        work *= state
        work -= 2 * commitment
        gradient += work
        gradient += slopes
        gradient *= state
        if self._links:
            gradient += self._links[0].dot(self._links[1].dot(state))
        gradient += pull
        return gradient

    def harmony(self, state: Array, commitment: float) -> Array:
        """Return H for each column, if all bindings are active."""
        harmony, squares = self._harmony, state * state
        terms = squares * (harmony.diagonal[:, None] / 2 - commitment * (1 - state) ** 2)
        terms -= harmony.beta / 2 * (state - harmony.centres[:, None]) ** 2
        if self._links:
            terms += state * (self._links[0] @ (self._links[1] @ state)) / 2
        penalties = self._strengths @ (self._rectified_sums(squares) + self._offsets) ** 2
        harmonies: Array = terms.sum(axis=0) - penalties
        return harmonies

    def _rectified_sums(self, squares: Array) -> Array:
        sums: Array = self._sums.dot(squares)
        if len(sums) > self._first_inequality:
            inequalities = sums[self._first_inequality :]
            np.maximum(inequalities, 0, out=inequalities)
        return sums
