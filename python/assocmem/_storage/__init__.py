"""Saving, loading and pickling: the one format that every class uses.

See docs/saved-files.md for the layout.
"""

from __future__ import annotations

import importlib
import io
import json
import os
from pathlib import Path
from typing import IO, Any, ClassVar, TypeVar

import numpy as np

from assocmem._inputs.arrays import Array
from assocmem._inputs.scalars import check_flag
from assocmem._storage import archive
from assocmem._storage.adoption import adoptable

__all__ = ["File", "Saveable", "State", "adoptable", "load", "rebuild"]

FORMAT_VERSION = 1

File = str | os.PathLike[str] | IO[bytes]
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
            # Pickles name the public package, so that the private modules in it can move.
            cls.__module__ = cls.__module__.partition("._")[0]

    def _state(self) -> State:
        """Return a snapshot, whose values are JSON data, numeric arrays or other saveables."""
        raise NotImplementedError

    @classmethod
    def _from_state(cls: type[SaveableT], state: State) -> SaveableT:
        """Rebuild an object, checking `state` as strictly as a user's arguments.

        By default the state is the constructor's arguments. Arrays may be read-only or shared.
        """
        return cls(**state)

    def save(self, path: File) -> None:
        """Write this object to exactly `path`, or to an open binary file, for `assocmem.load`.

        A file that is already at `path` stays whole until the new one is complete. A read-only one
        raises `PermissionError`.
        """
        _check_file(path, "write")
        arrays: dict[str, Array] = {}
        header = {"format": "assocmem", "version": FORMAT_VERSION, **_encode(self, "", arrays)}
        arrays = {"header": np.frombuffer(json.dumps(header).encode(), np.uint8), **arrays}
        if isinstance(path, (str, os.PathLike)):
            archive.replace(path, arrays)
        else:
            archive.write(path, arrays)

    def __reduce__(self) -> tuple[Any, ...]:
        return rebuild, (type(self), FORMAT_VERSION, self._state())


def load(path: File, *, mmap: bool = False) -> Any:
    """Return the object that `save` wrote. No code in the file is ever run.

    Parameters
    ----------
    path
        A path, or an open binary file.
    mmap
        Map the large arrays of a `VectorMemory`, `StaticMap`, `Memory` or `BloomFilter` instead of
        copying them, so that all processes that load the file share one copy. The object can still
        be changed, and never changes its file. It needs a path.

    Raises
    ------
    ValueError
        If the file is damaged, cut short, not assocmem's, or from a newer release.

    Examples
    --------
    >>> am.Memory(am.ExactHash(4096)).save("memory.npz")
    >>> am.load("memory.npz", mmap=True).hash.size
    4096
    """
    _check_file(path, "read")
    mmap = check_flag(mmap, "mmap")
    if isinstance(path, (str, os.PathLike)):
        with Path(path).open("rb") as file:
            return _load(file, repr(os.fspath(path)), mmap)
    if mmap:
        raise TypeError(f"mmap=True needs a path, got {type(path).__name__}")
    # An archive's index is at its end, which a pipe or a compressed stream cannot seek to.
    if not (data := path.read()):
        raise ValueError("cannot load the file: it is at its end. Call seek(0) first")
    return _load(io.BytesIO(data), "the file", False)


def rebuild(cls: type[SaveableT], version: int, state: State) -> SaveableT:
    """Make an object from its saved state. Pickles call this; programs need not."""
    _check_version(version)
    return cls._from_state(state)


rebuild.__module__ = "assocmem"
_unpickle = rebuild  # its name in the pickles of 0.1.0


def _check_file(path: object, method: str) -> None:
    is_binary_file = hasattr(path, method) and not isinstance(path, io.TextIOBase)
    if not (is_binary_file or isinstance(path, (str, os.PathLike))):
        raise TypeError(f"path must be a path or a binary file, got {type(path).__name__}")


def _load(file: IO[bytes], name: str, mapped: bool) -> Saveable:
    try:
        arrays = archive.read(file, mapped=mapped)
        header = json.loads(arrays["header"].tobytes()) if "header" in arrays else None
        if not isinstance(header, dict) or header.get("format") != "assocmem":
            raise ValueError("it is not an assocmem file")
        _check_version(header["version"])
        return _decode(header, arrays)
    except ValueError as error:
        raise ValueError(f"cannot load {name}: {error}") from error
    except (TypeError, LookupError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"cannot load {name}: it is damaged ({error!r})") from error


def _check_version(version: int) -> None:
    if version > FORMAT_VERSION:
        raise ValueError(
            f"its format version {version} is newer than this release's {FORMAT_VERSION}: "
            "upgrade assocmem"
        )
    if version != FORMAT_VERSION:
        raise ValueError(f"its format version {version} is unknown")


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
        | {name: arrays.pop(member) for name, member in node["arrays"].items()}
        | {name: _decode(child, arrays) for name, child in node["objects"].items()}
    )
