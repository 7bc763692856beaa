"""Names of vectors and concepts: text or integers."""

import numbers
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

Name = str | int
Value = TypeVar("Value")


def as_name(name: Any, argument: str) -> Name:
    """Return `name` as a plain str or int."""
    if isinstance(name, str):
        return str.__str__(name)
    if isinstance(name, numbers.Integral) and not isinstance(name, bool):
        return int(name)
    raise TypeError(f"{argument} must be text or integers, got {name!r}")


def canonical(name: Name) -> Name:
    """Return the spelling that a name's composed and decomposed forms share."""
    return unicodedata.normalize("NFC", name) if isinstance(name, str) else name


def look_up(table: Mapping[Name, Value], name: Any, kind: str) -> Value:
    """Return the entry of `name` in a table of canonical names, such as those of fillers."""
    if type(name) is str and name in table:
        return table[name]
    try:
        return table[canonical(as_name(name, f"{kind}s"))]
    except KeyError:
        raise KeyError(f"unknown {kind} {name!r}") from None


def require_sequence(names: Any, argument: str) -> None:
    """Refuse lone text, which would be read as letters, and sets, whose order varies by run."""
    if isinstance(names, (str, bytes, set, frozenset)) or not isinstance(names, Iterable):
        raise TypeError(f"{argument} must be a sequence such as a list, got {type(names).__name__}")


def distinct_names(names: Any, argument: str) -> tuple[tuple[Name, ...], dict[Name, int]]:
    """Return the names as written, and the position of each by its canonical spelling."""
    require_sequence(names, argument)
    written = tuple(name if type(name) in (str, int) else as_name(name, argument) for name in names)
    positions: dict[Name, int] = {}
    for position, name in enumerate(written):
        if positions.setdefault(canonical(name), position) != position:
            raise ValueError(f"{argument} must be distinct, but {name!r} is there twice")
    return written, positions
