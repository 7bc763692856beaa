"""Span roles, and the bindings that some tree uses."""

import math

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem.tpr._bindings import Bindings
from assocmem.tpr._normal_form import NormalForm

MAX_BINDINGS = 4_000_000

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
    """What the trees of `size` words can hold, found without listing them.

    Attributes
    ----------
    derives
        Shape (size + 1, fillers): whether the symbol yields that many words.
    stands
        The same without one-symbol rules at the top: whether it can fill a role that wide.
    live
        Shape (roles, fillers): whether some tree has the binding.
    """

    def __init__(self, form: NormalForm, size: int) -> None:
        count = len(form.fillers) * (math.comb(size + 1, 2) + math.comb(size + 1, 3))
        if count > MAX_BINDINGS:
            raise ValueError(
                f"at size {size} the grammar has {count:,} bindings; the limit is {MAX_BINDINGS:,}"
            )
        self.form = form
        self.size = size
        self.roles = span_roles(size)
        self.role_names = tuple(f"({','.join(map(str, role))})" for role in self.roles)
        self.bindings = Bindings(form.fillers, self.role_names)
        self.number = {role: index for index, role in enumerate(self.roles)}
        self.branchings = np.array(form.branchings, np.intp).reshape(-1, 4)
        self._symbols = np.repeat(np.arange(len(form.fillers)), list(map(len, form.rewrites)))
        self._rewrites = np.concatenate(form.rewrites)

        self.derives, self.stands = self._look_inside()
        if not self.derives[size, form.start]:
            raise ValueError(f"the grammar has no tree of size {size}: no sentence is that long")
        self.live = self._look_outside()
        self.live[:, form.null] = self._optional_roles()

    def _look_inside(self) -> tuple[Array, Array]:
        mother, _, left, right = self.branchings.T
        derives, stands = np.zeros((2, self.size + 1, len(self.form.fillers)), bool)
        stands[1, list(self.form.words)] = True
        for width in range(1, self.size + 1):
            for split in range(1, width):
                stands[width, mother[derives[split, left] & derives[width - split, right]]] = True
            derives[width, self._symbols[stands[width, self._rewrites]]] = True
        return derives, stands

    def _look_outside(self) -> Array:
        mother, bracketed, left, right = self.branchings.T
        live, wanted = np.zeros((2, len(self.roles), len(self.form.fillers)), bool)
        wanted[-1, self.form.start] = True
        for index, role in reversed(list(enumerate(self.roles))):
            if len(role) == 2:
                live[index, self._rewrites[wanted[index, self._symbols]]] = True
                live[index] &= self.stands[role[1] - role[0]]
                continue
            i, j, k = role
            used = live[self.number[i, k], mother]
            used &= self.derives[j - i, left] & self.derives[k - j, right]
            live[index, bracketed[used]] = True
            wanted[self.number[i, j], left[used]] = True
            wanted[self.number[j, k], right[used]] = True
        return live

    def _optional_roles(self) -> list[bool]:
        # A binary tree lacks a span exactly if it has one that crosses it.
        used = np.zeros((self.size + 1, self.size + 1), bool)
        for role, fillers in zip(self.roles, self.live, strict=True):
            if len(role) == 2:
                used[role] = fillers.any()
        crossed: dict[Role, bool] = {
            (i, k): bool(used[:i, i + 1 : k].any() or used[i + 1 : k, k + 1 :].any())
            for i, k in (role for role in self.roles if len(role) == 2)
        }
        return [
            crossed[role[0], role[-1]] or crossed[role[:2]] or crossed[role[-2:]]
            for role in self.roles
        ]
