"""Names and numbers of bindings, and structures as lists of them."""

import re
from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from assocmem._arguments import check_float
from assocmem._arrays import Array
from assocmem._names import Name, as_name, canonical, distinct_names

Binding = str | tuple[Name, Name]
Structure = Iterable[Binding] | Mapping[Any, float]

_PLAIN = (str, int)
_INTEGER = re.compile(r"0|-?[1-9][0-9]{0,99}")


class Symbols:
    """The fillers or the roles."""

    def __init__(self, names: Iterable[Name], kind: str) -> None:
        self.kind = kind
        self.names, self.positions = distinct_names(names, f"{kind}s")
        if not self.names:
            raise ValueError(f"{kind}s must not be empty")

    def __len__(self) -> int:
        return len(self.names)

    def position(self, name: object) -> int:
        position = self.positions.get(canonical(as_name(name, f"{self.kind}s")))
        if position is None:
            raise KeyError(f"unknown {self.kind} {name!r}")
        return position

    def spelled(self, text: str) -> int | None:
        """Return the position of the name that prints as `text`."""
        position = self.positions.get(canonical(text))
        if position is None and _INTEGER.fullmatch(text):
            return self.positions.get(int(text))
        return position


class Bindings:
    """Every pair of a filler and a role, numbered with the filler fastest."""

    def __init__(self, fillers: Iterable[Name], roles: Iterable[Name]) -> None:
        self.fillers = Symbols(fillers, "filler")
        self.roles = Symbols(roles, "role")

    def __len__(self) -> int:
        return len(self.fillers) * len(self.roles)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(f"{f}/{r}" for r in self.roles.names for f in self.fillers.names)

    def read(self, structure: Structure) -> tuple[list[int], list[int], list[float] | None]:
        """Return the fillers, roles and, for a mapping, activations of a structure."""
        activations = None
        if isinstance(structure, str):
            structure = [structure]
        elif hasattr(structure, "items"):
            pairs = list(structure.items())
            structure = [binding for binding, _ in pairs]
            activations = [check_float(v, f"the activation of {b!r}") for b, v in pairs]
        elif not isinstance(structure, Iterable):
            raise TypeError(f"a structure must be an iterable of bindings, got {structure!r}")
        fillers, roles = [], []
        filler_positions, role_positions = self.fillers.positions, self.roles.positions
        for binding in structure:
            found: tuple[int | None, int | None] = None, None
            # A pair of plain names, spelled as stored, needs no checks.
            if type(binding) is tuple and len(binding) == 2:
                filler, role = binding
                if type(filler) in _PLAIN and type(role) in _PLAIN:
                    found = filler_positions.get(filler), role_positions.get(role)
            if found[0] is None or found[1] is None:
                found = self.find(binding)
            fillers.append(found[0])
            roles.append(found[1])
        return fillers, roles, activations

    def conceptual(self, structure: Structure) -> Array:
        """Return the activation of every binding."""
        fillers, roles, activations = self.read(structure)
        numbers = np.array(fillers, np.intp) + len(self.fillers) * np.array(roles, np.intp)
        return np.bincount(numbers, activations, len(self)).astype(float, copy=False)

    def find(self, binding: Any) -> tuple[int, int]:
        """Return the positions of a binding's filler and role."""
        if isinstance(binding, str):
            return self._find_name(binding)
        if not isinstance(binding, (tuple, list, np.ndarray)) or len(binding) != 2:
            raise TypeError(f"a binding must be 'filler/role' or (filler, role), got {binding!r}")
        return self.fillers.position(binding[0]), self.roles.position(binding[1])

    def _find_name(self, name: str) -> tuple[int, int]:
        parts = name.split("/")
        if len(parts) == 1:
            raise ValueError(f"a binding must be 'filler/role' or (filler, role), got {name!r}")
        readings = []
        unknown = f"role {parts[-1]!r}"
        # Fillers and roles may themselves hold a slash.
        for cut in range(1, len(parts)):
            role = self.roles.spelled("/".join(parts[cut:]))
            if role is not None:
                text = "/".join(parts[:cut])
                filler = self.fillers.spelled(text)
                if filler is None:
                    unknown = f"filler {text!r}"
                else:
                    readings.append((filler, role))
        if not readings:
            raise KeyError(f"unknown {unknown} in the binding {name!r}")
        if len(readings) > 1:
            raise ValueError(f"the binding {name!r} is ambiguous: give it as (filler, role)")
        return readings[0]
