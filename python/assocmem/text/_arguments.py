"""Reads the texts of a call, and what goes with each."""

import os
from collections.abc import Iterator, Mapping
from datetime import date
from pathlib import Path
from typing import Any

import numpy as np

from assocmem._inputs.arrays import as_array, one_each, require_ordered
from assocmem._inputs.columns import is_column, is_table
from assocmem._inputs.ids import Id, as_list, column_entries, is_lone, read_id, read_ids
from assocmem._inputs.times import HalfLife, read_times

MAX_LENGTH = 100_000


def read_path(path: Any) -> Path | None:
    """Return a file's absolute path, or None for a memory without a file."""
    if path is None or path == ":memory:":
        return None
    return Path(os.fsdecode(path)).expanduser().absolute()


def read_text(text: Any, name: str) -> str:
    """Return one text as a plain str."""
    if not isinstance(text, str):
        raise TypeError(f"{name} must be a str, got {type(text).__name__}")
    if len(text) > MAX_LENGTH:
        raise ValueError(
            f"{name} must have a length of at most {MAX_LENGTH:,} characters, got "
            f"{len(text):,}: split it into passages, and add them as one episode"
        )
    return str.__str__(text)


def read_texts(texts: Any, name: str) -> list[str]:
    """Return one text or many as a new list."""
    if is_lone(texts):
        return [read_text(texts, name)]
    if is_table(texts) or isinstance(texts, Mapping):
        raise TypeError(f"{name} must be a str or a sequence of strs, got {type(texts).__name__}")
    require_ordered(texts, name)
    if hasattr(texts, "__array__"):
        texts = as_list(column_entries(texts, name) if is_column(texts) else as_array(texts, name))
    listed = list(texts)
    if set(map(type, listed)) == {str} and max(map(len, listed)) <= MAX_LENGTH:
        return listed
    return [read_text(text, f"{name}[{index}]") for index, text in enumerate(listed)]


def read_some_ids(ids: Any, name: str = "ids", *, ordered: bool = False) -> list[Id]:
    """Return one id or many as a new list."""
    if is_lone(ids):
        return [read_id(ids, name)]
    return list(as_list(read_ids(ids, name, ordered=ordered)))


def read_new_ids(ids: Any, count: int) -> list[Id]:
    """Return an id for each of `count` texts."""
    listed = read_some_ids(ids, ordered=True)
    if len(listed) != count:
        raise ValueError(f"ids must have one id for each text, {count}, got {len(listed)}")
    return listed


def read_new_times(times: Any, half_life: HalfLife | None, count: int) -> tuple[list[float], bool]:
    """Return a time for each of `count` texts, or none, and whether they came as plain numbers."""
    if times is None:
        return [], False
    if isinstance(times, Iterator):
        times = list(times)
    stamps = one_each(read_times(times, half_life, "times"), "times", (count,))
    first = np.asarray(times).flat[0] if count else None
    return stamps.tolist(), not isinstance(first, (date, np.datetime64))


def read_episodes(episode: Any, count: int) -> list[Any]:
    """Return an episode's label, or None, for each of `count` texts."""
    if is_lone(episode):
        return [None if episode is None else read_id(episode, "episode")] * count
    if isinstance(episode, (list, tuple)) and any(label is None for label in episode):
        labels = [None if label is None else read_id(label, "episode") for label in episode]
    else:
        labels = list(read_some_ids(episode, "episode", ordered=True))
    if len(labels) != count:
        raise ValueError(f"episode must be one label or {count}, got {len(labels)}")
    return labels
