"""Names and numbers of bindings, and structures as lists of them."""

from collections.abc import Iterable, Mapping
from functools import cached_property
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem._inputs.columns import as_mapping
from assocmem._inputs.names import Name, canonical, distinct_names, look_up
from assocmem._inputs.scalars import check_float

Binding = str | tuple[Name, Name]
Structure = Iterable[Binding] | Mapping[Any, float] | Mapping[Any, Name]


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
        return look_up(self.positions, name, self.kind)

    def spelled(self, text: str) -> int | None:
        """Return the position of the name that prints as `text`."""
        position = self._spellings.get(text)
        return self._spellings.get(str(canonical(text))) if position is None else position

    @cached_property
    def _spellings(self) -> dict[str, int]:
        # Text comes last, so "7" means the integer only if no name is that text.
        names = sorted(self.positions, key=lambda name: isinstance(name, str))
        return {str(name): self.positions[name] for name in names}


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
        elif (mapping := as_mapping(structure, "structure")) is not None:
            pairs = list(mapping.items())
            if all(self._is_role_and_filler(*pair) for pair in pairs):
                structure = [(filler, role) for role, filler in pairs]
            else:
                structure = [binding for binding, _ in pairs]
                activations = [check_float(v, f"the activation of {b!r}") for b, v in pairs]
        elif not hasattr(structure, "__iter__"):
            raise TypeError(f"a structure must be an iterable of bindings, got {structure!r}")
        bindings: list[Any] = list(structure)
        if set(map(type, bindings)) == {tuple}:
            fillers, roles = self.fillers.positions, self.roles.positions
            try:
                return (
                    [fillers[f] for f, _ in bindings],
                    [roles[r] for _, r in bindings],
                    activations,
                )
            except (KeyError, TypeError, ValueError):
                pass  # The long way finds another spelling, or names the fault.
        found = list(map(self.find, bindings))
        return [f for f, _ in found], [r for _, r in found], activations

    def numbers(self, structure: Structure) -> Array:
        """Return the number of each binding of a structure."""
        fillers, roles, _ = self.read(structure)
        return np.array(fillers, np.intp) + len(self.fillers) * np.array(roles, np.intp)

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

    def _is_role_and_filler(self, key: Any, value: Any) -> bool:
        # Text is no activation, and a key without a slash is no binding.
        return canonical(key) in self.roles.positions and (
            isinstance(value, str) or "/" not in str(key)
        )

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
