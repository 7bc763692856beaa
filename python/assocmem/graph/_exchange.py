"""Converts a graph's contents to and from matrices and NetworkX.

Contents are a dict of arrays: ``nodes`` and ``masses``; ``us`` and ``vs``, which are positions in
``nodes``, with their ``weights``; and ``pinned``, which are positions among the edges.
"""

from typing import Any

import numpy as np

from assocmem._inputs.arrays import Array, as_numbers
from assocmem._inputs.scalars import check_float
from assocmem.graph._inputs import read_nodes, read_reals

Contents = dict[str, Any]


def from_matrix(masses: Any, weights: Any, nodes: Any) -> Contents:
    """List the upper triangle of a symmetric matrix, row by row."""
    masses = read_reals(masses, "masses")
    if masses.ndim != 1:
        raise ValueError(f"masses must be one-dimensional, got shape {masses.shape}")
    count = len(masses)
    names = read_nodes(range(count) if nodes is None else nodes, "nodes")
    if len(names) != count:
        raise ValueError(f"nodes must have one name for each of {count} masses, got {len(names)}")
    rows, columns, values = _entries(weights, count)
    _require_symmetric(rows, columns, values, count)
    upper = rows <= columns
    return {
        "nodes": names,
        "masses": masses,
        "us": rows[upper],
        "vs": columns[upper],
        "weights": values[upper],
        "pinned": np.empty(0, np.int64),
    }


def _entries(matrix: Any, count: int) -> tuple[Array, Array, Array]:
    """Return the rows, columns and values of the non-zero entries, in row order."""
    is_sparse = hasattr(matrix, "tocsr")
    if not is_sparse:
        matrix = as_numbers(matrix, "weights")
    if matrix.shape != (count, count):
        raise ValueError(
            f"weights must have shape ({count}, {count}) for {count} masses, got {matrix.shape}"
        )
    if not is_sparse:
        rows, columns = np.nonzero(matrix)
        return rows, columns, read_reals(matrix[rows, columns], "weights")
    matrix = matrix.tocsr(copy=True)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    rows = np.repeat(np.arange(count, dtype=np.int64), np.diff(matrix.indptr))
    return rows, matrix.indices.astype(np.int64), read_reals(matrix.data, "weights")


def _require_symmetric(rows: Array, columns: Array, values: Array, count: int) -> None:
    places, mirrored = rows * count + columns, columns * count + rows
    order = np.argsort(mirrored)
    # A matrix that was computed, such as a correlation, may be symmetric only to rounding.
    is_close = np.isclose(values, values[order], rtol=1e-12, atol=0, equal_nan=True)
    differs = (places != mirrored[order]) | ~is_close
    if differs.any():
        first = np.argmax(differs)
        i, j = divmod(min(places[first], mirrored[order[first]]), count)
        raise ValueError(f"weights must be symmetric: weights[{i}, {j}] is not weights[{j}, {i}]")


def to_scipy(contents: Contents) -> Any:
    """Return the symmetric matrix of weights."""
    from scipy.sparse import csr_array

    us, vs, count = contents["us"], contents["vs"], len(contents["nodes"])
    # Several of SciPy's graph routines take only 32-bit indices.
    places = np.concatenate([us, vs], dtype=np.int32), np.concatenate([vs, us], dtype=np.int32)
    return csr_array((np.tile(contents["weights"], 2), places), shape=(count, count))


def to_networkx(contents: Contents) -> Any:
    """Return a ``networkx.Graph`` with masses, weights and pins as attributes."""
    import networkx as nx

    nodes = contents["nodes"]
    us, vs = nodes[contents["us"]].tolist(), nodes[contents["vs"]].tolist()
    graph = nx.Graph()
    masses = ({"mass": mass} for mass in contents["masses"].tolist())
    graph.add_nodes_from(zip(nodes.tolist(), masses, strict=True))
    graph.add_weighted_edges_from(zip(us, vs, contents["weights"].tolist(), strict=True))
    for edge in contents["pinned"]:
        graph.edges[us[edge], vs[edge]]["pinned"] = True
    return graph


def from_networkx(graph: Any, initial_mass: float) -> Contents:
    """List the nodes and edges of an undirected NetworkX graph."""
    if not hasattr(graph, "is_multigraph") or graph.is_directed() or graph.is_multigraph():
        raise TypeError(
            "g must be an undirected networkx.Graph without parallel edges, "
            f"got {type(graph).__name__}"
        )
    positions = {node: position for position, node in enumerate(graph)}
    masses = graph.nodes(data="mass", default=initial_mass)
    edges = list(graph.edges(data=True))
    weights = [
        check_float(data.get("weight", 1.0), f"the weight of edge {u, v}") for u, v, data in edges
    ]
    return {
        "nodes": list(positions),
        "masses": np.array([check_float(m, f"the mass of node {node!r}") for node, m in masses]),
        "us": np.array([positions[u] for u, _, _ in edges], np.int64),
        "vs": np.array([positions[v] for _, v, _ in edges], np.int64),
        "weights": np.array(weights),
        "pinned": np.flatnonzero([bool(data.get("pinned")) for _, _, data in edges]),
    }
