"""The SQLite file of a text memory. It holds all that lasts, and the index is built from it."""

import operator
import sqlite3
import weakref
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from assocmem._inputs.arrays import Array

APPLICATION_ID = int.from_bytes(b"amTM", "big")
SCHEMA_VERSION = 1
BUSY_SECONDS = 30.0
_ROWS_PER_READ = 2**15

# SQLite's secure_delete zeroes a deleted row, but not the copies that it leaves behind when it
# rebalances a table's pages. So nothing that rebalances is ever done to `texts`: rows are appended,
# a removed one is set to NULL, and there is no index. What changes is in `usage`, as numbers.
_TEXTS = """(row INTEGER PRIMARY KEY, position INTEGER, id, text TEXT, episode, time REAL,
             metadata TEXT, vector BLOB)"""
_SCHEMA = (
    f"CREATE TABLE texts {_TEXTS}",
    "CREATE TABLE usage (row INTEGER PRIMARY KEY, pinned INTEGER, uses INTEGER, time REAL)",
    "CREATE TABLE header (language, dim, next_row, next_id, blank_rows, has_own_clock)",
    f"PRAGMA application_id = {APPLICATION_ID}",
    f"PRAGMA user_version = {SCHEMA_VERSION}",
)
_COLUMNS = "row, position, id, text, episode, time, metadata, vector"


@dataclass
class Header:
    """The one row of the table `header`."""

    language: str | None
    dim: int | None = None
    next_row: int = 0  # no row is used twice
    next_id: int = 0
    blank_rows: int = 0
    has_own_clock: bool = False  # times were given as plain numbers


class Batch(NamedTuple):
    """Some texts and what goes with them, by column."""

    ids: Sequence[Any]
    texts: Sequence[str]
    episodes: Sequence[Any]
    times: Sequence[float]
    metadata: Sequence[str | None]
    vectors: Array | None  # int8, with zeros for a text that has none

    def select(self, places: list[int]) -> "Batch":
        columns = [[column[place] for place in places] for column in self[:-1]]
        return Batch._make([*columns, None if self.vectors is None else self.vectors[places]])


