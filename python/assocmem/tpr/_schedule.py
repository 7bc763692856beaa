"""When each word arrives, what input it gives, and what it rules out."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from assocmem._inputs.arrays import Array, as_floats
from assocmem._inputs.names import require_sequence
from assocmem.tpr._forest import Forest

WORD_STRENGTH = 2.0
TICKS_PER_UNIT = 10
_INHIBITION = 8.0
_MAX_INHIBITION = 32.0  # more would need shorter steps


class Stage(NamedTuple):
    """Adds ``inputs @ c - inhibition @ c**2`` on the active bindings to H, up to a time.

    From one stage to the next, the active set can only shrink. The *wrap-up* starts with the last
    word of an ambiguous sentence.
    """

    until: float
    active: Array
    inputs: Array
    inhibition: Array
    wrap_up: bool = False


def free_run(active: Array, end: float) -> list[Stage]:
    return [Stage(end, active, *np.zeros((2, len(active))))]


def trace_times(stages: list[Stage]) -> Array:
    """Return each tenth of a unit of time, and each stage's end."""
    ends = [stage.until for stage in stages]
    ticks = np.arange(int(ends[-1] * TICKS_PER_UNIT) + 1) / TICKS_PER_UNIT
    return np.union1d(ticks[ticks <= ends[-1]], ends)


def word_ends(policy: Iterable[float] | None, count: int, end: float) -> list[float]:
    """Return the commitment at which each word ends."""
    if policy is None:
        return [min(word, end * (word / count)) for word in range(1, count + 1)]
    require_sequence(policy, "policy")
    array = as_floats(policy if hasattr(policy, "__len__") else list(policy), "policy")
    ends: list[float] = array.tolist()
    if array.shape != (count,):
        raise ValueError(f"policy must have one commitment for each of {count} words, got {ends}")
    if any(later < earlier for earlier, later in pairwise([0, *ends, end])):
        raise ValueError(f"policy must never fall, from 0 to max_commitment={end:g}, got {ends}")
    return ends


def reading(
    forest: Forest,
    active: Array,
    words: list[int],
    ends: list[float],
    *,
    prefix: bool,
    decay: float,
    expectation: float,
) -> list[Stage]:
    """Return a stage for each word and one after them, which end at `ends`."""
    chart = forest.chart
    heard = np.arange(len(words), dtype=np.intp) * len(chart.form.fillers) + words
    parses = 0 if prefix else float(forest.inside(forest.leaves(words, ended=True))[1][-1])
    ended = parses > 0
    active = np.union1d(active, heard)
    inputs, firmness = np.zeros((2, len(active)))
    stages = []
    # The expectation follows from a word once that is over, and so has decayed once.
    strength = expectation * decay
    for place, out in enumerate(_ruled_out(forest, words, ended, strength > 0)):
        inputs[active == heard[place]] = WORD_STRENGTH
        if last := ended and place == len(words) - 1:
            inputs[np.isin(active, forest.end_nulls[len(words) - chart.sizes[0] :])] = WORD_STRENGTH
        firmness[out[active] & ~np.isin(active, heard)] = strength
        kept = firmness < 1
        active, inputs, firmness = active[kept], inputs[kept], firmness[kept]
        inhibition = np.minimum(_INHIBITION * firmness / (1 - firmness), _MAX_INHIBITION)
        stages.append(Stage(ends[place], active, inputs, inhibition, last and parses > 1))
        inputs, firmness = decay * inputs, decay * firmness
    inhibition = np.minimum(_INHIBITION * firmness / (1 - firmness), _MAX_INHIBITION)
    return [*stages, Stage(ends[-1], active, inputs, inhibition, parses > 1)]


def _ruled_out(forest: Forest, words: list[int], ended: bool, wanted: bool) -> Iterator[Array]:
    """Yield, after each word, which bindings it is the first to rule out.

    A word that no tree allows after those before it is passed over, as if it could have been any.
    """
    known: list[int | None] = []
    held = np.ones(forest.chart.live.size, bool)
    for place, word in enumerate(words):
        number = place * len(forest.chart.form.fillers) + word
        known.append(word if held[number] and forest.chart.live.flat[number] else None)
        before = held
        if wanted:
            held = forest.held(forest.leaves(known, ended and place == len(words) - 1))
        yield before & ~held
