"""Gradient symbolic computation: a network that settles on the trees of a grammar."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem._inputs.arrays import Array, as_vectors
from assocmem._inputs.blocks import blocks
from assocmem._inputs.scalars import check_flag, check_float, check_int, check_seed
from assocmem._inputs.state import saved_array
from assocmem._runtime import Lock
from assocmem._storage import Saveable, State
from assocmem.memory._fitting import progress_bar
from assocmem.tpr import _released, _schedule
from assocmem.tpr._bindings import Structure
from assocmem.tpr._codes import MAX_NUMBERS, Codes, duals
from assocmem.tpr._dynamics import Metric
from assocmem.tpr._grammar import Grammar, Words, terminals
from assocmem.tpr._harmony import extreme_eigenvalues
from assocmem.tpr._outcome import Outcome, require_room
from assocmem.tpr._readout import read_trees, surprisal, winners
from assocmem.tpr._schedule import Stage
from assocmem.tpr._simulation import Simulator
from assocmem.tpr._space import ConceptualArray, Space
from assocmem.tpr._training import learn
from assocmem.tpr._weights import Weights


class Network(Saveable, saved_as="Network"):
    """A noisy ascent of harmony that turns blends of trees into single trees.

    With input e, commitment q, and ``s_r`` the sum of squared activations in role r,

        H = c'Wc/2 + e'c - beta/2 |c - z|^2 - q sum c^2 (1 - c)^2 - 30 sum (s_r - 1)^2

    and ``dc = dH/dc dt + sqrt(2 T dt) noise``, while q rises by 1 in each unit of time. W is the
    grammar's, with twice its biases on the diagonal.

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
        Replace W by a penalty on ``(calls - answers)^2``, the squared activations of the mothers
        that call for a symbol less those of the daughters that answer, and centre the bowl on the
        blend of all trees. Only a small, symmetric grammar keeps W, until it is trained. With W,
        most runs of a richer grammar end in no tree.
    bias_noise : float
        With balances, the scale of a random bias that each trial has on each word and rule, as in
        Noisy Harmonic Grammar. Without it, nearly all runs end in the same few trees.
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
        bias_noise: float = 1.0,
        seed: int = 0,
    ) -> None:
        if not isinstance(grammar, Grammar):
            raise TypeError(f"grammar must be a tpr.Grammar, got {type(grammar).__name__}")
        self._grammar = grammar
        self._space = space
        self._settings: dict[str, Any] = {
            "temperature": check_float(temperature, "temperature", minimum=0),
            "max_commitment": check_float(max_commitment, "max_commitment", above=0, maximum=1e4),
            "balanced": check_flag(balanced, "balanced"),
            "bias_noise": check_float(bias_noise, "bias_noise", minimum=0, maximum=10),
        }
        self._seed = check_seed(seed)
        self._calls = 0
        self._lock = Lock()
        self._metric = None if space is None else _metric(space, grammar)
        self._simulator = self._simulator_with(None)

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
    def temperature(self) -> float:
        """T, the strength of the noise."""
        return float(self._settings["temperature"])

    @property
    def max_commitment(self) -> float:
        """The value of q at which a run ends."""
        return float(self._settings["max_commitment"])

    @property
    def balanced(self) -> bool:
        """Whether balances replace W where it would mislead."""
        return bool(self._settings["balanced"])

    @property
    def bias_noise(self) -> float:
        """The scale of each trial's random biases."""
        return float(self._settings["bias_noise"])

    @property
    def seed(self) -> int:
        """The seed."""
        return self._seed

    @property
    def trained(self) -> bool:
        """Whether `train` has run."""
        return self._simulator.learned is not None

    @property
    def top_eigenvalue(self) -> float:
        """The top eigenvalue of W among the live bindings, lam."""
        return extreme_eigenvalues(Weights(self._grammar.forest), self._grammar.chart.live)[1]

    @property
    def beta(self) -> float:
        """``0.1 + max(0, lam / (1 - z))``, where z is ``1 / sqrt(len(fillers))``.

        With balances it is 0.5.
        """
        return self._simulator.harmony.beta

    @property
    def time_step(self) -> float:
        """dt: 0.01 with balances and 0.005 without, or less where stability asks."""
        return self._simulator.integrator.step

    def harmony(self, c: ArrayLike, *, commitment: float = 0.0) -> Array:
        """Return H without input, for the conceptual states along the last axis of `c`.

        Examples
        --------
        >>> network = am.tpr.Network(am.tpr.Grammar("S -> A B | X Y", size=2))
        >>> network.harmony(network.settle(trials=3).states).shape
        (3,)
        """
        commitment = check_float(commitment, "commitment", minimum=0)
        rows, batch = as_vectors(c, "c", self._grammar.chart.live.size, dtype=np.float64)
        result, whole = np.empty(len(rows)), self._simulator.whole_gradient
        for block in blocks(len(rows), 32 * rows.shape[1]):
            result[block] = whole.harmony(rows[block].T.copy(), commitment)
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
        rows, batch = as_vectors(c, "c", self._grammar.chart.live.size, dtype=np.float64)
        result, whole = np.empty(rows.shape), self._simulator.whole_gradient
        for block in blocks(len(rows), 32 * rows.shape[1]):
            result[block] = whole(rows[block].T.copy(), commitment, whole.slopes, whole.pull).T
        return result.reshape(*batch, rows.shape[1])

    def settle(
        self, start: Structure | None = None, *, trials: int = 100, trace: bool = False
    ) -> Outcome:
        """Run without input, from `start` or from the point of rest, plus a little noise.

        Parameters
        ----------
        start : structure, optional
            Bindings, or a mapping from them to activations. Roles that it omits hold ``_``. It
            takes the place of the learned and random biases.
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
        simulator, state = self._simulator, None
        if start is not None:
            state = self._grammar.chart.bindings.conceptual(start)
            by_role = state.reshape(len(self._grammar.roles), -1)
            by_role[~by_role.any(axis=1), self._grammar.chart.form.null] = 1
        active = (
            simulator.active if state is None else np.union1d(simulator.active, state.nonzero())
        )
        stages = _schedule.free_run(active, self.max_commitment)
        return self._run(simulator, state, [], stages, trials, trace)

    def parse(
        self,
        words: Words,
        policy: Iterable[float] | None = None,
        *,
        trials: int = 100,
        decay: float = 1.0,
        expectation: float = 1.0,
        prefix: bool = False,
        trace: bool = False,
    ) -> Outcome:
        """Read a sentence or the start of one, word by word, and go on until it is a tree.

        Parameters
        ----------
        words : str or sequence of str
            Word k adds 2 to the input of ``word/(k-1,k)``.
        policy : sequence of float, optional
            The commitment at which each word ends. The default is 1, 2, and so on, scaled down if
            that would pass `max_commitment`.
        trials : int
        decay : float
            From 0 to 1: what the input and the expectation are multiplied by after each word.
        expectation : float
            From 0 to 1: how firmly the reader expects only what the words so far allow. A binding
            that no tree beginning with them has is held at 0 if this and `decay` are 1, and is
            inhibited otherwise. Then the network can misread, as people do.
        prefix : bool
            Whether more words may follow, even if these make a sentence.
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
        simulator, fillers = self._simulator, terminals(self._grammar.chart, words)
        if not fillers:
            raise ValueError("words must not be empty: use settle for a run without any")
        stages = _schedule.reading(
            self._grammar.forest,
            simulator.active,
            fillers,
            [*_schedule.word_ends(policy, len(fillers), self.max_commitment), self.max_commitment],
            prefix=check_flag(prefix, "prefix"),
            decay=check_float(decay, "decay", minimum=0, maximum=1),
            expectation=check_float(expectation, "expectation", minimum=0, maximum=1),
        )
        return self._run(simulator, None, fillers, stages, trials, trace)

    def train(self, *, progress: bool = False) -> None:
        """Learn biases from free runs, until those follow the grammar's probabilities.

        It takes 8,000 runs or more. If it fails or is interrupted, the network stays as it was.

        Parameters
        ----------
        progress : bool
            Show a progress bar. Needs the ``progress`` extra.

        Raises
        ------
        ConvergenceError
            If the network's settings keep its runs from following them.

        Examples
        --------
        >>> network = am.tpr.Network(am.tpr.Grammar("S -> A B [0.7] | X Y [0.3]", size=2))
        >>> network.train()
        >>> 650 < network.settle(trials=1000).sentences["A B"] < 750
        True
        """
        if not (self.balanced and self.bias_noise):
            raise ValueError("train needs balanced=True and a bias_noise above 0")
        forest, random = self._grammar.forest, _generator(self._seed, 0)

        def free_runs(learned: Array, trials: int) -> Array:
            simulator = self._simulator_with(learned)
            active = simulator.active
            stages = _schedule.free_run(active, self.max_commitment)
            runs = (
                next(simulator.run(None, stages, block.stop - block.start, random))
                for block in blocks(trials, len(active), minimum=32)
            )
            edges = [forest.used_edges(winners(forest, *run))[1] for run in runs]
            return np.bincount(np.concatenate(edges), minlength=len(learned))

        with progress_bar(check_flag(progress, "progress"), "train") as show:
            self._simulator = self._simulator_with(learn(forest, free_runs, show))

    def _simulator_with(self, learned: Array | None) -> Simulator:
        return Simulator(self._grammar.forest, self._metric, learned, **self._settings)

    def _run(
        self,
        simulator: Simulator,
        start: Array | None,
        fillers: list[int],
        stages: list[Stage],
        trials: int,
        trace: bool,
    ) -> Outcome:
        grammar, chart, width = self._grammar, self._grammar.chart, len(self._grammar.fillers)
        trials = check_int(trials, "trials", minimum=0)
        # Snapshots are in single precision, so twice as many numbers fit.
        require_room(trials, sum(len(stage.active) for stage in stages), limit=2 * MAX_NUMBERS)
        times = history = None
        if check_flag(trace, "trace"):
            times = _schedule.trace_times(stages)
            require_room(trials, len(times) * chart.live.size, ", or no trace")
            history = np.zeros((len(times), trials, chart.live.size), np.float32)
        with self._lock:
            self._calls += 1
            random = _generator(self._seed, self._calls)

        snapshots = list(simulator.run(start, stages, trials, random, history))
        trees = read_trees(grammar.forest, winners(grammar.forest, *snapshots[-1]), random)
        costs = []
        for place, filler in enumerate(fillers):
            rest = simulator.active, simulator.rest[simulator.active, None]
            active, state = snapshots[place - 1] if place else rest
            costs.append(surprisal(active, state, filler + place * width, width))
        words = tuple(chart.form.words[filler] for filler in fillers)
        history = None if history is None else history.view(ConceptualArray)
        return Outcome(grammar, trees, history, times, words, np.array(costs), snapshots)

    def _state(self) -> State:
        state = {"grammar": self._grammar, "space": self._space, "seed": self._seed}
        return state | self._settings | {"calls": self._calls, "learned": self._simulator.learned}

    @classmethod
    def _from_state(cls, state: State) -> Network:
        network = cls(**{name: state[name] for name in state.keys() - {"calls", "learned"}})
        network._calls = check_int(state["calls"], "calls", minimum=0)
        if state.get("learned") is not None:
            learned = saved_array(state, "learned", np.float64, network.grammar.forest.slot.shape)
            network._simulator = network._simulator_with(learned.copy())
        return network

    def __setstate__(self, old: dict[str, Any]) -> None:
        vars(self).update(vars(self._from_state(_released.network_state(old))))


def _generator(seed: int, call: int) -> np.random.Generator:
    return np.random.Generator(np.random.SFC64(np.random.SeedSequence(seed, spawn_key=[1, call])))


def _metric(space: Space, grammar: Grammar) -> Metric | None:
    if not isinstance(space, Space):
        raise TypeError(f"space must be a tpr.Space, got {type(space).__name__}")
    if (space.fillers, space.roles) != (grammar.fillers, grammar.roles):
        raise ValueError("space must have the grammar's fillers and roles, in the same order")
    fillers, roles = Codes(space.filler_codes.T, "fillers"), Codes(space.role_codes.T, "roles")
    return None if fillers.orthonormal and roles.orthonormal else Metric(*duals(fillers, roles))
