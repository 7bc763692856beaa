"""Grammar text made of random pieces gives a working grammar, or says what is wrong."""

import itertools
import random

import pytest

from assocmem import tpr

SOUND = "S -> A B | S S | 'x y' C\nA -> a | B # note\nB -> b; C -> A \"é\" B | c"
PIECES = [
    *"SABCabc|;#'\"\\[]_/() \t\n\r→ε\0\x85\u2028\ufeff\u200b\u0301\ud800",
    *["->", " -> ", "%start ", "\\\n", "S[1]", "'S[1]'", "'S'", "\"'S'\"", "'/(0,1)'", "[0.5]"],
]


def mutated(generator):
    text = SOUND
    for _ in range(generator.randint(1, 4)):
        start = generator.randrange(len(text))
        stop = start + generator.choice([0, 0, 1, 3])
        text = text[:start] + generator.choice(PIECES) + text[stop:]
    return text


def outcome(text, size):
    try:
        grammar = tpr.Grammar(text, size=size)
    except ValueError as error:
        return str(error)
    trees = list(itertools.islice(grammar.trees(), 3))
    assert trees, text
    assert all(grammar.harmony(tree) == 0 and len(tree.words) == size for tree in trees), text
    return "sound"


def test_mutated_text():
    generator = random.Random(0)
    outcomes = [outcome(mutated(generator), generator.randint(1, 4)) for _ in range(400)]
    assert all(
        said.startswith(("sound", "grammar line ", "the grammar has no")) for said in outcomes
    )
    assert 40 < outcomes.count("sound") < 400


@pytest.mark.parametrize(
    ("text", "size", "expected"),
    [
        ("S -> " + "a " * 250_002, 2, "250,001 branchings"),
        ("S -> a\\" + " " * 100_000 + "b", 2, "sound"),
        ("S -> a" + "\u0301\u0316" * 100_000, 1, "over 256 characters"),
        ("S" * 500_000 + " -> " + "a " * 50_000, 2, "over 256 characters"),
        ("S -> " + "'" * 100_001, 1, "a terminal is empty"),
        (";".join(f"N{i} -> N{i + 1}" for i in range(3000)), 1, "sound"),
        (";".join(f"N{i} -> N{(i + 1) % 3000}" for i in range(3000)), 1, "cycle"),
    ],
    ids=range(7),
)
def test_extreme_text(text, size, expected):
    said = outcome(text, size)
    assert expected in said
    assert len(said) < 500
