import itertools
import unicodedata

import nltk
import numpy as np
import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from scipy import sparse

from assocmem import tpr
from reference.tpr import dense_weights

SIMPLE = "S -> A B | X Y"
ATTACHMENT = "S -> N VP; VP -> V N | VP PP | V NP; NP -> N PP; PP -> P N"


def test_names_and_order():
    grammar = tpr.Grammar(SIMPLE, size=2)
    assert grammar.fillers == ("A", "B", "S", "S[1]", "S[2]", "X", "Y", "_")
    assert grammar.roles == ("(0,1)", "(1,2)", "(0,1,2)", "(0,2)")
    assert grammar.bindings[3 + 8 * 2] == "S[1]/(0,1,2)"
    assert " ".join(tpr.Grammar("S -> a b c", size=3).roles) == (
        "(0,1) (1,2) (2,3) (0,1,2) (1,2,3) (0,2) (1,3) (0,1,3) (0,2,3) (0,3)"
    )


def test_the_tutorial_s_structures():
    grammar = tpr.Grammar(SIMPLE, size=2)
    first, second = grammar.trees()
    assert (str(first), first.words, str(second)) == ("[S A B]", ("A", "B"), "[S X Y]")
    assert first.bindings == ("A/(0,1)", "B/(1,2)", "S[1]/(0,1,2)", "S/(0,2)")
    assert grammar.harmony(first) == grammar.harmony(second.bindings) == 0
    assert grammar.harmony(["A/(0,1)", "Y/(1,2)", "S[1]/(0,1,2)", "S/(0,2)"]) == -2
    assert grammar.harmony(["X/(0,1)", "B/(1,2)", "S[2]/(0,1,2)", "S/(0,2)"]) == -2


@pytest.mark.parametrize(("rules", "size"), [(SIMPLE, 2), (ATTACHMENT, 5), ("S -> a S | a a", 4)])
def test_harmony_and_live_bindings_follow_the_definitions(rules, size, rng):
    grammar = tpr.Grammar(rules, size=size)
    weights, biases = dense_weights(rules, grammar)
    assert set(grammar.live_bindings) == {b for tree in grammar.trees() for b in tree}
    for c in rng.standard_normal((3, len(biases))):
        harmony = grammar.harmony(dict(zip(grammar.bindings, c, strict=True)))
        assert harmony == pytest.approx(c @ weights @ c / 2 + biases @ c)


@pytest.mark.parametrize(
    ("rules", "size", "dead_too"),
    [
        (SIMPLE, 2, True),
        ("S -> a | T; T -> b", 1, True),
        ("S -> A P | Q E; P -> B C; Q -> A B", 3, False),
        ("S -> S S | a | b", 3, False),
        ("S -> T | a b c; T -> N T | N; N -> a | b", 3, False),
        ("S -> S S | a", 4, False),
    ],
)
@pytest.mark.parametrize("sizes", ["size", "max_size"])
def test_the_trees_and_only_they_reach_zero(rules, size, dead_too, sizes):
    grammar = tpr.Grammar(rules, **{sizes: size})
    pool = grammar.bindings if dead_too else grammar.live_bindings
    # Harmony is quadratic, so single bindings and pairs give it for every structure at once.
    alone = np.array([grammar.harmony([binding]) for binding in pool])
    pairs = np.zeros((len(pool), len(pool)))
    for i, j in itertools.combinations(range(len(pool)), 2):
        pairs[i, j] = grammar.harmony([pool[i], pool[j]]) - alone[i] - alone[j]
    choices = [[i for i, b in enumerate(pool) if b.endswith(f"/{r}")] for r in grammar.roles]
    structures = np.array(list(itertools.product(*choices)))
    c = np.zeros((len(structures), len(pool)))
    np.put_along_axis(c, structures, 1, axis=1)
    harmony = c @ alone + np.sum(c @ pairs * c, axis=1)
    best = {tuple(pool[i] for i in structure) for structure in structures[harmony >= 0]}
    assert harmony.max() == 0
    assert best == {tree.bindings for tree in grammar.trees()}

    near = np.flatnonzero(harmony >= -3)
    numbers = np.array([grammar.bindings.index(b) for b in pool])[structures[near]]
    rows = np.zeros((len(near), len(grammar.bindings)))
    np.put_along_axis(rows, numbers, 1, axis=1)
    read_as_trees = np.unique(grammar.forest.used_edges(sparse.csr_array(rows))[0])
    assert near[read_as_trees].tolist() == np.flatnonzero(harmony == 0).tolist()


def nltk_trees(rules, size):
    grammar = nltk.CFG.fromstring(rules)
    words = {s for rule in grammar.productions() for s in rule.rhs() if isinstance(s, str)}
    parser = nltk.ChartParser(grammar)
    return sorted(
        (sentence, tree.pformat(margin=10**6, parens="[]"))
        for sentence in itertools.product(words, repeat=size)
        for tree in parser.parse(sentence)
    )


def listed(grammar):
    return sorted((tree.words, str(tree)) for tree in grammar.trees())


@pytest.mark.parametrize(
    ("rules", "size"),
    [
        ("S -> S S | 'a'", 6),
        ("E -> E '+' E | E '|' E | 'x'", 5),
        ("S -> NP VP\nNP -> 'I' | NP PP\nVP -> 'see' NP | VP PP\nPP -> \"o'er\" NP", 5),
        ("S -> A | B\nA -> C\nB -> C\nC -> 'c' | 'c' S 'c' S", 4),
        ("# comment\n%start S/NP\nI -> 'I' | '#' | ';'\nS/NP -> I I \\\n | I '->' | I I", 2),
        ("S -> 'S[1]' 'a/b' | 'New York' S | 'S'", 2),
    ],
)
def test_trees_agree_with_nltk(rules, size):
    grammar = tpr.Grammar(rules, size=size)
    assert listed(grammar) == nltk_trees(rules, size)
    assert {grammar.harmony(tree) for tree in grammar.trees()} == {0}


