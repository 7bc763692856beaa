"""A context-free grammar as a harmony over bindings."""

import math
from collections.abc import Iterator

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem._inputs.scalars import check_int
from assocmem.tpr._bindings import Bindings, Structure
from assocmem.tpr._chart import Chart
from assocmem.tpr._normal_form import NormalForm
from assocmem.tpr._rules import read_rules
from assocmem.tpr._trees import Forest, Tree
from assocmem.tpr._weights import Weights

MAX_SIZE = 64
MAX_BINDINGS = 4_000_000


class Grammar:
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
        self._form = NormalForm(*read_rules(rules))
        count = len(self.fillers) * (math.comb(size + 1, 2) + math.comb(size + 1, 3))
        if count > MAX_BINDINGS:
            raise ValueError(
                f"at size {size} the grammar has {count:,} bindings; the limit is {MAX_BINDINGS:,}"
            )
        self._chart = Chart(self._form, size)
        self._roles = tuple(f"({','.join(map(str, role))})" for role in self._chart.roles)
        self._bindings = Bindings(self.fillers, self.roles)
        self._weights = Weights(self._chart)

    @property
    def size(self) -> int:
        """The number of words in a sentence."""
        return self._chart.size

    @property
    def fillers(self) -> tuple[str, ...]:
        """Every symbol in string order, then the null ``_``."""
        return self._form.fillers

    @property
    def roles(self) -> tuple[str, ...]:
        """The roles by width, triples before pairs."""
        return self._roles

    @property
    def bindings(self) -> tuple[str, ...]:
        """The names ``"filler/role"``, in the order of a conceptual vector."""
        return self._bindings.names

    @property
    def live_bindings(self) -> tuple[str, ...]:
        """The bindings that occur in some tree."""
        return tuple(self.bindings[number] for number in self._weights.live.tolist())

    def __repr__(self) -> str:
        return f"<Grammar of size {self.size}, {len(self._bindings):,} bindings>"

    def trees(self) -> Iterator[Tree]:
        """Yield every tree of `size` words, one at a time.

        Examples
        --------
        >>> list(am.tpr.Grammar("S -> S S | a", size=3).trees())
        [[S [S a] [S [S a] [S a]]], [S [S [S a] [S a]] [S a]]]
        """
        return iter(Forest(self._chart, self.roles))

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
        return self._weights.harmony(self._bindings.conceptual(structure))

    def _tree_of(self, fillers: Array) -> Tree | None:
        """Return the tree that has these fillers, one for each role."""
        # A tree of n words fills 3n - 2 roles, so anything more is a stray part.
        if np.count_nonzero(fillers != self._form.null) != 3 * self.size - 2:
            return None
        return next(iter(Forest(self._chart, self.roles, fillers)), None)
