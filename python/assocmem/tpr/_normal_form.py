"""Turns rules into fillers, branchings of two daughters, and chains of one-symbol rules."""

from collections import Counter, defaultdict
from graphlib import CycleError, TopologicalSorter
from typing import NamedTuple

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._rules import NULL, Rule, Token, malformed

MAX_BRANCHINGS = 250_000
MAX_REWRITES = 10_000_000
_SUM_TOLERANCE = 0.01  # NLTK's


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
    words, terminals
        The word of each terminal, and the reverse.
    hidden
        The nonterminals that binarising made, which trees do not show.
    branchings
        By their bracketed filler.
    parents
        For each symbol, the left sides of the one-symbol rules that give it.
    rules
        The place in the grammar and the probability of each (mother, only or bracketed daughter).
    rewrites, rewrite_sums
        For each symbol, what can stand in a role for it: the terminals and branching nonterminals
        that it reaches by one-symbol rules, itself included. And a row for each, with the
        probability and the number of the chains to it.
    """

    def __init__(self, start: str, rules: list[Rule]) -> None:
        if (count := sum(len(rule.daughters) - 1 for rule in rules)) > MAX_BRANCHINGS:
            raise ValueError(
                f"the rules make {count:,} branchings in two; the limit is {MAX_BRANCHINGS:,}"
            )
        tokens = [token for rule in rules for token in rule.daughters]
        self._nonterminals = {token.text: token for token in tokens if token.kind == "nonterminal"}
        self._nonterminals |= {rule.mother.text: rule.mother for rule in rules}
        self._words: dict[str, str] = {}
        branchings, steps = _binarise(self._productions(rules))
        symbols = {*self._nonterminals, *self._words, *(n for names in branchings for n in names)}
        self.fillers = (*sorted(symbols), NULL)
        number = {name: index for index, name in enumerate(self.fillers)}

        self.start = number[start]
        self.null = number[NULL]
        self.words = {number[name]: word for name, word in self._words.items()}
        self.terminals = {word: filler for filler, word in self.words.items()}
        self.hidden = {number[n[0]] for n in branchings if n[0] not in self._nonterminals}
        self.branchings = {number[n[1]]: Branching(*map(number.__getitem__, n)) for n in branchings}
        self.rules = {
            (number[mother], number[daughter]): (place, probability)
            for place, (mother, daughter, probability) in enumerate(steps)
        }
        self.parents: list[list[int]] = [[] for _ in self.fillers]
        renamings: dict[int, list[int]] = {symbol: [] for symbol in range(len(self.fillers))}
        for mother, daughter in self.rules:
            if daughter not in self.branchings:
                self.parents[daughter].append(mother)
                renamings[mother].append(daughter)
        self.rewrites, self.rewrite_sums = self._close(renamings)

    def _filler(self, token: Token) -> str:
        text = token.text
        if token.kind != "quoted" and text in self._nonterminals:
            return text
        # A word keeps its quotes where it could be taken for another filler.
        clashes = text in self._nonterminals or "[" in text[:-1] or text[0] == "'"
        name = f"'{text}'" if clashes else text
        self._words[name] = text
        return name

    def _productions(self, rules: list[Rule]) -> dict[tuple[str, ...], float]:
        """Return the probability of each distinct (mother, *daughters), in the order written."""
        weighted = {rule.mother.text for rule in rules if rule.probability is not None}
        productions: dict[tuple[str, ...], float] = {}
        for mother, daughters, probability in rules:
            key = (mother.text, *map(self._filler, daughters))
            if probability is None and mother.text in weighted:
                raise malformed(mother, f"give each alternative of {key[0]} a probability, or none")
            productions[key] = 1 if probability is None else productions.get(key, 0) + probability
        totals: dict[str, float] = defaultdict(float)
        for key, probability in productions.items():
            totals[key[0]] += probability
        for name, total in totals.items():
            if name in weighted and abs(total - 1) > _SUM_TOLERANCE:
                cause = f"the probabilities of {name} sum to {total:g}, not 1"
                raise malformed(self._nonterminals[name], cause)
        return {k: p if k[0] in weighted else p / totals[k[0]] for k, p in productions.items()}

    def _close(self, renamings: dict[int, list[int]]) -> tuple[list[Array], list[Array]]:
        try:
            order = list(TopologicalSorter(renamings).static_order())
        except CycleError as error:
            cycle = [self.fillers[symbol] for symbol in reversed(error.args[1])]
            shown = cycle if len(cycle) <= 10 else [*cycle[:8], "...", cycle[-1]]
            cause = f"one-symbol rules form a cycle, {' -> '.join(shown)}"
            raise malformed(self._nonterminals[cycle[0]], cause) from None
        standing = {*self.words, *(branching.mother for branching in self.branchings.values())}
        rewrites, sums = [np.empty(0, np.intp)] * len(order), [np.empty((0, 2))] * len(order)
        total = 0
        for symbol in order:
            if symbol in standing:
                rewrites[symbol], sums[symbol] = np.array([symbol], np.intp), np.ones((1, 2))
            if daughters := renamings[symbol]:
                ends = [rewrites[each] for each in (symbol, *daughters)]
                total += sum(map(len, ends))
                if total > MAX_REWRITES:
                    raise ValueError(f"one-symbol rules may give at most {MAX_REWRITES:,} rewrites")
                chains = [sums[each] * (self.rules[symbol, each][1], 1) for each in daughters]
                rewrites[symbol], end = np.unique(np.concatenate(ends), return_inverse=True)
                columns = np.concatenate([sums[symbol], *chains]).T
                sums[symbol] = np.stack([np.bincount(end, column) for column in columns], axis=1)
        return rewrites, sums


def _binarise(
    productions: dict[tuple[str, ...], float],
) -> tuple[list[tuple[str, ...]], list[tuple[str, str, float]]]:
    """Return the branchings, and each step from a mother to one filler with its probability."""
    branchings: list[tuple[str, ...]] = []
    steps = []
    alternatives: Counter[str] = Counter()
    for (mother, *daughters), probability in productions.items():
        alternatives[mother] += 1
        first = f"{mother}[{alternatives[mother]}]" if daughters[1:] else daughters[0]
        rests = [f"{first}.{place}" for place in range(1, len(daughters) - 1)]
        steps += [(mother, first, probability), *((rest, f"{rest}[1]", 1.0) for rest in rests)]
        branchings += zip(
            [mother, *rests],
            [first, *(f"{rest}[1]" for rest in rests)],
            daughters[:-1],
            [*rests, daughters[-1]],
            strict=False,  # a one-symbol rule has no left daughter, and gives none
        )
    return branchings, steps
