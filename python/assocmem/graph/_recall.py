"""The methods of `MassGraph` that spread activation."""

import math
from collections.abc import Iterable, Mapping

from assocmem._inputs.arrays import require_ordered
from assocmem._inputs.columns import is_column, is_table
from assocmem._inputs.ids import as_list, column_entries, is_lone
from assocmem._inputs.scalars import check_float, check_int
from assocmem.graph._inputs import Cues, Node, Nodes, read_cues, read_nodes, read_spreading
from assocmem.graph._queries import GraphQueries

Recalled = list[tuple[int | str, float]]


class GraphRecall(GraphQueries):
    def recall(
        self,
        cues: Cues,
        k: int = 10,
        *,
        among: Nodes | None = None,
        missing: str = "error",
        restart: float = 0.15,
        mass_prior: float = 0.0,
        tol: float = 1e-4,
    ) -> Recalled:
        """Return the `k` nodes that the cues bring to mind, as ``(node, activation)``.

        A walker returns to the cues with probability `restart`, and otherwise follows an edge in
        proportion to its weight, if that is positive. With ``p`` the share of its time that it
        spends at a node (personalised PageRank), ``activation = p * mass ** mass_prior``.

        Parameters
        ----------
        cues : node, list of nodes, or mapping from nodes to strengths
            A strength of 0 is no cue. A pandas Series of numbers is a mapping from its index.
        k : int
            The most nodes to return. Cues and nodes out of reach are left out.
        among : collection of nodes, optional
            The only nodes to return. The walker still passes through the others.
        missing : {"error", "skip"}
            Whether a cue that is not a node raises `KeyError`, or is ignored.
        restart : float
            From 0.0001 to 1. Higher values keep the answer closer to the cues.
        mass_prior : float
            Positive values favour heavy nodes, and negative values light ones.
        tol : float
            Activations are right to within 400 times this, and always to within 5%. Lower it only
            for more digits.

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
        spreading = read_spreading(restart, mass_prior, tol, missing)
        return self._recall([cues], k, among, spreading)[0]

    def recall_many(
        self,
        queries: Iterable[Cues],
        k: int = 10,
        *,
        among: Nodes | None = None,
        missing: str = "error",
        restart: float = 0.15,
        mass_prior: float = 0.0,
        tol: float = 1e-4,
    ) -> list[Recalled]:
        """Return what `recall` would for each of many separate queries, using all threads.

        Parameters
        ----------
        queries : sequence
            Each is the `cues` of one recall. The other arguments are those of `recall`.

        Examples
        --------
        >>> graph = am.MassGraph()
        >>> _ = graph.add_edges(["tea", "rain"], ["cake", "coat"])
        >>> answers = graph.recall_many(["tea", ["rain", "snow"], "snow"], missing="skip")
        >>> [[node for node, activation in answer] for answer in answers]
        [['cake'], ['coat'], []]
        """
        if is_lone(queries) or isinstance(queries, Mapping) or is_table(queries):
            raise TypeError(f"queries must be a sequence of cues, got {type(queries).__name__}")
        require_ordered(queries, "queries")
        if is_column(queries):
            queries = as_list(column_entries(queries, "queries"))
        return self._recall(queries, k, among, read_spreading(restart, mass_prior, tol, missing))

    def _recall(
        self,
        queries: Iterable[Cues],
        k: int,
        among: Nodes | None,
        spreading: tuple[float, float, float, bool],
    ) -> list[Recalled]:
        count = check_int(k, "k", minimum=0)
        allowed = None if among is None else read_nodes(among, "among", ordered=False)
        return self._native.recall(list(map(read_cues, queries)), count, allowed, *spreading)

    def drift_rate(
        self,
        cues: Cues,
        node: Node,
        criterion: float,
        *,
        missing: str = "error",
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
        spreading = read_spreading(restart, mass_prior, tol, missing)
        activation = self._native.activation(read_cues(cues), node, *spreading)
        return math.log(activation) - math.log(criterion) if activation > 0 else -math.inf
