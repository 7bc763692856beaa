"""Word vectors from co-occurrence: the Hyperspace Analogue to Language."""

from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Literal

import numpy as np

from assocmem._inputs.arrays import (
    Array,
)
from assocmem._inputs.blocks import BLOCK_NUMBERS
from assocmem._inputs.names import (
    Name,
)
from assocmem._inputs.scalars import check_choice, check_int, check_seed
from assocmem.codebook import Codebook
from assocmem.codebook._codebook import codebook_owning
from assocmem.projection._cooccurrence import Cooccurrence, number_words
from assocmem.projection._sparse_codebook import SparseCodebook, require_room

Entries = Iterator[tuple[slice, Array, Array, Array]]

_MAX_DOUBLES = 2**25
_ENTRIES_PER_COLUMN = 4


def word_space(
    tokens: Iterable[Name],
    *,
    window: int = 10,
    min_count: int = 10,
    dim: int | None = None,
    weighting: Literal["ppmi", "counts"] = "ppmi",
    seed: int = 0,
) -> Codebook:
    """Give each word a vector that says which words stand near it.

    A neighbour at distance ``d <= window`` counts ``window - d + 1``. A vector holds the counts of
    the words on the left, then of those on the right, each in the order of the book's names.

    Parameters
    ----------
    tokens : iterable of str or int
        The text, already cut into words. It is read once.
    window : int
        At most 10,000.
    min_count : int
        Rarer words get no vector and no column, but keep their places in the text.
    dim : int, optional
        Project the vectors at random to `dim` numbers, which keeps inner products on average.
    weighting : {"ppmi", "counts"}
        ``"ppmi"`` replaces each count by ``max(0, log(count * total / (row_sum * column_sum)))``.
    seed : int
        Fixes the projection.

    Returns
    -------
    Codebook
        The commonest word comes first. Vectors are float64 up to 256 MiB, and float32 beyond.
        Without `dim` such a large book is kept sparse until you ask for its ``vectors``.

    Examples
    --------
    >>> tokens = ["a", "b", "a", "c"]
    >>> book = am.projection.word_space(tokens, window=2, min_count=1, weighting="counts")
    >>> book.names, book["b"]
    (('a', 'b', 'c'), array([2., 0., 0., 2., 0., 1.]))
    """
    window = check_int(window, "window", maximum=10_000)
    min_count = check_int(min_count, "min_count")
    dim = None if dim is None else check_int(dim, "dim", maximum=BLOCK_NUMBERS)
    check_choice(weighting, "weighting", ["ppmi", "counts"])
    seed = check_seed(seed)
    names, text = number_words(tokens, min_count)
    matrix = Cooccurrence(text, len(names), window)
    entries = _weighted(matrix, weighting, max_rows=BLOCK_NUMBERS // (dim or 1))
    if dim is None:
        return _unprojected(names, entries)
    require_room(len(names), dim)
    small = len(names) * dim <= _MAX_DOUBLES
    vectors = np.zeros((len(names), dim), np.float64 if small else np.float32)
    slots = _sparse_projection(2 * len(names), dim, seed)
    parts = slots.shape[1]
    for words, rows, columns, values in entries:
        cells = np.repeat(rows * (2 * dim), parts)
        cells += slots.take(columns, axis=0).ravel()
        terms = np.repeat(values / np.sqrt(parts), parts)
        sums = np.bincount(cells, terms, 2 * vectors[words].size)
        np.subtract(sums[::2], sums[1::2], out=vectors[words].reshape(-1))
    return codebook_owning(names, vectors)


def _unprojected(names: list[Name], entries: Entries) -> Codebook:
    if 2 * len(names) ** 2 <= _MAX_DOUBLES:
        vectors = np.zeros((len(names), 2 * len(names)))
        for words, rows, columns, values in entries:
            vectors[words][rows, columns] = values
        return codebook_owning(names, vectors)
    sizes, all_columns, all_values = np.zeros(len(names) + 1, np.int64), [], []
    for words, rows, columns, values in entries:
        sizes[1:][words] = np.diff(np.searchsorted(rows, np.arange(words.stop - words.start + 1)))
        all_columns.append(columns.astype(np.int32))
        all_values.append(values.astype(np.float32))
    return SparseCodebook(
        names, sizes.cumsum(dtype=np.int64), np.concatenate(all_columns), np.concatenate(all_values)
    )


def _weighted(matrix: Cooccurrence, weighting: str, max_rows: int) -> Entries:
    """Yield the matrix's entries as `weighting` has them, without zeros and rare words."""
    row_sums, column_sums = matrix.totals()
    total = row_sums.sum()
    # An infinite sum silences a column, and an empty row has no entry to weigh.
    column_sums[column_sums == 0] = np.inf
    row_sums[row_sums == 0] = 1
    for words, rows, columns, counts in matrix.entries(max_rows):
        ratios = counts * total / (row_sums[words][rows] * column_sums[columns])
        kept = np.flatnonzero(ratios > (1 if weighting == "ppmi" else 0))
        values = np.log(ratios[kept]) if weighting == "ppmi" else counts[kept]
        columns = columns[kept]
        columns -= columns >= matrix.width // 2  # Close the gap that the rare words' column leaves.
        yield words, rows[kept], columns, values


def _sparse_projection(width: int, dim: int, seed: int) -> Array:
    """Give each column a random place in each of a few equal parts of the vector, and a sign.

    A slot is twice the place, plus 1 for minus. Small slots keep the table in the cache.
    """
    parts = min(_ENTRIES_PER_COLUMN, dim)
    generator = np.random.RandomState(divmod(seed, 2**32))
    edges = np.arange(parts + 1) * dim // parts * 2
    slots = [generator.randint(low, high, width, np.int64) for low, high in pairwise(edges)]
    return np.stack(slots, axis=1).astype(np.min_scalar_type(2 * dim))
