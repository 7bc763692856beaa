"""Trees: listing those that a set of bindings allows."""

from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import islice
from typing import Any, NamedTuple

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._chart import Chart

_MAX_VARIANTS = 256


@dataclass(frozen=True, repr=False)
class Tree:
    """A tree of a `Grammar`. Iterating gives its bindings, so it serves as a structure.

    Attributes
    ----------
    words : tuple of str
        Its leaves.
    bindings : tuple of str
        One binding for each role, nulls included.
    brackets : str
        The tree in the grammar's own symbols, which is how it prints.

    Examples
    --------
    >>> tree = next(am.tpr.Grammar("S -> N barks; N -> Rex", size=2).trees())
    >>> tree, tree.words
    ([S [N Rex] barks], ('Rex', 'barks'))
    >>> tree.bindings
    ('Rex/(0,1)', 'barks/(1,2)', 'S[1]/(0,1,2)', 'S/(0,2)')
    """

    words: tuple[str, ...]
    bindings: tuple[str, ...]
    brackets: str

    def __iter__(self) -> Iterator[str]:
        return iter(self.bindings)

    def __repr__(self) -> str:
        return self.brackets


Tree.__module__ = "assocmem.tpr"  # the name that pickles hold


class _Expansion(NamedTuple):
    """One rule applied to a symbol over a span. `parts` are text and (symbol, i, k) items."""

    order: tuple[int, ...]
    probability: float
    parts: tuple[Any, ...]
    fillers: tuple[tuple[int, int], ...] = ()


def derivations(chart: Chart, bindings: Array) -> Iterator[tuple[Tree, float]]:
    """Yield each tree within these numbered bindings, and its probability, depth first."""
    form, width = chart.form, len(chart.form.fillers)
    fillers = defaultdict(list)
    for number in bindings[bindings % width != form.null].tolist():
        fillers[number // width].append(number % width)
    tables: dict[tuple[int, int], dict[int, list[_Expansion]]] = {}
    nulls = [f"{form.fillers[form.null]}/{role}" for role in chart.role_names]
    # A tree ends where a null may follow it.
    sizes = [n for n in chart.sizes if n == chart.size or n * width + form.null in bindings]
    # The agenda is a linked list. Chains of one-symbol rules can outrun Python's recursion limit.
    stack: list[Any] = [(((form.start, 0, n), None), "", (), 1.0) for n in reversed(sizes)]
    while stack:
        agenda, text, filled, probability = stack.pop()
        while agenda and isinstance(agenda[0], str):
            text, agenda = text + agenda[0], agenda[1]
        if agenda is None:
            names = nulls.copy()
            for role, filler in filled:
                names[role] = f"{form.fillers[filler]}/{chart.role_names[role]}"
            words = tuple(form.words[filler] for role, filler in filled if role < chart.size)
            yield Tree(words, tuple(names), text), probability
            continue
        (symbol, i, k), rest = agenda
        if (i, k) not in tables:
            tables[i, k] = _expansions(chart, fillers, i, k)
        shown = symbol not in form.words and symbol not in form.hidden
        if shown:
            text, rest = f"{text}[{form.fillers[symbol]} ", ("]", rest)
        for expansion in tables[i, k].get(symbol, ()):
            agenda = rest
            for part in reversed(expansion.parts):
                agenda = (part, agenda)
            stack.append(
                (agenda, text, filled + expansion.fillers, probability * expansion.probability)
            )


def variants(chart: Chart, bindings: Array) -> tuple[list[Tree], Array]:
    """Return the trees that have just these bindings, and their shares of the probability.

    They differ only in one-symbol rules.
    """
    trees, probabilities = zip(*islice(derivations(chart, bindings), _MAX_VARIANTS), strict=True)
    shares = np.array(probabilities) if any(probabilities) else np.ones(len(trees))
    return list(trees), shares / shares.sum()


def _expansions(
    chart: Chart, fillers: dict[int, list[int]], i: int, k: int
) -> dict[int, list[_Expansion]]:
    """Return the ways for each symbol to cover a span, last first."""
    form, role = chart.form, chart.number[i, k]
    table = defaultdict(list)
    for word in fillers[role] if k == i + 1 else ():
        table[word].append(_Expansion((), 1.0, (form.words[word],), ((role, word),)))
    for j in range(i + 1, k):
        for bracketed in fillers[triple := chart.number[i, j, k]]:
            mother, _, left, right = form.branchings[bracketed]
            place, probability = form.rules[mother, bracketed]
            parts, filled = (
                ((left, i, j), " ", (right, j, k)),
                ((role, mother), (triple, bracketed)),
            )
            table[mother].append(_Expansion((0, place, j), probability, parts, filled))
    symbols = list(table)
    for symbol in symbols:
        for mother in form.parents[symbol]:
            symbols += [mother] * (mother not in table)
            place, probability = form.rules[mother, symbol]
            table[mother].append(_Expansion((1, place), probability, ((symbol, i, k),)))
    return {symbol: sorted(ways, reverse=True) for symbol, ways in table.items()}
