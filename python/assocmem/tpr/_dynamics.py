"""Noisy ascent of harmony. States are columns here."""

import math
from collections.abc import Iterator

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._harmony import Gradient

# The quartic terms are stiff far from their minima, where a run may start, and their stiffness
# falls as 1 / time. So the first steps grow geometrically.
_FIRST_STEP = 1e-3
_STEP_GROWTH = 1.15
_NOISE_BLOCK = 2**16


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

    def diffusion(self, noise: Array) -> Array:
        return self._apply(self._roots, noise)

    @staticmethod
    def _apply(factors: list[Array], x: Array) -> Array:
        fillers, roles = factors
        by_role = fillers @ x.reshape(len(roles), len(fillers), -1)
        result: Array = roles @ by_role.reshape(len(roles), -1)
        return result.reshape(x.shape)


class EulerMaruyama:
    """Steps of ``dc = dH/dc dt + sqrt(2 T dt) noise`` on a block of trials, in place."""

    def __init__(
        self,
        gradient: Gradient,
        metric: Metric | None,
        state: Array,
        step: float,
        temperature: float,
        random: np.random.RandomState,
    ) -> None:
        self._gradient = gradient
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
        rows = np.searchsorted(self._gradient.active, list(inputs)).tolist()
        driven = [pair for pair in zip(rows, inputs.values(), strict=True) if pair[1]]
        with np.errstate(over="ignore", invalid="ignore"):
            while self._time < until - 1e-9:
                step = min(self._step, until - self._time)
                change = self._gradient(state, commitment_rate * self._time)
                for row, strength in driven:
                    change[row] += strength
                change *= step
                state += self._metric.drift(change) if self._metric else change
                if self._temperature:
                    scale = np.float32(math.sqrt(6 * self._temperature * step) / 2**15)
                    np.multiply(next(self._noise), scale, out=change)
                    state += self._metric.diffusion(change) if self._metric else change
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
