"""The core's index of the texts in a database, with their ids."""

from collections.abc import Iterable, Sequence

import numpy as np

from assocmem import _core
from assocmem._inputs.arrays import Array
from assocmem._inputs.ids import Id
from assocmem.text._database import Batch, Database, Header
from assocmem.text._metadata import decoded, tags_of
from assocmem.text._words import Tokenizer


class Index:
    """Mirrors a database as of one transaction.

    `is_changing` is set before any change, and cleared once the transaction has been committed. An
    index that is found with it set was left half way, and is built again.
    """

    def __init__(self, tokenizer: Tokenizer, *, with_vectors: bool) -> None:
        self.core = _core.TextIndex()
        self.header = Header(None)
        self.rows: dict[Id, int] = {}
        self.data_version: int | None = None
        self.is_changing = False
        self._tokenizer = tokenizer
        self._with_vectors = with_vectors
        self._tagged_fields: list[str] = []

    def catch_up(self, database: Database, data_version: int) -> None:
        """Take in what other connections have added and removed."""
        self.is_changing = True
        first_new_row = self.header.next_row
        self.header = database.read_header()
        if len(self.rows) != database.count_before(first_new_row):
            present = database.all_rows()
            self.remove([id for id, row in self.rows.items() if row not in present])
        dim = self.header.dim if self._with_vectors else None
        for rows, positions, batch in database.read(first_new_row, dim):
            self.add(rows, positions, batch)
        self.data_version = data_version
        self.is_changing = False

    def add(self, rows: Sequence[int], positions: Sequence[int], batch: Batch) -> None:
        keys = _int64(rows)
        # The numbers are never saved, so Python's hash of a str will do.
        numbers = {label: 0 if label is None else hash(repr(label)) for label in {*batch.episodes}}
        self.core.add(
            self._tokenizer.split(batch.texts),
            keys,
            _int64(positions),
            _int64([*map(numbers.__getitem__, batch.episodes)]),
            np.array(batch.times, np.float64),
        )
        if batch.vectors is not None:
            has_direction = batch.vectors.any(axis=1)
            if has_direction.all():
                self.core.add_vectors(keys, batch.vectors)
            else:
                self.core.add_vectors(keys[has_direction], batch.vectors[has_direction])
        if self._tagged_fields:
            self._add_tags(zip(rows, batch.metadata, strict=True), self._tagged_fields)
        self.rows.update(zip(batch.ids, rows, strict=True))

    def remove(self, ids: Sequence[Id]) -> list[int]:
        """Remove some texts, and return their rows."""
        rows = [self.rows.pop(id) for id in ids]
        self.core.remove(_int64(rows))
        return rows

    def rows_of(self, ids: Sequence[Id]) -> list[int]:
        try:
            return [self.rows[id] for id in ids]
        except KeyError as error:
            raise KeyError(f"the memory has no text with the id {error.args[0]!r}") from None

    def tag(self, database: Database, fields: Iterable[str]) -> None:
        """Index some fields of the metadata, unless an earlier filter has named them."""
        if new_fields := [field for field in fields if field not in self._tagged_fields]:
            self.is_changing = True
            self._add_tags(database.all_metadata(), new_fields)
            self._tagged_fields += new_fields

    def _add_tags(self, entries: Iterable[tuple[int, str | None]], fields: list[str]) -> None:
        rows, tags = [], []
        known: dict[str | None, list[int]] = {}
        for row, metadata in entries:
            if metadata not in known:
                mapping = decoded(metadata)
                known[metadata] = [tag for field in fields for tag in tags_of(mapping, field)]
            tags += known[metadata]
            rows += [row] * len(known[metadata])
        self.core.add_tags(_int64(rows), _int64(tags))


def _int64(numbers: Sequence[int]) -> Array:
    return np.fromiter(numbers, np.int64, len(numbers))
