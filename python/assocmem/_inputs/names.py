"""Names of vectors and concepts: text or integers."""

import numbers
import unicodedata
from collections.abc import Iterable, Mapping
from typing import Any, TypeVar

from assocmem._inputs.arrays import as_array, require_ordered
from assocmem._inputs.columns import is_column, is_table
from assocmem._inputs.ids import column_entries, is_lone

Name = str | int
Value = TypeVar("Value")


def as_name(name: Any, argument: str) -> Name:
    """Return `name` as a plain str or int."""
    if isinstance(name, str):
        return str.__str__(name)
    if isinstance(name, numbers.Integral) and not isinstance(name, bool):
        return int(name)
    if getattr(name, "ndim", None) == 0 and (array := as_array(name, argument)).dtype.kind in "iuU":
        return as_name(array.item(), argument)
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
    if is_lone(names) or is_table(names):
        raise TypeError(f"{argument} must be a sequence such as a list, got {type(names).__name__}")
    require_ordered(names, argument)


def read_names(names: Any, argument: str) -> Iterable[Any]:
    """Return a sequence whose entries `as_name` can check: a column becomes a NumPy array."""
    require_sequence(names, argument)
    if is_column(names):
        return column_entries(names, argument)
    is_array = hasattr(names, "__array__") or hasattr(names, "__dlpack__")
    return as_array(names, argument) if is_array else names


def distinct_names(names: Any, argument: str) -> tuple[tuple[Name, ...], dict[Name, int]]:
    """Return the names as written, and the position of each by its canonical spelling."""
    names = read_names(names, argument)
    written = tuple(name if type(name) in (str, int) else as_name(name, argument) for name in names)
    positions: dict[Name, int] = {}
    for position, name in enumerate(written):
        if positions.setdefault(canonical(name), position) != position:
            raise ValueError(f"{argument} must be distinct, but {name!r} is there twice")
    return written, positions
