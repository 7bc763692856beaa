import copy
import enum
import time
from datetime import datetime, timedelta, timezone

import numpy as np
import pytest

import assocmem as am
from assocmem.text import Record


def test_ids_count_up_past_those_in_use_and_are_not_used_again():
    memory = am.TextMemory()
    assert memory.add(["a", "b"], ids=[1, "1"]) == [1, "1"]
    assert memory.add(["c", "d"]) == [0, 2]
    memory.remove(2)
    assert memory.add("e") == 3
    assert memory.add([]) == []
    assert {id: memory[id] for id in memory} == {1: "a", "1": "b", 0: "c", 3: "e"}
    assert (len(memory), 2 in memory, np.int8(3) in memory) == (4, False, True)


def test_a_replaced_text_keeps_only_its_pin_and_uses():
    memory = am.TextMemory()
    memory.add("old", ids="x", episode="e", times=1, metadata={"a": 1})
    memory.pin("x")
    memory.reinforce(["x", "x"])
    assert memory.add(["newer", "newest"], ids=["x", "x"], times=2) == ["x", "x"]
    assert memory.record("x") == Record("x", "newest", {}, None, 2.0, 2, True)
    assert (len(memory), memory.recall("old newer")) == (1, [])


def test_forgetting_takes_the_least_used_and_then_the_oldest(embed):
    memory = am.TextMemory(embed=embed, max_items=4)
    memory.add([f"user word{name}" for name in "abcd"], ids=list("abcd"), times=[1, 2, 4, 3])
    memory.pin("a")
    memory.reinforce("b")
    memory.recall("wordd")
    memory.add("user worde", ids="e", times=5)
    assert list(memory) == list("abce")
    memory.add([f"user {number}" for number in range(1000)])
    assert list(memory) == ["a", "b", 998, 999]
    assert {hit.id for hit in memory.recall("user wordd")} == set(memory)


def test_a_memory_of_used_texts_still_learns():
    memory = am.TextMemory(max_items=2)
    memory.reinforce(memory.add(["a", "b"]))
    memory.add("c")
    assert list(memory) == [1, 2]


def test_a_memory_full_of_pins_refuses_new_texts():
    memory = am.TextMemory(max_items=2)
    memory.pin(memory.add(["a", "b"]))
    with pytest.raises(ValueError, match="unpin"):
        memory.add("c")
    memory.add("changed", ids=0)
    memory.unpin(1)
    memory.add("c")
    assert [memory[id] for id in memory] == ["changed", "c"]


def test_a_missing_time_is_the_present_or_the_latest_number():
    memory, now = am.TextMemory(), datetime.now(timezone.utc)
    memory.add("past", times=now - timedelta(days=9))
    assert memory.record(memory.add("present")).time == pytest.approx(now.timestamp(), abs=600)
    memory = am.TextMemory(half_life=3)
    memory.add(["a", "b"], times=[7, 5])
    assert memory.record(memory.add("c")).time == 7


def test_the_clock_goes_on_after_unix_times():
    memory, now = am.TextMemory(half_life=86_400), time.time()
    memory.add("cat", times=now - 9 * 86_400)
    new, old = memory.add("cat"), 0
    assert memory.record(new).time == pytest.approx(now, abs=600)
    scores = {hit.id: hit.score for hit in memory.recall("cat")}
    assert scores[new] == pytest.approx(10 * scores[old], rel=0.01)
    memory.add("in milliseconds", times=1000 * now)
    assert memory.record(memory.add("next")).time == 1000 * now


@pytest.mark.parametrize("container", [iter, tuple, lambda times: np.array(times, object)])
def test_the_container_of_times_does_not_change_the_clock(container):
    memory = am.TextMemory()
    memory.add(["a", "b"], times=container([7, 5]))
    assert memory.record(memory.add("c")).time == 7
    memory = am.TextMemory()
    memory.add(["a"], times=container([datetime(1990, 1, 1)]))
    assert memory.record(memory.add("b")).time == pytest.approx(time.time(), abs=600)


@pytest.mark.parametrize("library", ["numpy", "pandas", "polars", "pyarrow"])
def test_columns_and_tables_are_read_as_lists_are(library):
    module = pytest.importorskip(library)
    column = module.Series if library in ("pandas", "polars") else module.array
    fields = {"n": [2**60 + 1, 2], "who": ["a", "b"]}
    if library == "numpy":
        table = np.rec.fromarrays(list(fields.values()), names=list(fields))
    else:
        table = module.table(fields) if library == "pyarrow" else module.DataFrame(fields)
    memory = am.TextMemory()
    memory.add(
        column(["one", "two"]),
        ids=column([7, 8]),
        episode=column(["e", "f"]),
        times=column([1.5, 2]),
        metadata=table,
    )
    memory.pin(column([7]))
    assert memory.record(7) == Record(7, "one", {"n": 2**60 + 1, "who": "a"}, "e", 1.5, 0, True)
    assert [hit.id for hit in memory.recall("one two", where={"who": column(["b"])})] == [8]


