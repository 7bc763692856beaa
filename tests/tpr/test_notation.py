"""Whatever NLTK reads means the same here, or is refused with its line."""

import itertools
import math
import random
import re

import nltk
import pytest

from assocmem import tpr

SIZE = 4
SOUND = [
    "S -> A B | 'x' S\nA -> 'a' | B\nB -> \"b\" | 'c' 'd'",
    "% start T\n# S -> 'z'\nS -> 'a' | 'b'S\nT -> S'+'S \\\n | S",
    "S -> A B [0.7] | 'x' S [.3]\nA -> 'a' [0.5] | B [0.5]\nB -> [1.] \"b\"",
]
PIECES = [
    *"SABZab|#;'\"\\%-/^<> \t\n\r\x0c\x85_ε",
    *["->", " -> ", "\\\n", "\n%start A", "'q'", "''", "[0.5]", "[0]", "\nS -> 'n'", "\\'", " | "],
]


def nltk_trees(grammar):
    """Return the probability of each tree of up to SIZE words, by expanding the productions."""

    def expand(symbols, room):
        if not symbols:
            yield [], (), 1.0
        elif room >= len(symbols):
            for text, words, p in derive(symbols[0], room - len(symbols) + 1):
                for texts, more, q in expand(symbols[1:], room - len(words)):
                    yield [text, *texts], words + more, p * q

    def derive(symbol, room):
        if isinstance(symbol, str):
            yield symbol, (symbol,), 1.0
            return
        rules = grammar.productions(lhs=symbol)
        weighted = isinstance(grammar, nltk.PCFG)
        for rule in rules if weighted else set(rules):
            for texts, words, p in expand(rule.rhs(), room):
                own = rule.prob() if weighted else 1 / len(set(rules))
                yield f"[{symbol} {' '.join(texts)}]", words, p * own

    trees = {}
    for text, words, p in derive(grammar.start(), SIZE):
        trees[text, words] = trees.get((text, words), 0) + p
    return trees


def our_trees(rules):
    grammar = tpr.Grammar(rules, max_size=SIZE)
    return {(str(tree), tree.words): grammar.probability(tree) for tree in grammar.trees()}


def test_mutated_text_that_nltk_reads():
    generator, same, refused = random.Random(0), 0, 0
    for text in itertools.islice(itertools.cycle(SOUND), 1500):
        kind = nltk.PCFG if "[" in text else nltk.CFG
        for _ in range(generator.randint(0, 3)):
            start = generator.randrange(len(text) + 1)
            text = text[:start] + generator.choice(PIECES) + text[start + generator.randrange(3) :]
        try:
            theirs = kind.fromstring(text)
        except ValueError:
            continue
        try:
            ours = our_trees(text)
        except ValueError as error:
            cause = str(error)
        else:
            # Only a grammar with no sentence in NLTK has bare words here.
            if expected := nltk_trees(theirs):
                assert ours == pytest.approx(expected), repr(text)
                assert our_trees(theirs) == ours, repr(text)
                same += 1
            continue
        assert re.match(r"grammar line \d", cause) or not nltk_trees(theirs), repr(text)
        refused += 1
    assert same > 300
    assert refused > 30


@pytest.mark.parametrize(
    ("rules", "words"),
    [
        ("% start Top\nName -> 'Ada'\nTop -> Name 'sings'", ("Ada", "sings")),
        ("S -> T'+'T\nT -> 'x'", ("x", "+", "x")),
        ("S -> 'New \\\n  York' 'a\\'", ("New York", "a\\")),
        ("NP -> Det N'\nN' -> N'' | big N''\nN'' -> o'er; Det -> the", ("the", "o'er")),
    ],
)
def test_quotes_and_primes(rules, words):
    assert next(tpr.Grammar(rules, max_size=3).trees()).words == words


@pytest.mark.parametrize(
    ("rule", "cause"),
    [
        (r"A -> 'baker\'s' | 'a' 'b'", "no escapes"),
        (r'A -> "say \"hi\""', "no escapes"),
        ("A -> 'baker's' 'dozen'", "no escapes"),
        ("A -> A'+'B; B -> b", "spaces around"),
        ("A -> 'a' | Nuon", "Nuon has no rule"),
        ("A -> 'a' \\", "ends in"),
        ("A -> a [0.5] | b", "each alternative"),
        ("A -> a [0.5] [0.5]", "second probability"),
        ("A -> a [0.5] | b [0.6]", "sum to 1.1"),
        ("A -> a [1.5]", "no probability"),
        ("A -> a [nan]", "no probability"),
        ("A -> B[NUM=sg]", "no features"),
        ("%start A B", "one symbol"),
    ],
)
def test_what_could_be_misread_is_refused(rule, cause):
    with pytest.raises(ValueError, match=f"line 2: .*{cause}"):
        tpr.Grammar(f"S -> A A\n{rule}", 2)


def test_nltk_s_objects_need_not_have_a_notation(tmp_path):
    trees = ["(S (PRP$ my) (NP|<N> (NN dog) (. .)))", "(S (PRP$ 's\") (NN NN))"]
    productions = [rule for text in trees for rule in nltk.Tree.fromstring(text).productions()]
    grammar = tpr.Grammar(nltk.induce_pcfg(nltk.Nonterminal("S"), productions), max_size=3)
    (tree,) = grammar.parse(["'s\"", "NN", "."])
    assert math.isclose(grammar.probability(tree), 1 / 8)
    assert tpr.Grammar(grammar.rules, 3).parse(tree.words) == [tree]


def test_an_object_s_nonterminal_without_rules_yields_nothing():
    grammar = tpr.Grammar(nltk.CFG.fromstring("S -> A 'b' | 'a' 'b'"), 2)
    assert [tree.words for tree in grammar.trees()] == [("a", "b")]
    with pytest.raises(TypeError, match="plain text"):
        tpr.Grammar(nltk.grammar.FeatureGrammar.fromstring("S[N=1] -> 'a'"), 1)
