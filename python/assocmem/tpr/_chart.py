"""Span roles, and the bindings that some tree uses."""

import math

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._bindings import Bindings
from assocmem.tpr._normal_form import NormalForm

MAX_SIZE = 64
MAX_BINDINGS = 8_000_000

Role = tuple[int, ...]


def span_roles(size: int) -> list[Role]:
    """Return the roles by width, triples before pairs, so that daughters precede mothers."""
    roles: list[Role] = []
    for width in range(1, size + 1):
        spans = [(i, i + width) for i in range(size - width + 1)]
        roles += [(i, j, k) for i, k in spans for j in range(i + 1, k)]
        roles += spans
    return roles


class Chart:
    """What the trees of `shortest` to `size` words can hold, found without listing them.

    Attributes
    ----------
    sizes
        The numbers of words that they have.
    spans
        Shape (roles, 3): the roles of each triple's mother, left daughter and right daughter.
    live
        Shape (roles, fillers): whether some tree has the binding.
    """

    def __init__(self, form: NormalForm, shortest: int, size: int) -> None:
        count = len(form.fillers) * (math.comb(size + 1, 2) + math.comb(size + 1, 3))
        if count > MAX_BINDINGS:
            raise ValueError(
                f"at size {size} the grammar has {count:,} bindings; the limit is {MAX_BINDINGS:,}"
            )
        self.form = form
        self.size = size
        self.roles = span_roles(size)
        names = [f"({','.join(map(str, role))})" for role in self.roles]
        self.role_names = tuple(names)
        self.bindings = Bindings(form.fillers, names)
        self.number = {role: index for index, role in enumerate(self.roles)}
        sides = [((role[0], role[-1]), role[:2], role[-2:]) for role in self.roles]
        self.spans = np.array([[self.number[span] for span in side] for side in sides], np.intp)
        self.branchings = np.array(list(form.branchings.values()), np.intp).reshape(-1, 4)
        self._symbols = np.repeat(np.arange(len(form.fillers)), list(map(len, form.rewrites)))
        self._rewrites = np.concatenate(form.rewrites)

        derives, stands = self._look_inside(size)
        self.sizes = tuple(n for n in range(shortest, size + 1) if derives[n, form.start])
        if not self.sizes:
            raise ValueError(self._explain_no_tree(shortest))
        self.live = self._look_outside(derives, stands)
        self.live[:, form.null] = self.optional_roles(self.live, self.sizes[0])
        self.one_shape = not (self.live[:, form.null] & self.live[:, :-1].any(axis=1)).any()

    def optional_roles(self, held: Array, shortest: int) -> Array:
        """Tell which roles are null in some tree, given the other bindings that trees hold."""
        used = np.zeros((self.size + 1, self.size + 1), bool)
        starts, ends = np.array([(role[0], role[-1]) for role in self.roles]).T
        filled = held[:, :-1].any(axis=1)
        used[starts[filled], ends[filled]] = True
        # A binary tree lacks a span exactly if it is too short, or has a span that crosses it.
        lacked = np.zeros(len(self.roles), bool)
        for index in np.unique(self.spans):
            i, k = self.roles[index]
            crossed = used[:i, i + 1 : k].any() or used[i + 1 : k, k + 1 :].any()
            lacked[index] = k > shortest or crossed
        return np.asarray(lacked[self.spans].any(axis=1))

    def _look_inside(self, size: int) -> tuple[Array, Array]:
        """Return, by width and symbol, whether it yields that many words, and can fill a role."""
        mother, _, left, right = self.branchings.T
        derives, stands = np.zeros((2, size + 1, len(self.form.fillers)), bool)
        stands[1, list(self.form.words)] = True
        for width in range(1, size + 1):
            splits = derives[1:width, left] & derives[width - 1 : 0 : -1, right]
            stands[width, mother[splits.any(axis=0)]] = True
            derives[width, self._symbols[stands[width, self._rewrites]]] = True
        return derives, stands

    def _look_outside(self, derives: Array, stands: Array) -> Array:
        mother, bracketed, left, right = self.branchings.T
        live, wanted = np.zeros((2, len(self.roles), len(self.form.fillers)), bool)
        wanted[[self.number[0, n] for n in self.sizes], self.form.start] = True
        for index, role in reversed(list(enumerate(self.roles))):
            if len(role) == 2:
                live[index, self._rewrites[wanted[index, self._symbols]]] = True
                live[index] &= stands[role[1] - role[0]]
                continue
            i, j, k = role
            used = live[self.number[i, k], mother] & derives[j - i, left] & derives[k - j, right]
            live[index, bracketed[used]] = True
            wanted[self.number[i, j], left[used]] = True
            wanted[self.number[j, k], right[used]] = True
        return live

    def _explain_no_tree(self, shortest: int) -> str:
        sizes = np.flatnonzero(self._look_inside(MAX_SIZE)[0][:, self.form.start])
        below, above = sizes[sizes < self.size], sizes[sizes > self.size]
        if not len(sizes):
            cause = f"it has no sentence of up to {MAX_SIZE} words"
        elif not len(below):
            cause = f"its shortest sentence has {above[0]} words"
        elif not len(above):
            cause = f"no sentence is that long, and the nearest size is {below[-1]}"
        else:
            cause = f"the nearest sizes are {below[-1]} and {above[0]}"
        or_less = " or less" * (shortest < self.size)
        return f"the grammar has no tree of size {self.size}{or_less}: {cause}"
