"""Print the estimators' scores on Fashion-MNIST, on sentence embeddings and on river's streams.

python learning_quality.py [--fashion] [--streams] [--embeddings FILE ...]

A file of embeddings has a row for each distinct WordNet 3.0 gloss, without its examples, in the
order of the noun, verb, adjective and adverb files.
"""

import argparse
import runpy
from pathlib import Path

import numpy as np
from sklearn.discriminant_analysis import LinearDiscriminantAnalysis
from sklearn.metrics import accuracy_score, balanced_accuracy_score, log_loss

from assocmem.sklearn import MemoryClassifier, MemoryRegressor


def fashion():
    reader = runpy.run_path(str(Path(__file__).parents[2] / "docs" / "examples" / "fashion.py"))
    X, y, test_X, test_y = reader["read_fashion"]()
    for solver, seed in [("ridge", 0), ("ridge", 1), ("ridge", 2), ("delta", 0)]:
        model = MemoryClassifier(solver, random_state=seed).fit(X, y)
        loss = log_loss(test_y, model.predict_proba(test_X))
        print(f"{solver}, seed {seed}: {model.score(test_X, test_y):.2%}, log loss {loss:.3f}")
    for late in range(10):
        old = np.concatenate([np.flatnonzero(y == c)[:2000] for c in range(10) if c != late])
        model = MemoryClassifier().partial_fit(X[old], y[old])
        right = model.partial_fit(X[y == late][:50], [late] * 50).predict(test_X) == test_y
        print(f"late class {late}: {right[test_y == late].mean():.1%}, all {right.mean():.1%}")


def embeddings(path, wordnet):
    files = {}
    for part in ("noun", "verb", "adj", "adv"):
        for line in (wordnet / f"data.{part}").read_text().splitlines():
            if "| " in line and line[0] != " ":
                gloss = line.split("| ", 1)[1].split('; "')[0].strip()
                files.setdefault(gloss, int(line.split()[1]))
    y = np.array(list(files.values()))
    nouns = np.random.RandomState(1).permutation(np.flatnonzero((y >= 4) & (y <= 28)))
    X, y = np.load(path)[nouns], y[nouns]
    test_X, test_y = X[-20_000:], y[-20_000:]
    for count in (2000, 20_000):
        cells = []
        for model in (
            MemoryClassifier(),
            LinearDiscriminantAnalysis(),
            LinearDiscriminantAnalysis("lsqr", shrinkage="auto"),
        ):
            found = model.fit(X[:count], y[:count]).predict(test_X)
            scores = balanced_accuracy_score(test_y, found), accuracy_score(test_y, found)
            cells.append("{:.1%} / {:.1%} |".format(*scores))
        print(f"| {path.stem} | {count:,} |", *cells)


def streams():
    from river import datasets, forest, preprocessing

    for name in ("Phishing", "Bananas", "ImageSegments", "TrumpApproval", "ChickWeights"):
        stream = getattr(datasets, name)()
        rows, y = zip(*stream.take(3000), strict=True)
        X, y = np.array([list(row.values()) for row in rows], float), np.array(y)
        classes = stream.task != datasets.base.REG
        kind = MemoryClassifier if classes else MemoryRegressor
        found = []
        for model in (kind(), kind("delta")):
            steps = (model.partial_fit(X[i - 1 : i], y[i - 1 : i]) for i in range(1, len(y)))
            found.append([each.predict(X[i : i + 1])[0] for i, each in enumerate(steps, 1)])
        peer = (forest.ARFClassifier if classes else forest.ARFRegressor)(seed=0)
        peer = peer if classes else preprocessing.StandardScaler() | peer  # or it diverges
        found.append([])
        for row, target, following in zip(rows, y.tolist(), rows[1:], strict=False):
            peer.learn_one(row, target)
            found[-1].append(peer.predict_one(following))
        score = "{:.1%} |" if classes else "{:.2f} |"
        scores = [np.mean(y[1:] == each if classes else abs(y[1:] - each)) for each in found]
        print(f"| {name} | {len(y):,} |", *map(score.format, scores))


parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--fashion", action="store_true", help="needs dataset-fashion-mnist")
parser.add_argument("--streams", action="store_true", help="needs river")
parser.add_argument("--embeddings", type=Path, nargs="*", default=[])
parser.add_argument("--wordnet", type=Path, default="/usr/share/wordnet")
arguments = parser.parse_args()
if arguments.fashion:
    fashion()
for file in arguments.embeddings:
    embeddings(file, arguments.wordnet)
if arguments.streams:
    streams()
