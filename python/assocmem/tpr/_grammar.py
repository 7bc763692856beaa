"""A context-free grammar as a harmony over bindings."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from assocmem._inputs.scalars import check_int
from assocmem._storage import Saveable, State
from assocmem.tpr import _released
from assocmem.tpr._bindings import Structure
from assocmem.tpr._chart import Chart
from assocmem.tpr._normal_form import NormalForm
from assocmem.tpr._rules import read_rules
from assocmem.tpr._trees import Forest, Tree
from assocmem.tpr._weights import Weights

MAX_SIZE = 64


class Grammar(Saveable, saved_as="Grammar"):
    """A harmonic grammar: a score over bindings that is 0 for its trees and less for all else.

    The k-th alternative ``X -> Y Z`` becomes ``X -> X[k]`` and ``X[k] -> Y Z``. The role ``(i,k)``
    holds the symbol that spans words i to k, and ``(i,j,k)`` holds the ``X[k]`` that splits it at
    j. A role that a tree does not use holds the null filler ``_``.

    Parameters
    ----------
    rules : str
        One rule a line or between ``;``, as in ``S -> NP VP | 'yes'``, with ``#`` comments. A
        symbol that is quoted or has no rule is a word. The first left side is the start symbol.
    size : int
        The number of words in a sentence, at most 64.

    Examples
    --------
    >>> grammar = am.tpr.Grammar("S -> A B | X Y", size=2)
    >>> grammar.fillers
    ('A', 'B', 'S', 'S[1]', 'S[2]', 'X', 'Y', '_')
    >>> grammar.roles
    ('(0,1)', '(1,2)', '(0,1,2)', '(0,2)')
    """

    def __init__(self, rules: str, size: int) -> None:
        size = check_int(size, "size", maximum=MAX_SIZE)
        self._rules = rules
        self.chart = Chart(NormalForm(*read_rules(rules)), size)
        self.weights = Weights(self.chart)

    @property
    def size(self) -> int:
        """The number of words in a sentence."""
        return self.chart.size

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
        return tuple(self.bindings[number] for number in self.weights.live.tolist())

    def __repr__(self) -> str:
        return f"<Grammar of size {self.size}, {len(self.chart.bindings):,} bindings>"

    def trees(self) -> Iterator[Tree]:
        """Yield every tree of `size` words, one at a time.

        Examples
        --------
        >>> list(am.tpr.Grammar("S -> S S | a", size=3).trees())
        [[S [S a] [S [S a] [S a]]], [S [S [S a] [S a]] [S a]]]
        """
        return iter(Forest(self.chart))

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
        return self.weights.harmony(self.chart.bindings.conceptual(structure))

    def _state(self) -> State:
        return {"rules": self._rules, "size": self.size}

    def __setstate__(self, old: dict[str, Any]) -> None:
        vars(self).update(vars(self._from_state(_released.grammar_state(old))))
