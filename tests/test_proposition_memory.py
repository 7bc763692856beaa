import importlib
import unicodedata

import pytest

from support import EXAMPLES, run_example


@pytest.fixture
def example(monkeypatch):
    monkeypatch.syspath_prepend(EXAMPLES)
    return importlib.import_module("proposition_memory"), importlib.import_module("propositions")


def test_the_table_on_the_built_in_facts(tmp_path):
    printed = run_example("proposition_memory.py", "--budget", 12, "--seeds", 1, cwd=tmp_path)
    rows = [line.strip("| ").split(" | ") for line in printed.splitlines()[4:]]
    table = {name: shares for name, *shares in rows}
    assert len(table) == 8
    assert table["all four parts"] == table["exact search: nothing goes"] == ["100.0%"] * 3
    assert table["no context"][2] != "100.0%"


def test_roles_context_and_the_budget(example):
    agent, facts = example
    statements = facts.built_in_statements()
    vocabulary = sorted({word for fact, setting, _ in statements for word in fact + setting})
    memory = agent.PropositionMemory(vocabulary, budget=4, word_dim=64, seed=0)

    def ask(*cue, hints=()):
        return memory.answer(facts.Question(cue, hints))

    assert ask("dog", None, None) is None
    for statement in statements[:4]:
        memory.hear(statement)
    assert ask("dog", "bite", None) == ("dog", "bite", "postman")
    assert ask(None, "bite", "dog") == ("postman", "bite", "dog")
    assert ask(None, "chase", None, hints=["garden"]) == ("dog", "chase", "cat")
    assert ask(None, "chase", None, hints=["night"]) == ("cat", "chase", "mouse")
    for statement in statements[4:]:
        for _ in range(3):
            memory.hear(statements[0])
        memory.hear(statement)
    assert len(memory.kept) == memory.graph.num_edges == 4
    assert ask("dog", "bite", None) == ("dog", "bite", "postman")
    assert ask(None, "bite", "dog") is None


def test_facts_of_a_treebank(example, tmp_path):
    words = [("Zoé", "_", 2, "nsubj"), ("ate", "eat", 0, "root"), ("figs", "fig", 2, "obj")]
    lines = [
        f"{number}\t{form}\t{lemma}\t_\t_\t_\t{head}\t{relation}\t_\t_\r\n"
        for number, (form, lemma, head, relation) in enumerate(words, 1)
    ]
    path = tmp_path / "small.conllu"
    path.write_bytes(unicodedata.normalize("NFD", "".join(lines)).encode("utf-8-sig"))
    assert example[1].read_statements(path) == [(("zoé", "eat", "fig"), (), 0)]
    assert "| all four parts | 100.0% |" in run_example("proposition_memory.py", path, cwd=tmp_path)
    path.write_bytes("".join(lines[:2]).encode())
    with pytest.raises(SystemExit, match="no verb with both"):
        example[1].read_statements(path)
