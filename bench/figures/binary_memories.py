"""Prints the table of docs/binary-memories.md, and draws its picture into the current folder."""

import matplotlib.pyplot as plt
import numpy as np
from choosing_a_hash import flipped, print_table, random

import assocmem as am


def error_correction():
    """Print the share of values that come back within 1%, from noisy keys of 256 signs."""
    rows = []
    for name, hash, count, kind in [
        ("BucketHash(256, 256, 8)", am.BucketHash(256, 256, 8), 1000, am.Memory),
        ("BucketHash(256, 256, 8)", am.BucketHash(256, 256, 8), 1000, am.ErrorCorrectingMemory),
        ("BucketHash(256, 256, 8)", am.BucketHash(256, 256, 8), 10_000, am.ErrorCorrectingMemory),
        ("TopHash(256, 8192, 64)", am.TopHash(256, 8192, 64), 1000, am.ErrorCorrectingMemory),
        ("SignHash(256, 8192)", am.SignHash(256, 8192), 1000, am.ErrorCorrectingMemory),
    ]:
        keys, values = random.choice([-1, 1], (count, 256)), random.normal(size=count)
        memory = kind(hash)
        memory.fit(keys, values)
        rows.append([f"`{kind.__name__}` on `{name}`", f"{count:,}"])
        for share in (0.05, 0.1, 0.2, 0.3):
            recalled = memory.recall(flipped(keys[:1000], share))
            rows[-1].append(f"{np.isclose(recalled, values[:1000], rtol=0.01).mean():.1%}")
    print_table(["memory", "pairs", "5% flipped", "10%", "20%", "30%"], rows)


def draw_lernmatrix(ax, dim=1024, step=1000, steps=16):
    for ones in (5, 10, 20):
        matrix, exact = am.Lernmatrix(dim, dim), []
        for _ in range(steps):
            draws = random.rand(2, step, dim)
            keys, values = draws < np.partition(draws, ones)[..., ones, None]
            matrix.store(keys, values)
            exact.append(100 * (matrix.recall(keys) == values).all(axis=1).mean())
        ax.plot(step / 1000 * np.arange(1, steps + 1), exact, ".-", label=f"{ones} ones")
    ax.set(title="Lernmatrix(1024, 1024)", xlabel="thousands of pairs", ylabel="% recalled exactly")
    ax.legend()


if __name__ == "__main__":
    error_correction()
    _, ax = plt.subplots(figsize=(5, 3.5), layout="constrained")
    draw_lernmatrix(ax)
    plt.savefig("lernmatrix.png")
