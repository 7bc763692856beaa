"""When each word arrives, and how strong its input is."""

from collections.abc import Iterable
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from assocmem._inputs.names import canonical, require_sequence
from assocmem._inputs.scalars import check_float
from assocmem.tpr._grammar import Grammar

WORD_STRENGTH = 2.0
STAGES_PER_UNIT = 10


class Stage(NamedTuple):
    """Constant inputs to some bindings, up to a time."""

    until: float
    inputs: dict[int, float]


def reading(
    grammar: Grammar,
    words: str | Iterable[str],
    policy: Iterable[float] | None,
    decay: float,
    end: float,
) -> list[Stage]:
    """Return a stage for each word, and one that runs on to `end`."""
    decay = check_float(decay, "decay", minimum=0, maximum=1)
    stages = []
    inputs: dict[int, float] = {}
    for binding, until in zip(
        _words(grammar, words), _ends(policy, grammar.size, end), strict=True
    ):
        inputs = inputs | {binding: WORD_STRENGTH}
        stages.append(Stage(until, inputs))
        inputs = {row: decay * strength for row, strength in inputs.items()}
    return [*stages, Stage(end, inputs)]


def subdivide(stages: list[Stage]) -> list[Stage]:
    """Cut the stages short, and begin with an empty one, so that each end can be traced."""
    ends = [stage.until for stage in stages]
    ticks = np.arange(int(ends[-1] * STAGES_PER_UNIT) + 1) / STAGES_PER_UNIT
    times = np.union1d(ticks[ticks <= ends[-1]], ends)
    # Every stage lists all the bindings that get input at any time.
    silence = dict.fromkeys(stages[-1].inputs, 0.0)
    inputs = [silence | stage.inputs for stage in stages]
    return [
        Stage(time, inputs[index])
        for time, index in zip(times.tolist(), np.searchsorted(ends, times), strict=True)
    ]


def _words(grammar: Grammar, words: str | Iterable[str]) -> list[int]:
    words = words.split() if isinstance(words, str) else words
    require_sequence(words, "words")
    fillers = {word: filler for filler, word in grammar.chart.form.words.items()}
    bindings = []
    for place, word in enumerate(words):
        if not isinstance(word, str):
            raise TypeError(f"words must be text, got {word!r}")
        filler = fillers.get(str(canonical(word)))
        if filler is None:
            raise KeyError(f"unknown word {word!r}: it is no terminal of the grammar")
        bindings.append(filler + len(grammar.fillers) * place)
    if len(bindings) != grammar.size:
        raise ValueError(f"the grammar's size is {grammar.size} words, got {len(bindings)}")
    return bindings


def _ends(policy: Iterable[float] | None, size: int, end: float) -> list[float]:
    if policy is None:
        return [min(word, end * (word / size)) for word in range(1, size + 1)]
    require_sequence(policy, "policy")
    ends = [check_float(value, "each commitment in policy", minimum=0) for value in policy]
    if len(ends) != size:
        raise ValueError(f"policy must have one commitment for each of {size} words, got {ends}")
    if any(later < earlier for earlier, later in pairwise([*ends, end])):
        raise ValueError(f"policy must never fall, nor pass max_commitment={end:g}, got {ends}")
    return ends
