"""The methods of `MassGraph` that read its options, nodes and edges."""

from datetime import datetime, timedelta
from typing import Any

from assocmem import _core
from assocmem._inputs.arrays import Array
from assocmem._inputs.ids import is_lone
from assocmem._inputs.scalars import check_int
from assocmem._inputs.times import as_datetime
from assocmem.graph import _exchange
from assocmem.graph._inputs import Node, Nodes, Options, read_ends, read_nodes


class GraphQueries:
    _native: _core.MassGraph
    _options: Options

    @property
    def mu(self) -> float:
        """The location of the log-Cauchy density."""
        return self._options.mu

    @property
    def sigma(self) -> float:
        """The scale of the log-Cauchy density."""
        return self._options.sigma

    @property
    def initial_mass(self) -> float:
        """The mass of a node that an edge creates."""
        return self._options.initial_mass

    @property
    def repeats(self) -> str:
        """What a repeated phase does: "add", "replace" or "error"."""
        return self._options.repeats

    @property
    def threshold(self) -> float | None:
        """The weight at or below which an edge is forgotten."""
        return self._options.threshold

    @property
    def max_edges(self) -> int | None:
        """The budget."""
        return self._options.max_edges

    @property
    def ageing(self) -> bool:
        """Whether new edges get a head start in priority."""
        return self._options.ageing

    @property
    def half_life(self) -> float | timedelta | None:
        """The time in which weights and masses halve."""
        return self._options.half_life

    @property
    def neutral_weight(self) -> float:
        """The default input weight: the largest with ``f(w) = 1``, which moves no other edge."""
        return self._options.native().neutral_weight()

    @property
    def time(self) -> float | datetime | None:
        """The latest time that the graph was given, as a number or a datetime in UTC."""
        time = self._native.time()
        if time is not None and isinstance(self.half_life, timedelta):
            return as_datetime(time)
        return time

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

    def mass(self, node: Node | Nodes, *, default: float | None = None) -> Any:
        """Return the mass of a node as a float, or those of a sequence of nodes as an array.

        An unknown node raises `KeyError`, unless there is a `default` to stand for it.
        """
        if not is_lone(node):
            return self._native.masses(read_nodes(node, "node"), default)
        if default is None:
            return self._native.mass(node)
        return self._native.masses([node], default).item()

    def weight(self, u: Node | Nodes, v: Node | Nodes, *, default: float | None = None) -> Any:
        """Return the weight of an edge as a float, or those of several as an array.

        Parameters
        ----------
        u, v : nodes, or sequences of n nodes
            A lone node on one side stands for all.
        default : float, optional
            Stands for an edge that is not there, which otherwise raises `KeyError`. An edge that
            is there may weigh 0 or less.

        Examples
        --------
        >>> graph = am.MassGraph()
        >>> _ = graph.strengthen("tea", ["cake", "cup"], [5, 2])
        >>> graph.weight("tea", ["cup", "coat", "cake"], default=0)
        array([2., 0., 5.])
        """
        if not (is_lone(u) and is_lone(v)):
            return self._native.weights(*read_ends(u, v, ("u", "v")), default)
        if default is None:
            return self._native.weight(u, v)
        return self._native.weights([u], [v], default).item()

    def neighbors(self, node: Node) -> dict[int | str, float]:
        """Return ``{neighbor: weight}``, oldest edge first, or raise `KeyError`.

        Examples
        --------
        >>> graph = am.MassGraph()
        >>> _ = graph.add_edge("tea", "cake")
        >>> graph.neighbors("tea")
        {'cake': 4.334...}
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
        (array([7, 9]), array([8, 8]), array([4.33..., 4.48...]))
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

    def to_arrays(self) -> dict[str, Array]:
        """Return the whole graph at one instant, with edges as positions among the nodes.

        Returns
        -------
        dict of arrays
            ``nodes`` and ``masses``, as from `nodes`; ``us`` and ``vs``, which are positions in
            ``nodes``, with their ``weights``; and ``pinned``, which are positions among the edges.
        """
        return self._native.contents()

    def to_networkx(self) -> Any:
        """Return a ``networkx.Graph`` with a ``mass`` on each node and a ``weight`` on each edge.

        Pinned edges also have ``pinned=True``. Needs NetworkX.
        """
        return _exchange.to_networkx(self._native.contents())

    def to_scipy(self) -> Any:
        """Return the weights as a symmetric ``csr_array``, in the order of `nodes`."""
        return _exchange.to_scipy(self._native.contents())
