"""Teaches a classifier one class after another, and plots what it still knows of the old ones.

python continual_learning.py [--fashion FOLDER] [--plot FILE]
"""

import argparse

import matplotlib.pyplot as plt
import numpy as np
from fashion import read_fashion
from sklearn.datasets import load_digits
from sklearn.model_selection import train_test_split

from assocmem.sklearn import MemoryClassifier

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--fashion", help="Fashion-MNIST's folder; by default, scikit-learn's digits")
parser.add_argument("--plot", default="continual_learning.png")
arguments = parser.parse_args()

if arguments.fashion:
    X, y, test_X, test_y = read_fashion(arguments.fashion)
else:
    pixels, labels = load_digits(return_X_y=True)
    X, test_X, y, test_y = train_test_split(pixels / 16, labels, random_state=0)

figure, axes = plt.subplots(figsize=(6.4, 3.6), layout="constrained")
for solver in ("ridge", "delta"):
    # With both given, a stream takes nothing from its first samples.
    in_turn, shuffled = (MemoryClassifier(solver, center=0, bias=4) for _ in range(2))
    on_old_classes = []
    for label in range(10):
        in_turn.partial_fit(X[y == label], y[y == label])
        if label > 0:
            old = test_y < label
            on_old_classes.append(100 * in_turn.score(test_X[old], test_y[old]))
    axes.plot(range(2, 11), on_old_classes, "o-", label=f'solver="{solver}"')

    order = np.random.RandomState(0).permutation(len(y))
    shuffled.partial_fit(X[order], y[order])
    same = np.mean(in_turn.predict(test_X) == shuffled.predict(test_X))
    print(
        f"{solver}: {in_turn.score(test_X, test_y):.1%} in turn, "
        f"{shuffled.score(test_X, test_y):.1%} shuffled, {same:.1%} the same predictions"
    )

axes.set(xlabel="classes learnt", ylabel="accuracy on the earlier classes (%)", ylim=(0, 102))
axes.set_title("Fashion-MNIST" if arguments.fashion else "Digits")
axes.legend()
figure.savefig(arguments.plot, dpi=110)
