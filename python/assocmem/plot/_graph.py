"""A picture of a mass-based graph."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array, as_numbers
from assocmem._inputs.scalars import check_int, check_seed
from assocmem.graph import MassGraph
from assocmem.plot._canvas import AS_TEXT, Axes, axes_or_new

MOST_LABELS = 60


def graph(
    graph: MassGraph,
    *,
    ax: Axes | None = None,
    positions: Mapping[Any, Sequence[float]] | None = None,
    labels: bool = True,
    max_nodes: int = 200,
    seed: int = 0,
) -> Axes:
    """Draw a `MassGraph`, with a node's area for its mass and a line's width for its weight.

    Pinned edges are orange, and edges that weigh 0 or less are dotted.

    Parameters
    ----------
    graph : MassGraph
    ax : matplotlib.axes.Axes, optional
    positions : mapping from nodes to (x, y), optional
        By default, edges pull their ends together and all nodes push each other apart.
    labels : bool
        Whether to name the 60 heaviest nodes.
    max_nodes : int
        Up to 2,000. Of a larger graph only the heaviest nodes are drawn, and the picture says so.
    seed : int
        Of the default layout.

    Examples
    --------
    >>> import assocmem.plot
    >>> memory = am.MassGraph()
    >>> _ = memory.add_edges(["tea", "tea"], ["cake", "cup"])
    >>> sorted(text.get_text() for text in assocmem.plot.graph(memory).texts)
    ['cake', 'cup', 'tea']
    """
    from matplotlib.collections import LineCollection

    if not isinstance(graph, MassGraph):
        raise TypeError(f"graph must be a MassGraph, got {type(graph).__name__}")
    max_nodes, seed = check_int(max_nodes, "max_nodes", maximum=2000), check_seed(seed)
    contents = graph._native.contents()
    total = len(contents["nodes"])
    shown = np.sort(np.argsort(-contents["masses"], kind="stable")[:max_nodes])
    nodes, masses = contents["nodes"][shown].tolist(), contents["masses"][shown]
    places = np.full(total, -1)
    places[shown] = np.arange(len(shown))
    ends = places[np.column_stack([contents["us"], contents["vs"]])]
    edges = np.flatnonzero((ends >= 0).all(axis=1))
    ends, weights = ends[edges], contents["weights"][edges]
    points = _layout(len(nodes), ends, seed) if positions is None else _given(positions, nodes)

    ax = axes_or_new(ax, (7, 6))
    shares = np.maximum(weights, 0) / weights.max(initial=1e-300)
    lines = LineCollection(
        list(points[ends]),
        linewidths=0.4 + 4 * shares,
        colors=np.where(np.isin(edges, contents["pinned"]), "tab:orange", "0.65").tolist(),
        linestyles=["solid" if weight > 0 else "dotted" for weight in weights] or "solid",
        alpha=0.7,
        zorder=1,
    )
    ax.add_collection(lines)
    largest_area = min(700, 25_000 / max(len(nodes), 1))
    areas = largest_area * masses / masses.max(initial=1)
    ax.scatter(
        points[:, 0],
        points[:, 1],
        areas,
        color="#9ecae1",
        edgecolors="#3182bd",
        linewidths=0.6,
        zorder=2,
    )
    for index in np.argsort(-masses, kind="stable")[: MOST_LABELS if labels else 0]:
        x, y = points[index]
        ax.text(x, y, str(nodes[index]), ha="center", va="center", fontsize=8, **AS_TEXT)
    if len(nodes) < total:
        note = f"the heaviest {len(nodes):,} of {total:,} nodes"
        ax.text(0, 0, note, transform=ax.transAxes, fontsize=8, color="0.4")
    ax.margins(0.1)
    ax.set_axis_off()
    return ax


def _given(positions: Mapping[Any, Sequence[float]], nodes: list[Any]) -> Array:
    for node in nodes:
        if node not in positions or np.shape(positions[node]) != (2,):
            raise ValueError(f"positions must give (x, y) for node {node!r}")
    return as_numbers([positions[node] for node in nodes], "positions").reshape(-1, 2)


def _layout(count: int, ends: Array, seed: int) -> Array:
    """Place the nodes by the forces of Fruchterman and Reingold, with points as complex numbers."""
    random = np.random.RandomState(divmod(seed, 2**32))
    points = np.sqrt(count) * (random.uniform(-1, 1, (count, 2)) @ [1, 1j]).astype(np.complex64)
    us, vs = ends.T
    degrees = np.bincount(ends.ravel(), minlength=count)
    # Weaker springs between hubs keep a dense core from collapsing.
    stiffness = 1 / np.minimum(degrees[us], degrees[vs])
    for stride in np.sqrt(count) * np.geomspace(0.3, 0.003, 150 if count <= 500 else 50):
        gaps = points[:, None] - points
        # The pull to the centre holds separate components in the picture.
        forces = (gaps / (gaps.real**2 + gaps.imag**2 + 1e-6)).sum(axis=1) - 0.5 * points
        pulls = stiffness * gaps[us, vs] * np.abs(gaps[us, vs])
        np.subtract.at(forces, us, pulls)
        np.add.at(forces, vs, pulls)
        points += forces * stride / np.maximum(np.abs(forces), stride)
    return np.column_stack([points.real, points.imag])
