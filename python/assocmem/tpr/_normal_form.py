"""Turns rules into fillers, branchings of two daughters, and chains of one-symbol rules."""

from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._rules import NULL, Rule, Token, malformed

MAX_BRANCHINGS = 250_000
MAX_REWRITES = 10_000_000


class Branching(NamedTuple):
    """``mother -> bracketed`` and ``bracketed -> left right``, as filler numbers."""

    mother: int
    bracketed: int
    left: int
    right: int


class NormalForm:
    """A grammar whose symbols are filler numbers.

    Attributes
    ----------
    words
        The word of each terminal.
    hidden
        The nonterminals that binarising made, which trees do not show.
    renamings
        The right sides of each symbol's one-symbol rules.
    rewrites
        For each symbol, what can stand in a role for it: the terminals and branching nonterminals
        that it reaches by one-symbol rules, itself included.
    """

    def __init__(self, start: str, rules: list[Rule]) -> None:
        if (count := sum(len(rule.daughters) - 1 for rule in rules)) > MAX_BRANCHINGS:
            raise ValueError(
                f"the rules make {count:,} branchings in two; the limit is {MAX_BRANCHINGS:,}"
            )
        self._mothers = {rule.mother.text: rule.mother for rule in rules}
        self._words: dict[str, str] = {}
        branchings, renamings = self._binarise(rules)
        symbols = {*self._mothers, *self._words, *(name for names in branchings for name in names)}
        self.fillers = (*sorted(symbols), NULL)
        number = {name: index for index, name in enumerate(self.fillers)}

        self.start = number[start]
        self.null = number[NULL]
        self.words = {number[name]: word for name, word in self._words.items()}
        self.hidden = {number[names[0]] for names in branchings if names[0] not in self._mothers}
        self.branchings = [Branching(*(number[name] for name in names)) for names in branchings]
        self.branchings_of: dict[int, list[Branching]] = defaultdict(list)
        for branching in self.branchings:
            self.branchings_of[branching.mother].append(branching)
        self.renamings: list[list[int]] = [[] for _ in self.fillers]
        for mother, daughter in renamings:
            self.renamings[number[mother]].append(number[daughter])
        self.rewrites = self._close()

    def _filler(self, token: Token) -> str:
        if token.kind == "bare" and token.text in self._mothers:
            return token.text
        # A word keeps its quotes where it could be taken for another filler.
        clashes = token.text in self._mothers or "[" in token.text[:-1] or token.text[0] == "'"
        name = f"'{token.text}'" if clashes else token.text
        self._words[name] = token.text
        return name

    def _binarise(self, rules: list[Rule]) -> tuple[list[tuple[str, ...]], list[tuple[str, str]]]:
        branchings: list[tuple[str, ...]] = []
        renamings = []
        alternatives: Counter[str] = Counter()
        distinct = dict.fromkeys(
            (rule.mother.text, *map(self._filler, rule.daughters)) for rule in rules
        )
        for mother, *daughters in distinct:
            alternatives[mother] += 1
            if len(daughters) == 1:
                renamings.append((mother, daughters[0]))
                continue
            first = f"{mother}[{alternatives[mother]}]"
            rests = [f"{first}.{place}" for place in range(1, len(daughters) - 1)]
            branchings += zip(
                [mother, *rests],
                [first, *(f"{rest}[1]" for rest in rests)],
                daughters[:-1],
                [*rests, daughters[-1]],
                strict=True,
            )
        return branchings, renamings

    def _close(self) -> list[Array]:
        try:
            order = list(TopologicalSorter(dict(enumerate(self.renamings))).static_order())
        except CycleError as error:
            cycle = [self.fillers[symbol] for symbol in reversed(error.args[1])]
            shown = cycle if len(cycle) <= 10 else [*cycle[:8], "...", cycle[-1]]
            cause = f"one-symbol rules form a cycle, {' -> '.join(shown)}"
            raise malformed(self._mothers[cycle[0]], cause) from None
        rewrites = [np.empty(0, np.intp)] * len(self.fillers)
        total = 0
        for symbol in order:
            parts = [rewrites[daughter] for daughter in self.renamings[symbol]]
            if symbol in self.words or symbol in self.branchings_of:
                parts.append(np.array([symbol]))
            total += sum(map(len, parts))
            if total > MAX_REWRITES:
                raise ValueError(f"one-symbol rules must give at most {MAX_REWRITES:,} rewrites")
            if parts:
                rewrites[symbol] = np.unique(np.concatenate(parts)) if parts[1:] else parts[0]
        return rewrites
