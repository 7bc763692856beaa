"""A trained reader is surprised where people are: at the last word of a garden-path sentence.

"Raced" is most often a main verb, so "fell" is unexpected. After "ridden", which can only start a
relative clause, it is not. With a weak expectation the reader often fails to recover.

Writes tpr_reading.png into the current folder.
"""

import matplotlib.pyplot as plt

from assocmem import plot, tpr

RULES = """
    S -> NP VP
    NP -> the horse [0.9] | the horse Participle PP [0.1]
    VP -> Past PP [0.5] | fell [0.5]
    PP -> past the barn
    Past -> raced
    Participle -> raced | ridden
"""
network = tpr.Network(tpr.Grammar(RULES, max_size=7))
network.train()

figure, axes = plt.subplots(1, 2, figsize=(10, 3.2), sharey=True, layout="constrained")
for ax, verb in zip(axes, ["raced", "ridden"], strict=True):
    sentence = f"the horse {verb} past the barn fell"
    outcome = network.parse(sentence, trials=500)
    plot.tpr_reading(outcome, ax=ax)
    weak = network.parse(sentence, expectation=0.2).sentences[sentence]
    print(
        f"{sentence}: {outcome.sentences[sentence]} of 500 right, {weak}% with a weak expectation"
    )
    for tree, probability in outcome.distribution(5).items():
        print(f"  {probability:.2f} after 'barn': {tree}")
figure.savefig("tpr_reading.png", dpi=90)
