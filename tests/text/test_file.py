import contextlib
import re
import shutil
import sqlite3
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import assocmem as am
from assocmem.text import Record, _database
from support import SAVED

PINNED = SAVED / "v1" / "TextMemory.sqlite"


def vowels(texts):
    return [[text.count(vowel) for vowel in "aeiou"] for text in texts]


def test_the_pinned_file_opens_whole(path):
    shutil.copy(PINNED, path)
    with am.TextMemory(path, embed=vowels) as memory:
        assert [memory.record(id) for id in memory] == [
            Record(0, "Which wine goes with trout?", {"who": "Ana"}, "dinner", 10.0, 0, False),
            Record(1, "A dry Riesling.", {"who": "Bo"}, "dinner", 11.0, 2, False),
            Record("cat", "我的猫\0\ud800 uuu", {}, 7, 12.0, 0, True),
        ]
        hits = memory.recall("wine for trout", 2)
        assert [(hit.id, hit.via) for hit in hits] == [(0, "wine"), (1, 0)]
        assert memory.recall("u")[0].id == "cat"
        assert memory.record(memory.add("new")) == Record(3, "new", {}, None, 12.0, 0, False)


@pytest.mark.parametrize("with_vectors", [False, True])
def test_any_history_gives_the_answers_of_a_fresh_opening(
    path, embed, sentences, rng, with_vectors
):
    options = {"embed": embed if with_vectors else None, "half_life": 500}

    def answers(memory, questions):
        settings = [{}, {"context": questions[0]}, {"where": {"group": 1}}]
        return [memory.recall(question, **more) for question in questions for more in settings]

    with (
        am.TextMemory(path, max_items=300, **options) as memory,
        am.TextMemory(path, **options) as other,
    ):
        for step in range(8):
            memory.add(
                sentences(150),
                ids=rng.integers(0, 700, 150),
                episode=rng.integers(0, 4, 150),
                times=rng.integers(0, 100, 150) + 50 * step,
                metadata=[{"group": number % 3} for number in range(150)],
            )
            other.remove(rng.choice(list(other), 20))
            memory.add(sentences(1)[0], episode=1)
            questions = sentences(5)
            embed.seen.clear()
            with am.TextMemory(path, **options) as fresh:
                assert embed.seen == ["dimension"] * with_vectors
                assert list(fresh) == list(memory) == list(other)
                expected = answers(fresh, questions)
            assert answers(memory, questions) == answers(other, questions) == expected


def test_recall_does_not_write(path, embed):
    with am.TextMemory(path, embed=embed, max_items=5) as memory:
        memory.add("car", metadata={"a": 1})
        before = path.read_bytes()
        assert memory.recall("car", context="road", where={"a": 1})
        assert path.read_bytes() == before


def test_another_dimension_or_language_is_refused(path, embed):
    with am.TextMemory(path, embed=embed) as memory:
        memory.add("car")
    with pytest.raises(ValueError, match=r"dimension 256.*dimension 5"):
        am.TextMemory(path, embed=vowels)
    with pytest.raises(ValueError, match=r"language.*'english', got 'german'"):
        am.TextMemory(path, language="german")


def test_texts_that_were_added_without_a_model_are_embedded_once(path, embed):
    with am.TextMemory(path) as memory:
        memory.pin(memory.add(["car", "doctor"], episode=1, metadata={"a": 1}))
        records = [memory.record(id) for id in memory]
    for _ in range(2):
        with am.TextMemory(path, embed=embed) as memory:
            assert memory.recall("physician")[0].id == 1
            assert [memory.record(id) for id in memory] == records
    assert embed.seen.count("doctor") == 1


@given(st.lists(st.text(st.characters() | st.characters(categories=["Cs"])), max_size=5))
def test_any_text_stays_as_it_is(texts):
    texts = [*texts, "'); DROP TABLE texts; --", "007", "\ufeffa\0b\r\n"]
    memory = am.TextMemory(embed=vowels)
    ids = memory.add(texts, metadata=[{text: text[:1]} for text in texts])
    assert [memory[id] for id in ids] == texts
    for text in texts:
        assert all(hit.text in texts for hit in memory.recall(text, context=text))


def test_texts_that_have_gone_are_not_in_the_files_bytes(path, rng):
    # With these sizes a plain DELETE leaves copies behind, in spite of secure_delete.
    with am.TextMemory(path, max_items=900) as memory:
        for start in range(0, 12_000, 300):
            marks = [f"<{number}>" for number in range(start, start + 300)]
            texts = [mark * int(2 ** rng.uniform(0, 9)) for mark in marks]
            memory.add(texts, ids=marks, episode=marks, metadata=[{"m": mark} for mark in marks])
            memory.remove(rng.choice(list(memory), 250, replace=False))
            if start % 1500 == 0:
                assert {*re.findall(r"<\d+>", path.read_text("latin-1"))} == set(memory)
        replaced = next(iter(memory))
        memory.add("new", ids=replaced)
        assert path.read_text("latin-1").count(replaced) == 1
    assert list(path.parent.iterdir()) == [path]


