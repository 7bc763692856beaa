"""The public class of the text memory."""

from __future__ import annotations

import os
from collections.abc import Iterable, Iterator, Mapping
from datetime import timedelta
from pathlib import Path
from typing import Any, NoReturn

import numpy as np

from assocmem import _core
from assocmem._inputs.ids import Id, is_lone, read_id
from assocmem._inputs.scalars import check_int
from assocmem._inputs.times import read_half_life, seconds
from assocmem.text._arguments import (
    read_episodes,
    read_new_ids,
    read_new_times,
    read_path,
    read_some_ids,
    read_text,
    read_texts,
)
from assocmem.text._database import Batch
from assocmem.text._embedding import NO_VECTOR, Embed, embed_question, embed_texts, require_dim
from assocmem.text._metadata import decoded, read_metadata, read_where
from assocmem.text._results import ROUTES, Hit, Record
from assocmem.text._store import Store

WEIGHTS = _core.TextWeights()


class TextMemory:
    """A long-term memory of texts, which recalls by words, by meaning and by association.

    Besides the texts that match a question it finds those that they lead to: the reply to a remark,
    or the second hop of a fact. Every change is committed to the file before its call returns.
    Threads may share a memory, and processes a file.

    Parameters
    ----------
    path : str or path-like, optional
        An SQLite file, which is created if it is missing. Without it, or with SQLite's
        ``":memory:"``, nothing is written to disk.
    embed : callable, optional
        From a list of texts to an array with a row for each, such as the `encode` of a
        sentence-transformers model. Without it the memory works from words and links alone. On
        opening a file it is tried on one word, to check its dimension, and given any texts that
        were added without it.
    language : str or None
        Whose stemmer to use: one of PyStemmer's, or None for none. A file keeps its language.
    max_items : int, optional
        `add` forgets texts beyond this number: the least used first, of those the oldest, and never
        a pinned one. The newest text goes last.
    half_life : float or timedelta, optional
        A text that is this much older than the newest counts half, one twice as much older a third,
        and so on. A number is in the unit of `times`, or in seconds if none are given.

    Examples
    --------
    >>> memory = am.TextMemory()
    >>> memory.add(["My sister is Ines Duarte.", "Ines Duarte moved to Porto.", "Oslo is cold."])
    [0, 1, 2]
    >>> [(hit.text, hit.via) for hit in memory.recall("Where does my sister live?")]
    [('My sister is Ines Duarte.', 'sister'), ('Ines Duarte moved to Porto.', 0)]
    """

    __module__ = "assocmem.text"

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        embed: Embed | None = None,
        language: str | None = "english",
        max_items: int | None = None,
        half_life: float | timedelta | None = None,
    ) -> None:
        # A sentence-transformers model can be called, but not with texts.
        if embed is not None and (not callable(embed) or hasattr(embed, "encode_query")):
            raise TypeError(
                "embed must be a function from texts to vectors, such as a model's encode, "
                f"got {type(embed).__name__}"
            )
        self._path = read_path(path)
        self._embed = embed
        self._language = language
        self._max_items = None if max_items is None else check_int(max_items, "max_items")
        self._half_life = read_half_life(half_life)
        self._store = Store(self._path, language, with_vectors=embed is not None)
        try:
            self._open()
        except BaseException:
            self.close()
            raise

    def _open(self) -> None:
        store = self._store
        with store.transaction() as index:
            if self._embed is None:
                return
            dim = index.header.dim
            batches = list(store.database.read(0, None, only_unembedded=True))
        if dim is not None:
            require_dim(embed_texts(self._embed, ["dimension"]).shape[1], dim)
        for rows, _, batch in batches:
            vectors = embed_texts(self._embed, batch.texts)
            with store.transaction(write=True) as index:
                # Another process may have changed some meanwhile.
                same = np.equal([index.rows.get(id, -1) for id in batch.ids], rows)
                store.put(batch._replace(vectors=vectors).select(np.flatnonzero(same).tolist()))

    @property
    def path(self) -> Path | None:
        """The file's absolute path, or None."""
        return self._path

    @property
    def embed(self) -> Embed | None:
        """The embedding function, or None."""
        return self._embed

    @property
    def language(self) -> str | None:
        """The language of the stemmer, or None."""
        return self._language

    @property
    def max_items(self) -> int | None:
        """The most texts that `add` leaves, or None."""
        return self._max_items

    @property
    def half_life(self) -> float | timedelta | None:
        """The age at which a text counts half, or None."""
        return self._half_life

    def add(
        self,
        texts: str | Iterable[str],
        *,
        ids: Id | Iterable[Id] | None = None,
        episode: Id | Iterable[Id | None] | None = None,
        times: Any = None,
        metadata: Any = None,
    ) -> Any:
        """Store one text and return its id, or store many and return a list of theirs.

        Parameters
        ----------
        texts : str or sequence of str
            Of up to 100,000 characters each.
        ids : int, str or a sequence of them, optional
            By default, ints that count up from 0. A known id's text is replaced, along with its
            episode, time and metadata. It keeps its pin, its uses and, if its episode is the same,
            its place there.
        episode : int, str or a sequence of them, optional
            A conversation or a document. Texts that follow each other in one are linked, across
            calls too.
        times : number, datetime or a sequence of them, optional
            By default the present. Once numbers have been given that are not Unix times, such as
            a count of turns, it is the latest of those.
        metadata : mapping, sequence of mappings or table, optional
            Anything that JSON can hold.

        Examples
        --------
        >>> memory = am.TextMemory()
        >>> memory.add("Which wine goes with trout?", episode="dinner")
        0
        >>> memory.add("A dry Riesling.", episode="dinner", metadata={"speaker": "Ana"})
        1
        >>> [(hit.text, hit.route) for hit in memory.recall("wine for trout")]
        [('Which wine goes with trout?', 'word'), ('A dry Riesling.', 'episode')]
        """
        listed = read_texts(texts, "texts")
        count = len(listed)
        given_ids = None if ids is None else read_new_ids(ids, count)
        episodes = read_episodes(episode, count)
        encoded = read_metadata(metadata, count)
        given_times, are_numbers = read_new_times(times, self._half_life, count)
        self._store.require_open()
        if count == 0:
            return []
        vectors = None if self._embed is None else embed_texts(self._embed, listed)

        store = self._store
        with store.transaction(write=True) as index:
            if vectors is not None:
                require_dim(vectors.shape[1], index.header.dim)
            if self._max_items is not None:
                store.require_room(given_ids, self._max_items)
            new_ids = given_ids or store.unused_ids(count)
            new_times = given_times or [store.now()] * count
            store.put(Batch(new_ids, listed, episodes, new_times, encoded, vectors))
            if are_numbers:
                index.header.has_own_clock = True
            if self._max_items is not None:
                store.forget(self._max_items)
        return new_ids[0] if is_lone(texts) else new_ids

    def recall(
        self,
        question: str,
        k: int = 10,
        *,
        context: str | Iterable[str] | None = None,
        where: Mapping[str, Any] | None = None,
    ) -> list[Hit]:
        """Return up to `k` hits, best first; of equals, the later added. It changes nothing.

        Without `embed`, a question that shares no word with any text finds nothing.

        Parameters
        ----------
        question : str
        k : int
        context : str or sequence of str, optional
            Some texts, such as the last turns, that steer an ambiguous question.
        where : mapping, optional
            Only texts whose metadata has these values take part. A list gives a choice of values,
            and a list in the metadata matches by any of its items.

        Examples
        --------
        >>> memory = am.TextMemory()
        >>> _ = memory.add(
        ...     ["The jaguar hunts in the forest.", "The Jaguar needs a new engine."],
        ...     metadata=[{"user": "ana"}, {"user": "bo"}],
        ... )
        >>> memory.recall("jaguar", context="We walked in the forest.")[0].text
        'The jaguar hunts in the forest.'
        >>> [hit.text for hit in memory.recall("jaguar", where={"user": "bo"})]
        ['The Jaguar needs a new engine.']
        """
        question = read_text(question, "question")
        k = check_int(k, "k", minimum=0)
        turns = [] if context is None else read_texts(context, "context")
        tags = read_where(where)
        self._store.require_open()
        vector = steering = NO_VECTOR
        if self._embed is not None and question.strip():
            vector, steering = embed_question(self._embed, question, turns)
        half_life = 0.0 if self._half_life is None else seconds(self._half_life)

        store = self._store
        with store.transaction() as index:
            if len(vector):
                require_dim(len(vector), index.header.dim)
            index.tag(store.database, tags)
            words = store.tokenizer.split([question, *turns])
            found = index.core.recall(
                words, k, vector, steering, [*tags.values()], half_life, WEIGHTS
            )
            rows = [hit[0] for hit in found] + [via for _, _, route, via in found if route > 1]
            entries = store.database.fetch(rows, "id, text, metadata")
        distinct, hits = words.distinct(), []
        for row, score, route, via in found:
            _, id, text, metadata = entries[row]
            source = entries[via][1] if route > 1 else distinct[via] if route == 0 else None
            hits.append(Hit(id, text, score, decoded(metadata), source, ROUTES[route]))
        return hits

    def remove(self, ids: Id | Iterable[Id]) -> None:
        """Remove some texts, pinned or not, and erase them from the file.

        Their neighbours in an episode close up. An unknown id is a KeyError, and none is removed.
        """
        listed = list(dict.fromkeys(read_some_ids(ids)))
        with self._store.transaction(write=True) as index:
            index.rows_of(listed)
            self._store.remove(listed)

    def pin(self, ids: Id | Iterable[Id]) -> None:
        """Keep some texts from being forgotten. They still count towards `max_items`."""
        self._set_pins(read_some_ids(ids), pinned=True)

    def unpin(self, ids: Id | Iterable[Id]) -> None:
        """Let some texts be forgotten again."""
        self._set_pins(read_some_ids(ids), pinned=False)

    def _set_pins(self, ids: list[Id], *, pinned: bool) -> None:
        with self._store.transaction(write=True) as index:
            self._store.database.set_pins(index.rows_of(ids), pinned)

    def reinforce(self, ids: Id | Iterable[Id]) -> None:
        """Count a use of each of some texts, so that they are forgotten later.

        Examples
        --------
        >>> memory = am.TextMemory(max_items=2)
        >>> memory.reinforce(memory.add("The gate code is 4711."))
        >>> _ = memory.add(["It rained.", "It snowed."])
        >>> [memory[id] for id in memory]
        ['The gate code is 4711.', 'It snowed.']
        """
        listed = read_some_ids(ids)
        with self._store.transaction(write=True) as index:
            self._store.database.count_uses(index.rows_of(listed))

    def record(self, id: Id) -> Record:
        """Return a text with its metadata, episode, time, uses and pin."""
        id = read_id(id, "id")
        database = self._store.database
        with self._store.transaction() as index:
            [row] = index.rows_of([id])
            entry = database.fetch([row], "text, metadata, episode, time")[row]
            _, text, metadata, episode, time = entry
            return Record(id, text, decoded(metadata), episode, time, *database.usage(row))

    def close(self) -> None:
        """Release the file and the index. A ``with`` block does this at its end."""
        self._store.close()

    def __getitem__(self, id: Id) -> str:
        return self.record(id).text

    def __contains__(self, id: object) -> bool:
        id = read_id(id, "id")
        with self._store.transaction() as index:
            return id in index.rows

    def __iter__(self) -> Iterator[Id]:
        with self._store.transaction() as index:
            return iter(list(index.rows))

    def __len__(self) -> int:
        with self._store.transaction() as index:
            return len(index.rows)

    def __enter__(self) -> TextMemory:
        return self

    def __exit__(self, *exception: object) -> None:
        self.close()

    def __reduce__(self) -> NoReturn:
        raise TypeError("a TextMemory cannot be pickled or copied: open its path again instead")

    def __repr__(self) -> str:
        return f"TextMemory({'' if self._path is None else repr(str(self._path))})"
