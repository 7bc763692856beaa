"""Noisy ascent of harmony. States are columns here, one for each trial."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._harmony import Harmony

_STABLE = 1.7  # Euler's method needs step * stiffness below 2
_EULER_STEP = 0.005
_HEAVY_STEP = 0.01
_MAX_INERTIA = 0.1  # the time over which the heavy ball remembers its velocity
# The quartic terms are stiff far from their minima, where a run may start, and their stiffness
# falls as 1 / time. So the first steps grow geometrically.
_FIRST_STEP = 1e-3
_STEP_GROWTH = 0.15
_NOISE_BLOCK = 2**15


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
        self.count = len(filler_duals) * len(role_duals)

    def step(self, active: Array, drift: Array, noise: Array) -> Array:
        """Return the change of the `active` bindings, from their drift and noise on all units."""
        whole = np.zeros_like(noise)
        whole[active] = drift
        change: Array = self._apply(self._inverses, whole) + self._apply(self._roots, noise)
        return change[active]

    @staticmethod
    def _apply(factors: list[Array], x: Array) -> Array:
        fillers, roles = factors
        by_role = fillers @ x.reshape(len(roles), len(fillers), -1)
        result: Array = roles @ by_role.reshape(len(roles), -1)
        return result.reshape(x.shape)


class Integrator:
    """Takes Euler-Maruyama steps of ``dc = dH/dc dt + sqrt(2 T dt) noise``.

    Balances are stiff. With them the steps have Polyak's momentum, which lets them be several times
    as long, and activations are kept from 0 to 1, since a square cannot tell the signs apart.
    """

    def __init__(self, harmony: Harmony, metric: Metric | None, max_commitment: float) -> None:
        self.metric = metric
        self._balanced = not harmony.links
        stiffness = (harmony.stiffness + 2 * max_commitment) * (
            metric.top_eigenvalue if metric else 1
        )
        self._stable_step = _STABLE / stiffness
        if self._balanced:
            self.step = min(_HEAVY_STEP, math.sqrt(2 * _MAX_INERTIA * self._stable_step))
        else:
            self.step = min(_EULER_STEP, self._stable_step)

    def run(
        self,
        state: Array,
        active: Array,
        gradient: Callable[[Array, float], Array],
        times: list[float],
        temperature: float,
        random: np.random.Generator,
    ) -> Iterator[None]:
        """Advance `state` in place from the first of `times`, and yield at each of the others."""
        metric, time, first_step = self.metric, times[0], _FIRST_STEP * self.step
        noises = _noise(random, (metric.count if metric else len(state), state.shape[1]))
        velocity = np.zeros_like(state)
        for until in times[1:]:
            with np.errstate(over="ignore", invalid="ignore"):
                while time < until - 1e-9:
                    step = min(self.step, first_step + _STEP_GROWTH * time, until - time)
                    # The share of the velocity that is renewed: 1 less the momentum.
                    renewed = min(1.0, 2 / (1 + step / self._stable_step))
                    change = gradient(state, time)
                    change *= renewed * step
                    noise = next(noises)
                    noise *= renewed * math.sqrt(6 * temperature * step) / 2**15
                    if metric:
                        change = metric.step(active, change, noise)
                    else:
                        change += noise
                    if self._balanced:
                        velocity *= 1 - renewed
                        velocity += change
                        state += velocity
                        state.clip(0, 1, out=state)
                    else:
                        state += change
                    time += step
            if not abs(state).max() < 10:
                raise OverflowError(
                    f"the run diverged by time {until:.3g}: lower the temperature, "
                    "or start from activations nearer to 0 and 1"
                )
            yield


def _noise(random: np.random.Generator, shape: tuple[int, ...]) -> Iterator[Array]:
    """Yield uniform 16-bit integers as floats, whose variance is ``2**30 / 3``.

    Euler's method needs only the right variance, and normal numbers would cost more than the step.
    """
    size = math.prod(shape)
    steps = -(-_NOISE_BLOCK // size)
    while True:
        words = random.bit_generator.random_raw(-(-steps * size // 4))
        integers = words.astype("<u8", copy=False).view("<i2")[: steps * size]
        yield from integers.astype(np.float32).reshape(-1, *shape)
