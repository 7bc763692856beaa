"""`MassGraph`: how one is made and changed."""

from __future__ import annotations

from datetime import timedelta
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from assocmem import _core
from assocmem._inputs.arrays import Array
from assocmem._inputs.ids import is_lone
from assocmem._storage import Saveable, State
from assocmem.graph import _exchange, _saving
from assocmem.graph._inputs import Node, Nodes, read_events, read_options
from assocmem.graph._recall import GraphRecall


class MassGraph(GraphRecall, Saveable, saved_as="MassGraph"):
    """An association graph in which nodes gain mass, and edges strengthen, fade and are forgotten.

    Each added edge ``(k, l, w)`` is a *phase*. With ``f(w) = ln w + logcauchy(w; mu, sigma)``,
    both masses gain ``f(w)``, every other edge at ``k`` or ``l`` gains ``ln f(w)``, and the edge
    itself gets ``w + ln(M_k + M_l)``. The default ``w`` has ``f(w) = 1``, and so moves no other
    edge. `strengthen` adds plain counts instead. Nodes are ints (int64) or strs. Threads may share
    a graph.

    Parameters
    ----------
    mu, sigma : float
        Of the log-Cauchy density. With the defaults, inputs below `neutral_weight`, about 2.54,
        weaken their neighbours and larger ones strengthen them.
    initial_mass : float
        Above 1. The mass of a node that an edge creates.
    repeats : {"add", "replace", "error"}
        Whether a repeated edge adds its new weight to the old, overwrites it, or is refused.
    threshold : float, optional
        Forget edges that weigh this or less.
    max_edges : int, optional
        Forget the edge of least priority while there are more than this.
    ageing : bool
        Give new edges a head start in priority, equal to the highest that `max_edges` has
        evicted. Without it priority is weight, and a full graph soon admits nothing new.
    half_life : float or timedelta, optional
        The time in which weights and masses halve. Times are numbers if this is one, and
        datetimes if it is a timedelta. A datetime without a time zone is read as UTC.

    Examples
    --------
    >>> graph = am.MassGraph(max_edges=2)
    >>> _ = graph.add_edges(["tea", "tea"], ["cake", "cup"], [9.0, 3.0])
    >>> graph.add_edge("cake", "jam", 5.0)
    (array(['tea'], dtype=object), array(['cup'], dtype=object))
    >>> [node for node, activation in graph.recall("tea")]
    ['cake', 'jam']
    """

    def __init__(
        self,
        *,
        mu: float = 0.0,
        sigma: float = 1.0,
        initial_mass: float = 2.0,
        repeats: str = "add",
        threshold: float | None = None,
        max_edges: int | None = None,
        ageing: bool = True,
        half_life: float | timedelta | np.timedelta64 | None = None,
    ) -> None:
        self._options = read_options(
            mu, sigma, initial_mass, repeats, threshold, max_edges, ageing, half_life
        )
        self._native = _core.MassGraph(self._options.native())

    @classmethod
    def from_matrix(
        cls, masses: ArrayLike, weights: Any, *, nodes: Nodes | None = None, **options: Any
    ) -> MassGraph:
        """Run phase 1: ``M_i += sum_k f(W_ki)``, then ``W_ij += ln(M_i + M_j)`` on each edge.

        Parameters
        ----------
        masses : array of shape (n,)
            Each above 1.
        weights : array or SciPy sparse matrix of shape (n, n)
            Symmetric, with 0 on the diagonal and for no edge, and otherwise above 1.
        nodes : sequence of n nodes, optional
            By default 0 to n - 1. They stay until they are removed.
        **options
            Those of `MassGraph`.

        Examples
        --------
        >>> graph = am.MassGraph.from_matrix([5, 5], [[0, 10], [10, 0]], nodes=["a", "b"])
        >>> round(graph.mass("a"), 3), round(graph.weight("a", "b"), 3), graph.phase
        (7.308, 12.682, 1)
        """
        return cls(**options)._filled(_exchange.from_matrix(masses, weights, nodes), run_phase=True)

    @classmethod
    def from_networkx(cls, g: Any, **options: Any) -> MassGraph:
        """Take the masses, weights and pins of a ``networkx.Graph`` as they are, in no phase.

        A node without a ``mass`` gets `initial_mass`, and an edge without a ``weight`` gets 1.
        Nodes stay until they are removed. `options` are those of `MassGraph`; a threshold or a
        budget among them applies at once.

        Examples
        --------
        >>> import networkx as nx
        >>> am.MassGraph.from_networkx(nx.Graph([("a", "b", {"weight": 0.5})])).weight("a", "b")
        0.5
        """
        graph = cls(**options)
        contents = _exchange.from_networkx(g, graph.initial_mass)
        return graph._filled(contents, run_phase=False)

    def _filled(self, contents: _exchange.Contents, *, run_phase: bool) -> MassGraph:
        options = self._options.native()
        self._native = _core.MassGraph.from_contents(options, contents, run_phase)
        return self

    def add_node(self, node: Node, mass: float | None = None) -> None:
        """Add a node that stays until it is removed, with `mass` or else `initial_mass`.

        A node that is already there keeps its edges, and its mass unless one is given.
        """
        self._native.add_node(node, mass)

    def add_edge(
        self, u: Node, v: Node, weight: float | None = None, *, times: Any = None
    ) -> tuple[Array, Array]:
        """Run one phase, and return the edges that were forgotten after it as ``(us, vs)``.

        Parameters
        ----------
        u, v : node
            They must differ, and are created if they are new.
        weight : float, optional
            Above 1. By default `neutral_weight`, which moves no other edge.
        times : number or datetime, optional
            When it happened, in a graph with a half-life. By default the graph's `time`.

        Examples
        --------
        >>> graph = am.MassGraph(initial_mass=5)
        >>> _ = graph.add_edge(0, 1, 10)
        >>> round(graph.mass(0), 3), round(graph.weight(0, 1), 3)
        (7.308, 12.682)
        """
        time = None if times is None else self._options.read_time(times, "times")
        return self._native.add_edge(u, v, weight, time)

    def add_edges(
        self,
        us: Node | Nodes,
        vs: Node | Nodes,
        weights: ArrayLike | None = None,
        *,
        times: Any = None,
    ) -> tuple[Array, Array]:
        """Run one phase for each edge, in order, exactly as calls of `add_edge` would.

        If any edge is refused, the error gives its index and no phase runs. After Ctrl-C the
        phases that did run remain, and `phase` has counted them.

        Parameters
        ----------
        us, vs : sequences of n nodes
            A lone node on one side stands for all. Integer arrays are the fastest.
        weights : float or array of shape (n,), optional
            Above 1. By default `neutral_weight`. For counts or similarities, use `strengthen`.
        times : number or datetime, or a sequence of n, optional
            When they happened, in a graph with a half-life. A later time moves the clock on, and
            a late event counts as of its own time. By default the graph's `time`.

        Returns
        -------
        us, vs : arrays
            The edges that were forgotten, in the order in which they went.

        Examples
        --------
        >>> am.MassGraph(max_edges=2).add_edges([0, 2, 4], [1, 3, 5], [9.0, 3.0, 5.0])
        (array([2]), array([3]))
        """
        return self._native.add_edges(
            *read_events(self._options, us, vs, weights, "weights", times)
        )

    def strengthen(
        self, us: Node | Nodes, vs: Node | Nodes, amounts: ArrayLike = 1.0, *, times: Any = None
    ) -> tuple[Array, Array]:
        """Add counts or similarities to edges, and to the masses of their ends.

        Missing nodes and edges are created, and no other edge moves. Without a budget, the order
        of the rows does not matter. These are no phases, and always add, whatever `repeats` is.

        Parameters
        ----------
        us, vs : nodes, or sequences of n nodes
            A lone node stands for all. Integer arrays are the fastest.
        amounts : float or array of shape (n,)
            Above 0.
        times : number or datetime, or a sequence of n, optional
            As for `add_edges`.

        Returns
        -------
        us, vs : arrays
            The edges that were forgotten. The budget applies after each row, and the threshold
            after the last.

        Examples
        --------
        >>> graph = am.MassGraph()
        >>> _ = graph.strengthen("doctor", ["nurse", "money", "nurse"], [30, 0.5, 10])
        >>> graph.neighbors("doctor")
        {'nurse': 40.0, 'money': 0.5}
        """
        if is_lone(us) and is_lone(vs):
            time = None if times is None else self._options.read_time(times, "times")
            return self._native.strengthen_edge(us, vs, amounts, time)
        events = read_events(self._options, us, vs, amounts, "amounts", times)
        return self._native.strengthen_edges(*events)

    def advance(self, time: Any) -> tuple[Array, Array]:
        """Move the clock on to `time`, and return what the threshold then forgets, ``(us, vs)``.

        The graph needs a `half_life`. A time that is not later than the graph's changes nothing.

        Examples
        --------
        >>> graph = am.MassGraph(half_life=7)
        >>> _ = graph.strengthen("tea", "cake", 12, times=0)
        >>> _ = graph.advance(14)
        >>> graph.weight("tea", "cake")
        3.0
        """
        return self._native.advance(self._options.read_time(time, "time"))

    def fade(self, amount: float) -> tuple[Array, Array]:
        """Lower every weight by `amount` (0 or more), and return what that forgets, ``(us, vs)``.

        Examples
        --------
        >>> graph = am.MassGraph(threshold=0)
        >>> _ = graph.add_edges([0, 2], [1, 3], [9.0, 3.0])
        >>> graph.fade(6)
        (array([2]), array([3]))
        """
        return self._native.fade(amount)

    def pin(self, u: Node, v: Node) -> None:
        """Keep an edge from being forgotten, and from reading lower than it does now.

        Raises `ValueError` if the pins would then fill `max_edges`.

        Examples
        --------
        >>> graph = am.MassGraph(threshold=0)
        >>> _ = graph.add_edge("me", "home")
        >>> graph.pin("me", "home")
        >>> _ = graph.fade(100)
        >>> round(graph.weight("me", "home"), 2)
        4.33
        """
        self._native.pin(u, v)

    def unpin(self, u: Node, v: Node) -> None:
        """Let an edge fade and be forgotten again, starting from the weight that it reads now."""
        self._native.unpin(u, v)

    def remove_edge(self, u: Node, v: Node) -> None:
        """Remove an edge, pinned or not, or raise `KeyError`.

        An end with no other edge goes too, unless it came from `add_node`, a matrix or NetworkX.
        """
        self._native.remove_edge(u, v)

    def remove_node(self, node: Node) -> None:
        """Remove a node and its edges, as `remove_edge` would, or raise `KeyError`."""
        self._native.remove_node(node)

    def __repr__(self) -> str:
        return f"<MassGraph: {self.num_nodes} nodes, {self.num_edges} edges, phase {self.phase}>"

    def _state(self) -> State:
        return _saving.pack(self._options, self._native)

    @classmethod
    def _from_state(cls, state: State) -> MassGraph:
        graph = cls.__new__(cls)
        graph._options, graph._native = _saving.unpack(state)
        return graph
