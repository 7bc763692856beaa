"""Trees: listing them, and reading one from its bindings."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._chart import Chart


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


def tree_of(chart: Chart, fillers: Array) -> Tree | None:
    """Return the tree that has these fillers, one for each role."""
    # A tree of n words fills 3n - 2 roles, so anything more is a stray part.
    if np.count_nonzero(fillers != chart.form.null) != 3 * chart.size - 2:
        return None
    return next(iter(Forest(chart, fillers)), None)


class _Subtree(NamedTuple):
    brackets: str
    fillers: dict[int, int]


class Forest:
    """The trees of a chart. With `only`, a filler for each role, the one that has those."""

    def __init__(self, chart: Chart, only: Array | None = None) -> None:
        self._chart = chart
        self._form = chart.form
        self._roles = chart.role_names
        self._only = only

    def __iter__(self) -> Iterator[Tree]:
        form = self._form
        for brackets, fillers in self._subtrees(form.start, 0, self._chart.size):
            yield Tree(
                tuple(form.words[fillers[place]] for place in range(self._chart.size)),
                tuple(
                    f"{form.fillers[fillers.get(index, form.null)]}/{role}"
                    for index, role in enumerate(self._roles)
                ),
                brackets,
            )

    def _subtrees(self, symbol: int, i: int, k: int) -> Iterator[_Subtree]:
        # A stack, since chains of one-symbol rules can be longer than Python's recursion limit.
        form, role = self._form, self._chart.number[i, k]
        stack = [(symbol, 0)]
        openings: list[str] = []
        while stack:
            symbol, depth = stack.pop()
            del openings[depth:]
            if symbol not in form.words and symbol not in form.hidden:
                openings.append(f"[{form.fillers[symbol]} ")
            if self._only is None or self._only[role] == symbol:
                for brackets, fillers in self._contents(symbol, i, k):
                    whole = "".join(openings) + brackets + "]" * len(openings)
                    yield _Subtree(whole, {role: symbol, **fillers})
                if self._only is not None:
                    return  # Any other chain to this filler has the same bindings.
            for daughter in reversed(form.renamings[symbol]):
                if self._leads_to_tree(daughter, role, k - i):
                    stack.append((daughter, len(openings)))

    def _leads_to_tree(self, symbol: int, role: int, width: int) -> bool:
        if self._only is None:
            return bool(self._chart.derives[width, symbol])
        if not self._form.renamings[symbol]:
            return bool(self._only[role] == symbol)
        return self._only[role] in self._form.rewrites[symbol]

    def _contents(self, symbol: int, i: int, k: int) -> Iterator[_Subtree]:
        chart = self._chart
        if symbol in self._form.words:
            yield _Subtree(self._form.words[symbol], {})
        for _, bracketed, left, right in self._form.branchings_of.get(symbol, ()):
            for j in range(i + 1, k):
                role = chart.number[i, j, k]
                if not chart.live[role, bracketed]:
                    continue
                if self._only is not None and self._only[role] != bracketed:
                    continue
                for first in self._subtrees(left, i, j):
                    for second in self._subtrees(right, j, k):
                        fillers = {role: bracketed, **first.fillers, **second.fillers}
                        yield _Subtree(f"{first.brackets} {second.brackets}", fillers)
