"""A picture of a mass-based graph."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array, as_numbers
from assocmem._inputs.scalars import check_flag, check_int, check_seed
from assocmem.graph import MassGraph
from assocmem.plot._canvas import AS_TEXT, Axes, axes_or_new

MOST_LABELS = 60
FEW_EDGES = 100  # up to so many are all drawn
SPRINGS_PER_NODE = 8


def graph(
    graph: MassGraph,
    *,
    ax: Axes | None = None,
    positions: Mapping[Any, Sequence[float]] | None = None,
    labels: bool = True,
    max_nodes: int = 500,
    edges_per_node: int | None = 2,
    seed: int = 0,
) -> Axes:
    """Draw a `MassGraph`, with a node's area for its mass and a line's width for its weight.

    Pinned edges are orange, and edges that weigh 0 or less are dotted.

    Parameters
    ----------
    graph : MassGraph
    ax : matplotlib.axes.Axes, optional
    positions : mapping from nodes to (x, y), optional
        By default, edges pull their ends together by their weights, and all nodes push each
        other apart.
    labels : bool
        Whether to name the nodes: up to 60, the heaviest that have room.
    max_nodes : int
        Up to 2,000. Of a larger graph only the heaviest nodes are drawn, and the picture says so.
    edges_per_node : int or None
        Of more than 100 edges, only each node's heaviest so many are drawn, and those that are
        pinned. None draws all.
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
    if edges_per_node is not None:
        edges_per_node = check_int(edges_per_node, "edges_per_node")
    labels = check_flag(labels, "labels")
    contents = graph.to_arrays()
    total = len(contents["nodes"])
    shown = np.sort(np.argsort(-contents["masses"], kind="stable")[:max_nodes])
    nodes, masses = contents["nodes"][shown].tolist(), contents["masses"][shown]
    places = np.full(total, -1)
    places[shown] = np.arange(len(shown))
    ends = places[np.column_stack([contents["us"], contents["vs"]])]
    between = (ends >= 0).all(axis=1)
    ends, weights = ends[between], contents["weights"][between]
    pinned = np.isin(np.flatnonzero(between), contents["pinned"])
    if positions is None:
        points = _layout(len(nodes), ends, weights, seed)
    else:
        points = _given(positions, nodes)
    notes = [f"the heaviest {len(nodes):,} of {total:,} nodes"] * (len(nodes) < total)
    if edges_per_node is not None and len(ends) > FEW_EDGES:
        drawn = pinned | _strongest(ends, weights, edges_per_node)
        if not drawn.all():
            notes.append(f"the strongest {drawn.sum():,} of {len(ends):,} edges")
        ends, weights, pinned = ends[drawn], weights[drawn], pinned[drawn]

    ax = axes_or_new(ax, (7, 6))
    shares = np.maximum(weights, 0) / weights.max(initial=1e-300)
    lines = LineCollection(
        list(points[ends]),
        linewidths=0.4 + 4 * shares,
        colors=np.where(pinned, "tab:orange", "0.65").tolist(),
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
    for index in _labelled(points, masses) if labels else []:
        x, y = points[index]
        ax.text(x, y, str(nodes[index]), ha="center", va="center", fontsize=8, **AS_TEXT)
    if notes:
        ax.text(0, 0, "; ".join(notes), transform=ax.transAxes, fontsize=8, color="0.4")
    ax.margins(0.1)
    ax.set_axis_off()
    return ax


def _given(positions: Mapping[Any, Sequence[float]], nodes: list[Any]) -> Array:
    for node in nodes:
        if node not in positions or np.shape(positions[node]) != (2,):
            raise ValueError(f"positions must give (x, y) for node {node!r}")
    return as_numbers([positions[node] for node in nodes], "positions").reshape(-1, 2)


def _strongest(ends: Array, weights: Array, count: int) -> Array:
    """Mark the edges that are among the `count` heaviest at either of their ends."""
    nodes = ends.ravel()
    order = np.lexsort((-np.repeat(weights, 2), nodes))
    ranks = np.arange(len(order)) - np.searchsorted(nodes[order], nodes[order])
    marked = np.zeros(len(ends), bool)
    marked[order[ranks < count] // 2] = True
    return marked


def _labelled(points: Array, masses: Array) -> list[int]:
    """Choose the heaviest nodes, but in a crowd none whose name would cover an earlier one."""
    order: list[int] = np.argsort(-masses, kind="stable").tolist()
    if len(order) <= MOST_LABELS:
        return order
    room = np.ptp(points, axis=0) * [0.06, 0.03]
    chosen: list[int] = []
    for index in order:
        if not (np.abs(points[chosen] - points[index]) < room).all(axis=1).any():
            chosen.append(index)
    return chosen[:MOST_LABELS]


def _layout(count: int, ends: Array, weights: Array, seed: int) -> Array:
    """Place the nodes by the forces of Fruchterman and Reingold, with points as complex numbers."""
    random = np.random.RandomState(divmod(seed, 2**32))
    points = np.sqrt(count) * (random.uniform(-1, 1, (count, 2)) @ [1, 1j]).astype(np.complex64)
    # Many weak ties, however weak, would pull everything into one ball.
    springs = _strongest(ends, weights, SPRINGS_PER_NODE)
    ends = ends[springs]
    shares = np.maximum(weights[springs] / weights.max(initial=1e-300), 0) + 1e-12
    us, vs = ends.T
    # A spring pulls by its share of its lighter end's weight, so a dense core does not collapse.
    strengths = np.bincount(ends.ravel(), np.repeat(shares, 2), count)
    stiffness = shares / np.minimum(strengths[us], strengths[vs])
    for stride in np.sqrt(count) * np.geomspace(0.5, 0.003, 300 if count <= 500 else 60):
        gaps = points[:, None] - points
        # The pull to the centre holds separate components in the picture.
        forces = (gaps / (gaps.real**2 + gaps.imag**2 + 1e-6)).sum(axis=1) - 0.5 * points
        pulls = 2 * stiffness * gaps[us, vs] * np.abs(gaps[us, vs])
        np.subtract.at(forces, us, pulls)
        np.add.at(forces, vs, pulls)
        points += forces * stride / np.maximum(np.abs(forces), stride)
    return np.column_stack([points.real, points.imag])
