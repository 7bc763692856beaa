"""Keeps a database and its index in step: transactions, replacing and forgetting."""

import contextlib
import itertools
import sqlite3
import time
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

from assocmem._inputs.ids import Id
from assocmem._runtime import Lock
from assocmem.text._database import Batch, Database, translated
from assocmem.text._embedding import require_dim
from assocmem.text._index import Index
from assocmem.text._words import Tokenizer

_SPARE_BLANK_ROWS = 256
_FIRST_UNIX_TIME = 1e9  # in 2001. Smaller numbers are taken for a count, as of turns or days


class Store:
    """A database with its index. Use them, and the methods that change them, in a `transaction`."""

    def __init__(self, path: Path | None, language: str | None, *, with_vectors: bool) -> None:
        self.tokenizer = Tokenizer(language)
        self.index = Index(self.tokenizer, with_vectors=with_vectors)
        self._path = path
        self._with_vectors = with_vectors
        self._lock = Lock()
        try:
            self.database = Database(path, language)
        except sqlite3.DatabaseError as error:
            raise translated(error, path) from error

    @contextlib.contextmanager
    def transaction(self, *, write: bool = False) -> Iterator[Index]:
        """Lock out other threads and writers, and give the index as the file now stands."""
        with self._lock:
            self.require_open()
            try:
                data_version = self.database.begin(write=write)
                if self.index.is_changing:
                    self.index = Index(self.tokenizer, with_vectors=self._with_vectors)
                if self.index.data_version != data_version:
                    self.index.catch_up(self.database, data_version)
                yield self.index
                if write and self.index.is_changing:
                    self._finish_change()
                self.database.commit()
                self.index.is_changing = False
            except sqlite3.DatabaseError as error:
                raise translated(error, self._path) from error
            finally:
                self.database.roll_back()

    def require_open(self) -> None:
        if not self.database.close.alive:
            raise ValueError("the memory is closed")

    def close(self) -> None:
        with self._lock:
            self.database.close()
            self.index = Index(self.tokenizer, with_vectors=False)

    def unused_ids(self, count: int) -> list[Id]:
        """Return the next ints that no text has as its id."""
        header = self.index.header
        free = itertools.filterfalse(self.index.rows.__contains__, itertools.count(header.next_id))
        ids: list[Any] = list(itertools.islice(free, count))
        self.index.is_changing = True
        header.next_id = ids[-1] + 1
        return ids

    def now(self) -> float:
        """Return the time for texts that come without one."""
        present = time.time()
        if not self.index.header.has_own_clock:
            return present
        newest = self.index.core.newest()
        latest = 0.0 if newest is None else newest[1]
        return present if _FIRST_UNIX_TIME <= latest <= present else latest

    def put(self, batch: Batch) -> None:
        """Add some texts. One that replaces another takes over its pin and its uses."""
        if len(set(batch.ids)) < len(batch.ids):
            last_places = {id: place for place, id in enumerate(batch.ids)}
            batch = batch.select(sorted(last_places.values()))
        index, header, ids = self.index, self.index.header, batch.ids
        index.is_changing = True
        if batch.vectors is not None:
            require_dim(batch.vectors.shape[1], header.dim)
            header.dim = batch.vectors.shape[1]
        rows = range(header.next_row, header.next_row + len(ids))
        header.next_row = rows.stop
        places = itertools.compress(range(len(ids)), map(index.rows.__contains__, ids))
        replaced = {index.rows[ids[place]]: place for place in places}
        positions = list(rows)
        for row, position, episode in self.database.fetch(
            [*replaced], "position, episode"
        ).values():
            if episode == batch.episodes[replaced[row]]:
                positions[replaced[row]] = position
        self.database.insert(rows, positions, batch)
        if replaced:
            self.database.pass_on_usage([(row, rows[place]) for row, place in replaced.items()])
            self.remove([ids[place] for place in replaced.values()])
        index.add(rows, positions, batch)

    def remove(self, ids: Sequence[Id]) -> None:
        """Remove texts whose ids are distinct and known."""
        self.index.is_changing = True
        self.database.erase(self.index.remove(ids))
        self.index.header.blank_rows += len(ids)

    def require_room(self, ids: Sequence[Id] | None, max_items: int) -> None:
        """Refuse a new text if it could only be forgotten at once."""
        if ids is not None and all(map(self.index.rows.__contains__, ids)):
            return
        if self.database.count_pinned() >= max_items:
            raise ValueError(
                f"pinned texts fill max_items={max_items}: unpin some, or raise max_items"
            )

    def forget(self, max_items: int) -> None:
        """Remove the least used and oldest unpinned texts, until `max_items` are left."""
        excess = len(self.index.rows) - max_items
        newest = self.index.core.newest() if excess > 0 else None
        if newest is not None:
            # The newest goes last. Otherwise a memory whose texts had all been used would learn
            # nothing more.
            weakest = sorted(self.database.least_used(excess + 1), key=lambda t: t[0] == newest[0])
            self.remove([id for _, id in weakest[:excess]])

    def _finish_change(self) -> None:
        header = self.index.header
        if header.blank_rows > len(self.index.rows) + _SPARE_BLANK_ROWS:
            self.database.compact()
            header.blank_rows = 0
        self.database.write_header(header)
