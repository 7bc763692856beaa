"""The harmony of continuous states, and noisy ascent on it. States are columns here."""

import math
from collections.abc import Iterator

import numpy as np
from numpy.typing import DTypeLike

from assocmem._inputs.arrays import Array
from assocmem.tpr._balances import as_balances, as_links
from assocmem.tpr._sparse import Groups, Operator, extreme_eigenvalues
from assocmem.tpr._weights import Weights

ROLE_STRENGTH = 30.0
# The bowl's pull, beta z, holds balanced blends together against commitment. This much lasts until
# the last word under the default policy, and still lets a default run come to a decision.
_PULL_PER_WORD = 0.25
_MAX_PULL = 3.0
# The quartic terms are stiff far from their minima, where a run may start, and their stiffness
# falls as 1 / time. So the first steps grow geometrically.
_FIRST_STEP = 1e-3
_STEP_GROWTH = 1.15
_NOISE_BLOCK = 2**16


class Landscape:
    """The harmony H, apart from the input."""

    def __init__(self, weights: Weights, balanced: bool) -> None:
        self.constraints = as_balances(weights) if balanced else as_links(weights)
        # A broken balance must cost more than longer sentences can gain elsewhere by it.
        self.balance_strength = min(max(3 * weights.size - 8, 8), 32)
        self.filler_count = filler_count = weights.filler_count
        whole = Operator(weights.terms, 2 * weights.biases[weights.live], weights.live, np.float64)
        lowest, highest = extreme_eigenvalues(whole, len(weights.live))
        centre = 1 / math.sqrt(filler_count)
        self.top_eigenvalue = highest
        self.beta = 0.1 + max(0.0, highest / (1 - centre))
        self.centres = np.full(len(weights.biases), centre)

        balances = self.constraints.balances
        self.has_balances = len(balances.group) > 0
        if self.has_balances:
            links = self.links(weights.live, np.float64)
            lowest, highest = extreme_eigenvalues(links, len(weights.live))
            self.beta = min(self.beta, min(_PULL_PER_WORD * weights.size, _MAX_PULL) / centre)
            # So a class of words pulls as hard as one word, and its size cannot outvote the input.
            words = balances.where(balances.member < weights.size * filler_count)
            self.centres[words.member] /= np.sqrt(np.bincount(words.group)[words.group])
        # The bowl and links push a role's length past 1, which stiffens it by up to 2 lam.
        self._link_stiffness = 2 * max(0.0, highest) - min(lowest, 2 * weights.biases.min())

    def links(self, among: Array, dtype: DTypeLike) -> Operator:
        """Return the links, with the biases moved into the diagonal."""
        return Operator(self.constraints.terms, 2 * self.constraints.biases[among], among, dtype)

    def stiffness(self, commitment: float) -> float:
        """Bound the downward curvature of H near the blends of trees."""
        # A bracketed filler is in three balances, and each of those has two sides of about 1.
        sums = 6 * self.has_balances + 2 * bool(len(self.constraints.shortfalls.group))
        quartic = 8 * (ROLE_STRENGTH + self.balance_strength * sums) + 2 * commitment
        return float(quartic + self.beta + self._link_stiffness)


