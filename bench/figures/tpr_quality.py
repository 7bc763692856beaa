"""Prints the tables of docs/tpr.md: how well the network reads, and how well it trains.

Usage: python bench/figures/tpr_quality.py [FOLDER]

FOLDER holds atis.cfg and atis_sentences.txt, from NLTK's large_grammars.
"""

import sys
from collections import Counter
from pathlib import Path

import numpy as np

from assocmem import tpr

sys.path.append(str(Path(__file__).parents[2] / "tests"))
from reference.tpr_grammars import GRAMMARS, sentences

SENTENCES, TRIALS, FREE_RUNS, TRAINED_RUNS = 20, 10, 100, 2000
TRAINED = {"arithmetic": 3, "ambiguous arithmetic": 5, "palindromes": 5, "noun or verb": 2}


def row(*cells):
    print("|", " | ".join(map(str, cells)), "|", flush=True)


def share_right(network, texts, **options):
    right = sum(network.parse(s, trials=TRIALS, **options).sentences[" ".join(s)] for s in texts)
    return f"{right / (len(texts) * TRIALS):.1%}".replace(".0", "")


def print_reading():
    row("grammar", "words", "default", "`expectation=0.5`", "`expectation=0.2`", "free runs")
    print("|---" * 6 + "|")
    for name, (rules, size) in GRAMMARS.items():
        network = tpr.Network(tpr.Grammar(rules, max_size=size))
        texts = list(sentences(network.grammar, SENTENCES))
        shares = [share_right(network, texts, expectation=strength) for strength in (1, 0.5, 0.2)]
        free = 1 - network.settle(trials=FREE_RUNS).ungrammatical / FREE_RUNS
        row(name, f"{network.grammar.sizes[0]} to {size}", *shares, f"{free:.0%}")


def print_atis(folder):
    rules = (folder / "atis.cfg").read_text("latin-1")
    lines = (folder / "atis_sentences.txt").read_text("latin-1").splitlines()
    texts = [line.split()[2:] for line in lines if line[:1] in tuple("123456789")]
    texts = [words for words in texts if len(words) <= 8]
    network = tpr.Network(tpr.Grammar(rules, max_size=8))
    row(f"ATIS, {len(texts)} test sentences", "2 to 8", share_right(network, texts), "", "", "")


def print_training():
    row("grammar", "words", "trees", "untrained", "trained", "exact sampling")
    print("|---" * 6 + "|")
    random = np.random.default_rng(0)
    for name, size in TRAINED.items():
        grammar = tpr.Grammar(GRAMMARS[name][0], max_size=size)
        network, trees = tpr.Network(grammar), list(grammar.trees())
        wanted = np.array([grammar.probability(tree) for tree in trees])
        wanted /= wanted.sum()
        before = Counter(network.settle(trials=TRAINED_RUNS).trees)
        network.train()
        after = Counter(network.settle(trials=TRAINED_RUNS).trees)
        counts = [[runs[tree] for tree in trees] for runs in (before, after)]
        counts.append(random.multinomial(TRAINED_RUNS, wanted, 100))
        missing = [np.maximum(wanted - np.divide(each, TRAINED_RUNS), 0) for each in counts]
        row(name, f"up to {size}", len(trees), *(f"{m.sum(axis=-1).mean():.3f}" for m in missing))


if __name__ == "__main__":
    print_reading()
    for folder in sys.argv[1:]:
        print_atis(Path(folder))
    print()
    print_training()
