"""Prints the tables of docs/relatives.md, and draws its picture into the current folder."""

import matplotlib.pyplot as plt
import numpy as np
from choosing_a_hash import flipped, new_figure, print_table, random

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


def false_positives():
    """Print the size and the measured rate of filters that hold the integers from 0 to n - 1."""
    rows, rates = [], (0.1, 0.01, 0.001)
    for n in (10, 1000, 1_000_000):
        rows.append([f"{n:,}"])
        for rate in rates:
            seen = am.BloomFilter.for_capacity(n, rate)
            seen.add(np.arange(n))
            measured = seen.contains(n + np.arange(2_000_000)).mean()
            rows[-1].append(f"{measured:.3%} ({seen.hash.size / n:.1f})")
    print_table(["keys", *(f"asked for {rate:.1%}" for rate in rates)], rows)


def draw_familiarity(ax):
    keys = random.choice([-1, 1], (1000, 256))
    seen = am.BloomFilter(am.BucketHash(256, 1024, 14))
    seen.add(keys)
    for label, share in [("unrelated", 0.5), ("10% flipped", 0.1), ("5% flipped", 0.05)]:
        ax.hist(
            seen.score(flipped(keys, share)), np.arange(0, 360, 4) / 1024, alpha=0.7, label=label
        )
    ax.set(title="BloomFilter on BucketHash(256, 1024, 14)", xlabel="score", ylabel="keys")
    ax.legend()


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
    false_positives()
    _, (left, right) = new_figure()
    draw_familiarity(left)
    draw_lernmatrix(right)
    plt.savefig("relatives.png")
