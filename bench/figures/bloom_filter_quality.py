"""Prints the table of docs/bloom-filter.md, and draws its picture into the current folder."""

import matplotlib.pyplot as plt
import numpy as np
from choosing_a_hash import flipped, print_table, random

import assocmem as am


def false_positives(asked=20_000_000):
    """Print the size and the measured rate of filters that hold the integers from 0 to n - 1."""
    rows, rates = [], (0.1, 0.01, 0.001, 0.0001)
    for n in (10, 1000, 1_000_000, 100_000_000):
        rows.append([f"{n:,}"])
        for rate in rates:
            seen = am.BloomFilter.for_capacity(n, rate)
            for start in range(0, n, 1_000_000):
                seen.add(np.arange(start, min(start + 1_000_000, n)))
            measured = seen.contains(np.arange(n, n + asked)).mean()
            rows[-1].append(f"{measured:.4%} ({seen.hash.size / n:.1f})")
    print_table(["keys", *(f"asked for {100 * rate:g}%" for rate in rates)], rows)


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


if __name__ == "__main__":
    false_positives()
    draw_familiarity(plt.subplots(figsize=(5.5, 3.4), layout="constrained")[1])
    plt.savefig("bloom_filter.png")
