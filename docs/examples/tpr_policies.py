"""How fast a reader commits decides which mistake it makes.

The network reads "A B" and hears each word only while it lasts: with decay=0 it keeps neither the
word nor what that rules out. Committing slowly, it has forgotten A by the time it decides, and may
take "D B", which fits the last word: local coherence. Committing fast, it has chosen a second word
before it hears one, and may keep "A C": a garden path.

Writes tpr_policies.png into the current folder.
"""

import argparse

import matplotlib.pyplot as plt

from assocmem import tpr

parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
parser.add_argument("--trials", type=int, default=500)
trials = parser.parse_args().trials

grammar = tpr.Grammar("S -> A B | A C | D B | D C", size=2)
network = tpr.Network(grammar, temperature=0.01, max_commitment=25)
policies = [(1, 2), (3, 6), (5, 10), (7, 14), (9, 16), (11, 18), (13, 19), (15, 20), (18, 22)]
outcomes = [network.parse("A B", policy, trials=trials, decay=0) for policy in policies]
for policy, outcome in zip(policies, outcomes, strict=True):
    print(policy, outcome)

readings = {"A B": "right", "D B": "local coherence", "A C": "garden path", "D C": "both wrong"}
figure, ax = plt.subplots(figsize=(7.5, 3.6), layout="constrained")
for sentence, meaning in readings.items():
    shares = [outcome.sentences[sentence] / trials for outcome in outcomes]
    ax.plot(list(map(str, policies)), shares, marker="o", label=f"{sentence}: {meaning}")
ax.set(xlabel="commitment at the end of each word", ylabel="share of trials", title="Reading A B")
ax.legend()
figure.savefig("tpr_policies.png", dpi=90)
