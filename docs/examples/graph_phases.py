"""Draw one random mass-based graph after 3, 22, 55 and 100 phases, as the paper does."""

import argparse
import copy

import matplotlib.pyplot as plt
import numpy as np

import assocmem as am
import assocmem.plot

NODES = 24
SHOWN_PHASES = (3, 22, 55, 100)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", nargs="?", default="graph_phases.png")
    picture = parser.parse_args().picture

    random = np.random.RandomState(0)
    graph, snapshots = am.MassGraph(repeats="error"), []
    while graph.phase < SHOWN_PHASES[-1]:
        # New nodes keep arriving, so the first ones have the longest time to grow.
        u, v = random.choice(min(NODES, 4 + graph.phase // 4), 2, replace=False)
        if graph.has_edge(u, v):
            continue
        for node in (u, v):
            if node not in graph:
                graph.add_node(node, random.uniform(2, 10))
        graph.add_edge(u, v, random.uniform(2, 100))
        if graph.phase in SHOWN_PHASES:
            snapshots.append(copy.copy(graph))

    angles = 2 * np.pi * np.arange(NODES) * 7 / NODES
    positions = dict(enumerate(np.column_stack([np.cos(angles), np.sin(angles)])))
    figure, axes = plt.subplots(2, 2, figsize=(9, 9), layout="constrained")
    for snapshot, ax in zip(snapshots, axes.flat, strict=True):
        assocmem.plot.graph(snapshot, ax=ax, positions=positions)
        title = f"phase {snapshot.phase}: largest mass {snapshot.nodes()[1].max():.0f}"
        ax.set(title=title, xlim=(-1.15, 1.15), ylim=(-1.15, 1.15))
        print(title)
    figure.savefig(picture, dpi=60)


if __name__ == "__main__":
    main()
