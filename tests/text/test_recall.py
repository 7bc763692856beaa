import unicodedata
from datetime import datetime, timedelta

import numpy as np
import pytest

import assocmem as am
from support import run_example

FILLER = [
    "The ferry leaves at noon on weekdays.",
    "Basil grows best in a sunny window.",
    "A leap year has one more day.",
    "Copper conducts heat better than steel.",
    "Owls hunt mostly at night.",
    "The library closes early in August.",
]


def filled(texts, **options):
    memory = am.TextMemory(**options)
    memory.add(texts)
    memory.add(FILLER)
    return memory


def ids(hits):
    return [hit.id for hit in hits]


def test_words_match_by_stem_whatever_their_case_and_accents():
    memory = filled(["We were PAINTING the Café in Zürich."])
    for question in ("paints", "cafe", "ZÜRICH", unicodedata.normalize("NFD", "cafés")):
        assert ids(memory.recall(question)) == [0]
    assert memory.recall("Who paints?")[0].via == "paints"


@pytest.mark.parametrize("question", ["zeppelin", "", " ?! ", "what is the", "犬"])
def test_a_question_that_shares_nothing_finds_nothing(question):
    assert filled(["我的猫"]).recall(question, context="Owls hunt.") == []
    assert am.TextMemory().recall(question) == []


def test_a_question_with_a_zero_vector_and_no_shared_word_finds_nothing(embed):
    assert filled([], embed=embed).recall("zz") == []


@pytest.mark.parametrize(
    ("text", "question"),
    [
        ("我的猫叫小白，住在北京。", "猫叫什么名字"),  # noqa: RUF001
        ("私は東京でラーメンを食べました。", "ラーメン"),
        ("ฉันชอบกินข้าวผัดมาก", "ข้าวผัด"),
        ("저는 서울에서 살아요", "서울"),
        ("मुझे किताबें पसंद हैं।", "किताबें"),
        ("كَتَبَ الولد", "كتب"),
        ("Живу — дома", "ЖИВУ"),
        ("I bought an iPhone手机", "iphone"),
        ("co\u00adoperate\u00a0now", "cooperate"),
        ("Dinner was 🍕!", "🍕"),
        ("To be or not to be", "not"),
        ("\x1b[1;31mError\x1b[0m in line 3", "error"),
        ("The Who", "the who"),
    ],
)
def test_scripts_and_odd_words(text, question):
    assert ids(filled([text, "明天会下雨", "วันนี้ฝนตก"]).recall(question, 1)) == [0]


def test_the_longest_texts_are_read_to_their_end():
    starts = ["word ", "é", "\u0301\u0316", "猫狗"]
    memory = filled([(start * 100_000)[:99_990] + " zeppelin." for start in starts])
    assert sorted(ids(memory.recall("zeppelin"))) == [0, 1, 2, 3]


def test_names_of_programming_languages_differ():
    memory = filled(["I write C++.", "I write C#.", "I write C."])
    assert [memory.recall(name)[0].id for name in ("c++", "c#", "c")] == [0, 1, 2]


def test_other_languages_are_stemmed():
    assert ids(filled(["Die Häuser sind alt."], language="german").recall("Haus")) == [0]
    assert filled(["houses"], language=None).recall("house") == []


def test_order_agrees_with_bm25_on_one_word(rng):
    counts, lengths = rng.integers(1, 4, 30), rng.permutation(np.arange(8, 68, 2))
    memory = am.TextMemory()
    for number, (count, length) in enumerate(zip(counts, lengths, strict=True)):
        memory.add(" ".join([f"own{number}"] * (length - count) + ["shared"] * count))
    bm25 = counts / (counts + 1.2 * (0.25 + 0.75 * lengths / lengths.mean()))
    assert ids(memory.recall("shared", 30)) == np.argsort(-bm25).tolist()


@pytest.mark.parametrize("offset", [0, 4])
def test_meaning_is_found_whatever_offset_the_model_has(embed, offset):
    memory = filled(["My car broke."], embed=lambda texts: embed(texts) + offset)
    hit = memory.recall("automobile")[0]
    assert (hit.id, hit.route, hit.via) == (0, "meaning", None)
    assert hit.score > 0.5


def test_meaning_is_found_among_many_vectors_with_an_offset(rng):
    vectors = rng.standard_normal((5000, 64)) + 2
    memory = am.TextMemory(embed=lambda texts: vectors[[int(text[1:]) for text in texts]])
    memory.add([f"t{number}" for number in range(5000)])
    assert [memory.recall(f"q{number}")[0].id for number in range(50)] == list(range(50))


def test_the_reply_to_a_remark_is_found_across_calls_and_other_episodes():
    memory = am.TextMemory()
    memory.add(["Where did you hide the spare key?", "Nice weather."], episode=["a", "b"])
    memory.add(["Very sunny.", "Under the blue flowerpot."], episode=["b", "a"])
    hits = memory.recall("spare key")
    assert [(hit.id, hit.route, hit.via) for hit in hits] == [
        (0, "word", "spare"),
        (3, "episode", 0),
    ]


def test_an_episode_keeps_its_order_through_removal_and_replacement():
    memory = am.TextMemory()
    memory.add([f"turn{number}" for number in range(12)], episode=1)
    memory.add("edited", ids=1, episode=1)
    assert set(ids(memory.recall("turn0"))) == {0, 1, 2}
    memory.remove([2, 3])
    assert set(ids(memory.recall("turn0"))) == {0, 1, 4}
    memory.add("moved", ids=1, episode="1")
    assert set(ids(memory.recall("turn0"))) == {0, 4, 5}


