"""Runs a batch of trials through the stages of a schedule."""

from collections.abc import Iterator
from functools import cached_property, partial

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem._inputs.blocks import slices
from assocmem.tpr._dynamics import Integrator, Metric
from assocmem.tpr._forest import Forest
from assocmem.tpr._harmony import SMALL_MODEL, Gradient, links_are_fair, with_balances, with_links
from assocmem.tpr._schedule import Stage, trace_times
from assocmem.tpr._training import biases_and_pairs

MAX_STEPS = 10**8
_START_NOISE = 0.02
_CROWD = 25
# Reanalysis late in a sentence must pull long chains of bindings over against a high commitment.
_WRAP_UP_FACTOR = 8.0
_TIME_TO_REST = 10.0
_CACHED_NUMBERS = 2**15
_SIMD_WIDTH = 32


class Simulator:
    """What a network's runs share. It never changes, so training makes a new one.

    Attributes
    ----------
    learned
        A weight for each edge of the forest, or None before training.
    active
        The bindings that move in every run.
    """

    def __init__(
        self,
        forest: Forest,
        metric: Metric | None,
        learned: Array | None,
        *,
        temperature: float,
        max_commitment: float,
        balanced: bool,
        bias_noise: float,
    ) -> None:
        self.forest, self.learned = forest, learned
        self._temperature = temperature
        live = forest.chart.live
        self._biases, self._pairs = np.zeros(live.size), None
        if learned is not None:
            self.harmony = with_balances(forest, forest.probability)
            self._biases, self._pairs = biases_and_pairs(forest, bias_noise * learned)
        elif balanced and not links_are_fair(forest):
            self.harmony = with_balances(forest, 1.0)
        else:
            self.harmony = with_links(forest)
        self._bias_noise = 0.0 if self.harmony.links else bias_noise
        self.integrator = Integrator(self.harmony, metric, max_commitment)
        firm = self.harmony.stiffened(_WRAP_UP_FACTOR)
        self._wrap_up = firm, Integrator(firm, metric, max_commitment)
        if max(max_commitment, _TIME_TO_REST) > MAX_STEPS * self.integrator.step:
            raise ValueError(
                f"a stable run would take over {MAX_STEPS:,} steps: lower max_commitment, "
                "or use codes that are less alike"
            )
        # Dead bindings take a little of each role's length, which shifts error rates a little, so
        # small published models keep them. Codes that overlap pass activity on to them.
        everything = metric or (self.harmony.links and live.size <= SMALL_MODEL)
        self.active = np.arange(live.size) if everything else np.flatnonzero(live)

    @cached_property
    def rest(self) -> Array:
        """The state that the network reaches without commitment, input or noise."""
        if not self.harmony.links:
            return self.harmony.centres
        state = self.harmony.centres[self.active, None].astype(np.float32)
        gradient = Gradient(self.harmony, self.active)

        def uncommitted(c: Array, _: float) -> Array:
            return gradient(c, 0.0, gradient.slopes, gradient.pull)

        times, random = [0.0, _TIME_TO_REST], np.random.default_rng(0)
        next(self.integrator.run(state, self.active, uncommitted, times, 0.0, random))
        return np.bincount(self.active, state[:, 0], len(self.harmony.centres))

    @cached_property
    def whole_gradient(self) -> Gradient:
        """The gradient on all bindings, in double precision."""
        return Gradient(self.harmony, np.arange(len(self.harmony.centres)), dtype=np.float64)

    def run(
        self,
        start: Array | None,
        stages: list[Stage],
        trials: int,
        random: np.random.Generator,
        trace: Array | None = None,
    ) -> Iterator[tuple[Array, Array]]:
        """Yield the active bindings and their states at each stage's end, and fill in `trace`.

        Without a `start`, runs begin at rest and have the learned and random biases.
        """
        active, ticks, time = stages[0].active, trace_times(stages), 0.0
        centre = self.rest if start is None else start
        state = self._noisy(centre, active, trials, random)
        biases = (
            self._drawn_biases(active, trials, random) if start is None else np.zeros_like(state)
        )
        if trace is not None:
            trace[0] = self.rest if start is None else 0
            trace[0][:, active] = state.T
        for stage in stages:
            kept = np.searchsorted(active, stage.active)
            active, state, biases = stage.active, state[kept], biases[kept]
            harmony, integrator = (
                self._wrap_up if stage.wrap_up else (self.harmony, self.integrator)
            )
            gradient = Gradient(harmony, active, self._pairs if start is None else None)
            pull = gradient.pull + stage.inputs[:, None].astype(np.float32)
            inhibition = stage.inhibition[:, None].astype(np.float32)
            frames = np.flatnonzero((ticks > time) & (ticks <= stage.until))
            times = [time, *ticks[frames].tolist()]
            # Blocks of trials fit the cache if they can, and are wide enough for SIMD.
            for block in slices(0, trials, max(_SIMD_WIDTH, _CACHED_NUMBERS // len(active))):
                part = state[:, block].copy()
                slopes = gradient.slopes + 2 * (biases[:, block] - inhibition)
                # NumPy adds a whole matrix faster than it broadcasts a column along short rows.
                drift = partial(gradient, slopes=slopes, pull=pull + np.zeros_like(part))
                steps = integrator.run(part, active, drift, times, self._temperature, random)
                for frame, _ in zip(frames, steps, strict=True):
                    if trace is not None:
                        trace[frame, block][:, active] = part.T
                state[:, block] = part
            time = stage.until
            yield active, state

    def _noisy(
        self, start: Array, active: Array, trials: int, random: np.random.Generator
    ) -> Array:
        roles = active // self.harmony.filler_count
        state = random.standard_normal((len(active), trials), np.float32)
        # The noise of a large class must not add up to the length of its role.
        state *= _START_NOISE / np.sqrt(np.maximum(np.bincount(roles)[roles, None] / _CROWD, 1))
        with np.errstate(over="ignore"):
            state += start[active, None]
        return state

    def _drawn_biases(self, active: Array, trials: int, random: np.random.Generator) -> Array:
        """Add centred Gumbel noise to words and bracketed fillers, which trees choose among."""
        form = self.forest.chart.form
        biases = np.repeat(self._biases[active, None].astype(np.float32), trials, axis=1)
        choices = np.isin(active % len(form.fillers), [*form.words, *form.branchings])
        draws = random.standard_exponential((np.count_nonzero(choices), trials), np.float32)
        biases[choices] -= self._bias_noise * (np.log(draws + 1e-20) + np.euler_gamma)
        return biases