class Field:
    """The gradient of the harmony among some bindings, the live ones included; the rest are 0."""

    def __init__(self, landscape: Landscape, among: Array, dtype: DTypeLike = np.float32) -> None:
        def penalty(*parts: tuple[Groups, float]) -> Operator:
            terms = [(sums.scaled(-4 * strength), sums) for sums, strength in parts]
            return Operator(terms, np.zeros(len(among)), among, dtype)

        self.among = among
        _, _, balances, shortfalls = landscape.constraints
        roles = Groups.of(among // landscape.filler_count, among)
        self._links = landscape.links(among, dtype)
        strength = landscape.balance_strength
        self._pressure = penalty((roles, ROLE_STRENGTH), (balances, strength))
        self._shortage = penalty((shortfalls, strength)) if len(shortfalls.group) else None
        self._landscape = landscape
        self._growth = 4 * ROLE_STRENGTH - landscape.beta
        self._pull = (landscape.beta * landscape.centres[among, None]).astype(dtype)

    def __call__(self, state: Array, commitment: float) -> Array:
        work = state * state
        gradient = self._pressure(work)
        if self._shortage:
            gradient += self._shortage.rectified(work)
        work *= -4 * commitment
        gradient += work
        gradient += np.multiply(state, 6 * commitment, out=work)
        gradient += self._growth - 2 * commitment
        gradient *= state
        if not self._links.is_zero:
            gradient += self._links(state)
        gradient += self._pull
        return gradient

    def harmony(self, state: Array, commitment: float) -> Array:
        """Return H for each column, if the field is among all bindings."""
        landscape, squares = self._landscape, state * state
        # The penalties are quadratic in the squares, and the operators give 4 times their share.
        per_square = self._pressure(squares)
        if self._shortage:
            per_square += self._shortage.rectified(squares)
        per_square /= 4
        per_square += self._growth / 2 - commitment * (1 - state) ** 2
        terms = per_square * state + self._links(state) / 2 + self._pull
        at_zero = ROLE_STRENGTH * (len(state) // landscape.filler_count)
        at_zero += landscape.beta / 2 * landscape.centres.dot(landscape.centres)
        harmonies: Array = np.einsum("ij,ij->j", terms, state) - at_zero
        return harmonies


class Metric:
    """Carries a step in neural space over to conceptual space, for codes that are not orthonormal.

    The Gram matrix of the bindings is a Kronecker product, so each factor acts on its own axis.
    """

    def __init__(self, filler_duals: Array, role_duals: Array) -> None:
        self._inverses, self._roots = [], []
        self.top_eigenvalue = 1.0
        for duals in (filler_duals, role_duals):
            inverse = duals @ duals.T
            values, vectors = np.linalg.eigh(inverse)
            self._inverses.append(inverse.astype(np.float32))
            self._roots.append((vectors * np.sqrt(abs(values)) @ vectors.T).astype(np.float32))
            self.top_eigenvalue *= float(values[-1])

    def drift(self, gradient: Array) -> Array:
        return self._apply(self._inverses, gradient)

    def spread(self, noise: Array) -> Array:
        return self._apply(self._roots, noise)

    @staticmethod
    def _apply(factors: list[Array], x: Array) -> Array:
        fillers, roles = factors
        by_role = fillers @ x.reshape(len(roles), len(fillers), -1)
        result: Array = roles @ by_role.reshape(len(roles), -1)
        return result.reshape(x.shape)


class Ascent:
    """Euler steps of ``dc = dH/dc dt + sqrt(2 T dt) noise`` on a block of trials, in place."""

    def __init__(
        self,
        field: Field,
        metric: Metric | None,
        state: Array,
        step: float,
        temperature: float,
        random: np.random.RandomState,
    ) -> None:
        self._field = field
        self._metric = metric
        self._state = state
        self._full_step = step
        self._step = _FIRST_STEP * step
        self._temperature = temperature
        self._noise = _noise(random, state.shape)
        self._time = 0.0

    def run(self, until: float, inputs: dict[int, float], commitment_rate: float = 1.0) -> None:
        """Go on to the time `until`, with `inputs` to some bindings."""
        state = self._state
        rows = np.searchsorted(self._field.among, list(inputs)).tolist()
        driven = [pair for pair in zip(rows, inputs.values(), strict=True) if pair[1]]
        with np.errstate(over="ignore", invalid="ignore"):
            while self._time < until - 1e-9:
                step = min(self._step, until - self._time)
                change = self._field(state, commitment_rate * self._time)
                for row, strength in driven:
                    change[row] += strength
                change *= step
                state += self._metric.drift(change) if self._metric else change
                if self._temperature:
                    scale = np.float32(math.sqrt(6 * self._temperature * step) / 2**15)
                    np.multiply(next(self._noise), scale, out=change)
                    state += self._metric.spread(change) if self._metric else change
                self._time += step
                self._step = min(self._full_step, _STEP_GROWTH * self._step)
        if not abs(state).max() < 10:
            raise OverflowError(
                f"the run diverged by time {until:.3g}: lower the temperature, "
                "or start from activations nearer to 0 and 1"
            )


def _noise(random: np.random.RandomState, shape: tuple[int, ...]) -> Iterator[Array]:
    """Yield uniform 16-bit integers, whose variance is ``2**30 / 3``.

    Euler's method needs only the right variance, and normal numbers would cost more than the step.
    """
    size = math.prod(shape)
    steps = -(-_NOISE_BLOCK // size)
    while True:
        words = random.randint(2**32, size=-(-steps * size // 2), dtype=np.uint32)
        yield from words.astype("<u4", copy=False).view("<i2")[: steps * size].reshape(-1, *shape)
