"""The static map."""

from __future__ import annotations

import itertools
import math
from collections.abc import KeysView, Mapping
from typing import Any, NamedTuple

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array
from assocmem._inputs.columns import mapping_columns
from assocmem._inputs.keys import exact_keys, refuse_booleans
from assocmem._inputs.scalars import check_choice, check_flag, check_float, check_int, check_seed
from assocmem._inputs.state import saved_array
from assocmem._storage import Saveable, State, adoptable
from assocmem.tables._values import Labels, read_default, read_values, value_rows

_DTYPES = {np.dtype(code): np.dtype(code).name for code in "?bBhHiIqQefd"}
_PLAIN_KEYS = frozenset({str, int, bytes})
_LABEL_FIELDS = ("label_bytes", "label_ends", "labels_are_text")


class Parts(NamedTuple):
    """What a map saves, apart from its labels. See docs/saved-files.md."""

    error_rate: float
    seed: int
    attempt: int
    keys: int
    dtype: str
    value_dim: int | None
    ranges: Array
    shards: Array
    words: Array


class StaticMap(_core.StaticMapBase, Saveable, saved_as="StaticMap"):
    """A fixed table from keys to exact values, in a few bytes a key.

    It keeps no keys, so it cannot list them, and an unknown key passes for a known one with
    probability `error_rate`. A known key always gives its own value. ``table[key]``,
    ``key in table`` and ``len(table)`` work as for a dict; `get` and `contains` take batches.

    Parameters
    ----------
    keys
        Integers, strings, bytes, tuples of those, or rows of numbers, in a list, an array or a
        column. Without `values`, a mapping or a pandas Series. A key may repeat with one value.
    values
        One for each key, or one for all: integers, booleans, floats, rows of numbers, or labels
        that are all str or all bytes. Each takes only the bits that their range needs.
    error_rate
        From 2**-64 to 1. It costs ``log2(1 / error_rate)`` bits a key, rounded up. At 1, every key
        is found, and an unknown one gives an arbitrary value.
    seed
        Different seeds let different unknown keys pass.

    Raises
    ------
    ValueError
        If a key has two different values.

    Examples
    --------
    >>> legs = am.StaticMap(["ant", "cat", "hen"], [6, 4, 2])
    >>> legs["cat"], "eel" in legs, len(legs)
    (4, False, 3)
    >>> legs.get(["hen", "eel"], 0)
    array([2, 0])
    >>> am.StaticMap({("new", "york"): "city", ("new", "mexico"): "state"})["new", "york"]
    'city'
    """

    _parts: Parts
    _labels: Labels | None
    _last_default: tuple[object, Array | None] = (None, None)

    # Or Python would iterate by asking for the keys 0, 1, 2 and so on.
    __iter__ = __reversed__ = None

    def __init__(
        self, keys: Any, values: Any = None, *, error_rate: float = 2**-32, seed: int = 0
    ) -> None:
        error_rate, seed = check_error_rate(error_rate), check_seed(seed)
        if values is None:
            keys, values = _pairs_of(keys)
        values, labels = read_values(values)
        many = values.ndim > 0
        # A mapping's keys are listed for each reading, so that the list is gone while we solve.
        if not (many and isinstance(keys, KeysView)):
            keys = exact_keys(keys, ordered=many)  # with one value for all, any order will do
        for attempt in itertools.count():
            digests = _core.digest_keys(_listed(keys), many, digest_seed(seed, attempt))
            if many and not digests.shape and _is_batch(_listed(keys)):
                refuse_booleans("keys")  # which the core takes for one row, with a row as its value
            rows, value_dim = value_rows(values, digests.shape, labels is not None)
            ranges = _core.value_ranges(rows)
            try:
                count, shards, words = digests.solve(rows, ranges, check_bits(error_rate), None)
                break
            except _core.Clash as clash:
                _require_different_keys(_listed(keys), many, rows, labels, *clash.args)
        dtype = _DTYPES[rows.dtype]
        parts = Parts(error_rate, seed, attempt, count, dtype, value_dim, ranges, shards, words)
        _open(self, parts, labels)

    @property
    def error_rate(self) -> float:
        """The chance, at most, that an unknown key passes for a known one."""
        return self._parts.error_rate

    @property
    def seed(self) -> int:
        """The seed of the keys' digests."""
        return self._parts.seed

    @property
    def dtype(self) -> np.dtype[Any]:
        """The type of the arrays that `get` returns: that of the values, or object for labels."""
        return np.dtype(self._parts.dtype if self._labels is None else object)

    @property
    def value_dim(self) -> int | None:
        """The length of a value that is a row, or None."""
        return self._parts.value_dim

    @property
    def nbytes(self) -> int:
        """The size of the table and its distinct labels, in memory or in a file."""
        return sum(part.nbytes for part in self._state().values() if isinstance(part, np.ndarray))

    def get(self, keys: Any, default: Any = None) -> Any:
        """Return the values of a batch as an array of `dtype`, with `default` for unknown keys.

        In an array of numbers, `default` must fit their type, and without one an unknown key
        raises `KeyError`. For a lone key, the result is its value or `default`, as from a dict.

        Examples
        --------
        >>> weights = am.StaticMap([10, 20], np.float32([0.5, 1.5]))
        >>> weights.get(np.array([20, 30]), np.nan)
        array([1.5, nan], dtype=float32)
        >>> weights.get(30, "unknown")
        'unknown'
        """
        if type(keys) in _PLAIN_KEYS or not _is_batch(keys := exact_keys(keys)):
            value = self._find(keys)
            return default if value is None else value
        if self._labels is None and default is not None:
            default = self._fallback(default)
        return self._native.get(keys, default)

    def contains(self, keys: Any) -> Any:
        """Return whether each key is known: ``(n,)``, or one boolean for a lone key."""
        return self._native.contains(exact_keys(keys))[()]

    def _fallback(self, default: Any) -> Array | None:
        # Checking a default takes as long as looking up a thousand keys, and loops repeat theirs.
        last, row = self._last_default
        if default is not last:
            row = read_default(default, self.dtype, self.value_dim)
            if isinstance(default, (int, float, np.number)):
                self._last_default = default, row
        return row

    # The base class reads the usual lone keys itself, and calls these for the rest.
    def _find_any(self, key: Any) -> Any:
        return self._native.find(exact_keys(key))

    def _contains_any(self, key: Any) -> bool:
        return self._find_any(key) is not None

    def __len__(self) -> int:
        return self._parts.keys

    def __repr__(self) -> str:
        kind = self._parts.dtype if self._labels is None else "labels"
        kind += f" rows of {self.value_dim}" if self.value_dim else ""
        return f"<StaticMap of {len(self):,} keys to {kind}, in {self.nbytes:,} bytes>"

    def _state(self) -> State:
        labels = zip(_LABEL_FIELDS, self._labels or (), strict=False)
        return self._parts._asdict() | dict(labels)

    @classmethod
    def _from_state(cls, state: State) -> StaticMap:
        value_dim = state["value_dim"]
        value_dim = None if value_dim is None else check_int(value_dim, "value_dim")
        parts = Parts(
            check_error_rate(state["error_rate"]),
            check_seed(state["seed"]),
            check_int(state["attempt"], "attempt", minimum=0),
            check_int(state["keys"], "keys", minimum=0),
            check_choice(state["dtype"], "dtype", _DTYPES.values()),
            value_dim,
            np.array(saved_array(state, "ranges", np.uint64, (value_dim or 1, 3))),
            np.array(saved_array(state, "shards", np.uint64, (None, 3))),
            adoptable(saved_array(state, "words", np.uint64, (None,))),
        )
        labels = None
        if "label_ends" in state:
            labels = Labels(
                adoptable(saved_array(state, "label_bytes", np.uint8, (None,))),
                adoptable(saved_array(state, "label_ends", np.uint64, (None,))),
                check_flag(state["labels_are_text"], "labels_are_text"),
            )
        return _open(cls.__new__(cls), parts, labels)


