"""One cue has a different associate in each list, and recall fades as the context turns away.

Usage: python lists_in_context.py
"""

import numpy as np

import assocmem as am
from assocmem.projection import ContextMemory, MatrixMemory, Subspace

DIM = 128
cues = ["bank", "bat", "spring"]
lists = {"outdoors": ["river", "cave", "blossom"], "in town": ["money", "ball", "mattress"]}
book = am.Codebook.random([*cues, *lists, *lists["outdoors"], *lists["in town"]], DIM)

print("Cues:", *cues)
matrix = MatrixMemory(DIM, DIM, DIM)
for name, items in lists.items():
    matrix.store(book[name], book[cues], book[items])
for name in lists:
    print(f"Context vector, {name}:", *book.nearest(matrix.recall(book[name], book[cues])))

halves = np.eye(DIM).reshape(2, DIM // 2, DIM)
for kind, contexts in {
    "Subspace": [Subspace(half) for half in halves],
    "Rotation": [am.Rotation(DIM, seed=seed) for seed in (1, 2)],
}.items():
    memory = ContextMemory(DIM, DIM)
    for context, items in zip(contexts, lists.values(), strict=True):
        memory.store(book[cues], book[items], context)
    for context, name in zip(contexts, lists, strict=True):
        print(f"{kind}, {name}:", *book.nearest(memory.recall(book[cues], context)))

learned = Subspace(halves[0])
cue = learned.collapse(book["bank"])
memory = ContextMemory(DIM, DIM)
memory.store(cue, book["river"], learned)
print("\nangle  signal")
for degrees in range(0, 91, 15):
    angle = np.radians(degrees)
    turned = Subspace(np.cos(angle) * halves[0] + np.sin(angle) * halves[1])
    signal = memory.recall(cue, turned) @ book["river"]
    print(f"{degrees:5}  {signal:6.3f}  {'#' * round(40 * signal)}")
