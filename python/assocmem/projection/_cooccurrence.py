"""Counts which words stand near which, a few words at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import chain, count, islice
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from assocmem._inputs.arrays import (
    Array,
)
from assocmem._inputs.blocks import BLOCK_NUMBERS, blocks
from assocmem._inputs.names import (
    Name,
    as_name,
    canonical,
    read_names,
)

# Neighbours counted at once: few enough to stay in the cache.
_BLOCK_NEIGHBOURS = 2**16


def number_words(tokens: Iterable[Name], min_count: int) -> tuple[list[Name], Array]:
    """Return the frequent words, commonest first, and the text as their numbers.

    Every rare word gets the number after the last, so it keeps its place in the text.
    """
    spellings: dict[Name, int] = defaultdict(count().__next__)
    numbers = map(spellings.__getitem__, _unboxed(read_names(tokens, "tokens")))
    pieces = [np.empty(0, np.int32)]
    try:
        while len(piece := np.fromiter(islice(numbers, BLOCK_NUMBERS), np.int32)):
            pieces.append(piece)
    except TypeError as error:
        raise TypeError(f"tokens must be one flat sequence of text or integers: {error}") from error
    words: dict[Name, int] = defaultdict(count().__next__)
    merged = np.array([words[canonical(as_name(name, "tokens"))] for name in spellings], np.int32)
    text = merged[np.concatenate(pieces)]
    counts = np.bincount(text)
    frequent = np.argsort(-counts, kind="stable")[: np.count_nonzero(counts >= min_count)]
    if not len(frequent):
        raise ValueError(
            f"no word among the {len(text):,} tokens occurs min_count={min_count} times"
        )
    ranks = np.full(len(words), len(frequent), np.min_scalar_type(len(frequent)))
    ranks[frequent] = np.arange(len(frequent))
    names = list(words)
    return [names[word] for word in frequent.tolist()], ranks[text]


def _unboxed(tokens: Iterable[Name]) -> Iterable[Name]:
    """Skip the making of a NumPy scalar for each token of an array."""
    if isinstance(tokens, np.ndarray) and tokens.ndim == 1:
        return chain.from_iterable(tokens[block].tolist() for block in blocks(len(tokens), 16))
    return tokens


class Cooccurrence:
    """The HAL matrix of a numbered text, which is never held whole.

    It has a row for each word, and `width` columns: the words on its left, then those on its right.
    Each half ends in a column for rare words and the ends of the text, to be ignored.
    """

    def __init__(self, text: Array, words: int, window: int) -> None:
        self.width = 2 * (words + 1)
        self._text, self._words = text, words
        self._reach = reach = min(window, len(text))
        self._padded = np.pad(text, reach, constant_values=words)
        self._windows = sliding_window_view(self._padded, 2 * reach + 1)
        offsets = np.arange(-reach, reach + 1, dtype=np.int32)
        self._weights = np.where(offsets == 0, 0, window + 1 - np.abs(offsets))
        self._halves = np.where(offsets > 0, words + 1, 0)

    def totals(self) -> tuple[Array, Array]:
        """Return the sums of the rows and of the columns, without the rare words."""
        reach = self._reach
        before, after = sums = np.zeros((2, self._words + 1))
        sides = self._weights[:reach], self._weights[reach + 1 :]
        for block in blocks(len(self._text), max(1, reach // 16)):
            known = (self._padded[block.start : block.stop + 2 * reach] < self._words).astype(float)
            parts = known[: -reach - 1], known[reach + 1 :]
            for total, part, weights in zip(sums, parts, sides, strict=True):
                total += np.bincount(self._text[block], np.correlate(part, weights), len(total))
        sums[:, -1] = 0
        # A word is counted on the left of others as much as it counts others on its right.
        return (before + after)[:-1], np.concatenate([after, before])

    def entries(self, max_rows: int) -> Iterator[tuple[slice, Array, Array, Array]]:
        """Yield some words, and the rows among them, columns and values of their entries."""
        places = np.flatnonzero(self._text < self._words).astype(np.int64, copy=False)
        places |= self._text[places].astype(np.int64) << 40
        places.sort()
        starts = np.searchsorted(places, np.arange(self._words + 1, dtype=np.int64) << 40)
        places &= 2**40 - 1
        step = max(1, _BLOCK_NEIGHBOURS // len(self._weights))
        first = 0
        while first < self._words:
            stop = int(np.searchsorted(starts, starts[first] + step, side="right")) - 1
            stop = min(max(stop, first + 1), first + max_rows)
            own = places[starts[first] : starts[stop]]
            if stop == first + 1 and 4 * len(own) * len(self._weights) > self.width:
                yield slice(first, stop), *self._tally(own, max(step, self.width // self._reach))
            else:
                yield slice(first, stop), *self._sort(own, np.diff(starts[first : stop + 1]))
            first = stop

    def _tally(self, places: Array, step: int) -> tuple[Array, Array, Array]:
        """Count a common word's neighbours into a whole row."""
        row = np.zeros(self.width)
        weights = np.tile(self._weights.astype(float), min(step, len(places)))
        for start in range(0, len(places), step):
            columns = (self._windows[places[start : start + step]] + self._halves).ravel()
            row += np.bincount(columns, weights[: len(columns)], self.width)
        columns = np.flatnonzero(row != 0)
        return np.zeros_like(columns), columns, row[columns]

    def _sort(self, places: Array, counts: Array) -> tuple[Array, Array, Array]:
        """Count by sorting (row, column, weight) triples, so that empty cells cost nothing."""
        weight_bits = int(self._weights.max()).bit_length()
        column_bits = self.width.bit_length()
        dtype: Any = np.int32 if len(counts) << (weight_bits + column_bits) < 2**31 else np.int64
        keys: Array = self._windows[places].astype(dtype)
        keys += np.repeat(np.arange(len(counts), dtype=dtype) << column_bits, counts)[:, None]
        keys <<= weight_bits
        keys += (self._halves.astype(dtype) << weight_bits) + self._weights.astype(dtype)
        keys = keys.ravel()
        keys.sort()
        cells = keys >> weight_bits
        ends = np.flatnonzero(np.append(cells[1:] != cells[:-1], True))
        values = np.diff(np.cumsum(keys & (2**weight_bits - 1), dtype=np.int64)[ends], prepend=0)
        cells = cells[ends].astype(np.int64)
        return cells >> column_bits, cells & (2**column_bits - 1), values
