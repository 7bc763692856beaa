"""Exact parses, probabilities and surprisal, against NLTK's parsers."""

import itertools
import math

import nltk
import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

from assocmem import tpr
from support import copies

RULES = """
S -> NP VP [0.8] | VP [0.2]
NP -> N [0.5] | N NP [0.2] | Name [0.2] | NP 'in' NP [0.1]
VP -> V [0.4] | V NP [0.45] | VP 'in' NP [0.15]
N -> 'fish' [0.7] | 'May' [0.3]
Name -> 'May' [1.0]
V -> 'fish' [1.0]
"""
WORDS, SIZE = ["fish", "May", "in"], 5


@pytest.fixture(scope="module")
def parses():
    parser = nltk.InsideChartParser(nltk.PCFG.fromstring(RULES))
    return {
        words: {t.pformat(margin=999, parens="[]"): t.prob() for t in parser.parse(words)}
        for size in range(1, SIZE + 1)
        for words in itertools.product(WORDS, repeat=size)
    }


@pytest.mark.parametrize("rules", [RULES, nltk.PCFG.fromstring(RULES)], ids=["text", "object"])
def test_parses_and_their_probabilities(rules, parses):
    grammar = tpr.Grammar(rules, max_size=SIZE)
    assert len(list(grammar.trees())) == sum(map(len, parses.values()))
    for words, expected in parses.items():
        found = {str(tree): grammar.probability(tree) for tree in grammar.parse(words)}
        assert found == pytest.approx(expected)
        assert list(found.values()) == sorted(found.values(), reverse=True)


@pytest.mark.parametrize("size", [None, 4])
def test_surprisal_follows_prefix_probabilities(size, parses):
    grammar = tpr.Grammar(RULES, size, max_size=None if size else SIZE)
    prefixes = {}
    for words, trees in parses.items():
        for length in range(len(words) + 1) if size in (None, len(words)) else ():
            prefixes[words[:length]] = prefixes.get(words[:length], 0) + sum(trees.values())
    for words in itertools.product(WORDS, repeat=4):
        masses = [prefixes[words[:length]] for length in range(5)]
        expected = [math.log2(a / b) if b else math.inf for a, b in itertools.pairwise(masses)]
        assert_allclose(grammar.surprisal(words), expected, atol=1e-12)


def test_surprisal_of_a_sentence_too_unlikely_for_a_float():
    grammar = tpr.Grammar("S -> W S [0.5] | W [0.5]; W -> a [1] | b [1e-30]", 15)
    assert_allclose(grammar.surprisal("b " * 15), 30 * math.log2(10))


def test_alternatives_without_probabilities_are_equally_likely():
    grammar = tpr.Grammar("S -> a N | b | b; N -> x [0.9] | y [0.1]", max_size=2)
    assert [grammar.probability(tree) for tree in grammar.trees()] == [0.5, 0.45, 0.05]


def test_a_tree_from_another_grammar():
    (tree,) = tpr.Grammar("S -> a S | a", 2).trees()
    assert tpr.Grammar("S -> a S [0.1] | a [0.9]", max_size=4).probability(tree) == 0.1 * 0.9
    for rules, size in [("S -> a S | a", 3), ("S -> a S | b", 2), ("S -> a a", 2)]:
        with pytest.raises(ValueError, match="no tree of this grammar"):
            tpr.Grammar(rules, size).probability(tree)


def test_words_and_their_limits():
    grammar = tpr.Grammar("S -> S S | a", max_size=20)
    for words in [["a", "a"], np.array(["a", "a"]), pd.Series(["a", "a"]), iter("aa")]:
        assert len(grammar.parse(words)) == 1
    assert (grammar.parse(""), grammar.surprisal("").shape) == ([], (0,))
    with pytest.raises(ValueError, match="1,767,263,190 trees"):
        grammar.parse("a " * 20)
    with pytest.raises(ValueError, match="20 words, got 21"):
        grammar.surprisal("a " * 21)
    with pytest.raises(KeyError, match="'b'"):
        grammar.parse("a b")
    with pytest.raises(TypeError, match="set"):
        grammar.parse({"a"})


@pytest.mark.parametrize("rules", [RULES, nltk.PCFG.fromstring(RULES)], ids=["text", "object"])
def test_copies(rules, tmp_path):
    grammar = tpr.Grammar(rules, max_size=3)
    for other in copies(grammar, tmp_path):
        assert (other.size, other.max_size, other.rules) == (None, 3, grammar.rules)
        assert_allclose(other.surprisal("May fish"), grammar.surprisal("May fish"))