class Database:
    """One connection. Call everything else between `begin` and `commit` or `roll_back`."""

    def __init__(self, path: Path | None, language: str | None) -> None:
        self._path = path
        # SQLite would take a file of one byte for an empty one, and write over it.
        if path is not None and path.is_file() and path.stat().st_size == 1:
            raise sqlite3.DatabaseError("file is not a database")
        self._connection = sqlite3.connect(
            path or ":memory:", timeout=BUSY_SECONDS, isolation_level=None, check_same_thread=False
        )
        self._connection.text_factory = operator.methodcaller("decode", "utf-8", "surrogatepass")
        self._run = self._connection.execute
        self.close = weakref.finalize(self, self._connection.close)
        self.close.atexit = False  # another thread may be using it
        try:
            self._prepare(language)
        except BaseException:
            self.close()
            raise

    def _prepare(self, language: str | None) -> None:
        """Create the tables in an empty file, and refuse a file that is not a text memory."""
        for pragma in ("secure_delete = ON", "temp_store = MEMORY"):
            self._run(f"PRAGMA {pragma}")
        if self._is_unused():
            self.begin(write=True)
            if self._is_unused():
                for statement in _SCHEMA:
                    self._run(statement)
                self.write_header(Header(language))
            self.commit()
        if self._value("PRAGMA application_id") != APPLICATION_ID:
            raise ValueError(f"{self._path} is an SQLite database, but not a text memory")
        if (version := self._value("PRAGMA user_version")) != SCHEMA_VERSION:
            raise ValueError(
                f"{self._path} has schema version {version}, and this assocmem reads version "
                f"{SCHEMA_VERSION}: upgrade assocmem"
            )
        if (own := self.read_header().language) != language:
            raise ValueError(f"language must be that of {self._path}, {own!r}, got {language!r}")
        # Another program may have turned on a write-ahead log, which would keep removed texts.
        self._value("PRAGMA journal_mode = DELETE")

    def _is_unused(self) -> bool:
        marks = "SELECT count(*) FROM sqlite_master", "PRAGMA application_id", "PRAGMA user_version"
        return not any(map(self._value, marks))

    def begin(self, *, write: bool) -> int:
        """Start a transaction. Return a number that changes when another connection writes."""
        self.roll_back()
        self._run("BEGIN IMMEDIATE" if write else "BEGIN")
        return int(self._value("PRAGMA data_version"))

    def commit(self) -> None:
        self._run("COMMIT")

    def roll_back(self) -> None:
        if self._connection.in_transaction:
            self._run("ROLLBACK")

    def read_header(self) -> Header:
        for values in self._run("SELECT * FROM header").fetchall():
            return Header(*values)
        raise sqlite3.DatabaseError("the header is missing")

    def write_header(self, header: Header) -> None:
        self._run("DELETE FROM header")
        self._run("INSERT INTO header VALUES (?, ?, ?, ?, ?, ?)", [*vars(header).values()])

    def insert(self, rows: range, positions: Sequence[int], batch: Batch) -> None:
        """Append rows that follow the last one."""
        # sqlite3 would refuse a str with a lone surrogate.
        texts = [t if t.isascii() else t.encode(errors="surrogatepass") for t in batch.texts]
        vectors: Sequence[Any] = [None] * len(texts)
        if batch.vectors is not None:
            vectors = batch.vectors.view(f"V{batch.vectors.shape[1]}").ravel().tolist()
        columns = (rows, positions, batch.ids, texts, *batch[2:-1], vectors)
        self._connection.executemany(
            "INSERT INTO texts VALUES (?, ?, ?, CAST(? AS TEXT), ?, ?, ?, ?)",
            zip(*columns, strict=True),
        )
        self._run(
            "INSERT INTO usage SELECT row, 0, 0, time FROM texts WHERE row >= ?", [rows.start]
        )

    def erase(self, rows: Sequence[int]) -> None:
        """Blank some rows."""
        blanks = ", ".join(f"{column} = NULL" for column in _COLUMNS.split(", ")[1:])
        self._run_each(f"UPDATE texts SET {blanks} WHERE row = ?", rows)
        self._run_each("DELETE FROM usage WHERE row = ?", rows)

    def compact(self) -> None:
        """Drop the blank rows. Their pages are zeroed, and used again."""
        self._run(f"CREATE TABLE kept {_TEXTS}")
        self._run("INSERT INTO kept SELECT * FROM texts WHERE id NOT NULL ORDER BY row")
        self._run("DROP TABLE texts")
        self._run("ALTER TABLE kept RENAME TO texts")

    def pass_on_usage(self, pairs: Sequence[tuple[int, int]]) -> None:
        """Give the second row of each pair the pin and the uses of the first."""
        self._connection.executemany(
            "UPDATE usage SET (pinned, uses) = (SELECT pinned, uses FROM usage WHERE row = ?) "
            "WHERE row = ?",
            pairs,
        )

    def set_pins(self, rows: Sequence[int], pinned: bool) -> None:
        self._run_each(f"UPDATE usage SET pinned = {int(pinned)} WHERE row = ?", rows)

    def count_uses(self, rows: Sequence[int]) -> None:
        self._run_each("UPDATE usage SET uses = uses + 1 WHERE row = ?", rows)

    def count_before(self, row: int) -> int:
        # Counting a whole table reads no rows, and so is quick.
        later = self._run("SELECT count(*) FROM usage WHERE row >= ?", [row]).fetchone()[0]
        return int(self._value("SELECT count(*) FROM usage") - later)

    def count_pinned(self) -> int:
        self._index_usage()
        return int(self._value("SELECT count(*) FROM usage WHERE pinned = 1"))

    def least_used(self, count: int) -> list[tuple[int, Any]]:
        """Return the row and the id of the unpinned texts that are the first to be forgotten."""
        self._index_usage()
        return self._run(
            "SELECT row, id FROM usage CROSS JOIN texts USING (row) WHERE pinned = 0 "
            "ORDER BY uses, usage.time, usage.row LIMIT ?",
            [count],
        ).fetchall()

    def all_rows(self) -> set[int]:
        return {row for (row,) in self._run("SELECT row FROM usage")}

    def all_metadata(self) -> list[tuple[int, str]]:
        return self._run("SELECT row, metadata FROM texts WHERE metadata NOT NULL").fetchall()

    def fetch(self, rows: Sequence[int], columns: str) -> dict[int, tuple[Any, ...]]:
        """Return the row's number and some columns of `texts` for each of some rows."""
        select, found = f"SELECT row, {columns} FROM texts WHERE row IN", {}
        for start in range(0, len(rows), 500):
            some = rows[start : start + 500]
            for entry in self._run(f"{select} ({'?,' * (len(some) - 1)}?)", some):
                found[entry[0]] = entry
        return found

    def usage(self, row: int) -> tuple[int, bool]:
        uses, pinned = self._run("SELECT uses, pinned FROM usage WHERE row = ?", [row]).fetchone()
        return uses, bool(pinned)

    def read(
        self, first_row: int, dim: int | None, *, only_unembedded: bool = False
    ) -> Iterator[tuple[Sequence[int], Sequence[int], Batch]]:
        """Yield rows, positions and texts, from a row on. Without `dim`, vectors are left out."""
        columns = _COLUMNS if dim else _COLUMNS.replace("vector", "NULL")
        condition = "AND vector IS NULL" if only_unembedded else ""
        cursor = self._run(
            f"SELECT {columns} FROM texts WHERE row >= ? AND id NOT NULL {condition} ORDER BY row",
            [first_row],
        )
        try:
            while entries := cursor.fetchmany(_ROWS_PER_READ):
                rows, positions, *others, blobs = zip(*entries, strict=True)
                if set(map(type, others[1])) != {str}:
                    raise sqlite3.DatabaseError("a row has no text")
                vectors = _stacked(blobs, dim) if dim else None
                yield rows, positions, Batch._make([*others, vectors])
        finally:
            cursor.close()  # or a traceback that holds it would keep the file locked

    def _index_usage(self) -> None:
        self._run("CREATE INDEX IF NOT EXISTS forgetting ON usage (pinned, uses, time)")

    def _value(self, query: str) -> Any:
        return self._run(query).fetchone()[0]

    def _run_each(self, statement: str, rows: Sequence[int]) -> None:
        self._connection.executemany(statement, zip(rows))


def translated(error: sqlite3.DatabaseError, path: Path | None) -> Exception:
    """Return the built-in exception for one of SQLite's."""
    cause = str(error)
    if "locked" in cause:
        return TimeoutError(f"another connection kept {path} locked for {BUSY_SECONDS:g} seconds")
    if "readonly" in cause:
        return PermissionError(f"{path} is read-only, or was moved or deleted while open")
    if any(word in cause for word in ("disk I/O", "disk is full", "unable to open")):
        return OSError(f"cannot use {path}: {cause}")
    return ValueError(f"{path} is not a text memory, or is damaged: {cause}")


def _stacked(blobs: Sequence[bytes | None], dim: int) -> Array:
    zeros = bytes(dim)
    data = b"".join([blob or zeros for blob in blobs])
    if len(data) != len(blobs) * dim:
        raise sqlite3.DatabaseError(f"a vector does not have {dim} entries")
    return np.frombuffer(data, np.int8).reshape(-1, dim)
