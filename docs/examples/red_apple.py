"""Whether an apple or a wine is the redder depends on the context, and so do answers on order.

Usage: python red_apple.py [--plot PICTURE.png]
"""

import argparse

import numpy as np

from assocmem.projection import Subspace, measure


def direction(degrees):
    return np.array([np.cos(np.radians(degrees)), np.sin(np.radians(degrees))])


def in_turn(state, first, second):
    """Return the probability of a yes to one question, and then to another."""
    return first.probability(state) * second.probability(first.collapse(state))


parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--plot", help="where to save a picture of the two contexts")
arguments = parser.parse_args()

# A context is a basis: the directions of "red" and "not red". The angles are made up.
things = {"apple": direction(20), "wine": direction(65)}
contexts = {
    "at the market": [direction(0), direction(90)],
    "in the cellar": [direction(50), direction(140)],
}
for context, basis in contexts.items():
    chances = [f"{name} {measure(state, basis)[0]:.0%}" for name, state in things.items()]
    print(f"Red {context}:", ", ".join(chances))

apple, red, ripe = things["apple"], Subspace(direction(0)), Subspace(direction(50))
print()
for order, first, second in [("Red, then ripe", red, ripe), ("Ripe, then red", ripe, red)]:
    yes, no = in_turn(apple, first, second), in_turn(apple, ~first, ~second)
    print(f"{order}: both yes {yes:.1%}, both no {no:.1%}, the same answer {yes + no:.1%}")

if arguments.plot:
    import matplotlib.pyplot as plt

    from assocmem import plot

    figure, axes = plt.subplots(1, 2, figsize=(9, 3.8), layout="constrained")
    for ax, (name, state) in zip(axes, things.items(), strict=True):
        plot.state_in_bases(
            state, *contexts.values(), names=list(contexts), outcomes=["red", "not red"], ax=ax
        )
        ax.set_title(name)
    figure.savefig(arguments.plot)
