"""Plot the error of a dense memory against its load, for one pass, repeated passes and `fit`."""

from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np

import assocmem as am

SIZE = 2048
LOADS = [0.05, 0.1, 0.25, 0.4, 0.5, 0.6, 0.75, 0.85, 0.9, 0.95, 1.05, 1.2]


def errors(load):
    keys = np.arange(round(load * SIZE))
    values = np.random.default_rng(0).standard_normal((len(keys), 16))
    memory = am.Memory(am.ExactHash(SIZE), 16)

    def error():
        return np.linalg.norm(memory.recall(keys) - values) / np.linalg.norm(values)

    for passes in range(1, 101):
        memory.store(keys, values)
        if passes in (1, 10, 100):
            yield error()
    memory.fit(keys, values, strict=False)
    yield error()


table = np.array([list(errors(load)) for load in LOADS])
print(np.column_stack([LOADS, table]).round(5))
figure, ax = plt.subplots(figsize=(7, 4), layout="constrained")
labels = ["store, 1 pass", "store, 10 passes", "store, 100 passes", "fit, to its default tol"]
ax.semilogy(LOADS, table, marker="o", markersize=4, label=labels)
ax.set(xlabel="load (pairs / size)", ylabel="relative error of recall")
ax.grid(alpha=0.25)
ax.legend(loc="lower right")
figure.savefig(Path(__file__).parents[2] / "docs" / "images" / "memory_load.png", dpi=100)
