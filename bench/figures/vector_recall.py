"""Plot VectorMemory's recall against its speed beside the peers, and print a table of recall."""

import argparse
import sys
import timeit
from pathlib import Path

import matplotlib.pyplot as plt
import numpy as np
from threadpoolctl import threadpool_limits

import assocmem as am

sys.path.append(str(Path(__file__).parents[1]))
import vector_sets as sets

LIBRARIES = {
    "assocmem": (sets.ours, [1, 2, 4, 8]),
    "turbovec": (sets.filled_turbovec, [2, 4]),
    "faiss": (sets.filled_faiss, [1, 2, 4]),
}
TIMED = 128


def search(index, queries):
    if isinstance(index, am.VectorMemory):
        return index.recall(queries)[0]
    return index.search(queries, k=10)[1]


def measure(name, folder):
    """Return each library's queries a second and recall, at each number of bits."""
    vectors, queries = sets.read(name, folder / sets.FILES.get(name, ""))
    true = sets.nearest(queries, vectors)
    indexes = {
        (library, bits): build(vectors, bits)
        for library, (build, widths) in LIBRARIES.items()
        for bits in widths
    }
    recalls = [sets.recall(search(index, queries), true) for index in indexes.values()]
    return dict(
        zip(indexes, zip(speeds(indexes.values(), queries), recalls, strict=True), strict=True)
    )


def speeds(indexes, queries):
    def seconds(index):
        return timeit.timeit(lambda: search(index, queries[:TIMED]), number=1)

    return TIMED / np.min([list(map(seconds, indexes)) for _ in range(5)], axis=0)


def plot(results):
    figure, axes = plt.subplots(2, 2, figsize=(9, 6.5), sharex=True, layout="constrained")
    for ax, (name, points) in zip(axes.flat, results.items(), strict=True):
        for (library, (_, widths)), marker in zip(LIBRARIES.items(), "osD", strict=True):
            line = [points[library, bits] for bits in widths]
            ax.semilogx(*zip(*line, strict=True), marker=marker, label=library)
            for bits, point in zip(widths, line, strict=True):
                ax.annotate(bits, point, xytext=(6, 2), textcoords="offset points", fontsize=9)
        ax.set_title(name)
        ax.margins(0.08)
        ax.grid(alpha=0.25, which="both")
    axes.flat[0].legend(title="numbers are bits", loc="lower center")
    figure.supxlabel("queries a second, in batches on one thread")
    figure.supylabel("recall@10")
    figure.savefig(Path(__file__).parents[2] / "docs" / "images" / "vector_recall.png", dpi=100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path, help="the folder that embed_wordnet.py wrote to")
    folder = parser.parse_args().data
    am.set_num_threads(1)
    with threadpool_limits(1):
        results = {name: measure(name, folder) for name in sets.NAMES}
    print("| bits | library |", " | ".join(results), "|\n|--:|---|" + "--:|" * len(results))
    for library, bits in sorted(results["random"], key=lambda key: -key[1]):
        cells = [f"{points[library, bits][1]:.3f}" for points in results.values()]
        print(f"| {bits} | {library} |", " | ".join(cells), "|")
    plot(results)


if __name__ == "__main__":
    main()
