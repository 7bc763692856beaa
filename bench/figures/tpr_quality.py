"""Prints the table of docs/tpr.md: how often runs end in a tree, and parses in the right one."""

import random
from collections import defaultdict

from assocmem import tpr

FREE_RUNS, SENTENCES, TRIALS = 100, 15, 4

PHRASES = "S -> NP VP; NP -> Det N | Det A N | Name | NP PP; VP -> V NP | V | VP PP; PP -> P NP;"
BARE = PHRASES + "Det -> the; Name -> Ann; P -> in; N -> dog; A -> big; V -> sees"
COMMON = PHRASES + "Det -> the | a; Name -> Ann | Bob; P -> in | with;"
SMALL = COMMON + "N -> dog | cat | park; A -> big | old; V -> sees | sleeps"
AMBIGUOUS = COMMON + "N -> saw | man | dog; A -> old | light; V -> saw | man | light"
LARGE = COMMON + "".join(
    f"{kind} -> {kind.lower()}{i};"
    for kind, n in [("N", 60), ("V", 30), ("A", 10)]
    for i in range(n)
)
CASES = [
    ("phrases, 13 words", SMALL, 5),
    ("phrases, 13 words", SMALL, 8),
    ("phrases, 6 words", BARE, 12),
    ("phrases, 3 words in two classes", AMBIGUOUS, 5),
    ("phrases, 106 words", LARGE, 4),
    ("`S -> a S b \\| a b \\| S S`", "S -> a S b | a b | S S", 8),
]


def sample(grammar):
    """Draw sentences from each shape of tree in turn, so that rare shapes count in full."""
    shapes = defaultdict(list)
    for tree in grammar.trees():
        shapes[tree.bindings[grammar.size :]].append(tree.words)
    generator = random.Random(0)
    groups = generator.sample(list(shapes.values()), len(shapes))
    return [generator.choice(groups[i % len(groups)]) for i in range(SENTENCES)]


def shares(network, sentences):
    free = 1 - network.settle(trials=FREE_RUNS).ungrammatical / FREE_RUNS
    right = sum(network.parse(s, trials=TRIALS).sentences[" ".join(s)] for s in sentences)
    return f"{free:.0%} | {right / (SENTENCES * TRIALS):.0%}"


if __name__ == "__main__":
    print("| grammar | size | free runs | parses | free runs, links only | parses, links only |")
    print("|---|---|---|---|---|---|")
    for name, rules, size in CASES:
        grammar = tpr.Grammar(rules, size=size)
        sentences = sample(grammar)
        cells = [shares(tpr.Network(grammar, balanced=mode), sentences) for mode in (True, False)]
        print("|", " | ".join([name, str(size), *cells]), "|", flush=True)