@pytest.mark.parametrize("change", [str, str.lower, str.upper])
@pytest.mark.parametrize("with_vectors", [False, True])
def test_the_second_hop_of_a_fact_is_found(change, with_vectors, embed):
    texts = [
        "The Glass Orchard is a film directed by Odile Varga.",
        "Odile Varga was born in Szeged.",
        *(f"{name} was born in a village." for name in ("Tom Reed", "Li Na", "Ugo Neri", "Al Fox")),
    ]
    memory = filled(list(map(change, texts)), embed=embed if with_vectors else None)
    first, second = memory.recall("Where was the director of The Glass Orchard born?", 2)
    assert (first.id, second.id, second.route, second.via) == (0, 1, "hop", 0)


def test_a_hop_works_without_spaces():
    memory = filled(["红灯记的导演是成荫。", "成荫生于山东。", "李白生于碎叶。", "杜甫生于河南。"])
    assert ids(memory.recall("红灯记的导演生于哪里", 2)) == [0, 1]


def test_context_steers_an_ambiguous_question(embed):
    texts = ["The jaguar sleeps in the forest.", "The jaguar has a loud engine."]
    by_words, by_vectors = filled(texts), filled(texts, embed=embed)
    for number, (word, synonym) in enumerate([("forest", "woods"), ("engine", "motor")]):
        assert by_words.recall("jaguar", context=f"What a {word}!")[0].id == number
        assert by_vectors.recall("jaguar", context=["Hello.", synonym, ""])[0].id == number


def test_a_stored_context_does_not_displace_the_answer(embed):
    memory = filled(["The gate code is 4711."], embed=embed)
    assert memory.recall("What is the gate code?", context=FILLER[:2])[0].id == 0


def test_where_compares_as_json_does():
    values = [1, 1.0, True, "1", None, [1, 2], {"a": 1}]
    memory = am.TextMemory()
    memory.add(["note"] * 7, metadata=[{"v": v, "even": n % 2 == 0} for n, v in enumerate(values)])
    memory.add("note")

    def found(**where):
        return sorted(ids(memory.recall("note", where=where)))

    assert found(v=1) == found(v=np.int8(1)) == [0, 1, 5]
    assert (found(v=True), found(v="1"), found(v=None)) == ([2], [3], [4])
    assert found(v=["1", 2]) == found(v={"1", 2}) == [3, 5]
    assert found(v=1, even=True) == [0]
    assert found(v=[]) == found(other=1) == []
    assert len(found()) == 8
    memory.add("note", ids=0, metadata={"v": "1"})
    assert (found(v="1"), found(v=1)) == ([0, 3], [1, 5])


@pytest.mark.parametrize("groups", [2, 50])
def test_where_applies_before_the_best_are_chosen(embed, sentences, groups):
    memory, texts = am.TextMemory(embed=embed), sentences(600)
    memory.add(texts, episode=0, metadata=[{"group": n % groups} for n in range(600)])
    hits = memory.recall(texts[0], 12, where={"group": 1})
    assert [hit.metadata for hit in hits] == [{"group": 1}] * 12
    assert all(hit.via % groups == 1 for hit in hits if hit.route in ("episode", "hop"))


def test_half_life_favours_the_recent_and_buries_nothing(embed):
    memory = am.TextMemory(half_life=10)
    memory.add(["parked"] * 3, times=[30, 20, 10])
    scores = [hit.score for hit in memory.recall("parked")]
    assert np.divide(scores, scores[0]) == pytest.approx([1, 1 / 2, 1 / 3], rel=0.01)

    memory = am.TextMemory(embed=embed, half_life=timedelta(days=1))
    memory.add("The gate code is 4711.", times=datetime(2020, 1, 1))
    memory.add(FILLER, times=datetime(2022, 1, 1))
    assert memory.recall("gate code")[0].id == 0


def test_hits_are_ordered_distinct_and_as_many_as_asked(embed, sentences):
    memory, texts = am.TextMemory(embed=embed), sentences(300)
    memory.add(texts, episode=np.arange(300) // 10)
    for k in (0, 1, 10, 200, 10**12):
        hits = memory.recall(texts[5], k)
        assert len(set(ids(hits))) == len(hits) == min(k, 300)
        assert all(hit.text == texts[hit.id] for hit in hits)
        assert hits == sorted(hits, key=lambda hit: -hit.score)
    assert sum(hit.score for hit in hits) == pytest.approx(1)
    assert memory.recall(" ".join(texts), 1)


def test_a_rare_word_is_found_among_very_common_ones():
    memory = am.TextMemory()
    memory.add([f"user said item{number}" for number in range(20_000)])
    assert memory.recall("user said item777")[0].id == 777
    assert ids(memory.recall("said", 2)) == [19_999, 19_998]


def test_the_agents_loop_remembers_across_sessions(tmp_path):
    friday = run_example("agent_loop.py", cwd=tmp_path).split("friday")[1]
    assert "bakery in Porto" in friday
    assert "walnuts" in friday


def test_a_real_model_finds_a_paraphrase():
    transformers = pytest.importorskip("sentence_transformers")
    try:
        model = transformers.SentenceTransformer("sentence-transformers/all-MiniLM-L6-v2")
    except OSError:
        pytest.skip("the model cannot be downloaded")
    memory = filled(["Our puppy chewed up my sneakers."], embed=model.encode)
    hit = memory.recall("Which footwear did the dog ruin?")[0]
    assert (hit.id, hit.route) == (0, "meaning")
    banks = memory.add(["The bank raised its rates.", "We had a picnic on the bank of the river."])
    contexts = ["I need a mortgage.", "We went fishing by the stream."]
    assert [memory.recall("the bank", context=turn)[0].id for turn in contexts] == banks
    with pytest.raises(TypeError, match="encode"):
        am.TextMemory(embed=model)
