"""The methods of `MassGraph` that change nothing."""

import math
from typing import Any

from assocmem import _core
from assocmem._inputs.arrays import Array
from assocmem._inputs.scalars import check_float, check_int
from assocmem.graph import _exchange
from assocmem.graph._inputs import Cues, Node, read_cues, read_spreading


class GraphQueries:
    _native: _core.MassGraph

    @property
    def num_nodes(self) -> int:
        """The number of nodes."""
        return self._native.num_nodes()

    @property
    def num_edges(self) -> int:
        """The number of edges."""
        return self._native.num_edges()

    @property
    def phase(self) -> int:
        """The number of phases run so far: one for each edge added, and one for a matrix."""
        return self._native.phase()

    def __contains__(self, node: Node) -> bool:
        return self._native.has_node(node)

    def has_edge(self, u: Node, v: Node) -> bool:
        """Tell whether an edge joins `u` and `v`. False if either is not a node."""
        return self._native.has_edge(u, v)

    def mass(self, node: Node) -> float:
        """Return the mass of `node`, or raise `KeyError`."""
        return self._native.mass(node)

    def weight(self, u: Node, v: Node) -> float:
        """Return the weight of an edge, which may be 0 or negative, or raise `KeyError`."""
        return self._native.weight(u, v)

    def neighbors(self, node: Node) -> dict[int | str, float]:
        """Return ``{neighbor: weight}``, oldest edge first, or raise `KeyError`.

        Examples
        --------
        >>> graph = am.MassGraph()
        >>> _ = graph.add_edge("tea", "cake")
        >>> graph.neighbors("tea")
        {'cake': 4.839...}
        """
        return self._native.neighbors(node)

    def nodes(self) -> tuple[Array, Array]:
        """Return ``(nodes, masses)``, each of shape ``(num_nodes,)``, oldest first.

        Arrays of nodes are int64, or of dtype object once the graph has had a str node.
        """
        return self._native.nodes()

    def edges(self) -> tuple[Array, Array, Array]:
        """Return ``(us, vs, weights)``, each of shape ``(num_edges,)``, oldest first.

        Each edge comes once, with its ends in the order in which they were first given.

        Examples
        --------
        >>> graph = am.MassGraph()
        >>> _ = graph.add_edges([7, 9], [8, 8])
        >>> graph.edges()
        (array([7, 9]), array([8, 8]), array([4.97..., 5.00...]))
        """
        contents = self._native.contents()
        nodes = contents["nodes"]
        return nodes[contents["us"]], nodes[contents["vs"]], contents["weights"]

    def weakest(self, k: int) -> tuple[Array, Array]:
        """Return ``(us, vs)`` of the `k` unpinned edges of least priority, least first.

        This is the order in which the budget would take them now. Without ageing, or before the
        budget has taken any, priority is weight. The call reads every edge.

        Examples
        --------
        >>> graph = am.MassGraph()
        >>> _ = graph.add_edges([0, 2, 4], [1, 3, 5], [9.0, 3.0, 5.0])
        >>> graph.weakest(2)
        (array([2, 4]), array([3, 5]))
        """
        return self._native.weakest(check_int(k, "k", minimum=0))

    def recall(
        self,
        cues: Cues,
        k: int = 10,
        *,
        restart: float = 0.15,
        mass_prior: float = 0.0,
        tol: float = 1e-4,
    ) -> list[tuple[int | str, float]]:
        """Return the `k` nodes that the cues bring to mind, as ``(node, activation)``.

        A walker returns to the cues with probability `restart`, and otherwise follows an edge in
        proportion to its weight, if that is positive. With ``p`` the share of its time that it
        spends at a node (personalised PageRank), ``activation = p * mass ** mass_prior``.

        Parameters
        ----------
        cues : node, list of nodes, or mapping from nodes to strengths
        k : int
            The most nodes to return. Cues and nodes out of reach are left out.
        restart : float
            From 0.0001 to 1. Higher values keep the answer closer to the cues.
        mass_prior : float
            Positive values favour heavy nodes, and negative values light ones.
        tol : float
            The probability that a node may be left holding unspread. It is tightened until the
            answer is right to within 5%, so lower it only for more digits.

        Returns
        -------
        list of (node, float)
            The most active first.

        Examples
        --------
        >>> graph = am.MassGraph()
        >>> _ = graph.add_edges(["tea", "tea", "cake"], ["cake", "cup", "jam"], [9.0, 3.0, 3.0])
        >>> [(node, round(activation, 2)) for node, activation in graph.recall("tea", k=2)]
        [('cake', 0.34), ('cup', 0.12)]
        """
        count = check_int(k, "k", minimum=0)
        spreading = read_spreading(restart, mass_prior, tol)
        return self._native.recall(*read_cues(cues), count, *spreading)

    def drift_rate(
        self,
        cues: Cues,
        node: Node,
        criterion: float,
        *,
        restart: float = 0.15,
        mass_prior: float = 0.0,
        tol: float = 1e-4,
    ) -> float:
        """Return ``ln(activation / criterion)``, the ease with which the cues retrieve `node`.

        It is ``-inf`` for a node out of reach. `criterion` is above 0, and the other arguments
        are those of `recall`.

        Examples
        --------
        >>> graph = am.MassGraph()
        >>> _ = graph.add_edges(["tea", "rain"], ["cake", "coat"])
        >>> round(graph.drift_rate("tea", "cake", 0.1), 2), graph.drift_rate("tea", "rain", 0.1)
        (1.52, -inf)
        """
        criterion = check_float(criterion, "criterion", above=0)
        spreading = read_spreading(restart, mass_prior, tol)
        activation = self._native.activation(*read_cues(cues), node, *spreading)
        return math.log(activation) - math.log(criterion) if activation > 0 else -math.inf

    def to_networkx(self) -> Any:
        """Return a ``networkx.Graph`` with a ``mass`` on each node and a ``weight`` on each edge.

        Pinned edges also have ``pinned=True``. Needs NetworkX.
        """
        return _exchange.to_networkx(self._native.contents())

    def to_scipy(self) -> Any:
        """Return the weights as a symmetric ``csr_array``, in the order of `nodes`. Needs SciPy."""
        return _exchange.to_scipy(self._native.contents())
