"""Saving, loading and pickling: the one format that every class uses.

See docs/saved-files.md for the layout.
"""

from __future__ import annotations

import importlib
import json
import os
from typing import Any, ClassVar, TypeVar

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem._storage import archive

FORMAT_VERSION = 1

State = dict[str, Any]
SaveableT = TypeVar("SaveableT", bound="Saveable")

_classes: dict[str, type[Saveable]] = {}
_LAZY_MODULES = ("assocmem.projection", "assocmem.tpr")  # their classes register on import


class Saveable:
    """Gives a class `save`, pickling and copying, from two methods.

    A subclass names itself for the files, as in ``class Memory(Saveable, saved_as="Memory")``.
    """

    _saved_as: ClassVar[str]

    def __init_subclass__(cls, saved_as: str | None = None) -> None:
        if saved_as is not None:
            cls._saved_as = saved_as
            _classes[saved_as] = cls

    def _state(self) -> State:
        """Return a snapshot, whose values are JSON data, numeric arrays or other saveables."""
        raise NotImplementedError

    @classmethod
    def _from_state(cls: type[SaveableT], state: State) -> SaveableT:
        """Rebuild an object, checking `state` as strictly as a user's arguments.

        By default the state is the constructor's arguments. Arrays may be read-only or shared.
        """
        return cls(**state)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Write this object to exactly `path`, for `assocmem.load`.

        A file that is already there stays whole until the new one is complete.
        """
        arrays: dict[str, Array] = {}
        header = {"format": "assocmem", "version": FORMAT_VERSION, **_encode(self, "", arrays)}
        text = np.frombuffer(json.dumps(header).encode(), np.uint8)
        archive.write(path, {"header": text, **arrays})

    def __reduce__(self) -> tuple[Any, ...]:
        return _unpickle, (type(self), FORMAT_VERSION, self._state())


def load(path: str | os.PathLike[str]) -> Any:
    """Return the object that `save` wrote to `path`. No code in the file is ever run.

    Raises
    ------
    ValueError
        If the file is damaged, cut short, not assocmem's, or from a newer release.
    """
    try:
        arrays = archive.read(path)
        header = json.loads(arrays["header"].tobytes()) if "header" in arrays else None
        if not isinstance(header, dict) or header.get("format") != "assocmem":
            raise ValueError("it is not an assocmem file")
        _check_version(header["version"])
        return _decode(header, arrays)
    except ValueError as error:
        raise ValueError(f"cannot load {os.fspath(path)!r}: {error}") from error
    except (TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"cannot load {os.fspath(path)!r}: it is damaged ({error!r})") from error


def _check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"its format version {version} is newer than this release's {FORMAT_VERSION}: "
            "upgrade assocmem"
        )
    if version != FORMAT_VERSION:
        raise ValueError(f"its format version {version} is unknown")


def _unpickle(cls: type[SaveableT], version: int, state: State) -> SaveableT:
    _check_version(version)
    return cls._from_state(state)


def _encode(item: Saveable, prefix: str, arrays: dict[str, Array]) -> dict[str, Any]:
    """Describe `item` as JSON data, moving its arrays into `arrays`."""
    node: dict[str, Any] = {"class": item._saved_as, "values": {}, "arrays": {}, "objects": {}}
    for name, value in item._state().items():
        if isinstance(value, Saveable):
            node["objects"][name] = _encode(value, f"{prefix}{name}.", arrays)
        elif isinstance(value, np.ndarray):
            node["arrays"][name] = prefix + name
            arrays[prefix + name] = value
        else:
            node["values"][name] = value
    return node


def _decode(node: dict[str, Any], arrays: dict[str, Array]) -> Saveable:
    for module in _LAZY_MODULES:
        if node["class"] not in _classes:
            importlib.import_module(module)
    if node["class"] not in _classes:
        raise ValueError(f"its class {node['class']!r} is unknown to this release")
    return _classes[node["class"]]._from_state(
        node["values"]
        | {name: arrays[member] for name, member in node["arrays"].items()}
        | {name: _decode(child, arrays) for name, child in node["objects"].items()}
    )
