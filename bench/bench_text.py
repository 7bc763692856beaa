"""Text memory

The peer is hybrid search with nothing on disk: `bm25s` on its numba backend, with PyStemmer, and a
flat faiss index, whose best 100 each are fused by rank. Ours also follows associations, and commits
each change to its file. The 100,000 texts are WordNet's glosses, or passages of eight of them, and
the questions are other glosses. Vectors, by all-MiniLM-L6-v2, are looked up on both sides, so no
time here is the model's. A passage's vector is the sum of its glosses'. Quality is in
[the guide](../text-memory.md).
"""

import contextlib
import functools
import itertools
import sqlite3
import time

import bm25s
import faiss
import numpy as np
import pytest
import Stemmer

import assocmem as am
from measuring import peak_megabytes

COUNT = 100_000
NUM_QUESTIONS = 100
KINDS = ["glosses", pytest.param("passages", marks=pytest.mark.large)]


class Corpus:
    def __init__(self, kind, glosses_file, vectors_file):
        glosses, vectors = glosses_file.read_text("utf-8").splitlines(), np.load(vectors_file)
        rng = np.random.default_rng(0)
        order = rng.permutation(len(glosses))
        stored, asked = np.sort(order[:COUNT]), order[COUNT : COUNT + NUM_QUESTIONS]
        parts = np.add.outer(np.arange(COUNT), np.arange(8 if kind == "passages" else 1) * 13)
        parts = stored[parts % COUNT]
        self.texts = [". ".join(glosses[place] for place in row) for row in parts.tolist()]
        self.questions = [glosses[place] for place in asked]
        self.vectors = np.vstack([sum(vectors[column] for column in parts.T), vectors[asked]])
        faiss.normalize_L2(self.vectors)
        self.places = {text: place for place, text in enumerate(self.texts + self.questions)}

    def embed(self, texts):
        return self.vectors[[self.places.get(text, 0) for text in texts]]


class Hybrid:
    def __init__(self, corpus):
        self.corpus = corpus
        self.options = {"stemmer": Stemmer.Stemmer("english"), "show_progress": False}
        self.words = bm25s.BM25(backend="numba")
        self.words.index(bm25s.tokenize(corpus.texts, **self.options), show_progress=False)
        self.vectors = faiss.IndexFlatIP(corpus.vectors.shape[1])
        self.vectors.add(corpus.embed(corpus.texts))

    def recall(self, question):
        words = bm25s.tokenize([question], return_ids=False, **self.options)
        by_words = self.words.retrieve(words, k=100, show_progress=False).documents[0]
        by_vector = self.vectors.search(self.corpus.embed([question]), 100)[1][0]
        scores = {}
        for ranking in (by_words, by_vector):
            for rank, place in enumerate(ranking.tolist(), 61):
                scores[place] = scores.get(place, 0) + 1 / rank
        return [self.corpus.texts[p] for p in sorted(scores, key=scores.get, reverse=True)[:10]]


read_corpus = functools.lru_cache(1)(Corpus)


@pytest.fixture
def corpus(kind, data_file):
    return read_corpus(kind, data_file("glosses.txt"), data_file("wordnet_minilm.npy"))


def filled(path, corpus, episode=None, **options):
    memory = am.TextMemory(path, embed=corpus.embed, **options)
    memory.add(corpus.texts, episode=episode)
    return memory


def seconds_each(call, arguments):
    start = time.perf_counter()
    for argument in arguments:
        call(argument)
    return (time.perf_counter() - start) / len(arguments)


@pytest.mark.peer("bm25s and faiss")
@pytest.mark.parametrize("episodes", ["none", "of 20 texts"])
@pytest.mark.parametrize("kind", KINDS)
def test_recall(row, corpus, episodes, tmp_path):
    """Recall among 100,000 texts

    Ten hits for each of 100 questions, asked one at a time.
    """
    labels = None if episodes == "none" else np.arange(COUNT) // 20
    memory, peer = filled(tmp_path / "file", corpus, labels), Hybrid(corpus)
    shared = [memory.recall(q)[0].text in peer.recall(q) for q in corpus.questions[:20]]
    assert np.mean(shared) > 0.5
    row.race(
        lambda: [memory.recall(question) for question in corpus.questions],
        lambda: [peer.recall(question) for question in corpus.questions],
    )


@pytest.mark.peer("bm25s and faiss")
@pytest.mark.parametrize("kind", KINDS)
def test_add(row, corpus, tmp_path):
    """Add 100,000 texts

    In one call, to a new file.
    """
    paths = (tmp_path / str(number) for number in itertools.count())
    row.race(lambda: filled(next(paths), corpus), lambda: Hybrid(corpus))


@pytest.mark.parametrize("max_items", [None, COUNT])
@pytest.mark.parametrize("kind", KINDS)
def test_turn(row, corpus, max_items, tmp_path):
    """One add and then a recall, at 100,000 texts

    A commit is the time to insert one such text in a bare SQLite table. With `max_items` each add
    also forgets a text. `bm25s` has no way to add a text but to index all again.
    """
    memory = filled(tmp_path / "file", corpus, max_items=max_items)

    def turn(question):
        memory.add(question, episode="talk")
        memory.recall(question)

    def measure():
        questions = corpus.questions
        recall = min(seconds_each(memory.recall, questions) for _ in range(3))
        with contextlib.closing(sqlite3.connect(tmp_path / "bare", isolation_level=None)) as bare:
            bare.execute("CREATE TABLE texts (text, vector)")
            insert = "INSERT INTO texts VALUES (?, randomblob(384))"
            commit = seconds_each(lambda text: bare.execute(insert, [text]), questions)
        return recall, commit, seconds_each(turn, questions)

    recall, commit, both = row.once(measure)
    row.record(recall_seconds=recall, commit_seconds=commit, add_and_recall_seconds=both)


@pytest.mark.parametrize("kind", KINDS)
def test_open(row, corpus, tmp_path):
    """Open a file of 100,000 texts

    Opening builds the graph and the vectors' index from the file.
    """
    path = tmp_path / "file"
    filled(path, corpus).close()

    def reopen(path):
        return am.TextMemory(path, embed=corpus.embed)

    row.record(
        open_seconds=row.once(lambda: seconds_each(reopen, [path])),
        peak_megabytes=round(peak_megabytes(lambda: reopen(path))),
        file_megabytes=round(path.stat().st_size / 2**20),
    )