def from_parts(parts: Parts, labels: Labels | None) -> StaticMap:
    """Return a map that takes over the arrays, of which the large ones start on a cache line."""
    return _open(StaticMap.__new__(StaticMap), parts, labels)


def _open(table: StaticMap, parts: Parts, labels: Labels | None) -> StaticMap:
    table._native = _core.StaticMap(
        parts.keys,
        parts.shards,
        parts.words,
        np.dtype(parts.dtype),
        parts.value_dim is not None,
        parts.ranges,
        check_bits(parts.error_rate),
        digest_seed(parts.seed, parts.attempt),
        labels,
    )
    table._parts, table._labels = parts, labels
    return table


def check_error_rate(error_rate: object) -> float:
    """Return `error_rate` if a check of at most 64 bits can keep it."""
    return check_float(error_rate, "error_rate", minimum=2.0**-64, maximum=1)


def check_bits(error_rate: float) -> int:
    """Return the fewest bits for which ``2**-bits`` is at most `error_rate`."""
    return 1 - math.frexp(error_rate)[1]


def digest_seed(seed: int, attempt: int) -> int:
    """Return the seed of the digests, which changes if two different keys share one."""
    return (seed + attempt * 0xD1B54A32D192ED03) % 2**64


def _is_batch(prepared: object) -> bool:
    if isinstance(prepared, np.ndarray):
        return prepared.ndim > 0
    return isinstance(prepared, (list, tuple, _core.ArrowColumn))


def _listed(prepared: object) -> object:
    return list(prepared) if isinstance(prepared, KeysView) else prepared


def _pairs_of(mapping: object) -> tuple[Any, Any]:
    if isinstance(mapping, Mapping):
        return mapping.keys(), list(mapping.values())
    if (columns := mapping_columns(mapping)) is None:
        raise TypeError(
            "values is missing: without it, keys must be a mapping or a pandas Series, "
            f"got {type(mapping).__name__}"
        )
    return columns


def _require_different_keys(
    keys: object, many: bool, rows: Array, labels: Labels | None, first: int, second: int
) -> None:
    key = _core.common_key(keys, many, first, second)
    if key is None:
        return
    pair = [row[0] if len(row) == 1 else row for row in rows[[first, second]].tolist()]
    if labels is not None:
        pair = [labels.as_list()[index] for index in pair]
    sameness = ", bit for bit" if rows.dtype.kind == "f" else ""
    raise ValueError(
        f"the key {key!r} has two values: {pair[0]!r} and {pair[1]!r}. A key may repeat only with "
        f"the same value{sameness}"
    ) from None