def test_a_bounded_memory_has_a_bounded_file(path, sentences):
    with am.TextMemory(path, embed=vowels, max_items=500) as memory:
        sizes = []
        for _ in range(30):
            memory.add(sentences(400))
            sizes.append(path.stat().st_size)
    assert sizes[-1] <= 1.1 * sizes[7]


@pytest.mark.parametrize("step", ["insert", "erase", "write_header", "commit"])
def test_a_call_that_fails_half_way_leaves_nothing(path, embed, monkeypatch, step):
    def interrupt(*arguments):
        raise KeyboardInterrupt

    with am.TextMemory(path, embed=embed, max_items=2) as memory:
        memory.add(["red car", "red forest"])
        before = memory.recall("red"), path.read_bytes()
        with monkeypatch.context() as patch:
            patch.setattr(_database.Database, step, interrupt)
            with pytest.raises(KeyboardInterrupt):
                memory.add(["red one", "red two"], ids=[1, 2])
        assert (memory.recall("red"), path.read_bytes()) == before


WRITER = """
import sys, assocmem as am
memory = am.TextMemory(sys.argv[1])
for step in range(int(sys.argv[2])):
    print(memory.add([f"step {step} text {number}" for number in range(50)])[-1], flush=True)
"""


def start_writer(path, steps):
    command = [sys.executable, "-c", WRITER, path, str(steps)]
    return subprocess.Popen(command, stdout=subprocess.PIPE)


def test_a_killed_process_leaves_every_call_that_returned(path):
    with start_writer(path, 10**6) as writer:
        last_ids = [int(writer.stdout.readline()) for _ in range(10)]
        writer.kill()
    with am.TextMemory(path) as memory:
        assert len(memory) % 50 == 0
        assert memory[last_ids[-1]] == "step 9 text 49"


def test_processes_that_share_a_file_lose_nothing(path):
    with start_writer(path, 10) as first, start_writer(path, 10) as second:
        ids = first.stdout.read().split() + second.stdout.read().split()
    with am.TextMemory(path) as memory:
        assert (len(set(ids)), len(memory)) == (20, 1000)


def test_threads_share_a_memory(embed):
    memory = am.TextMemory(embed=embed)

    def work(number):
        id = memory.add(f"note word{number}", episode=number % 4)
        found = memory.recall(f"word{number}")[0].id
        if number % 2:
            memory.remove(id)
        return found == id

    with ThreadPoolExecutor(4) as pool:
        assert all(pool.map(work, range(200)))
    assert len(memory) == 100


def test_a_locked_file_gives_a_timeout(path, monkeypatch):
    monkeypatch.setattr(_database, "BUSY_SECONDS", 0.01)
    with am.TextMemory(path) as memory, contextlib.closing(sqlite3.connect(path)) as other:
        other.execute("BEGIN EXCLUSIVE")
        with pytest.raises(TimeoutError, match="locked"):
            memory.add("a")
        other.rollback()
        assert memory.add("a") == 0


@pytest.mark.parametrize(
    ("statement", "message"),
    [
        ("PRAGMA application_id = 0", "not a text memory"),
        ("PRAGMA user_version = 2", "version 2"),
        ("DROP TABLE usage", "damaged"),
        ("DELETE FROM header", "damaged"),
        ("UPDATE texts SET vector = x'01' WHERE row = 0", "damaged"),
        ("UPDATE texts SET text = NULL WHERE row = 0", "damaged"),
    ],
)
def test_a_foreign_database_is_refused_and_left_alone(path, statement, message):
    shutil.copy(PINNED, path)
    with contextlib.closing(sqlite3.connect(path, isolation_level=None)) as connection:
        connection.execute(statement)
    before = path.read_bytes()
    with pytest.raises(ValueError, match=message):
        am.TextMemory(path, embed=vowels)
    assert path.read_bytes() == before


@pytest.mark.parametrize("mark", ["application_id", "user_version"])
def test_a_foreign_database_without_tables_is_left_alone(path, mark):
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute(f"PRAGMA {mark} = 5")
    before = path.read_bytes()
    with pytest.raises(ValueError, match="not a text memory"):
        am.TextMemory(path)
    assert path.read_bytes() == before


def test_a_write_ahead_log_does_not_keep_a_removed_text(path):
    am.TextMemory(path).close()
    with contextlib.closing(sqlite3.connect(path)) as connection:
        connection.execute("PRAGMA journal_mode = WAL")
    with am.TextMemory(path) as memory:
        memory.remove(memory.add("the secret"))
        assert not any(b"secret" in file.read_bytes() for file in path.parent.iterdir())


def test_sqlites_name_for_no_file_makes_none(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with am.TextMemory(":memory:") as memory:
        assert (memory.add("a"), memory.path) == (0, None)
    assert list(tmp_path.iterdir()) == []


def test_other_files_and_missing_folders_are_refused(path):
    for content in (b"\n", np.arange(999).tobytes(), PINNED.read_bytes()[:6000]):
        path.write_bytes(content)
        with pytest.raises(ValueError, match="not a text memory"):
            am.TextMemory(path)
        assert path.read_bytes() == content
    with pytest.raises(OSError, match="unable to open"):
        am.TextMemory(path.parent / "missing" / "memory.sqlite")
