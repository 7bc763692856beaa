"""Prints the tables of docs/choosing-a-hash.md, and draws its pictures into the current folder."""

import matplotlib.pyplot as plt
import numpy as np

import assocmem as am

random = np.random.RandomState(0)


def rms(numbers):
    return np.sqrt(np.mean(np.square(numbers)))


def print_table(headings, rows):
    print("|", " | ".join(map(str, headings)), "|\n|---|" + "--:|" * (len(headings) - 1))
    for row in rows:
        print("|", " | ".join(row), "|")
    print()


def new_figure():
    return plt.subplots(1, 2, figsize=(9, 3.4), layout="constrained")


def capacity(size=2048, columns=8):
    """Draw the error against the load, after one pass of `store` and after `fit`."""
    hashes = {
        "dense": am.ExactHash(size),
        **{f"active={active}": am.ExactHash(size, active=active) for active in (8, 3, 2)},
    }
    loads = [0.05, 0.1, 0.25, 0.4, 0.5, 0.6, 0.7, 0.8, 0.9, 0.95, 1.0, 1.1, 1.25]
    figure, (once, solved) = new_figure()
    rows = []
    for name, hash in hashes.items():
        stored, fitted, iterations = {}, {}, {}
        for load in loads:
            keys = np.arange(int(load * size))
            values, memory = random.normal(size=(len(keys), columns)), am.Memory(hash, columns)
            memory.store(keys, values)
            stored[load] = rms(memory.recall(keys) - values) / rms(values)
            report = memory.fit(keys, values, strict=False)
            fitted[load] = rms(memory.recall(keys) - values) / rms(values)
            iterations[load] = str(report.iterations) if report.converged else "fails"
        once.plot(loads, list(stored.values()), ".-", label=name)
        solved.plot(loads, list(fitted.values()), ".-")
        rows.append([name, *(iterations[load] for load in (0.25, 0.5, 0.8, 0.9, 0.95, 1.1))])
    once.set(title="one pass of store", xlabel="load (pairs / size)", ylabel="relative error")
    solved.set(title="fit(strict=False)", xlabel="load (pairs / size)")
    once.legend()
    figure.savefig("hash_capacity.png")
    print_table(["code", "load 0.25", 0.5, 0.8, 0.9, 0.95, 1.1], rows)


def crosstalk(size=1024, pairs=256, trials=20):
    """Print what unknown keys recall after one outer product a pair, with and without signs."""
    rows = []
    for active in (size // 2, 64, 8):
        for signed in (True, False):
            noise = np.zeros((2, trials, pairs))
            for seed in range(trials):
                codes = am.ExactHash(size, active=active, seed=seed).encode(np.arange(2 * pairs))
                known, unknown = np.split((codes if signed else abs(codes)).astype(np.float32), 2)
                values = random.normal(size=(pairs, 64)) + np.reshape([0, 1], (2, 1, 1))
                noise[:, seed] = np.mean((unknown @ (known.T @ values) / active) ** 2, axis=-1)
            name = f"{active} entries of {'±1' if signed else '1'}"
            rows.append([name, *(f"{np.sqrt(part.mean()):.2f}" for part in noise)])
    print_table(["code", "values of mean 0", "values of mean 1"], rows)


def flipped(patterns, share):
    return np.where(random.rand(*patterns.shape) < share, -patterns, patterns)


def noise_tolerance(dim=256, size=16_384):
    """Draw how far codes stay alike under noise, and how many patterns `complete` restores."""
    hashes = {
        "SignHash(256, 16384)": am.SignHash(dim, size),
        "TopHash(256, 16384, 256)": am.TopHash(dim, size, 256),
        "TopHash(256, 16384, 64)": am.TopHash(dim, size, 64),
        "BucketHash(256, 256, 6)": am.BucketHash(dim, 256, 6),
        "BucketHash(256, 64, 8)": am.BucketHash(dim, 64, 8),
    }
    patterns = random.choice(np.float32([-1, 1]), (2000, dim))
    figure, (alike, restored) = new_figure()
    rows = []
    for name, hash in hashes.items():
        shares, codes = np.linspace(0, 0.5, 21), hash.encode(patterns[:100])
        overlaps = [(codes * hash.encode(flipped(patterns[:100], share))).sum() for share in shares]
        alike.plot(100 * shares, np.array(overlaps) / (100 * hash.active), label=name)

        memory, rows = am.Memory(hash, dim), [*rows, [f"`{name}`"]]
        for count in (100, 500, 1000, 2000):
            memory.fit(patterns[:count], patterns[:count], tol=1e-3)
            wanted = patterns[np.arange(200) % count]
            percents = range(0, 31, 5) if count == 500 else [5]
            exact = {
                percent: (memory.complete(flipped(wanted, percent / 100)) == wanted).all(1).mean()
                for percent in percents
            }
            rows[-1].append(f"{exact[5]:.0%}")
            if count == 500:
                restored.plot(percents, 100 * np.array(list(exact.values())), ".-")
    alike.set(title="a key and its noisy copy", xlabel="% flipped", ylabel="overlap of codes")
    restored.set(title="complete, 500 patterns", xlabel="% flipped", ylabel="% restored exactly")
    alike.legend(fontsize="small")
    figure.savefig("hash_noise.png")
    print_table(["hash", "100 patterns", 500, "1,000", "2,000"], rows)


def tiles(samples=20_000):
    """Print the error of a smooth function on the unit square, learned in one pass."""
    points = random.rand(2, samples, 2)
    heights = np.sin(2 * np.pi * points[..., 0]) * np.cos(2 * np.pi * points[..., 1])
    rows, sizes = [], (256, 1024, 4096, 16_384, 65_536)
    for width in (0.5, 0.25, 0.1):
        used = len(np.unique(am.TileHash([width] * 2, 2**40).entries(points[0])[0]))
        rows.append([str(width), f"{used:,}"])
        for size in sizes:
            memory = am.Memory(am.TileHash([width] * 2, size))
            memory.store(points[0], heights[0], rate=0.5)
            rows[-1].append(f"{rms(memory.recall(points[1]) - heights[1]) / rms(heights):.3f}")
    print_table(["width", "tiles visited", "size 256", *(f"{n:,}" for n in sizes[1:])], rows)


if __name__ == "__main__":
    capacity()
    crosstalk()
    noise_tolerance()
    tiles()
