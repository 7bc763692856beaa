"""A context-free grammar as a harmony over bindings, and as an exact parser."""

from __future__ import annotations

import copy
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem._inputs.names import canonical, read_names
from assocmem._inputs.scalars import check_int
from assocmem._storage import Saveable, State
from assocmem.tpr import _released
from assocmem.tpr._bindings import Structure
from assocmem.tpr._chart import MAX_SIZE, Chart
from assocmem.tpr._forest import Forest
from assocmem.tpr._normal_form import NormalForm
from assocmem.tpr._rules import as_data, read_rules
from assocmem.tpr._trees import Tree, derivations
from assocmem.tpr._weights import Weights

MAX_PARSES = 200_000

Words = str | Iterable[str]


class Grammar(Saveable, saved_as="Grammar"):
    """A harmonic grammar: a score over bindings that is 0 for its trees and less for all else.

    The k-th alternative ``X -> Y Z`` becomes ``X -> X[k]`` and ``X[k] -> Y Z``. The role ``(i,k)``
    holds the symbol that spans words i to k, and ``(i,j,k)`` holds the ``X[k]`` that splits it at
    j. A role that a tree does not use holds the null filler ``_``.

    Parameters
    ----------
    rules : str, nltk.CFG or nltk.PCFG
        One rule a line or between ``;``, as in ``S -> NP VP [0.9] | yes [0.1]``, with ``#``
        comments. A symbol that is quoted or has no rule is a word. The first left side is the start
        symbol. Alternatives without probabilities are equally likely.
    size : int, optional
        The number of words in every sentence, at most 64.
    max_size : int, optional
        In place of `size`: sentences have any number of words up to this.

    Examples
    --------
    >>> grammar = am.tpr.Grammar("S -> A B | X Y", size=2)
    >>> grammar.fillers
    ('A', 'B', 'S', 'S[1]', 'S[2]', 'X', 'Y', '_')
    >>> grammar.roles
    ('(0,1)', '(1,2)', '(0,1,2)', '(0,2)')
    >>> am.tpr.Grammar("S -> a S b | a b", max_size=7).sizes
    (2, 4, 6)
    """

    def __init__(self, rules: Any, size: int | None = None, *, max_size: int | None = None) -> None:
        if (size is None) == (max_size is None):
            raise TypeError("give either size, for one length of sentence, or max_size")
        self._size = None if size is None else check_int(size, "size", maximum=MAX_SIZE)
        longest = self._size or check_int(max_size, "max_size", maximum=MAX_SIZE)
        self._rules = copy.deepcopy(rules) if isinstance(rules, dict) else as_data(rules)
        self.chart = Chart(NormalForm(*read_rules(self._rules)), self._size or 1, longest)
        self.forest = Forest(self.chart)

    @property
    def rules(self) -> str | dict[str, Any]:
        """The text that was given, or else the productions as plain data that `Grammar` takes."""
        return copy.deepcopy(self._rules)

    @property
    def size(self) -> int | None:
        """The number of words in every sentence, or None if `max_size` was given."""
        return self._size

    @property
    def max_size(self) -> int:
        """The number of words that the roles have room for."""
        return self.chart.size

    @property
    def sizes(self) -> tuple[int, ...]:
        """The numbers of words that its sentences have."""
        return self.chart.sizes

    @property
    def fillers(self) -> tuple[str, ...]:
        """Every symbol in string order, then the null ``_``."""
        return self.chart.form.fillers

    @property
    def roles(self) -> tuple[str, ...]:
        """The roles by width, triples before pairs."""
        return self.chart.role_names

    @property
    def bindings(self) -> tuple[str, ...]:
        """The names ``"filler/role"``, in the order of a conceptual vector."""
        return self.chart.bindings.names

    @property
    def live_bindings(self) -> tuple[str, ...]:
        """The bindings that occur in some tree."""
        live = np.argwhere(self.chart.live).tolist()
        return tuple(f"{self.fillers[filler]}/{self.roles[role]}" for role, filler in live)

    def __repr__(self) -> str:
        size = self.size or f"up to {self.max_size}"
        return f"<Grammar of size {size}, {self.chart.live.size:,} bindings>"

    def trees(self) -> Iterator[Tree]:
        """Yield every tree, one at a time, shortest first.

        Examples
        --------
        >>> list(am.tpr.Grammar("S -> S S | a", size=3).trees())
        [[S [S a] [S [S a] [S a]]], [S [S [S a] [S a]] [S a]]]
        """
        return (tree for tree, _ in derivations(self.chart, np.flatnonzero(self.chart.live)))

    def probability(self, tree: Tree) -> float:
        """Return the product of the probabilities of a tree's rules.

        Examples
        --------
        >>> grammar = am.tpr.Grammar("S -> A B [0.7] | X Y [0.3]", size=2)
        >>> [grammar.probability(tree) for tree in grammar.trees()]
        [0.7, 0.3]
        """
        if not isinstance(tree, Tree):
            raise TypeError(f"tree must be a tpr.Tree, got {type(tree).__name__}")
        # A tree from a grammar of another size has other nulls.
        parts = [name for name in tree.bindings if name.rpartition("/")[0] != "_"]
        parts += [f"_/({n},{n + 1})" for n in range(len(tree.words), self.max_size)]
        try:
            numbers = self.chart.bindings.numbers(parts)
        except KeyError:
            numbers = np.empty(0, np.intp)
        for other, probability in derivations(self.chart, numbers[self.chart.live.flat[numbers]]):
            if other.brackets == tree.brackets:
                return probability
        raise ValueError(f"{tree} is no tree of this grammar")

    def parse(self, words: Words) -> list[Tree]:
        """Return all the trees of a sentence, likeliest first.

        Raises
        ------
        KeyError
            If a word is not in the grammar.
        ValueError
            If the sentence is longer than the grammar's size, or has over 200,000 trees.

        Examples
        --------
        >>> grammar = am.tpr.Grammar("S -> N N [0.2] | N V [0.8]; N -> fish; V -> fish", size=2)
        >>> grammar.parse("fish fish")
        [[S [N fish] [V fish]], [S [N fish] [N fish]]]
        """
        leaves = self.forest.leaves(terminals(self.chart, words), ended=True)
        if (count := self.forest.inside(leaves, self.forest.chains)[1][-1]) > MAX_PARSES:
            raise ValueError(f"the sentence has {count:,.0f} trees; the limit is {MAX_PARSES:,}")
        found = derivations(self.chart, np.flatnonzero(self.forest.marginals(leaves)))
        return [tree for tree, _ in sorted(found, key=lambda pair: -pair[1])]

    def surprisal(self, words: Words) -> Array:
        """Return ``-log2 P(word | the words before it)`` for each word of a sentence or a prefix.

        The probabilities are among the grammar's own trees, so its size counts as known. From the
        first word that no tree allows, the surprisal is infinite.

        Examples
        --------
        >>> am.tpr.Grammar("S -> A B [0.25] | A C [0.25] | X Y [0.5]", size=2).surprisal("A C")
        array([1., 1.])
        """
        forest, fillers = self.forest, terminals(self.chart, words)
        leaves = forest.leaves([]).reshape(len(self.roles), -1)
        bits = np.full(len(fillers), np.inf)
        total = forest.inside(leaves.ravel(), forest.probability)[1][-1]
        scale = 1.0
        for place, filler in enumerate(fillers):
            # Dividing by the last word's probability keeps long sentences from underflowing.
            leaves[place] = scale * (np.arange(len(self.fillers)) == filler)
            before, total = total * scale, forest.inside(leaves.ravel(), forest.probability)[1][-1]
            if not total:
                break
            scale = max(before / total, 1.0)
            bits[place] = np.log2(scale)
        return bits

    def harmony(self, structure: Structure) -> float:
        """Return ``c'Wc/2 + b'c``, where c holds the structure's activations and is 0 elsewhere.

        Of the structures with one filler in every role, exactly the trees reach 0.

        Examples
        --------
        >>> grammar = am.tpr.Grammar("S -> A B | X Y", size=2)
        >>> grammar.harmony(["A/(0,1)", "B/(1,2)", "S[1]/(0,1,2)", "S/(0,2)"])
        0.0
        >>> grammar.harmony(["A/(0,1)", "Y/(1,2)", "S[1]/(0,1,2)", "S/(0,2)"])
        -2.0
        """
        return self._weights.harmony(self.chart.bindings.conceptual(structure))

    @cached_property
    def _weights(self) -> Weights:
        return Weights(self.forest)

    def _state(self) -> State:
        return {"rules": self._rules, "size" if self._size else "max_size": self.max_size}

    def __setstate__(self, old: dict[str, Any]) -> None:
        vars(self).update(vars(self._from_state(_released.grammar_state(old))))


def terminals(chart: Chart, words: Words) -> list[int]:
    """Return the filler of each word of a sentence or a prefix."""
    fillers = []
    for word in words.split() if isinstance(words, str) else read_names(words, "words"):
        if not isinstance(word, str):
            raise TypeError(f"words must be text, got {word!r}")
        if (filler := chart.form.terminals.get(str(canonical(word)))) is None:
            raise KeyError(f"unknown word {str(word)!r}: it is no terminal of the grammar")
        fillers.append(filler)
    if len(fillers) > chart.size:
        raise ValueError(f"the grammar's size is {chart.size} words, got {len(fillers)}")
    return fillers
