"""Gradient symbolic computation: a network that settles on the trees of a grammar."""

from __future__ import annotations

from collections.abc import Iterable
from functools import cached_property
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem._inputs.arrays import Array, as_vectors
from assocmem._inputs.blocks import slices
from assocmem._inputs.scalars import check_flag, check_float, check_int, check_seed
from assocmem._runtime import Lock
from assocmem._storage import Saveable, State
from assocmem.tpr import _released, _schedule
from assocmem.tpr._bindings import Structure
from assocmem.tpr._codes import Codes, duals, generator
from assocmem.tpr._dynamics import EulerMaruyama, Metric
from assocmem.tpr._grammar import Grammar
from assocmem.tpr._harmony import Gradient, Harmony
from assocmem.tpr._outcome import Outcome
from assocmem.tpr._schedule import Stage
from assocmem.tpr._space import Space
from assocmem.tpr._trees import tree_of

MAX_NUMBERS = 2**27
MAX_STEPS = 10**8
_START_NOISE = 0.02
_TIME_TO_REST = 10.0
_SMALL_MODEL = 100
_CACHED_NUMBERS = 2**16
_BLOCK_NUMBERS = 2**23


class Network(Saveable, saved_as="Network"):
    """A noisy ascent of harmony that turns blends of trees into single trees.

    With input e, commitment q, and ``s_r`` the sum of squared activations in role r,

        H = c'Wc/2 + e'c - beta/2 |c - z|^2 - q sum c^2 (1 - c)^2 - 30 sum (s_r - 1)^2

    and ``dc = dH/dc dt + sqrt(2 T dt) noise``, while q rises by 1 in each unit of time. W is the
    grammar's, with twice its biases on the diagonal. Except in the smallest models, bindings that
    no tree has stay at 0, unless the start, the input or overlapping codes reach them.

    Parameters
    ----------
    grammar : Grammar
    space : Space, optional
        Linearly independent codes for the grammar's fillers and roles. Steps are taken in its
        neural coordinates, which matters only if the codes are not orthonormal.
    temperature : float
        T, the strength of the noise.
    max_commitment : float
        The value of q at which a run ends.
    balanced : bool
        Where trees differ in shape, replace the links by a penalty on ``(calls - answers)^2``,
        the squared activations of the mothers that call for a symbol less those of the daughters
        that answer. Without it, most runs of a richer grammar end in no tree.
    seed : int
        Fixes the results of each call in turn.

    Examples
    --------
    >>> network = am.tpr.Network(am.tpr.Grammar("S -> A B | X Y", size=2))
    >>> sorted(network.settle().sentences)
    ['A B', 'X Y']
    """

    def __init__(
        self,
        grammar: Grammar,
        *,
        space: Space | None = None,
        temperature: float = 0.001,
        max_commitment: float = 15.0,
        balanced: bool = True,
        seed: int = 0,
    ) -> None:
        if not isinstance(grammar, Grammar):
            raise TypeError(f"grammar must be a tpr.Grammar, got {type(grammar).__name__}")
        self._grammar = grammar
        self._space = space
        self._temperature = check_float(temperature, "temperature", minimum=0)
        self._end = check_float(max_commitment, "max_commitment", above=0, maximum=10_000)
        self._seed = check_seed(seed)
        self._balanced = check_flag(balanced, "balanced")
        self._calls = 0
        self._lock = Lock()
        self._metric = None if space is None else _metric(space, grammar)
        self._harmony = Harmony(grammar.weights, balanced)

        stretch = self._metric.top_eigenvalue if self._metric else 1.0
        self._step = min(0.005, 1.7 / (stretch * self._harmony.stiffness(self._end)))
        if max(self._end, _TIME_TO_REST) > MAX_STEPS * self._step:
            raise ValueError(
                f"a stable run would take over {MAX_STEPS:,} steps: lower max_commitment, "
                "or use codes that are less alike"
            )
        count = len(grammar.chart.bindings)
        # Dead bindings take a little of each role's length, which shifts error rates a little, so
        # small models keep them. Codes that overlap pass activity on to them.
        small = count <= _SMALL_MODEL and not self._harmony.has_balances
        active = np.arange(count) if small or self._metric else grammar.weights.live
        self._gradient = Gradient(self._harmony, active)

    @property
    def grammar(self) -> Grammar:
        """The grammar."""
        return self._grammar

    @property
    def space(self) -> Space:
        """The space of the neural coordinates. The default, orthonormal one is made on demand."""
        if self._space is None:
            self._space = Space(self._grammar.fillers, self._grammar.roles, seed=self._seed)
        return self._space

    @property
    def top_eigenvalue(self) -> float:
        """The top eigenvalue of W among the live bindings, lam."""
        return self._harmony.top_eigenvalue

    @property
    def beta(self) -> float:
        """``0.1 + max(0, lam / (1 - z))``, where z is ``1 / sqrt(len(fillers))``.

        With balances it is at most ``min(size, 12) / (4 z)``.
        """
        return self._harmony.beta

    @property
    def time_step(self) -> float:
        """dt: 0.005, or less where stability asks."""
        return self._step

    def harmony(self, c: ArrayLike, *, commitment: float = 0.0) -> Array:
        """Return H without input, for the conceptual states along the last axis of `c`.

        Examples
        --------
        >>> network = am.tpr.Network(am.tpr.Grammar("S -> A B | X Y", size=2))
        >>> network.harmony(network.settle(trials=3).states).shape
        (3,)
        """
        commitment = check_float(commitment, "commitment", minimum=0)
        rows, batch = as_vectors(c, "c", len(self._grammar.chart.bindings), dtype=np.float64)
        result = np.empty(len(rows))
        for block in self._blocks(len(rows), 4 * rows.shape[1]):
            result[block] = self._whole_gradient.harmony(rows[block].T.copy(), commitment)
        return result.reshape(batch)[()]

    def gradient(self, c: ArrayLike, *, commitment: float = 0.0) -> Array:
        """Return dH/dc without input, in the shape of `c`.

        Examples
        --------
        >>> network = am.tpr.Network(am.tpr.Grammar("S -> A B | X Y", size=2))
        >>> np.allclose(network.gradient(np.zeros(32)), network.beta / np.sqrt(8))
        True
        """
        commitment = check_float(commitment, "commitment", minimum=0)
        rows, batch = as_vectors(c, "c", len(self._grammar.chart.bindings), dtype=np.float64)
        result = np.empty(rows.shape)
        for block in self._blocks(len(rows), 4 * rows.shape[1]):
            result[block] = self._whole_gradient(rows[block].T.copy(), commitment).T
        return result.reshape(*batch, rows.shape[1])

    def settle(
        self, start: Structure | None = None, *, trials: int = 100, trace: bool = False
    ) -> Outcome:
        """Run without input, from `start` or from the point of rest, plus a little noise.

        Parameters
        ----------
        start : structure, optional
            Bindings, or a mapping from them to activations. Roles that it omits hold ``_``.
        trials : int
        trace : bool
            Whether to keep the states along the way.

        Raises
        ------
        OverflowError
            If the run diverges.

        Examples
        --------
        >>> grammar = am.tpr.Grammar("S -> A B | X Y", size=2)
        >>> am.tpr.Network(grammar).settle(next(grammar.trees())).ungrammatical
        0
        """
        state = None
        if start is not None:
            state = self._grammar.chart.bindings.conceptual(start)
            by_role = state.reshape(len(self._grammar.roles), -1)
            by_role[~by_role.any(axis=1), self._grammar.chart.form.null] = 1
        return self._run(state, [Stage(self._end, {})], trials, trace)

    def parse(
        self,
        words: str | Iterable[str],
        policy: Iterable[float] | None = None,
        *,
        trials: int = 100,
        decay: float = 1.0,
        trace: bool = False,
    ) -> Outcome:
        """Read a sentence word by word, from the point of rest. Like people, it can misread.

        Parameters
        ----------
        words : str or sequence of str
            As many as the grammar's size. Word k adds 2 to the input of ``word/(k-1,k)``.
        policy : sequence of float, optional
            The commitment at which each word ends. The default is 1, 2, and so on, scaled down if
            that would pass `max_commitment`.
        trials : int
        decay : float
            From 0 to 1: what the input is multiplied by after each word.
        trace : bool
            Whether to keep the states along the way.

        Raises
        ------
        KeyError
            If a word is not in the grammar.
        OverflowError
            If the run diverges.

        Examples
        --------
        >>> am.tpr.Network(am.tpr.Grammar("S -> A B | X Y", size=2)).parse("X Y").sentences
        Counter({'X Y': 100})
        """
        stages = _schedule.reading(self._grammar, words, policy, decay, self._end)
        return self._run(None, stages, trials, trace)

    def _state(self) -> State:
        return {
            "grammar": self._grammar,
            "space": self._space,
            "temperature": self._temperature,
            "max_commitment": self._end,
            "balanced": self._balanced,
            "seed": self._seed,
            "calls": self._calls,
        }

    @classmethod
    def _from_state(cls, state: State) -> Network:
        network = cls(**{name: value for name, value in state.items() if name != "calls"})
        network._calls = check_int(state["calls"], "calls", minimum=0, maximum=2**32 - 2)
        return network

    def __setstate__(self, old: dict[str, Any]) -> None:
        vars(self).update(vars(self._from_state(_released.network_state(old))))

    @cached_property
    def _whole_gradient(self) -> Gradient:
        return Gradient(self._harmony, np.arange(len(self._grammar.chart.bindings)), np.float64)

    @cached_property
    def _rest(self) -> Array:
        active = self._gradient.active
        state = self._harmony.centres[active, None].astype(np.float32)
        solver = EulerMaruyama(self._gradient, self._metric, state, self._step, 0.0, generator(0))
        solver.run(_TIME_TO_REST, {}, commitment_rate=0.0)
        return np.bincount(active, state[:, 0], len(self._grammar.chart.bindings))

    def _blocks(self, count: int, bindings: int) -> Iterable[slice]:
        # Blocks of states fit the cache if they can, and are wide enough for SIMD if memory allows.
        size = bindings + len(self._grammar.weights.below.data)
        width = max(1, _CACHED_NUMBERS // bindings, min(32, _BLOCK_NUMBERS // size))
        return slices(0, count, width)

    def _run(self, start: Array | None, stages: list[Stage], trials: int, trace: bool) -> Outcome:
        grammar, count = self._grammar, len(self._grammar.chart.bindings)
        stages = _schedule.subdivide(stages)
        trials = check_int(trials, "trials", minimum=0)
        kept = trials * count * (len(stages) if trace else 1)
        if kept > MAX_NUMBERS:
            raise ValueError(
                f"{trials:,} trials would keep {kept:,} numbers, and the limit is {MAX_NUMBERS:,}: "
                f"ask for fewer trials{', or no trace' if trace else ''}"
            )
        start = self._rest if start is None else start
        named = np.array([*np.flatnonzero(start), *stages[-1].inputs], np.intp)
        active = np.union1d(self._gradient.active, named)
        gradient = (
            self._gradient
            if len(active) == len(self._gradient.active)
            else Gradient(self._harmony, active)
        )
        with self._lock:
            self._calls += 1
            random = generator(self._seed, 2, self._calls)

        states = np.zeros((trials, count))
        history = np.zeros((len(stages), trials, count), np.float32) if trace else None
        for block in self._blocks(trials, len(active)):
            noise = random.normal(0, _START_NOISE, (len(active), block.stop - block.start))
            with np.errstate(over="ignore"):
                state = (start[active, None] + noise).astype(np.float32)
            solver = EulerMaruyama(
                gradient, self._metric, state, self._step, self._temperature, random
            )
            for index, stage in enumerate(stages):
                solver.run(stage.until, stage.inputs)
                if history is not None:
                    history[index, block][:, active] = state.T
            states[block, active] = state.T

        winners = states.reshape(trials, len(grammar.roles), len(grammar.fillers)).argmax(axis=2)
        distinct = {row.tobytes(): row for row in winners}
        trees = {key: tree_of(grammar.chart, row) for key, row in distinct.items()}
        times = np.array([stage.until for stage in stages]) if trace else None
        return Outcome(grammar, [trees[row.tobytes()] for row in winners], states, history, times)


def _metric(space: Space, grammar: Grammar) -> Metric | None:
    if not isinstance(space, Space):
        raise TypeError(f"space must be a tpr.Space, got {type(space).__name__}")
    if (space.fillers, space.roles) != (grammar.fillers, grammar.roles):
        raise ValueError("space must have the grammar's fillers and roles, in the same order")
    fillers, roles = Codes(space.filler_codes.T, "fillers"), Codes(space.role_codes.T, "roles")
    return None if fillers.orthonormal and roles.orthonormal else Metric(*duals(fillers, roles))