def test_metadata_comes_back_as_a_copy_in_plain_types():
    level = enum.IntEnum("Level", ["LOW"]).LOW
    memory = am.TextMemory()
    memory.add("a", metadata={"x": (np.float32(0.5), level), "y": {"z": np.arange(2)}})
    memory.recall("a")[0].metadata.clear()
    assert memory.record(0).metadata == {"x": [0.5, 1], "y": {"z": [0, 1]}}


@pytest.mark.parametrize("scale", [1e-30, 1, 1e30])
@pytest.mark.parametrize("convert", [np.ndarray.tolist, np.asfortranarray, list])
def test_vectors_of_any_scale_and_container_will_do(embed, scale, convert):
    memory = am.TextMemory(embed=lambda texts: convert(embed(texts) * np.float32(scale)))
    memory.add(["doctor", "car", "forest"])
    assert memory.recall("automobile", context="hello")[0].id == 1


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda m: m.add(["a", None]), TypeError, r"texts\[1\]"),
        (lambda m: m.add(b"a"), TypeError, "texts"),
        (lambda m: m.add({"a", "b"}), TypeError, "set"),
        (lambda m: m.add({"id": "text"}), TypeError, "texts"),
        (lambda m: m.add(["a", "b" * 100_001]), ValueError, "100,000"),
        (lambda m: m.add(["a", "b"], ids=0), ValueError, "ids"),
        (lambda m: m.add(["a", "b"], ids={1, 2}), TypeError, "set"),
        (lambda m: m.add(["a", "b"], ids=[0, 1.5]), TypeError, "ids"),
        (lambda m: m.add(["a", "b"], ids=[0, "\ud800"]), ValueError, "surrogate"),
        (lambda m: m.add(["a", "b"], episode=[1]), ValueError, "episode"),
        (lambda m: m.add(["a", "b"], times=[1, np.nan]), ValueError, "times"),
        (lambda m: m.add(["a", "b"], times=[1, 2, 3]), ValueError, "times"),
        (lambda m: m.add(["a", "b"], metadata=[{}]), ValueError, "metadata"),
        (lambda m: m.add("a", metadata="x"), TypeError, "mapping"),
        (lambda m: m.add("a", metadata={"a": {1: 2}}), TypeError, "keys"),
        (lambda m: m.add("a", metadata={"a": object()}), TypeError, "JSON"),
        (lambda m: m.remove([0, 5]), KeyError, "5"),
        (lambda m: m.pin([0, 5]), KeyError, "5"),
        (lambda m: m.reinforce([0, "0"]), KeyError, "'0'"),
        (lambda m: m[5], KeyError, "5"),
        (lambda m: m.recall(["a"]), TypeError, "question"),
        (lambda m: m.recall("a", -1), ValueError, "k"),
        (lambda m: m.recall("a", where="x"), TypeError, "where"),
        (lambda m: m.recall("a", where={"n": {"$gt": 1}}), TypeError, "where"),
        (copy.deepcopy, TypeError, "pickled"),
    ],
)
def test_a_refused_call_changes_nothing(call, error, message):
    memory = am.TextMemory()
    memory.add("first", times=1)
    with pytest.raises(error, match=message):
        call(memory)
    assert [memory.record(id) for id in memory] == [Record(0, "first", {}, None, 1.0, 0, False)]
    assert memory.add("second") == 1


@pytest.mark.parametrize("result", [np.ones((1, 4)), np.ones((2, 5)), np.full((2, 4), np.nan)])
def test_a_bad_embedding_is_refused(result):
    results = iter([np.ones((1, 4)), result])
    memory = am.TextMemory(embed=lambda texts: next(results))
    memory.add("first")
    with pytest.raises(ValueError, match="embed"):
        memory.add(["a", "b"], ids=[0, 1])
    assert [memory[id] for id in memory] == ["first"]


@pytest.mark.parametrize(
    "option", [{"embed": "model"}, {"language": "elvish"}, {"max_items": 0}, {"half_life": -1}]
)
def test_a_bad_option_is_refused_before_a_file_is_made(option, path):
    with pytest.raises((TypeError, ValueError), match=next(iter(option))):
        am.TextMemory(path, **option)
    assert not path.exists()


def test_options_read_back_and_a_closed_memory_says_so(path, embed):
    options = {"embed": embed, "language": "french", "max_items": 5, "half_life": timedelta(2)}
    with am.TextMemory(str(path), **options) as memory:
        assert {name: getattr(memory, name) for name in options} == options
        assert memory.path == path
    memory.close()
    for call in (lambda: memory.recall("a"), lambda: memory.add("a"), lambda: memory.add([])):
        with pytest.raises(ValueError, match="closed"):
            call()
    assert embed.seen == []