@st.composite
def random_rules(draw):
    lines = []
    for place, mother in enumerate("STU"):
        words = ["'a'", "'b'"]
        one = st.sampled_from([*"STU"[place + 1 :], *words])
        several = st.lists(st.sampled_from([*"STU", *words]), min_size=2, max_size=3).map(" ".join)
        alternatives = [draw(one), *draw(st.lists(one | several, min_size=1, max_size=3))]
        lines.append(f"{mother} -> {' | '.join(alternatives)}")
    return "\n".join(lines)


@given(random_rules(), st.integers(1, 4))
def test_random_grammars_agree_with_nltk(rules, size):
    expected = nltk_trees(rules, size)
    assume(len(expected) < 500)
    if not expected:
        with pytest.raises(ValueError, match="no tree"):
            tpr.Grammar(rules, size=size)
        return
    grammar = tpr.Grammar(rules, size=size)
    assert listed(grammar) == expected
    assert set(grammar.live_bindings) == {b for tree in grammar.trees() for b in tree}
    assert all(grammar.harmony(tree) == 0 for tree in itertools.islice(grammar.trees(), 20))


@given(random_rules())
def test_max_size_joins_the_sizes(rules):
    expected = sorted(tree for size in (1, 2, 3) for tree in nltk_trees(rules, size))
    assume(0 < len(expected) < 500)
    grammar = tpr.Grammar(rules, max_size=3)
    trees = list(grammar.trees())
    assert listed(grammar) == expected
    assert set(grammar.sizes) == {len(tree.words) for tree in trees}
    assert set(grammar.live_bindings) == {b for tree in trees for b in tree}
    assert all(grammar.harmony(tree) == 0 for tree in trees[::10])
    first = trees[-1].words[0]
    held = grammar.forest.held(grammar.forest.leaves([grammar.fillers.index(first)]))
    after = {b for tree in trees if tree.words[0] == first for b in tree}
    assert set(itertools.compress(grammar.bindings, held)) == after


def test_trees_come_one_at_a_time():
    assert len(next(tpr.Grammar("S -> S S | a | b", size=30).trees()).words) == 30


def test_long_chains_of_one_symbol_rules():
    rules = "".join(f"S{i} -> S{i + 1}\n" for i in range(2000))
    assert [tree.words for tree in tpr.Grammar(rules, size=1).trees()] == [("S2000",)]


CLEAN = "Phrasé -> Été là | où Été\nÉté -> ça\n"


@pytest.mark.parametrize(
    "rules",
    [
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ";"),
        CLEAN.replace("\n", " # it's -> fine; really\n\n \n"),
        CLEAN.replace(" ", "\t"),
        CLEAN.replace(" ", "\N{NO-BREAK SPACE}"),
        CLEAN.replace(" -> ", "→").replace(" | ", "|"),
        CLEAN.replace(" -> ", "->").replace("là", "'là'").replace("ça", '"ça"'),
        "\ufeff" + CLEAN,
        unicodedata.normalize("NFD", CLEAN),
    ],
)
def test_the_same_rules_typed_differently(rules):
    grammar, clean = tpr.Grammar(rules, size=2), tpr.Grammar(CLEAN, size=2)
    assert grammar.fillers == clean.fillers
    assert list(grammar.trees()) == list(clean.trees())
    assert grammar.harmony(unicodedata.normalize("NFD", "ça/(0,1)")) == -1


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        ("A b c", "no arrow"),
        ("A -> b B -> c", "second arrow"),
        ("A B -> c", "left side"),
        ("'A' -> c", "left side"),
        ("-> c", "left side"),
        ("A ->", "empty"),
        ("A -> b | | c", "empty"),
        ("A -> ''", "empty"),
        ("A -> S\u200b b", "invisible"),
        ("A -> b | ε", "empty"),
        ("A -> 'b", "never closed"),
        ("A -> \u2018b\u2019", "typographic quote"),
        ("A -> _", "reserved"),
        ("A -> b [0.5]", "sum to 0.5"),
        ("A -> B; B -> A", "cycle, . -> . -> ."),
        ("%start Z", "'Z' has no rule"),
    ],
)
def test_a_malformed_rule_gets_its_line_and_cause(rule, cause):
    with pytest.raises(ValueError, match=f"line 3: .*{cause}"):
        tpr.Grammar(f"S -> A A\r\n\r\n{rule}", size=2)


@pytest.mark.parametrize(
    ("rules", "size", "error", "cause"),
    [
        ("# nothing", 2, ValueError, "no rules"),
        (["S -> a"], 1, TypeError, "string"),
        (SIMPLE, 3, ValueError, "no tree of size 3"),
        (SIMPLE, 1, ValueError, "size 1: its shortest sentence has 2 words$"),
        ("S -> a S b | a b", 3, ValueError, "nearest sizes are 2 and 4"),
        ("S -> a S", 3, ValueError, "no sentence of up to 64"),
        (SIMPLE, None, TypeError, "either size"),
        (SIMPLE, 0, ValueError, "size"),
        (SIMPLE, 10**9, ValueError, "at most 64"),
        ("S -> " + " | ".join(f"w{i}" for i in range(200)), 64, ValueError, "limit"),
    ],
    ids=range(10),
)
def test_refused_grammars(rules, size, error, cause):
    with pytest.raises(error, match=cause):
        tpr.Grammar(rules, size=size)
